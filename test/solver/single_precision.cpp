// The default solve iterates in single precision, which must not show in its results.

#include <support/solve.hpp>

namespace cairn::test {
namespace {

// As a function, A is applied in double, under the same preconditioner.
Solved<> solve_in_double(const Reference<double>& a, const std::vector<double>& b,
                         const std::string& options) {
  const auto matrix = a.distribute(world());
  const FunctionOperator<double> function(matrix.row_layout(),
                                          [&](const auto& x, auto& y) { matrix.apply(x, y); });
  return solve(Solver(function, matrix, Options::parse(options)), a, b);
}

}  // namespace

TEST_CASE("single precision reaches any tolerance in like iterations", "[solver]") {
  const double tolerance = GENERATE(1e-4, 1e-8, 1e-12);
  for (const bool has_wind : {false, true}) {
    CAPTURE(tolerance, has_wind);
    const auto a = laplacian({70, 60, 1}, Walls::dirichlet, has_wind ? Point{1, 0.5, 0} : Point{});
    // A smooth b makes the steps, and so their rounding, as large as can be.
    const std::vector<double> b(a.rows.size(), 1.0);
    const auto options =
        detail::text("-ksp_rtol ", tolerance, " -ksp_type ", has_wind ? "bcgs" : "cg");
    const auto solved = solve(a, b, options);
    CHECK(solved.is_solved(tolerance));
    CHECK(solved.iterations <= solve_in_double(a, b, options).iterations + 2);
  }
}

TEST_CASE("a matrix too ill-conditioned for single precision solves all the same", "[solver]") {
  // Islands that only walls of conductivity 1e-9 hold in place.
  auto a = laplacian({60, 60, 1}, Walls::neumann);
  const auto island = [](GlobalIndex i) { return i % 60 / 15 + 4 * (i / 900); };
  a = scaled(a, [&](GlobalIndex i, GlobalIndex j) {
    return i == j ? 0 : island(i) == island(j) ? 1 : 1e-9;
  });
  const auto row_sums = a * std::vector<double>(a.rows.size(), 1.0);
  for (GlobalIndex i = 0; i < a.size(); ++i) a(i, i) = (i == 0 ? 1 : 0) - row_sums[i];
  const auto b = some_vector(a.size());
  const std::string options = "-ksp_type cg -ksp_rtol 1e-5";

  const auto expected = solve_in_double(a, b, options);
  REQUIRE(expected.is_solved(1e-5));
  const Solver solver(a.distribute(world()), Options::parse(options));
  CHECK(solve(solver, a, b).is_solved(1e-5));
  // By now it has given single precision up.
  const auto again = solve(solver, a, b);
  CHECK(again.is_solved(1e-5));
  CHECK(again.iterations <= expected.iterations + 1);
}

TEST_CASE("a monitor sees the plain norm, and changes nothing", "[solver]") {
  const auto a = scaled(laplacian({40, 40, 1}), [](GlobalIndex i, GlobalIndex j) {
    return static_cast<double>((1 + i % 7) * (1 + j % 7));
  });
  const auto b = some_vector(a.size());
  Solver solver(a.distribute(world()));
  const auto unwatched = solve(solver, a, b);
  std::vector<double> norms;
  solver.add_monitor([&](int /*iteration*/, double norm) { norms.push_back(norm); });
  CHECK(solve(solver, a, b).x == unwatched.x);
  const auto third = solve(a, b, "-ksp_max_it 3");
  CHECK(norms.at(3) / norms.at(0) == Approx(third.checked_residual).epsilon(0.01));
}

TEST_CASE("values that changed behind the solver's back are still solved for", "[solver]") {
  const auto a = laplacian({40, 40, 1});
  const auto context = world();
  const auto matrix = a.distribute(context);
  const double factor = GENERATE(1.001, 4.0, 1e7);
  const Solver solver(matrix, Options::parse("-ksp_rtol 1e-3"));
  const auto b = some_vector(a.size());
  const int iterations = solve(solver, a, b).iterations;
  for (const auto& block : {matrix.split().owned, matrix.split().ghost}) {
    auto values = context.executor().download(block.values);
    for (double& value : values) value *= factor;
    context.executor().copy<DefaultDevice::memory_space, Kokkos::HostSpace>(
        block.values.data(), values.data(), block.values.size());
    Kokkos::fence();
  }
  const auto solved = solve(solver, scaled(a, [&](GlobalIndex, GlobalIndex) { return factor; }), b);
  CHECK(solved.is_solved(1e-3));
  CHECK(are_like(solved.iterations, iterations));
}

}  // namespace cairn::test
