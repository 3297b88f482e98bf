#include <cairn/eigen/eigen_solver.hpp>
#include <numbers>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

// Of laplacian(nodes, walls), in closed form.
std::vector<double> grid_eigenvalues(Extent nodes, Walls walls) {
  std::vector<double> values{0};
  for (const int n : nodes) {
    if (n == 1) continue;
    std::vector<double> sums;
    for (int k = 0; k < n; ++k) {
      const double angle =
          std::numbers::pi * (walls == Walls::dirichlet ? (k + 1.0) / (n + 1) : 1.0 * k / n);
      for (const double value : values) sums.push_back(value + 2 - 2 * std::cos(angle));
    }
    values = sums;
  }
  std::ranges::sort(values);
  return values;
}

template <class Scalar>
Reference<Scalar> identity(GlobalIndex size) {
  Reference<Scalar> matrix(size, size);
  for (GlobalIndex i = 0; i < size; ++i) matrix(i, i) = 1;
  return matrix;
}

// By serial loops: the vectors are orthonormal under M, and each goes with its value.
template <class Scalar>
void check_pairs(const EigenResult<Scalar>& modes, const Reference<Scalar>& k,
                 const Reference<Scalar>& m) {
  REQUIRE(modes.converged());
  CHECK(std::ranges::is_sorted(modes.values));
  std::vector<std::vector<Scalar>> vectors;
  for (int j = 0; j < modes.vectors.columns(); ++j) {
    const auto& x = vectors.emplace_back(gather(modes.vectors.column(j)));
    const auto kx = k * x;
    const auto mx = m * x;
    double residual = 0;
    double size = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      residual += detail::squared(kx[i] - modes.values[j] * mx[i]);
      size += detail::squared(modes.values.back() * mx[i]);
    }
    CHECK(std::sqrt(residual / size) < 1e-5);
    for (const auto& y : vectors) {
      Scalar dot = &y == &x ? -1 : 0;
      for (std::size_t i = 0; i < x.size(); ++i) dot += detail::conjugate(y[i]) * mx[i];
      CHECK(detail::magnitude(dot) < 1e-8);
    }
  }
}

}  // namespace

TEST_CASE("the lowest modes of a cube are found, repeated and zero ones too", "[eigen]") {
  const Walls walls = GENERATE(Walls::dirichlet, Walls::neumann);
  const auto [nodes, count] =
      GENERATE(std::pair(Extent{11, 11, 11}, 10), std::pair(Extent{5, 1, 1}, 5),
               std::pair(Extent{6, 6, 1}, 23));
  CAPTURE(walls, count);
  const auto k = laplacian(nodes, walls);
  Options options;
  options.eps.nev = count;
  const auto modes = EigenSolver(k.distribute(world()), options).solve();
  check_pairs(modes, k, identity<double>(k.size()));
  auto expected = grid_eigenvalues(nodes, walls);
  expected.resize(count);
  CHECK(difference(modes.values, expected) < 1e-9);
  CHECK(modes.iterations <= 30);
}

#if !defined(CAIRN_PRECOMPILE_ONLY_DOUBLE)
TEST_CASE("a change of units, in K and M alike, changes no eigenvalue", "[eigen]") {
  const std::string options = GENERATE("", "-pc_type jacobi");
  const auto plain = laplacian({14, 9, 1});
  const auto unit = [](GlobalIndex i) { return Kokkos::polar(1e8 * (1.0 + i % 3), 0.01 * i); };
  Reference<Complex> k(plain.size(), plain.size());
  auto m = k;
  plain.for_each([&](auto i, auto j, double value) {
    k(i, j) = detail::conjugate(unit(i)) * value * unit(j);
  });
  for (GlobalIndex i = 0; i < k.size(); ++i) m(i, i) = 2 * detail::squared(unit(i));
  const auto context = world();
  const auto modes = EigenSolver(k.distribute(context), m.distribute(context),
                                 Options::parse("-eps_nev 4 " + options))
                         .solve();
  check_pairs(modes, k, m);
  const auto expected = grid_eigenvalues({14, 9, 1}, Walls::dirichlet);
  for (int j = 0; j < 4; ++j) CHECK(std::abs(2 * modes.values[j] / expected[j] - 1) < 1e-9);
}
#endif

TEST_CASE("a free body has six modes of no energy, and a held one has none", "[eigen]") {
  auto solid = elasticity({{10, 4, 3}, 3});
  const auto context = world();
  const auto options = Options::parse("-eps_nev 8");
  auto m = identity<double>(solid.matrix.size());
  const auto free =
      EigenSolver(solid.distribute(context), m.distribute(context, 3), options).solve();
  check_pairs(free, solid.matrix, m);
  CHECK(std::abs(free.values[5]) < 1e-9 * free.values[6]);

  // A penalty, and an identity row with no mass, are the same support.
  const auto fixed = solid.unknowns_where([](Point p, int) { return p[0] == 0; });
  auto clamped = solid;
  clamp(clamped.matrix, fixed);
  for (const GlobalIndex i : fixed) solid.matrix(i, i) += 1e30;
  const auto by_penalty = EigenSolver(solid.distribute(context), options).solve();
  for (const GlobalIndex i : fixed) m(i, i) = 0;
  const auto held =
      EigenSolver(clamped.distribute(context), m.distribute(context, 3), options).solve();
  check_pairs(held, clamped.matrix, m);
  CHECK(by_penalty.converged());
  CHECK(held.values[0] > 1e-4 * held.values[7]);
  CHECK(difference(by_penalty.values, held.values) < 1e-9);
}

TEST_CASE("an eigenproblem that cannot be solved says why", "[eigen]") {
  const auto context = world();
  const auto k = laplacian({8, 8, 1}).distribute(context);
  const auto error_for = [&](const Reference<double>& m, const char* options) {
    return error_of([&] {
      static_cast<void>(EigenSolver(k, m.distribute(context), Options::parse(options)).solve());
    });
  };
  CHECK_THAT(error_for(identity<double>(64), "-eps_nev 65"), contains("only 64 rows"));
  CHECK_THAT(error_for(identity<double>(63), ""), contains("differ"));
  CHECK_THAT(error_for(laplacian({8, 8, 1}, Walls::dirichlet, {1, 0, 0}), ""),
             contains("Hermitian M"));
  CHECK_THAT(
      error_for(scaled(identity<double>(64), [](auto i, auto) { return i < 2; }), "-eps_nev 3"),
      contains("only 2 independent"));
  CHECK_THAT(error_for(identity<double>(64), "-memory_budget 1"), contains("bytes are needed"));
  CHECK(EigenSolver(k, Options::parse("-eps_max_it 1")).solve().reason == Reason::diverged_its);
  CHECK(EigenSolver(k, Options::parse("-eps_tol 1e-30")).solve().reason ==
        Reason::diverged_stagnation);
}

}  // namespace cairn::test
