#include <cairn/composite/detail/fast_sum.hpp>
#include <numbers>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

using Wave = Kokkos::complex<double>;

std::complex<double> free_space_kernel(int dimensions, double k, double r) {
  constexpr double pi = std::numbers::pi;
  if (dimensions == 3) return std::polar(1 / (4 * pi * r), k * r);
  if (k == 0) return -std::log(r) / (2 * pi);
  const double phase = std::abs(k) * r;
  return {-std::cyl_neumann(0, phase) / 4, std::copysign(0.25, k) * std::cyl_bessel_j(0, phase)};
}

/// Finite differences on a cube or a square with a spacing of 0.1, whose walls absorb.
struct WaveBox {
  WaveBox(int nodes, int axes) : side(nodes), dimensions(axes) {}

  /// `k` is per cell, and grows by `rise` across the box.
  Reference<Wave> matrix(double k, double factor = 1, double damping = -1, double rise = 0) const {
    const auto stiffness = laplacian({side, side, dimensions == 3 ? side : 1}, Walls::neumann);
    Reference<Wave> a(stiffness.size(), stiffness.size());
    stiffness.for_each([&](auto i, auto j, double value) { a(i, j) = factor * value; });
    for (GlobalIndex i = 0; i < a.size(); ++i) {
      const double own = k * (1 + rise * static_cast<double>(i % side) / side);
      a(i, i) += factor * Wave(-own * own,
                               damping * own *
                                   static_cast<double>(2 * dimensions + 1 - std::ssize(a.rows[i])));
    }
    return a;
  }

  template <class Scalar>
  DistCsrMatrix<Scalar> distribute(const Reference<Scalar>& a, const Context& context) const {
    auto placed = a.distribute(context);
    std::vector<double> points;
    for (auto i = placed.row_layout().begin(); i < placed.row_layout().end(); ++i) {
      for (GlobalIndex d = 0, rest = i; d < dimensions; ++d, rest /= side)
        points.push_back(0.1 * static_cast<double>(rest % side) - 40);
    }
    placed.set_coordinates(dimensions, points);
    return placed;
  }

  int side;
  int dimensions;
};

// A build with no library for them must say so.
bool has_transforms() {
  if (detail::Fft::is_available()) return true;
  CHECK_THAT(error_of([] { detail::FastSum(world(), {0, 0}, 2, 0, 1, 8); }),
             contains("needs KissFFT"));
  return false;
}

}  // namespace

TEST_CASE("the fast sum agrees with a direct one, away from the sources", "[composite]") {
  if (!has_transforms()) return;
  const auto context = world();
  std::mt19937 random(3);
  const auto [dimensions, k] =
      GENERATE(std::pair(3, 0.0), std::pair(3, 6.0), std::pair(2, 0.0), std::pair(2, -6.0));
  // Sources in one half of a box, and points with no charge in the other.
  constexpr GlobalIndex count = 200;
  auto points = random_values(count * dimensions, random);
  auto charges = random_values<Wave>(count, random);
  for (GlobalIndex i = 0; i < count; ++i) {
    for (int d = 0; d < dimensions; ++d) points[i * dimensions + d] *= 0.3;
    points[i * dimensions] += i % 2 == 0 ? 0.4 : -0.4;
    // In two dimensions the Laplace kernel has an arbitrary constant, which these do not see.
    charges[i] = i % 2 == 1 ? Wave() : i % 4 == 2 ? -charges[i - 2] : charges[i];
  }
  const auto layout = random_layout(context, count, random);
  const detail::FastSum sum(
      context,
      {points.begin() + layout.begin() * dimensions, points.begin() + layout.end() * dimensions},
      dimensions, k, 0.05, 1e6);
  sum.executor().write(sum.values().data(), charges.data() + layout.begin(), layout.local_size());
  sum.run();
  const auto sums = context.comm().all_gather(sum.executor().download(sum.values()));

  std::vector<Wave> fast;
  std::vector<Wave> direct;
  for (GlobalIndex i = 1; i < count; i += 2) {
    fast.push_back(sums[i]);
    direct.emplace_back();
    for (GlobalIndex j = 0; j < count; j += 2) {
      double r = 0;
      for (int d = 0; d < dimensions; ++d)
        r = std::hypot(r, points[i * dimensions + d] - points[j * dimensions + d]);
      direct.back() += Wave(free_space_kernel(dimensions, k, r)) * charges[j];
    }
  }
  CAPTURE(dimensions, k);
  CHECK(difference(fast, direct) < 0.01);
}

#if !defined(CAIRN_PRECOMPILE_ONLY_DOUBLE)
TEST_CASE("waves with coordinates get the Green's function, and refresh", "[composite]") {
  if (!has_transforms()) return;
  const auto context = world();
  const auto [box, factor, damping] =
      GENERATE(std::tuple(WaveBox(18, 3), 1e9, -1.0), std::tuple(WaveBox(70, 2), -1e-9, 1.0));
  const bool is_automatic = context.comm().size() <= detail::most_ranks_for_green &&
                            detail::Fft::is_at_hand<DefaultDevice>();
  Solver solver(box.distribute(box.matrix(0.3), context),
                Options::parse(is_automatic ? "" : "-pc_type green"));
  const auto a = box.matrix(0.6, factor, damping, 0.03);
  solver.update(box.distribute(a, context), Reuse::refresh);
  const auto solved = solve(solver, a, some_vector<Wave>(a.size()));
  CAPTURE(solved.report);
  CHECK(solved.is_solved());
  CHECK_THAT(solved.report.preconditioner, contains("green (Helmholtz with k = 6."));
  CHECK(solved.report.notes.empty());
  CHECK(solved.iterations <= 40);
}

TEST_CASE("a medium that is far from uniform soon goes to the shifted Laplacian",
          "[composite][large]") {
  if (!has_transforms()) return;
  const WaveBox box(28, 3);
  const auto a = box.matrix(0.25, 1, -1, 3);
  const auto b = some_vector<Wave>(a.size());
  const auto matrix = box.distribute(a, world());
  const auto solved = solve(Solver(matrix), a, b);
  CAPTURE(solved.report);
  CHECK(solved.is_solved());
  CHECK_THAT(solved.report.preconditioner, contains("shifted_laplacian"));
  CHECK(solved.iterations <=
        20 + solve(Solver(matrix, Options::parse("-pc_type shifted_laplacian")), a, b).iterations);
}
#endif

TEST_CASE("the Laplace kernel serves CG, and missing coordinates are named", "[composite]") {
  if (!has_transforms()) return;
  const auto context = world();
  const Options green = Options::parse("-pc_type green");
  for (const auto& box : {WaveBox(16, 3), WaveBox(60, 2)}) {
    const auto a = laplacian({box.side, box.side, box.dimensions == 3 ? box.side : 1});
    const auto solved = solve(Solver(box.distribute(a, context), green), a, some_vector(a.size()));
    CAPTURE(solved.report);
    CHECK(solved.is_solved());
    CHECK(solved.report.method == "cg");
    CHECK(solved.iterations <= 40);

    auto bare = a.distribute(context);
    CHECK_THAT(error_of([&] { Solver(bare, green); }),
               contains("needs one unknown at each node, and the nodes' coordinates"));
    auto points = box.distribute(a, context).coordinates()->to_host();
    if (context.comm().rank() == 0) points[4] = std::nan("");
    bare.set_coordinates(box.dimensions, points);
    CHECK_THAT(error_of([&] { Solver(bare, green); }), contains("coordinates hold NaN"));

    const auto kept = make_preconditioner(box.distribute(a, context), green);
    const DistVector<double> r(kept->row_layout());
    DistVector<double> z(kept->row_layout());
    CHECK_THAT(error_of([&] { static_cast<void>(kept->refresh(bare)); }), contains("hold NaN"));
    CHECK_THAT(error_of([&] { kept->apply(r, z); }), contains("the last refresh failed"));
  }
}

}  // namespace cairn::test
