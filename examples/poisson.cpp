// A first solve: -u'' = 1 on (0, 1) with u = 0 at both ends, by finite differences.
// Run it on any number of ranks, with any options: mpiexec -n 2 example-poisson -ksp_view

#include <cairn/cairn.hpp>
#include <iostream>
#include <vector>

namespace {

bool solve(int argc, char** argv) {
  const cairn::Context context(MPI_COMM_WORLD);

  // Each rank makes its own rows, with global column indices.
  const cairn::GlobalIndex n = 1000;
  const auto layout = cairn::Layout::even(context, n);
  const double h = 1.0 / (n + 1);
  std::vector<cairn::GlobalIndex> offsets{0};
  std::vector<cairn::GlobalIndex> columns;
  std::vector<double> values;
  for (auto i = layout.begin(); i < layout.end(); ++i) {
    for (const auto j : {i - 1, i, i + 1}) {
      if (j < 0 || j == n) continue;
      columns.push_back(j);
      values.push_back(i == j ? 2 : -1);
    }
    offsets.push_back(static_cast<cairn::GlobalIndex>(columns.size()));
  }
  const std::vector<double> rhs(layout.local_size(), h * h);

  const cairn::DistCsrMatrix<double> a(context, offsets, columns, values);
  const cairn::DistVector<double> b(a.row_layout(), rhs);
  cairn::DistVector<double> x(a.row_layout());
  const cairn::Solver solver(a, cairn::Options::parse(argc, argv));
  const cairn::SolveResult result = solver.solve(b, x);

  // The exact solution is t (1 - t) / 2, whose integral is 1 / 12.
  const double integral = b.dot(x) / h;
  context.output() << to_string(result.reason) << " in " << result.iterations
                   << " iterations; the integral of u is " << integral << '\n';
  return result.converged() && std::abs(integral - 1.0 / 12) < 1e-6;
}

}  // namespace

// The application starts and ends MPI and Kokkos; Cairn's objects must be gone before the end.
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_right = solve(argc, argv);
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
