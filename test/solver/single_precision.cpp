// On a large system CG and BiCGStab iterate in single precision, which must not show in its
// results.

#include <support/kernel_labels.hpp>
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

// Islands that only walls of conductivity 1e-9 hold in place.
Reference<double> islands() {
  auto a = laplacian({144, 144, 1}, Walls::neumann);
  const auto island = [](GlobalIndex i) { return i % 144 / 36 + 4 * (i / 144 / 36); };
  a = scaled(a, [&](GlobalIndex i, GlobalIndex j) {
    return i == j ? 0 : island(i) == island(j) ? 1 : 1e-9;
  });
  const auto row_sums = a * std::vector<double>(a.rows.size(), 1.0);
  for (GlobalIndex i = 0; i < a.size(); ++i) a(i, i) = (i == 0 ? 1 : 0) - row_sums[i];
  return a;
}

}  // namespace

TEST_CASE("single precision reaches any tolerance in like iterations", "[solver]") {
  const double tolerance = GENERATE(1e-4, 1e-8, 1e-11);
  const auto a = laplacian({150, 140, 1});
  // A smooth b makes the steps, and so their rounding, as large as can be.
  const std::vector<double> b(a.rows.size(), 1.0);
  const auto options = detail::text("-ksp_type cg -ksp_rtol ", tolerance);
  const auto solved = solve(a, b, options);
  CHECK(solved.is_solved(tolerance));
  CHECK(are_like(solved.iterations, solve_in_double(a, b, options).iterations));
}

TEST_CASE("so it does for BiCGStab, in a wind", "[solver]") {
  const double tolerance = GENERATE(1e-4, 1e-8, 1e-11);
  const double wind = GENERATE(0.02, 2.0);
  const auto a = scaled(laplacian({150, 140, 1}), [&](GlobalIndex i, GlobalIndex j) {
    return j == i - 1 ? 1 + wind : j == i ? 1 + wind / 4 : 1;
  });
  const std::vector<double> b(a.rows.size(), 1.0);
  const auto options = detail::text("-ksp_type bcgs -pc_type gamg -ksp_rtol ", tolerance);
  const auto solved = solve(a, b, options);
  CAPTURE(tolerance, wind, solved.report);
  CHECK(solved.is_solved(tolerance));
  CHECK(solved.report.steps_in_single_precision);
  CHECK(solved.iterations <= solve_in_double(a, b, options).iterations * 5 / 4 + 1);
}

TEST_CASE("CG's steps multiply by the cycle's copy of A, and not by A", "[solver]") {
  const auto a = laplacian({150, 140, 1});
  const auto matrix = a.distribute(world());
  for (const bool is_single : {true, false}) {
    const Solver solver(matrix, Options::parse(is_single ? "" : "-pc_mg_precision full"));
    const auto kernels =
        kernels_of([&] { CHECK(solve(solver, a, some_vector(a.size())).is_solved()); });
    CHECK(solver.report().steps_in_single_precision == is_single);
    CHECK(kernels.contains("cairn::scaled::move_steps") == is_single);
    CHECK(kernels.contains("cairn::scaled::take_residual") != is_single);
  }
}

TEST_CASE("a matrix too ill-conditioned for single precision solves all the same", "[solver]") {
  const auto a = islands();
  const auto b = some_vector(a.size());
  const auto options = detail::text("-ksp_rtol 1e-4 -ksp_type ", GENERATE("cg", "bcgs"));
  CAPTURE(options);

  const auto expected = solve_in_double(a, b, options);
  REQUIRE(expected.is_solved(1e-4));
  const Solver solver(a.distribute(world()), Options::parse(options));
  CHECK(solve(solver, a, b).is_solved(1e-4));
  // By now it has given single precision up.
  const auto again = solve(solver, a, b);
  CHECK(again.is_solved(1e-4));
  CHECK(again.iterations <= expected.iterations + 1);
}

TEST_CASE("with no room for double precision, the advice says so", "[solver]") {
  const auto context = world();
  const auto matrix = islands().distribute(context);
  const auto b = distribute(matrix.row_layout(), some_vector(matrix.row_layout().global_size()));
  DistVector<double> x(b.layout());
  const Solver solver(matrix, Options::parse("-ksp_type cg -pc_type gamg -ksp_rtol 1e-4"));
  const std::int64_t unlimited = context.memory().budget();
  if (context.comm().rank() == 0) context.memory().set_budget(context.memory().held_bytes());
  const SolveResult squeezed = solver.solve(b, x);
  CHECK(!squeezed.converged());
  CHECK_THAT(squeezed.advice, contains("double precision") && contains("bytes"));
  context.memory().set_budget(unlimited);
  CHECK(solver.solve(b, x).converged());
}

TEST_CASE("an outlying eigenvalue costs one restart, in the first solve only", "[solver]") {
  const auto squash = [](Point p) {
    return Point{p[0], p[1] == 31 && (p[0] == 30 || p[0] == 31) ? 30 + 1e-5 : p[1], 0};
  };
  auto model = diffusion({{150, 140, 1}, 2, 1, squash});
  clamp(model.matrix, model.unknowns_where([](Point p, int) { return p[0] == 0; }));
  const auto& a = model.matrix;
  const auto b = a * some_vector(a.size());
  const int expected = solve_in_double(a, b, "-ksp_type cg").iterations;
  const Solver solver(a.distribute(world()));
  const auto first = solve(solver, a, b);
  CHECK(first.is_solved());
  CHECK(first.iterations <= expected + 12);
  CHECK(solve(solver, a, b).iterations <= expected + 1);
}

TEST_CASE("a monitor sees the plain norm, and changes nothing", "[solver]") {
  const auto a = scaled(laplacian({150, 140, 1}), [](GlobalIndex i, GlobalIndex j) {
    return static_cast<double>((1 + i % 7) * (1 + j % 7));
  });
  const auto b = some_vector(a.size());
  Solver solver(a.distribute(world()));
  const auto unwatched = solve(solver, a, b);
  std::vector<double> norms;
  solver.add_monitor([&](int /*iteration*/, double norm) { norms.push_back(norm); });
  CHECK(solve(solver, a, b).x == unwatched.x);
  const auto third = solve(a, b, "-ksp_max_it 3");
  CHECK(std::abs(norms.at(3) / norms.at(0) / third.checked_residual - 1) < 0.01);
}

TEST_CASE("values that changed behind the solver's back are still solved for", "[solver]") {
  const auto a = laplacian({150, 140, 1});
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
