// bench-files FOLDER: writes two gallery matrices there in both formats, and times reading them.

#include <cairn/gallery/gallery.hpp>
#include <cairn/io/io.hpp>
#include <cstdio>
#include <filesystem>

namespace {

template <class Work>
double best_seconds(const cairn::Context& context, int runs, const Work& work) {
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs; ++run) {
    context.comm().barrier();
    const Kokkos::Timer timer;
    work();
    best = std::min(best, context.comm().max(timer.seconds()));
  }
  return best;
}

void measure(const cairn::Context& context, const std::string& folder, const char* problem, int n) {
  const auto matrix = cairn::gallery::make(context, problem, n).matrix;
  for (const char* ending : {".mtx", ".petsc"}) {
    const std::string path = folder + "/bench-" + problem + ending;
    const double write = best_seconds(context, 1, [&] { cairn::io::write(path, matrix); });
    const double read = best_seconds(context, 5, [&] { cairn::io::read_matrix(context, path); });
    if (context.comm().rank() != 0) continue;
    const double megabytes = static_cast<double>(std::filesystem::file_size(path)) / 1e6;
    std::printf("%-9s %-7s %4.0f MB   read %5.0f MB/s   write %4.0f MB/s\n", problem, ending,
                megabytes, megabytes / read, megabytes / write);
    std::filesystem::remove(path);
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int status = 0;
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    if (argc != 2) throw cairn::Error("usage: bench-files FOLDER");
    const cairn::Context context(MPI_COMM_WORLD);
    measure(context, argv[1], "tets", 80);       // values of 17 digits
    measure(context, argv[1], "poisson7", 128);  // values of one digit
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 2;
  }
  MPI_Finalize();
  return status;
}
