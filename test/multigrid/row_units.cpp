// The units that equations are written in hardly change the iterations.

#include <support/solve.hpp>

namespace cairn::test {
namespace {

template <class Scalar>
void check_like(const Reference<Scalar>& a, const Solved<>& plain) {
  const auto truth = some_vector<Scalar>(a.size());
  const auto solved = solve(a, a * truth);
  CAPTURE(solved.report);
  CHECK(solved.is_solved());
  CHECK(solved.iterations < 2 * plain.iterations);
  CHECK(solved.report.notes.empty());
}

}  // namespace

TEST_CASE("scaled rows take less than twice the iterations", "[multigrid]") {
  constexpr int n = 28;
  const double wind = GENERATE(0, 2);
  const auto a = laplacian({n, n, n}, Walls::dirichlet, {wind, 0, wind / 2});
  const auto plain = solve(a);
  const auto noise = some_vector(a.size());
  // Cells that shrink a thousandfold toward the walls.
  const auto width = [](GlobalIndex k) {
    return std::pow(1000, -std::abs(2.0 * static_cast<double>(k % n) / (n - 1) - 1));
  };
  const std::vector<std::function<double(GlobalIndex)>> units{
      [&](auto i) { return 2 * i < a.size() ? 1e9 : 1; },
      [&](auto i) { return std::pow(1e4, noise[i]); },
      [&](auto i) { return noise[i] < 0 ? -1 : 1; },
      [&](auto i) { return 1 / (width(i) * width(i / n) * width(i / n / n)); }};
  for (std::size_t kind = 0; kind < units.size(); ++kind) {
    CAPTURE(wind, kind);
    check_like(scaled(a, [&](auto i, auto) { return units[kind](i); }), plain);
  }
}

TEST_CASE("identity rows beside a stiffness in pascals cost nothing", "[multigrid]") {
  constexpr int n = 200;
  const auto grid = laplacian({n, n, 1});
  const auto a = scaled(grid, [](auto i, auto j) { return i >= n ? 2e11 : i == j ? 0.25 : 0; });
  std::vector b(a.size(), 1.0);
  std::fill_n(b.begin(), n, 0);
  const auto solved = solve(a, b);
  CHECK(solved.is_solved());
  CHECK(solved.iterations < 2 * solve(grid, b).iterations);
}

#if !defined(CAIRN_PRECOMPILE_ONLY_DOUBLE)
TEST_CASE("a complex factor on A costs nothing", "[multigrid]") {
  const auto grid = laplacian({150, 150, 1});
  const auto plain = solve(grid);
  for (const Complex factor : {Complex(0, 1), Complex(-3e5, 2e5)}) {
    Reference<Complex> a(grid.size(), grid.size());
    grid.for_each([&](GlobalIndex i, GlobalIndex j, double value) { a(i, j) = factor * value; });
    check_like(a, plain);
  }
}
#endif

}  // namespace cairn::test
