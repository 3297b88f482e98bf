// Systems for which multigrid as usual is the wrong start.

#include <support/solve.hpp>

namespace cairn::test {
namespace {

using Pair = std::array<std::array<double, 2>, 2>;

// Bilinear discontinuous elements for u_x + 0.6 u_y, upwind, with the cells in the flow's order.
Reference<double> upwind_dg(int side) {
  const Pair mass{{{2.0 / 6, 1.0 / 6}, {1.0 / 6, 2.0 / 6}}};
  const Pair slope{{{0.5, 0.5}, {-0.5, 0.5}}};
  const auto at = [&](GlobalIndex x, GlobalIndex y, GlobalIndex p, GlobalIndex q) {
    return 4 * (y * side + x) + 2 * q + p;
  };
  Reference<double> a(at(0, side, 0, 0), at(0, side, 0, 0));
  for (int cell = 0; cell < side * side; ++cell) {
    const int x = cell % side;
    const int y = cell / side;
    for (int k = 0; k < 16; ++k) {
      const int p = k & 1;
      const int q = k >> 1 & 1;
      const int r = k >> 2 & 1;
      const int s = k >> 3;
      const GlobalIndex row = at(x, y, p, q);
      a(row, at(x, y, r, s)) = mass[q][s] * slope[p][r] + 0.6 * slope[q][s] * mass[p][r];
      if (x > 0 && p == 0 && r == 1) a(row, at(x - 1, y, r, s)) = -mass[q][s];
      if (y > 0 && q == 0 && s == 1) a(row, at(x, y - 1, r, s)) = -0.6 * mass[p][r];
    }
  }
  return a;
}

// A tree of lines with some loops. Series capacitors make it indefinite.
Reference<double> power_network(GlobalIndex buses) {
  std::mt19937 random(5);
  Reference<double> a(buses, buses);
  const auto connect = [&](GlobalIndex i, GlobalIndex j) {
    const double susceptance = std::pow(10, 2 + random_value(random));
    if (i != j) tie(a, i, j, random() % 60 == 0 ? -susceptance : susceptance);
  };
  for (GlobalIndex i = 1; i < buses; ++i) {
    connect(i, static_cast<GlobalIndex>(random()) % i);
    if (i % 6 == 0) connect(i, static_cast<GlobalIndex>(random()) % buses);
  }
  a(0, 0) += 100;
  return a;
}

// As in a circuit's or a reactor's equations, hardly any row has its entries near the diagonal.
template <class Scalar>
Reference<Scalar> with_shuffled_rows(GlobalIndex size) {
  std::mt19937 random(8);
  Reference<Scalar> a(size, size);
  for (GlobalIndex i = 0; i < size; ++i) {
    a(i, i) = 4;
    for (const GlobalIndex step : {1, 7, 30})
      a(i, (i + step) % size) = random_value<Scalar>(random);
  }
  std::ranges::shuffle(a.rows, random);
  return a;
}

// Linear elements with streamline diffusion, for a wind that crosses a square or circles in it.
Reference<double> supg_on_triangles(GlobalIndex side, bool circles) {
  Reference<double> a(side * side, side * side);
  std::vector<GlobalIndex> walls;
  for (GlobalIndex node = 0; node < a.size(); ++node) {
    const GlobalIndex column = node % side;
    const GlobalIndex line = node / side;
    if (std::min(column, line) == 0 || std::max(column, line) == side - 1) walls.push_back(node);
    if (std::max(column, line) == side - 1) continue;
    const double x = (static_cast<double>(column) + 0.5) / static_cast<double>(side - 1);
    const double y = (static_cast<double>(line) + 0.5) / static_cast<double>(side - 1);
    const double u = circles ? (2 * y - 1) * x * (1 - x) : 1;
    const double v = circles ? (1 - 2 * x) * y * (1 - y) : 0.3 * std::sin(6 * x);
    for (const GlobalIndex sign : {1, -1}) {
      const GlobalIndex first = sign > 0 ? node : node + side + 1;
      const std::array corners{first, first + sign, first + sign * side};
      const std::array slope{-u - v, u, v};
      for (int k = 0; k < 9; ++k) {
        a(corners[k / 3], corners[k % 3]) +=
            slope[k % 3] *
                (static_cast<double>(sign) / 3 + 0.25 * slope[k / 3] / (std::hypot(u, v) + 1e-9)) +
            (k % 4 == 0 ? 2e-3 : -1e-3);
      }
    }
  }
  clamp(a, walls);
  return a;
}

// Bilinear elements with streamline diffusion, for a steady wind and no other diffusion.
Reference<double> supg(int side) {
  const Point wind{0.8, 0.6, 0};
  const std::array<Point, 3> along{{{0.32, 0.24, 0}, {0.24, 0.18, 0}}};
  auto model = diffusion({{side, side, 1}, 2}, along);
  auto& a = model.matrix;
  for (GlobalIndex i = 0; i < a.size(); ++i) {
    for (auto& [j, value] : a.rows[i]) {
      const double dx = model.positions[j][0] - model.positions[i][0];
      const double dy = model.positions[j][1] - model.positions[i][1];
      value += (wind[0] * dx * (dy == 0 ? 4 : 1) + wind[1] * dy * (dx == 0 ? 4 : 1)) / 12;
    }
  }
  clamp(a, model.unknowns_where([&](Point p, int) {
    return std::min(p[0], p[1]) == 0 || std::max(p[0], p[1]) == side;
  }));
  return a;
}

}  // namespace

TEST_CASE("upwind elements start with ILU", "[solver]") {
  const auto a = upwind_dg(50);
  const auto solved = solve(a);
  CAPTURE(solved.report);
  CHECK(solved.is_solved());
  CHECK(solved.report.notes.empty());
  CHECK(solved.iterations == solve(a, "-pc_type ilu").iterations);
}

TEST_CASE("a wind that enters by the boundary starts with ILU", "[solver]") {
  const auto a = supg_on_triangles(60, false);
  const auto solved = solve(a);
  CAPTURE(solved.report);
  CHECK(solved.is_solved());
  CHECK(solved.report.notes.empty());
  CHECK_THAT(solved.report.preconditioner, contains("ilu"));
  const Options swept = Options::parse("-pc_type ilu -pc_factor_sweeps 6");
  const auto b = some_vector(a.size());
  const auto alone = solve(Solver(a.distribute(Context(MPI_COMM_SELF)), swept), a, b);
  CHECK(alone.is_solved());
  CHECK(alone.iterations <= 40);
  CHECK(solve(Solver(a.distribute(world()), swept), a, b).iterations <= 1.3 * alone.iterations);
  CHECK_THAT(solve(supg_on_triangles(60, true)).report.preconditioner, contains("gamg"));
}

TEST_CASE("a short time step takes one level, until it grows or the mesh is uneven", "[solver]") {
  const auto with_mass = [](const auto& mass) {
    auto a = laplacian({40, 40, 1}, Walls::neumann);
    for (GlobalIndex i = 0; i < a.size(); ++i) a(i, i) += mass(i);
    return a;
  };
  const auto brief = with_mass([](auto i) { return 0.5 + i % 3; });
  const auto longer = with_mass([](auto) { return 1e-4; });
  const auto uneven = with_mass([](auto i) { return i < 800 ? 5 : 1e-4; });
  const auto matrix = brief.distribute(world());
  Solver solver(matrix);
  for (const Reuse reuse : {Reuse::refresh, Reuse::automatic}) {
    for (const auto* a : {&brief, &longer, &uneven}) {
      overwrite(matrix, *a);
      solver.update(a == &brief ? Reuse::rebuild : reuse);
      const auto solved = solve(solver, *a, some_vector(a->size()));
      CAPTURE(solved.report);
      CHECK(solved.is_solved());
      CHECK((solved.report.levels.size() == 1) == (a == &brief));
    }
  }
  CHECK(solve(brief).iterations <= 20);
}

TEST_CASE("advection by stabilised elements gets a second smoothing step", "[solver][large]") {
  const auto a = supg(100);
  const auto solved = solve(a, "-pc_type gamg");
  CAPTURE(solved.report);
  CHECK(solved.is_solved());
  CHECK(solved.report.levels.front().smoother == "richardson(2)");
  CHECK(solved.iterations < solve(a, "-pc_type gamg -mg_levels_ksp_max_it 1").iterations);

  const auto upwind = solve(laplacian({30, 30, 1}, Walls::dirichlet, {5, 2, 0}));
  CHECK(upwind.report.levels.front().smoother == "richardson(1)");
}

TEST_CASE("an indefinite power network soon goes to LU", "[solver]") {
  const auto a = power_network(4000);
  const auto solved = solve(a, some_vector(a.size()));
  CAPTURE(solved.report);
  CHECK(solved.is_solved());
  CHECK_THAT(solved.report.preconditioner, contains("lu ("));
  CHECK(solved.iterations < 30);

  const auto named =
      solve(a, some_vector(a.size()), "-ksp_type gmres -pc_type none -ksp_max_it 300");
  CHECK_THAT(named.advice, contains("-pc_type lu"));
}

TEMPLATE_LIST_TEST_CASE("a matrix with hardly any diagonal is solved", "[solver]",
                        DoubleAndComplex) {
  const auto a = with_shuffled_rows<TestType>(1500);
  const auto b = some_vector<TestType>(a.size());
  const auto directly = solve(a, b, "-pc_type lu");
  CHECK(directly.is_solved(1e-13));
  CHECK(directly.iterations == 1);

  const auto solved = solve(a, b);
  CAPTURE(solved.report);
  CHECK(solved.is_solved());
  CHECK(solved.iterations < 10);
}

TEST_CASE("a time limit ends a solve on all ranks at once", "[solver]") {
  const auto a = laplacian({40, 40, 1});
  const auto cut = solve(a, "-ksp_time_limit 1e-9");
  CHECK(cut.reason == Reason::diverged_time_limit);
  CHECK(cut.iterations == 1);
  CHECK(std::abs(cut.relative_residual - cut.checked_residual) < 1e-10);
  CHECK_THAT(cut.advice, contains("-ksp_time_limit"));
  CHECK(solve(a, "-ksp_time_limit 1e6").x == solve(a).x);
}

}  // namespace cairn::test
