// Meshes and graphs that break other multigrid libraries, all with default options.

#include <support/solve.hpp>

namespace cairn::test {
namespace {

Model clamped(Model model, const std::function<bool(Point, int)>& is_fixed) {
  clamp(model.matrix, model.unknowns_where(is_fixed));
  return model;
}

bool at_left(Point p, int /*component*/) { return p[0] == 0; }

// Solved by the first choice, with no help from a stronger method.
template <class Problem>
int iterations_for(const Problem& problem) {
  const auto solved = solve(problem, "-pc_type gamg");
  CAPTURE(solved.report);
  CHECK(solved.is_solved());
  CHECK(solved.report.notes.empty());
  return solved.iterations;
}

}  // namespace

TEST_CASE("iterations on elasticity grow little with the mesh", "[gamg][large]") {
  for (const double poisson_ratio : {0.3, 0.49}) {
    CAPTURE(poisson_ratio);
    const auto square = [&](int n) {
      return iterations_for(clamped(elasticity({{n, n, 1}, 2}, poisson_ratio), at_left));
    };
    const auto box = [&](int n) {
      return iterations_for(clamped(elasticity({{n, n, n}, 3}, poisson_ratio), at_left));
    };
    CHECK(square(64) <= square(16) * 8 / 5);
    CHECK(box(11) <= box(6) * 3 / 2);
  }
}

TEST_CASE("thin, distant and partly fixed bodies solve", "[gamg]") {
  CHECK(iterations_for(clamped(elasticity({{120, 1, 1}, 3}), at_left)) < 75);
  CHECK(iterations_for(clamped(elasticity({{200, 1, 1}, 2}), at_left)) < 50);
  CHECK(iterations_for(clamped(elasticity({{20, 20, 1}, 3}), at_left)) < 50);

  const auto near = clamped(elasticity({{7, 7, 7}, 3}), at_left);
  auto far = near;
  for (auto& p : far.positions) p = {p[0] + 1e6, p[1] - 1e6, p[2] + 1e6};
  CHECK(are_like(iterations_for(far), iterations_for(near)));

  const auto on_rollers = [](Point p, int component) { return p[component] == 0; };
  CHECK(iterations_for(clamped(elasticity({{7, 7, 7}, 3}), on_rollers)) < 35);
}

TEST_CASE("a slender solid's last levels can still bend", "[gamg]") {
  const auto beam = clamped(elasticity({{40, 10, 2}, 3}), at_left);
  const auto with = [&](const char* options) {
    const auto solved = solve(Solver(beam.distribute(world()), Options::parse(options)),
                              beam.matrix, std::vector<double>(beam.matrix.rows.size(), 1.0));
    CHECK(solved.is_solved(1e-6));
    return solved.iterations;
  };
  CHECK(with("-pc_type gamg -ksp_rtol 1e-6") <=
        with("-pc_type gamg -ksp_rtol 1e-6 -pc_gamg_coarse_eq_limit 1000") + 2);
}

TEST_CASE("repeated and zero modes do no harm", "[gamg]") {
  const auto a = laplacian({14, 14, 14});
  auto matrix = a.distribute(world());
  DistVector<double> ones(matrix.row_layout());
  ones.fill(1);
  matrix.set_near_null_space({DistVector<double>(matrix.row_layout()), ones, ones});
  const auto solved = solve(Solver(matrix), a, some_vector(a.size()));
  CHECK(solved.is_solved());
  CHECK(solved.iterations <= iterations_for(a) + 3);
}

TEST_CASE("stretched, high-order and skewed elements take bounded iterations", "[gamg][large]") {
  for (const int order : {1, 2}) {
    for (const double aspect : {1.0, 3.0, 10.0, 1000.0}) {
      CAPTURE(order, aspect);
      const auto place = [&](Point p) { return Point{p[0], p[1] * aspect, p[2]}; };
      const auto plate = [&](Point p) { return Point{p[0], p[1] * aspect, p[2] * aspect}; };
      const int flat = 64 / order;
      const int solid = 14 / order;
      CHECK(iterations_for(clamped(diffusion({{flat, flat, 1}, 2, order, place}), at_left)) <= 45);
      CHECK(iterations_for(clamped(diffusion({{solid, solid, solid}, 3, order, place}), at_left)) <=
            (order == 1 ? 45 : 75));
      CHECK(iterations_for(clamped(diffusion({{solid, solid, solid}, 3, order, plate}), at_left)) <=
            60);
    }
  }
  for (const double angle : {0.0, 0.3, 0.785}) {
    CAPTURE(angle);
    const double c = std::cos(angle);
    const double s = std::sin(angle);
    const double weak = 1e-3;
    const std::array<Point, 3> tensor{{{c * c + weak * s * s, (1 - weak) * c * s, 0},
                                       {(1 - weak) * c * s, s * s + weak * c * c, 0}}};
    CHECK(iterations_for(clamped(diffusion({{64, 64, 1}, 2}, tensor), at_left)) <= 70);
  }
}

TEST_CASE("one sliver element leaves the preconditioner definite", "[gamg]") {
  const auto squash = [](Point p) {
    const bool is_moved = p[1] == 31 && (p[0] == 30 || p[0] == 31);
    return Point{p[0], is_moved ? 30 + 1e-5 : p[1], 0};
  };
  const Mesh regular{{60, 60, 1}, 2};
  const Mesh with_sliver{{60, 60, 1}, 2, 1, squash};
  CHECK(iterations_for(clamped(diffusion(with_sliver), at_left)) <=
        iterations_for(clamped(diffusion(regular), at_left)) * 2);
  CHECK(iterations_for(clamped(elasticity(with_sliver), at_left)) <=
        iterations_for(clamped(elasticity(regular), at_left)) * 3);
}

TEST_CASE("hubs, a dense row and stalled coarsening stay cheap", "[gamg]") {
  constexpr GlobalIndex size = 6000;
  const auto link = [](Reference<double>& a, GlobalIndex i, GlobalIndex j, double weight) {
    if (i == j) return;
    a(i, j) = a(j, i) -= weight;
    a(i, i) += std::abs(weight);
    a(j, j) += std::abs(weight);
  };
  auto dense_row = laplacian({20, 20, 15});
  for (GlobalIndex j = 0; j < size; ++j) link(dense_row, 17, j, 0.5);

  // Each new node links to the ends of earlier links, so that the well-linked gain most.
  Reference<double> hubs(size, size);
  std::mt19937 random(3);
  std::vector<GlobalIndex> ends{0};
  for (GlobalIndex e = 3; e < 3 * size; ++e) {
    ends.push_back(ends[random() % ends.size()]);
    link(hubs, e / 3, ends.back(), 1);
    ends.push_back(e / 3);
  }
  hubs(0, 0) += 1;

  // With only positive couplings, nothing is strong.
  const auto stalled =
      scaled(laplacian({20, 20, 15}), [](auto i, auto j) { return i == j ? 1.5 : -1; });

  for (const auto& a : {dense_row, hubs, stalled}) {
    const auto solved = solve(a);
    CAPTURE(solved.report);
    CHECK(solved.is_solved());
    CHECK(solved.iterations <= 30);
    CHECK(solved.report.peak_bytes < 100 * solved.report.levels.front().nonzeros + (1 << 20));
  }
}

}  // namespace cairn::test
