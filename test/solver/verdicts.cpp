// What a solve says when there is no solution, or rounding is in the way, and what it leaves in x.

#include <support/solve.hpp>

namespace cairn::test {
namespace {

double largest(const std::vector<double>& x) {
  double size = 0;
  for (const double value : x) size = std::max(size, std::abs(value));
  return size;
}

Reference<double> shifted_grid(int n, double shift) {
  auto a = laplacian({n, n, 1});
  for (GlobalIndex i = 0; i < a.size(); ++i) a(i, i) -= shift;
  return a;
}

// A chain of springs that is held at one end. Its rounding floor grows as its length squared.
Solved<> solve_chain(int length, const std::string& options) {
  Reference<double> a(length, length);
  std::mt19937 random(5);
  for (int i = 1; i < length; ++i) tie(a, i - 1, i, 2 + random_value(random));
  a(0, 0) += 1;
  return solve(a, std::vector(length, 1.0), options);
}

}  // namespace

TEST_CASE("a loaded part that nothing holds is never called converged", "[solver]") {
  const int n = GENERATE(40, 150);
  for (const auto& [nodes, stiffness] : {std::pair{4, 3.0}, {2, 1.0}, {30, 0.7}}) {
    CAPTURE(n, nodes, stiffness);
    auto a = laplacian({n, n, 1});
    const GlobalIndex held = a.size();
    const int good_iterations = solve(a).iterations;
    a.rows.resize(a.columns += nodes);
    for (GlobalIndex i = held + 1; i < a.size(); ++i) tie(a, i - 1, i, stiffness);
    std::vector b(held, 1e-2);
    b.resize(a.size());
    b[held] = 1;
    const auto solved = solve(a, b);
    CHECK_FALSE(solved.converged());
    CHECK_THAT(solved.advice, contains("no solution exists"));
    CHECK(solved.iterations <= 8 * good_iterations);
    CHECK(largest(solved.x) < 1e6);
    CHECK(std::abs(solved.relative_residual - solved.checked_residual) < 1e-6);
  }
}

TEST_CASE("sources that nearly balance end soon, with a tame x", "[solver]") {
  const auto a = laplacian({30, 30, 30}, Walls::neumann);
  auto b = a * some_vector(a.size());
  const auto good = solve(a, b);
  CHECK(good.is_solved());
  const double excess = GENERATE(1e-4, 3e-5, 1e-5, 3e-6, 1e-6);
  for (double& value : b) value += excess;
  const auto solved = solve(a, b);
  CAPTURE(excess, solved.report);
  CHECK_FALSE(solved.converged());
  CHECK_THAT(solved.advice, contains("no solution exists"));
  CHECK(solved.iterations <= 8 * good.iterations);
  CHECK(largest(solved.x) < 1e4);
  CHECK(solved.checked_residual < 1e-2);
}

TEST_CASE("a residual at its rounding floor passes unless a tolerance was named", "[solver]") {
  const auto unnamed = solve_chain(30'000, "");
  CHECK(to_string(unnamed.reason) == std::string("CONVERGED_ROUNDING"));
  CHECK(unnamed.converged());
  CHECK(unnamed.checked_residual > 1e-8);
  CHECK(unnamed.checked_residual < 1e-6);
  CHECK(solve_chain(30'000, "-ksp_rtol 1e-8").reason == Reason::diverged_stagnation);
  CHECK(solve_chain(200'000, "").reason == Reason::diverged_stagnation);
}

TEST_CASE("with no norm to test, GMRES goes on past its rounding floor", "[solver]") {
  const auto solved = solve(laplacian({12, 12, 12}),
                            "-ksp_type gmres -pc_type jacobi -ksp_norm_type none -ksp_max_it 400");
  CHECK(solved.reason == Reason::converged_its);
  CHECK(solved.iterations == 400);
}

TEST_CASE("an infinite entry is found at every position", "[solver]") {
  const auto a = laplacian({3, 3, 3});
  const auto context = world();
  a.for_each([&](GlobalIndex i, GlobalIndex j, double) {
    CAPTURE(i, j);
    auto spoilt = a;
    spoilt(i, j) = HUGE_VAL;
    const auto solved = solve(Solver(spoilt.distribute(context)), spoilt, some_vector(a.size()));
    CHECK(solved.reason == Reason::diverged_nanorinf);
    CHECK_THAT(solved.advice, contains("the matrix holds NaN or Inf"));
  });
}

TEST_CASE("a guess of zeros is no guess, even if the method changes", "[solver]") {
  const auto a = shifted_grid(100, 0.1);
  const auto b = some_vector(a.size());
  const auto plain = solve(a, b);
  CHECK_FALSE(plain.report.notes.empty());
  const auto guessed = solve(a, b, "-ksp_initial_guess_nonzero");
  CHECK(guessed.is_solved());
  CHECK(guessed.x == plain.x);
}

TEST_CASE("a failed solve leaves x no worse than the guess, and describes that x", "[solver]") {
  const auto a = shifted_grid(40, 1.7);
  const auto b = some_vector(a.size());
  const auto matrix = a.distribute(world());
  const auto near = solve(a, b, "-pc_type lu").x;
  for (const std::string method :
       {"richardson -pc_type jacobi", "cg -pc_type gamg", "bcgs -pc_type none -ksp_max_it 7"}) {
    for (const double share : {0.0, 0.99}) {
      CAPTURE(method, share);
      auto x = distribute(matrix.row_layout(), near);
      x.scale(share);
      const Solver solver(matrix, Options::parse("-ksp_initial_guess_nonzero -ksp_type " + method));
      const auto result = solver.solve(distribute(matrix.row_layout(), b), x);
      const double residual = relative_residual(a, b, gather(x));
      CHECK_FALSE(result.converged());
      CHECK(residual <= 1.001 * (1 - share));
      CHECK(std::abs(result.relative_residual / residual - 1) < 1e-6);
      CHECK_THAT(result.advice, contains(detail::text(result.relative_residual)));
    }
  }
}

TEST_CASE("a good solve after a failed one takes the usual method", "[solver]") {
  const auto a = laplacian({40, 40, 1}, Walls::neumann);
  const auto b = a * some_vector(a.size());
  const Solver solver(a.distribute(world()));
  const auto before = solve(solver, a, b);
  CHECK_FALSE(solve(solver, a, std::vector(b.size(), 1.0)).converged());
  const auto after = solve(solver, a, b);
  CHECK(after.is_solved());
  CHECK(after.report.preconditioner == before.report.preconditioner);
  CHECK(after.x == before.x);
}

}  // namespace cairn::test
