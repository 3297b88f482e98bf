// Flow, edge elements and waves, with no options.

#include <support/solve.hpp>

namespace cairn::test {
namespace {

/// The edges of a cube of n^3 vertices: the gradient, and the curl that goes with it.
struct Edges {
  explicit Edges(int side) : n(side) {
    const std::array<GlobalIndex, 3> step{1, n, n * n};
    std::map<std::pair<GlobalIndex, int>, GlobalIndex> numbers;
    for (GlobalIndex vertex = 0; vertex < n * n * n; ++vertex) {
      for (int axis = 0; axis < 3; ++axis) {
        coordinates.push_back(static_cast<double>(vertex / step[axis] % n));
        if (coordinates.back() + 1 == n) continue;
        numbers[{vertex, axis}] = gradient.size();
        gradient.rows.push_back({{vertex, -1}, {vertex + step[axis], 1}});
      }
    }
    curl.columns = gradient.size();
    for (const auto& [place, edge] : numbers) {
      const auto [vertex, axis] = place;
      const int other = (axis + 1) % 3;
      if (!numbers.contains({vertex, other})) continue;
      curl.rows.push_back({{edge, 1},
                           {numbers[{vertex + step[axis], other}], 1},
                           {numbers[{vertex + step[other], axis}], -1},
                           {numbers[{vertex, other}], -1}});
    }
  }

  double middle(GlobalIndex edge, int axis) const {
    double sum = 0;
    for (const auto& end : gradient.rows[edge]) sum += coordinates[3 * end.first + axis] / 2;
    return sum;
  }

  /// A block in the middle has one conductivity, and the rest another.
  template <class Scalar>
  Reference<Scalar> eddy_currents(Scalar inside, Scalar outside) const {
    auto a = converted<Scalar>(curl.transposed() * curl);
    for (GlobalIndex edge = 0; edge < a.size(); ++edge) {
      double away = 0;
      for (int axis = 0; axis < 3; ++axis)
        away = std::max(away, std::abs(middle(edge, axis) / n - 0.45));
      a(edge, edge) += away < 0.25 ? inside : outside;
    }
    return a;
  }

  template <class Scalar>
  DistCsrMatrix<Scalar> distribute(const Reference<Scalar>& a, const Context& context) const {
    auto matrix = a.distribute(context);
    const auto vertices = Layout::even(context, gradient.columns);
    matrix.set_discrete_gradient(
        converted<Scalar>(gradient).distribute(matrix.row_layout(), vertices), 3,
        Span<double>(coordinates.data() + 3 * vertices.begin(), 3 * Offset{vertices.local_size()}));
    return matrix;
  }

  template <class Scalar>
  static Reference<Scalar> converted(const Reference<double>& real) {
    Reference<Scalar> result(real.size(), real.columns);
    real.for_each([&](auto i, auto j, double value) { result(i, j) = value; });
    return result;
  }

  GlobalIndex n;
  Reference<double> gradient{0, n * n * n};
  Reference<double> curl{0, 0};
  std::vector<double> coordinates;
};

/// [F G; G^T 0] on a staggered grid: a velocity on each edge, and a pressure at each vertex. The
/// pressure's constant is free.
Reference<double> staggered_flow(const Edges& edges, double viscosity, double drag, double wind) {
  const GlobalIndex count = edges.gradient.size();
  auto a = scaled(edges.curl.transposed() * edges.curl, [&](auto, auto) { return viscosity; });
  (edges.gradient * edges.gradient.transposed()).for_each([&](auto i, auto j, double value) {
    a(i, j) += viscosity * value;
  });
  for (GlobalIndex i = 0; i < count; ++i) {
    std::erase_if(a.rows[i], [](const auto& entry) { return entry.second == 0; });
    a(i, i) += drag * static_cast<double>(1 + i % 5) + wind;
    for (auto& [j, value] : a.rows[i])
      value -= edges.middle(j, 0) + 1 == edges.middle(i, 0) ? wind : 0;
  }
  a.rows.resize(a.columns = count + edges.gradient.columns);
  edges.gradient.for_each(
      [&](auto i, auto j, double value) { a(i, count + j) = a(count + j, i) = value; });
  return a;
}

template <class Scalar>
Solved<Scalar> solve_in_range(const Solver<Scalar>& solver, const Reference<Scalar>& a) {
  return solve(solver, a, a * some_vector<Scalar>(a.size()));
}

}  // namespace

TEST_CASE("edge elements take few iterations at any conductivity, and refresh", "[composite]") {
  const Edges edges(12);
  const auto matrix = edges.distribute(edges.eddy_currents(1.0, 1.0), world());
  Solver solver(matrix);
  for (const auto& [inside, outside] :
       {std::pair(1e-2, 1e-2), {1e2, 1e-6}, {1e-3, 0}, {0, 0}, {1e3, 1e3}}) {
    CAPTURE(inside, outside);
    const auto a = edges.eddy_currents(inside, outside);
    overwrite(matrix, a);
    solver.update(inside == 1e3 ? Reuse::rebuild : Reuse::refresh);
    const auto solved = solve_in_range(solver, a);
    CHECK(solved.is_solved());
    CHECK_THAT(solved.report.preconditioner, contains("ams"));
    CHECK(solved.iterations <= 25);
  }
}

#if !defined(CAIRN_PRECOMPILE_ONLY_DOUBLE)
TEST_CASE("edge elements may be complex", "[composite]") {
  const Edges edges(10);
  const auto context = world();
  const auto harmonic = edges.eddy_currents(Complex(0, 1), Complex(0, 1e-4));
  const auto in_time = solve_in_range(Solver(edges.distribute(harmonic, context)), harmonic);
  CHECK(in_time.is_solved());
  CHECK(in_time.iterations <= 25);
}
#endif

TEST_CASE("edge elements may keep their boundary edges", "[composite]") {
  const Edges edges(10);
  const auto context = world();
  std::vector<GlobalIndex> on_floor;
  for (GlobalIndex edge = 0; edge < edges.gradient.size(); ++edge) {
    if (edges.middle(edge, 2) == 0) on_floor.push_back(edge);
  }
  auto clamped = edges.eddy_currents(1.0, 1e-4);
  auto penalised = clamped;
  clamp(clamped, on_floor);
  for (const GlobalIndex edge : on_floor) penalised(edge, edge) = 1e30;
  for (const auto& a : {clamped, penalised}) {
    const auto solved = solve_in_range(Solver(edges.distribute(a, context)), a);
    CHECK(solved.is_solved());
    CHECK(solved.iterations <= 25);
  }
}

TEST_CASE("where nothing conducts, vertices may lie on other ranks than their edges",
          "[composite]") {
  Edges edges(10);
  const GlobalIndex last = edges.gradient.columns - 1;
  Reference<double> reversed(edges.gradient.size(), last + 1);
  edges.gradient.for_each([&](auto i, auto j, double value) { reversed(i, last - j) = value; });
  edges.gradient = reversed;
  for (double& position : edges.coordinates) position = 9 - position;
  // With these coefficients the curl of a gradient cancels only up to rounding.
  const auto a =
      edges.curl.transposed() * scaled(edges.curl, [](auto i, auto) { return 2 + std::sin(i); });
  const auto solved = solve_in_range(Solver(edges.distribute(a, world())), a);
  CHECK(solved.is_solved());
  CHECK(solved.report.notes.empty());
  CHECK(solved.iterations <= 25);
}

TEST_CASE("a missing or wrong gradient is named", "[composite]") {
  const auto context = world();
  const Edges right(4);
  const auto a = right.eddy_currents(1.0, 1.0);
  const auto error_after = [&](const auto& spoil) {
    Edges edges = right;
    spoil(edges);
    return error_of([&] { edges.distribute(a, context); });
  };
  CHECK_THAT(error_of([&] { Solver(a.distribute(context), Options::parse("-pc_type ams")); }),
             contains("needs the discrete gradient"));
  CHECK_THAT(error_after([](Edges& e) { e.gradient.rows[5].begin()->second = 1; }),
             contains("1 with other entries"));
  CHECK_THAT(error_after([](Edges& e) { e.coordinates[3] = 0; }),
             contains("1 edges a length that is zero"));
  auto matrix = a.distribute(context);
  const auto gradient = right.gradient.distribute(matrix.row_layout(), Layout::even(context, 64));
  CHECK_THAT(error_of([&] { matrix.set_discrete_gradient(gradient, 3, std::vector(1, 0.0)); }),
             contains("gave 1 coordinates"));
  CHECK_THAT(error_of([&] {
               matrix.set_discrete_gradient(laplacian({5, 1, 1}).distribute(context), 3,
                                            right.coordinates);
             }),
             contains("the discrete gradient's rows"));
}

TEST_CASE("each kind of flow gets its own Schur complement, and refreshes", "[composite]") {
  const Edges edges(12);
  const auto [viscosity, drag, wind, expected] = GENERATE(
      std::tuple(1.0, 1e-3, 0.0, "pressure: jacobi"), std::tuple(0.0, 1.0, 0.0, "pressure: gamg"),
      std::tuple(0.5, 1e-3, 1.0, "pressure: lsc"));
  const auto a = staggered_flow(edges, viscosity, drag, wind);
  const auto matrix = a.distribute(world());
  Solver solver(matrix);
  const auto first = solve_in_range(solver, a);
  CAPTURE(first.report);
  CHECK(first.is_solved());
  CHECK_THAT(first.report.preconditioner, contains(expected));
  CHECK(first.iterations <= 70);

  const auto thicker = staggered_flow(edges, 100 * viscosity, 300 * drag, 100 * wind);
  overwrite(matrix, thicker);
  solver.update(Reuse::refresh);
  const auto second = solve_in_range(solver, thicker);
  CHECK(second.is_solved());
  CHECK(second.report.notes.empty());
  CHECK(second.iterations <= 70);
}

TEST_CASE("a velocity block gets coarse levels only while it is more than a mass", "[composite]") {
  const Edges edges(10);
  const auto matrix = staggered_flow(edges, 1, 1, 0).distribute(world());
  Solver solver(matrix);
  for (const double drag : {30.0, 1e-3, 20.0}) {
    const auto a = staggered_flow(edges, 1, drag, 0);
    overwrite(matrix, a);
    solver.update(Reuse::refresh);
    const auto solved = solve_in_range(solver, a);
    CHECK(solved.is_solved());
    CHECK(solved.iterations <= 70);
    CHECK_THAT(solved.report.preconditioner,
               contains(drag > 1 ? "full; velocity: jacobi" : "upper; velocity: gamg"));
  }
}

TEST_CASE("a load on a far stiffer part of a fluid converges", "[composite]") {
  const Edges edges(12);
  const double contrast = GENERATE(1e3, 1e6);
  const std::string options = GENERATE("", "-ksp_type fgmres");
  CAPTURE(contrast, options);
  auto a = staggered_flow(edges, 1, 0.1, 0);
  const GlobalIndex velocities = edges.gradient.size();
  const auto is_stiff = [&](GlobalIndex i) {
    return i < velocities && std::hypot(edges.middle(i, 0) - 5.5, edges.middle(i, 1) - 5.5,
                                        edges.middle(i, 2) - 5.5) < 3;
  };
  std::vector<double> b(static_cast<std::size_t>(a.size()));
  Reference<double>(a).for_each([&](GlobalIndex i, GlobalIndex j, double value) {
    if (i < j && is_stiff(i) && is_stiff(j)) tie(a, i, j, -contrast * value);
    if (i == j && is_stiff(i)) b[i] = edges.middle(i, 0);
  });
  const auto solved = solve(Solver(a.distribute(world()), Options::parse(options)), a, b);
  CAPTURE(solved.report);
  CHECK(solved.converged());
  CHECK(solved.checked_residual <= 1e-8);
  CHECK_THAT(solved.report.preconditioner, contains("fieldsplit"));
  CHECK(solved.report.notes.empty());
}

TEST_CASE("each family's setup fits in little more than its solver", "[composite]") {
  const Edges edges(10);
  const auto eddy = edges.eddy_currents(1.0, 1e-3);
  const auto flow = staggered_flow(edges, 1, 1e-3, 0);
  const auto darcy = staggered_flow(edges, 0, 1, 0);
  for (const auto* a : {&eddy, &flow, &darcy}) {
    CAPTURE(a == &eddy, a == &flow);
    const auto context = world();
    const auto matrix = a == &eddy ? edges.distribute(*a, context) : a->distribute(context);
    const auto b = distribute(matrix.row_layout(), *a * some_vector(a->size()));
    DistVector<double> x(matrix.row_layout());
    std::optional<Solver<double>> solver(matrix);
    const int iterations = solver->solve(b, x).iterations;
    Options options;
    options.memory_budget = Bytes{context.memory().held_bytes() * 11 / 10};
    solver.emplace(matrix, options);
    solver->update(Reuse::refresh);
    const SolveResult result = solver->solve(b, x);
    CHECK(result.converged());
    CHECK(are_like(result.iterations, iterations));
  }
}

TEST_CASE("multipliers that are whole nodes of a solid are a field too", "[composite]") {
  const auto solid = elasticity({{6, 4, 4}, 3});
  auto a = solid.matrix;
  for (const GlobalIndex held : solid.unknowns_where([](Point p, int) { return p[0] == 0; })) {
    a(held, a.columns++) = 1;
    a.rows.push_back({{held, 1}});
  }
  const auto solved = solve_in_range(Solver(a.distribute(world(), 3)), a);
  CHECK(solved.is_solved());
}

#if !defined(CAIRN_PRECOMPILE_ONLY_DOUBLE)
TEST_CASE("waves with absorbing walls get a shifted Laplacian, for either sign", "[composite]") {
  const auto [sign, damping] =
      GENERATE(std::pair(1.0, -1.0), std::pair(1.0, 1.0), std::pair(-1.0, 1.0));
  const auto stiffness = laplacian({20, 20, 20}, Walls::neumann);
  const auto with_wave_number = [&, s = sign, d = damping](double k) {
    auto a = Edges::converted<Complex>(scaled(stiffness, [&](auto, auto) { return s; }));
    for (GlobalIndex i = 0; i < a.size(); ++i)
      a(i, i) += Complex(-s * k * k, d * k * static_cast<double>(7 - a.rows[i].size()));
    return a;
  };
  const auto context = world();
  Solver solver(with_wave_number(0.55).distribute(context));
  const auto a = with_wave_number(0.6);
  solver.update(a.distribute(context), Reuse::refresh);
  const auto solved = solve(solver, a, some_vector<Complex>(a.size()));
  CHECK(solved.is_solved());
  CHECK_THAT(solved.report.preconditioner, contains("shifted_laplacian"));
  CHECK(solved.iterations <= 80);
}
#endif

}  // namespace cairn::test
