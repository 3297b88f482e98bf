#include <cairn/precond/detail/sweep_plan.hpp>
#include <cairn/precond/registry.hpp>
#include <support/dense.hpp>

namespace cairn::test {
namespace {

// Nonsymmetric in pattern and values, with a dominant diagonal.
template <class Scalar>
Reference<Scalar> irregular(GlobalIndex size, std::mt19937& random) {
  auto a = random_matrix<Scalar>(size, size, 7, random);
  for (GlobalIndex i = 0; i < size; ++i) a(i, i) += Scalar(9);
  return a;
}

template <class Scalar>
Reference<Scalar> owned_blocks(const Reference<Scalar>& a, const Layout& layout) {
  return entries_where(a, [&](auto i, auto j) { return layout.owner(i) == layout.owner(j); });
}

// Saad's algorithm 10.5, and then the two triangular solves.
template <class Scalar>
std::vector<Scalar> solve_by_ilu(Reference<Scalar> a, int levels, std::vector<Scalar> x) {
  std::vector<std::map<GlobalIndex, int>> level(a.rows.size());
  a.for_each([&](GlobalIndex i, GlobalIndex j, Scalar) { level[i][j] = 0; });
  for (GlobalIndex i = 0; i < a.size(); ++i) {
    for (const auto& [k, own] : level[i]) {
      if (k >= i || own > levels) continue;
      a(i, k) /= a(k, k);
      x[i] -= a(i, k) * x[k];
      for (const auto& [j, value] : a.rows[k]) {
        if (j <= k) continue;
        const int fill = own + level[k][j] + 1;
        level[i][j] = level[i].count(j) > 0 ? std::min(level[i][j], fill) : fill;
        a(i, j) -= a(i, k) * value;
      }
    }
    for (const auto& [j, own] : level[i]) {
      if (own > levels) a.rows[i].erase(j);
    }
  }
  return solve_exactly(entries_where(a, [](auto i, auto j) { return j >= i; }), x);
}

template <class Scalar>
void relax(const Reference<Scalar>& a, const std::vector<Scalar>& b, double omega,
           const std::vector<GlobalIndex>& order, std::vector<Scalar>& x) {
  for (const GlobalIndex i : order) {
    Scalar residual = b[i];
    for (const auto& [j, value] : a.rows[i]) residual -= value * x[j];
    x[i] += omega * residual / a.rows[i].at(i);
  }
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("ILU, SOR and point-block Jacobi are what the textbook says", "[precond]",
                        DoubleAndComplex) {
  std::mt19937 random(5);
  const auto context = world();
  for (const int block : {1, 3, 4}) {
    auto a = irregular<TestType>(120, random);
    const auto b = random_values<TestType>(a.size(), random);
    const auto layout = random_layout(context, a.size(), random, block);
    const auto owned = owned_blocks(a, layout);
    const auto error = [&](const std::string& options, const std::vector<TestType>& expected) {
      auto matrix = a.distribute(layout, layout);
      matrix.set_block_size(block);
      DistVector<TestType> x(layout);
      make_preconditioner(matrix, Options::parse(options))->apply(distribute(layout, b), x);
      return difference(gather(x), expected);
    };
    for (const int levels : {0, 1, 3}) {
      CHECK(error(detail::text("-pc_type ilu -pc_factor_levels ", levels),
                  solve_by_ilu(owned, levels, b)) < 1e-13);
    }
    CHECK(error("-pc_type bjacobi -sub_pc_factor_levels 200", solve_exactly(owned, b)) < 1e-13);

    std::vector<GlobalIndex> order(b.size());
    std::iota(order.begin(), order.end(), 0);
    for (const std::string sweep : {"forward", "backward", "symmetric"}) {
      std::vector<TestType> x(b.size());
      if (sweep != "backward") relax(owned, b, 1.2, order, x);
      if (sweep != "forward") relax(owned, b, 1.2, {order.rbegin(), order.rend()}, x);
      CAPTURE(sweep);
      CHECK(error("-pc_type sor -pc_sor_omega 1.2 -pc_sor_ordering natural -pc_sor_local_" + sweep,
                  x) < 1e-13);
    }

    if (block > 1) {  // a block that needs pivoting
      a(0, 0) = 0;
      a(0, 1) = a(1, 0) = 2;
    }
    const auto blocks = entries_where(a, [&](auto i, auto j) { return i / block == j / block; });
    CHECK(error("-pc_type pbjacobi", solve_exactly(blocks, b)) < 1e-13);
  }
}

TEST_CASE("no row of a parallel stage depends on another", "[precond]") {
  std::mt19937 random(6);
  const auto a = irregular<double>(400, random);
  detail::HostGraph graph;
  for (const auto& row : a.rows) {
    for (const auto& entry : row) graph.columns.push_back(static_cast<LocalIndex>(entry.first));
    graph.end_row();
  }
  const auto plan = detail::plan_sweeps(graph, 2);
  int faults = 0;
  int parallel_rows = 0;
  for (const auto& [first, count, is_parallel] : plan.stages) {
    for (LocalIndex place = first; is_parallel && place < first + count; ++place) {
      ++parallel_rows;
      for (const auto j : plan.lower.row(place))
        faults += plan.places[j] >= first || j > plan.rows[place] ? 1 : 0;
      for (const auto j : plan.upper.row(place)) faults += plan.places[j] < first + count ? 1 : 0;
    }
  }
  CHECK(faults == 0);
  CHECK(parallel_rows > 250);
}

TEMPLATE_LIST_TEST_CASE("enough sweeps solve ILU's triangles, across ranks too", "[precond]",
                        DoubleAndComplex) {
  std::mt19937 random(7);
  const auto context = world();
  // With no edges within a half of the rows, one pass of elimination is exact.
  const auto a = entries_where(irregular<TestType>(120, random),
                               [](auto i, auto j) { return i == j || (i < 60) != (j < 60); });
  const auto b = random_values<TestType>(a.size(), random);
  const auto swept = [&](const Reference<TestType>& given, const Layout& layout, int levels) {
    DistVector<TestType> x(layout);
    const auto options =
        Options::parse(detail::text("-pc_factor_sweeps 120 -pc_factor_levels ", levels));
    Ilu(given.distribute(layout, layout), options).apply(distribute(layout, b), x);
    return gather(x);
  };
  const Layout on_one_rank(context, context.comm().rank() == 0 ? a.size() : 0);
  CHECK(difference(swept(a, on_one_rank, 0), solve_by_ilu(a, 0, b)) < 1e-6);
  CHECK(difference(swept(a, on_one_rank, 120), solve_exactly(a, b)) < 1e-6);
  const auto whole = irregular<TestType>(120, random);
  for (const int side : {-1, 1}) {
    const auto triangle = entries_where(whole, [&](auto i, auto j) { return side * (i - j) >= 0; });
    CHECK(difference(swept(triangle, random_layout(context, a.size(), random), 0),
                     solve_exactly(triangle, b)) < 1e-6);
  }
}

TEST_CASE("one-level preconditioners cope with hard systems and new values", "[precond]") {
  const auto chain = laplacian({60, 1, 1}, Walls::neumann);  // its ILU ends on a zero pivot
  const auto windy = laplacian({14, 13, 1}, Walls::dirichlet, {3, 1, 0});
  const auto plain = laplacian({14, 13, 1});
  const auto stiffer = scaled(plain, [](auto i, auto j) { return i == j ? 1.5 : 1; });
  const auto b = some_vector(plain.size());
  for (const std::string type :
       {"pbjacobi", "sor", "sor -pc_sor_local_forward", "sor -pc_sor_ordering multicolor", "dilu",
        "ilu", "ilu -pc_factor_sweeps 4"}) {
    CAPTURE(type);
    const auto options = "-pc_type " + type;
    CHECK(solve(chain, options).is_solved());
    CHECK(solve(windy, options).is_solved());
    CHECK(solve(laplacian({2, 1, 1}), options).is_solved());
    CHECK(solve(scaled(plain, [](auto, auto) { return -1e-30; }), options).is_solved());
    const auto context = world();
    Solver solver(plain.distribute(context), Options::parse(options));
    solver.update(stiffer.distribute(context), Reuse::refresh);
    CHECK(solve(solver, stiffer, b).x == solve(stiffer, b, options).x);
    CHECK(solver.report().notes.empty());
  }
}

TEST_CASE("each preconditioner smooths for GAMG", "[precond]") {
  const auto plain = laplacian({14, 13, 12});
  const auto windy = laplacian({40, 40, 1}, Walls::dirichlet, {5, 2, 0});
  auto solid = elasticity({{7, 6, 5}, 3});
  clamp(solid.matrix, solid.unknowns_where([](Point p, int) { return p[0] == 0; }));
  const auto b = some_vector(plain.size());
  const int usual = solve(plain, b).iterations;
  for (const std::string type : {"pbjacobi", "sor", "dilu", "ilu"}) {
    CAPTURE(type);
    const auto options = "-mg_levels_pc_type " + type;
    for (const auto& solved :
         {solve(plain, b, options), solve(windy, options), solve(solid, options),
          solve(plain, b, options + " -mg_levels_ksp_type chebyshev -pc_mg_cycle_type w"),
          solve(scaled(plain, [](auto, auto) { return -1e60; }), b, options),
          solve(laplacian({30, 30, 1}, Walls::neumann), options)}) {
      CAPTURE(solved.report);
      CHECK(solved.is_solved());
      CHECK(solved.iterations <= 2 * usual);
      CHECK(solved.report.notes.empty());
      CHECK_THAT(solved.report.levels.front().smoother, contains(type));
    }
  }

  // With no coarse level, a step before and a step after are two of Richardson's iteration.
  // A rank needs a few lines of the grid, or its steps are damped.
  const auto small = laplacian({9, 4 * world().comm().size(), 1});
  const auto matrix = small.distribute(world());
  const auto r = some_vector(small.size());
  const auto two_steps =
      solve(small, r, "-ksp_type richardson -pc_type ilu -ksp_max_it 2 -ksp_norm_type none").x;
  const auto smoothed = precondition(
      matrix, r,
      Options::parse("-pc_mg_levels 1 -mg_coarse_pc_type jacobi -mg_levels_pc_type ilu "
                     "-mg_levels_ksp_max_it 1"));
  CHECK(difference(smoothed, two_steps) < 1e-5);
}

}  // namespace cairn::test
