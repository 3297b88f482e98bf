#include <support/kernel_labels.hpp>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

template <class Scalar = double>
std::vector<std::vector<Scalar>> random_columns(GlobalIndex size, int count) {
  std::mt19937 random(count);
  std::vector<std::vector<Scalar>> columns(count);
  for (auto& column : columns) column = random_values<Scalar>(size, random);
  return columns;
}

Model clamped_solid() {
  auto solid = elasticity({{8, 5, 5}, 3});
  clamp(solid.matrix, solid.unknowns_where([](Point p, int) { return p[0] == 0; }));
  return solid;
}

}  // namespace

TEST_CASE("a matrix of any shape multiplies any number of columns", "[solver]") {
  const int count = GENERATE(1, 8, 11);
  std::mt19937 random(count);
  const auto context = world();
  const auto a = random_matrix(90, 70, 40, random);
  const auto rows = random_layout(context, 90, random);
  const auto matrix = a.distribute(rows, random_layout(context, 70, random));
  const auto x = random_columns(70, count);
  DistMultiVector<double> y(rows, count);
  matrix.apply(distribute_columns(matrix.column_layout(), x), y);
  for (int j = 0; j < count; ++j) CHECK(difference(gather(y.column(j)), a * x[j]) < 1e-13);
}

TEST_CASE("columns that are solved together end as they would alone", "[solver]") {
  const std::string options = GENERATE("", "-pc_mg_cycle_type w", "-pc_gamg_process_eq_limit 1",
                                       "-pc_gamg_cpu_pin_coarse_grids", "-pc_type jacobi",
                                       "-ksp_type gmres", "-mg_levels_pc_type sor");
  const bool is_solid = GENERATE(false, true);
  CAPTURE(options, is_solid);
  const auto model = is_solid ? clamped_solid() : Model{laplacian({13, 12, 11}), 3, 1, {}};
  const auto& a = model.matrix;
  auto b = random_columns(a.size(), 13);
  b[1].assign(b[1].size(), 0);
  for (double& value : b[2]) value *= 1e150;
  for (double& value : b[9]) value *= 1e-150;
  b[4][7] = std::numeric_limits<double>::quiet_NaN();

  const Solver solver(model.distribute(world()), Options::parse(options));
  DistMultiVector<double> x(solver.row_layout(), 13);
  x.fill(std::numeric_limits<double>::infinity());
  const auto results = solver.solve(distribute_columns(solver.row_layout(), b), x);
  for (int j = 0; j < 13; ++j) {
    CAPTURE(j);
    const auto alone = solve(solver, a, b[j]);
    CHECK(results.at(j).reason == alone.reason);
    CHECK(are_like(results[j].iterations, alone.iterations));
    if (j == 4) continue;
    const double checked = relative_residual(a, b[j], gather(x.column(j)));
    CHECK(checked <= 1.01e-8);
    CHECK(std::abs(results[j].relative_residual - checked) < 1e-12);
  }
}

TEST_CASE("eight columns read the matrices as often as one", "[solver]") {
  auto context = world();
  context.thresholds().renumbering_rows = 20;
  context.thresholds().cached_distance = 4;
  context.thresholds().patch_nodes = 32;
  context.thresholds().sparsification_rows = 10;
  const auto a = laplacian({16, 16, 16});
  const Solver solver(a.distribute(context), Options::parse("-pc_gamg_process_eq_limit 1"));
  const auto products_for = [&](int count) {
    const auto b = distribute_columns(solver.row_layout(), random_columns(a.size(), count));
    DistMultiVector<double> x(solver.row_layout(), count);
    const auto labels = kernels_of([&] {
      for (const auto& result : solver.solve(b, x)) CHECK(result.converged());
    });
    return context.comm().sum(static_cast<std::int64_t>(labels.count("cairn::sliced::spmv")));
  };
  const auto for_one = products_for(1);
  CHECK(for_one > 0);
  CHECK(products_for(8) < 2 * for_one);

  // With no room for a panel, each column is solved alone.
  const auto b = distribute_columns(solver.row_layout(), random_columns(a.size(), 8));
  DistMultiVector<double> x(solver.row_layout(), 8);
  if (context.comm().rank() == 0) context.memory().set_budget(context.memory().held_bytes());
  for (const auto& result : solver.solve(b, x)) CHECK(result.converged());
}

TEST_CASE("an interrupt on one rank ends a solve on all, and otherwise changes nothing",
          "[solver]") {
  const int count = GENERATE(1, 8);
  const auto a = laplacian({12, 12, 12});
  Solver solver(a.distribute(world()));
  const auto b = distribute_columns(solver.row_layout(), random_columns(a.size(), count));
  DistMultiVector<double> x(solver.row_layout(), count);
  const auto solve_all = [&] { solver.solve(b, x); };
  const auto unwatched = kernels_of(solve_all);
  const auto expected = gather(x.column(0));

  const bool is_watcher = solver.context().comm().rank() == 0;
  int calls_left = 3;
  const auto count_down = [&] {
    if (--calls_left == 0) throw Error("enough");
  };
  if (is_watcher) solver.set_interrupt(count_down);
  CHECK_THAT(error_of(solve_all), contains("enough"));
  CHECK(calls_left == (is_watcher ? 0 : 3));
  CHECK(kernels_of(solve_all) == unwatched);
  CHECK(gather(x.column(0)) == expected);
  CHECK((calls_left < 0) == is_watcher);
}

TEST_CASE("a column with no solution does not spoil the others", "[solver]") {
  const auto a = laplacian({12, 12, 6}, Walls::neumann);
  auto b = random_columns(a.size(), 6);
  for (auto& column : b) column = a * column;
  for (double& value : b[2]) value += 1;
  const Solver solver(a.distribute(world()), Options::parse("-ksp_initial_guess_nonzero"));
  auto x = distribute_columns(solver.row_layout(), random_columns(a.size(), 6));
  x.column(0).fill(1);
  const auto results = solver.solve(distribute_columns(solver.row_layout(), b), x);
  for (int j = 0; j < 6; ++j) {
    CHECK(results[j].converged() == (j != 2));
    CHECK((relative_residual(a, b[j], gather(x.column(j))) <= 1.01e-8) == (j != 2));
  }
}

TEST_CASE("columns that do not fit together are refused", "[solver]") {
  const Solver solver(laplacian({6, 6, 1}).distribute(world()));
  const Layout& layout = solver.row_layout();
  DistMultiVector<double> b(layout, 2);
  const auto error_for = [&](DistMultiVector<double> x) {
    return error_of([&] { solver.solve(b, x); });
  };
  const DistVector<double> other(layout);
  CHECK_THAT(error_for({layout, 3}), contains("2 columns"));
  CHECK_THAT(error_for(b), contains("share no memory"));
  CHECK_THAT(error_for(DistMultiVector(std::vector{other, other})), contains("share no memory"));
  CHECK_THAT(error_of([&] { solver.solve(b, b); }), contains("share no memory"));
  CHECK_THAT(error_of([&] { b.column(2); }), contains("no column 2"));
  CHECK_THAT(error_of([&] { DistMultiVector<double>(layout, 0); }), contains("at least one"));
}

}  // namespace cairn::test
