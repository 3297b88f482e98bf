// A device other than the default, which the library does not hold ready-compiled.

#include <support/solve.hpp>

namespace cairn::test {

TEST_CASE("a solver runs on the caller's choice of device and instance", "[solver]") {
  // In a build with one back end, naming it as a bare execution space still makes a new type.
  using Device = Kokkos::DefaultHostExecutionSpace;
  const Context context(MPI_COMM_WORLD, Device());
  const auto a = laplacian({12, 12, 12});
  const auto b = some_vector(a.size());
  const Layout layout = Layout::even(context, a.size());
  const auto rows = a.local_rows(layout);
  const DistCsrMatrix<double, Device> matrix(context, rows.offsets, rows.columns, rows.values);
  const DistVector<double, Device> rhs(
      layout, Span<double>(b.data() + layout.begin(), layout.local_size()));
  DistVector<double, Device> x(layout);
  const Solver solver(matrix);
  const SolveResult result = solver.solve(rhs, x);
  CHECK(relative_residual(a, b, gather(x)) <= 1e-8);
  CHECK(solver.report().backend == Device::name());

  // The default back end makes the same aggregates.
  const auto usual = solve(a, b);
  CHECK(solver.report().levels[1].rows == usual.report.levels[1].rows);
  CHECK(are_like(result.iterations, usual.iterations));

#if KOKKOS_VERSION >= 40000
  const auto instances =
      Kokkos::Experimental::partition_space(Kokkos::DefaultExecutionSpace(), std::vector<int>{1});
  const Context on_instance(MPI_COMM_WORLD, instances[0]);
  CHECK(on_instance.executor().space() == instances[0]);
  CHECK(difference(solve(Solver(a.distribute(on_instance)), a, b).x, usual.x) < 1e-7);
#endif
}

}  // namespace cairn::test
