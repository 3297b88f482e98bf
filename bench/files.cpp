// bench-files FOLDER: writes two gallery matrices there in both formats, and times reading them.

#include <cairn/gallery/gallery.hpp>
#include <cairn/io/io.hpp>
#include <cstdio>
#include <filesystem>

#include "harness.hpp"

namespace {

using cairn::bench::best_seconds;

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

int run(int argc, char** argv) {
  if (argc != 2) throw cairn::Error("usage: bench-files FOLDER");
  const cairn::Context context(MPI_COMM_WORLD);
  measure(context, argv[1], "tets", 80);       // values of 17 digits
  measure(context, argv[1], "poisson7", 128);  // values of one digit
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return cairn::bench::run_program(argc, argv, run); }
