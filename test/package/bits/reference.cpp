// Solves in C++, and leaves each rank's system and solution in the file bits.RANK, for the other
// languages to repeat. It holds the numbers of rows, of all rows and of entries, the offsets and
// the columns as 64-bit integers, and then the values, b and x as doubles.

#include <cairn/gallery/gallery.hpp>
#include <cairn/solver.hpp>
#include <fstream>

namespace {

bool write_reference() {
  const cairn::Context context(MPI_COMM_WORLD);
  const auto problem = cairn::gallery::make<double>(context, "poisson7", 16);
  const cairn::Layout& layout = problem.matrix.row_layout();
  const auto rows = problem.matrix.to_host();
  const cairn::DistCsrMatrix<double> a(context, rows.offsets, rows.columns, rows.values);
  cairn::DistVector<double> x(layout);
  const bool has_converged = cairn::Solver(a).solve(problem.rhs, x).converged();

  std::ofstream file("bits." + std::to_string(context.comm().rank()), std::ios::binary);
  const auto write = [&](const auto&... arrays) {
    (file.write(reinterpret_cast<const char*>(arrays.data()),
                static_cast<std::streamsize>(8 * arrays.size())),
     ...);
  };
  write(std::array<std::int64_t, 3>{layout.local_size(), layout.global_size(), a.local_entries()},
        rows.offsets, rows.columns, rows.values, problem.rhs.to_host(), x.to_host());
  return has_converged && file.flush();
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_written = write_reference();
  Kokkos::finalize();
  MPI_Finalize();
  return is_written ? 0 : 1;
}
