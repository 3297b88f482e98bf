#include <support/dense.hpp>

namespace cairn::test {
namespace {

constexpr bool is_pressure(GlobalIndex i) { return i % 3 == 2; }

// A random saddle point matrix whose third unknown at each node is a pressure.
Reference<double> saddle(GlobalIndex size, double pressure_diagonal) {
  std::mt19937 random(8);
  const auto noise = random_matrix(size, size, 5, random);
  Reference<double> a(size, size);
  noise.for_each([&](GlobalIndex i, GlobalIndex j, double value) {
    if (i == j || (is_pressure(i) && is_pressure(j))) return;
    a(i, j) += value;
    a(j, i) += value;
  });
  for (GlobalIndex i = 0; i < size; ++i) {
    if (is_pressure(i)) a(i, i - 1) = a(i - 1, i) = 3;
    if (!is_pressure(i)) a(i, i) = 9;
    if (is_pressure(i) && pressure_diagonal != 0) a(i, i) = pressure_diagonal;
  }
  return a;
}

Reference<double> block_of(const Reference<double>& a, bool pressure_rows, bool pressure_columns) {
  return entries_where(a, [&](auto i, auto j) {
    return is_pressure(i) == pressure_rows && is_pressure(j) == pressure_columns;
  });
}

Reference<double> sum_of(Reference<double> a, const Reference<double>& b, double factor = 1) {
  b.for_each([&](GlobalIndex i, GlobalIndex j, double value) { a(i, j) += factor * value; });
  return a;
}

}  // namespace

TEST_CASE("the field split inverts each block factorisation", "[composite]") {
  const auto context = world();
  const auto a = saddle(90, -0.5);
  const auto b = some_vector(a.size());
  const auto a00 = block_of(a, false, false);
  const auto a01 = block_of(a, false, true);
  const auto a10 = block_of(a, true, false);
  const auto a11 = block_of(a, true, true);
  const auto lumped = sum_of(a11, a10 * a01, -1.0 / 9);
  for (const int block : {1, 3}) {
    for (const std::string complement : {"selfp", "a11"}) {
      const auto& s = complement == "a11" ? a11 : lumped;
      const auto apply = [&](const std::string& factor, const std::vector<double>& r) {
        return precondition(a.distribute(context, block), r,
                            Options::parse(detail::text(
                                "-pc_type fieldsplit -fieldsplit_0_pc_type lu ",
                                "-fieldsplit_1_pc_type lu -pc_fieldsplit_schur_fact_type ", factor,
                                " -pc_fieldsplit_schur_precondition ", complement)));
      };
      const auto lower = sum_of(sum_of(a00, s), a10);
      const auto upper = sum_of(sum_of(a00, s), a01);
      CHECK(difference(apply("diag", b), solve_exactly(sum_of(a00, s, -1), b)) < 1e-12);
      CHECK(difference(apply("lower", b), solve_exactly(lower, b)) < 1e-12);
      CHECK(difference(apply("upper", b), solve_exactly(upper, b)) < 1e-12);
      CHECK(difference(apply("full", b),
                       solve_exactly(upper, sum_of(a00, s) * solve_exactly(lower, b))) < 1e-12);
    }
  }
}

TEST_CASE("inner solves make the block factorisation exact", "[composite]") {
  const auto a = saddle(90, 0);
  const auto b = some_vector(a.size());
  const auto options = Options::parse(
      "-pc_type fieldsplit -pc_fieldsplit_schur_fact_type full -fieldsplit_0_pc_type jacobi "
      "-fieldsplit_0_ksp_type cg "
      "-fieldsplit_0_ksp_rtol 1e-12 -fieldsplit_1_ksp_type gmres -fieldsplit_1_ksp_gmres_restart 7 "
      "-fieldsplit_1_ksp_rtol 1e-10");
  CHECK(difference(precondition(a.distribute(world()), b, options), solve_exactly(a, b)) < 1e-8);

  const auto solved = solve(
      a, b, "-fieldsplit_1_ksp_type cg -fieldsplit_1_ksp_max_it 2 -fieldsplit_0_ksp_rtol 0.1");
  CHECK(solved.is_solved());
  CHECK_THAT(detail::text(solved.report), contains("pressure: cg to 1e-05 with"));
  CHECK_THAT(
      detail::text(solved.report),
      contains("-fieldsplit_0_ksp_rtol has no effect, as -fieldsplit_0_ksp_type is preonly"));
}

TEST_CASE("additive and multiplicative splits are block Jacobi and Gauss-Seidel", "[composite]") {
  std::mt19937 random(9);
  const auto context = world();
  auto a = random_matrix(96, 96, 9, random);
  for (GlobalIndex i = 0; i < a.size(); ++i) a(i, i) += 7;
  const auto b = some_vector(a.size());
  const auto layout = random_layout(context, a.size(), random, 4);
  const auto matrix = a.distribute(layout, layout);
  const std::string exact =
      "-pc_type fieldsplit -fieldsplit_0_pc_type lu -fieldsplit_1_pc_type lu -fieldsplit_2_pc_type "
      "lu ";
  const std::string by_node =
      "-pc_fieldsplit_block_size 4 -pc_fieldsplit_0_fields 3,1 -pc_fieldsplit_1_fields 0 "
      "-pc_fieldsplit_2_fields 2";
  for (const bool is_by_node : {true, false}) {
    const auto field = [&](GlobalIndex i) {
      return is_by_node ? std::array{1, 0, 2, 0}[i % 4] : static_cast<int>(i * i % 5 % 3 + i % 2);
    };
    const auto part = [&](auto compare) {
      return entries_where(a, [&](auto i, auto j) { return compare(field(j), field(i)); });
    };
    const auto apply = [&](const std::string& type) {
      Options options = Options::parse(
          detail::text(exact, is_by_node ? by_node : "", " -pc_fieldsplit_type ", type));
      for (auto i = layout.begin(); !is_by_node && i < layout.end(); ++i)
        options.fieldsplit.field_of_row.push_back(field(i));
      return precondition(matrix, b, options);
    };
    const auto forward = solve_exactly(part(std::less_equal()), b);
    CHECK(difference(apply("additive"), solve_exactly(part(std::equal_to()), b)) < 1e-12);
    CHECK(difference(apply("multiplicative"), forward) < 1e-12);
    CHECK(difference(apply("symmetric_multiplicative"),
                     solve_exactly(part(std::greater_equal()), part(std::equal_to()) * forward)) <
          1e-12);
  }

  const auto error = [&](const std::string& more) {
    return error_of([&] {
      Solver(matrix, Options::parse("-pc_type fieldsplit -pc_fieldsplit_block_size 4 " + more));
    });
  };
  CHECK_THAT(error(by_node), contains("schur takes two fields, not 3"));
  CHECK_THAT(error("-pc_fieldsplit_0_fields 0,4"),
             contains("names the unknown 4, but the block size is 4"));
  CHECK_THAT(error("-pc_fieldsplit_0_fields 0,1 -pc_fieldsplit_1_fields 1"),
             contains("which a field has already"));
  CHECK_THAT(error("-pc_fieldsplit_0_fields 0,1 -pc_fieldsplit_1_fields 3"),
             contains("names the unknown 2 of a node"));
  CHECK_THAT(error("-pc_fieldsplit_type additive -fieldsplit_4_pc_type ilu"),
             contains("field 4 of the split has no rows"));
}

TEST_CASE("a solid splits by its components, and refreshes", "[composite]") {
  auto solid = elasticity({{6, 5, 4}, 3});
  clamp(solid.matrix, solid.unknowns_where([](Point p, int) { return p[0] == 0; }));
  const auto matrix = solid.distribute(world());
  Solver solver(
      matrix, Options::parse(
                  "-pc_type fieldsplit -pc_fieldsplit_type symmetric_multiplicative -ksp_type cg"));
  const auto stiffer =
      scaled(solid.matrix, [](auto i, auto j) { return i == j ? 300 + 0.01 * i : 300; });
  overwrite(matrix, stiffer);
  solver.update(Reuse::refresh);
  const auto solved = solve(solver, stiffer, some_vector(stiffer.size()));
  CHECK(solved.is_solved());
  CHECK(solved.iterations < 40);
  CHECK_THAT(solved.report.preconditioner, contains("; 2: gamg"));
}

TEST_CASE("the field split finds its fields or says why not", "[composite]") {
  const auto a = saddle(900, 0);
  const auto b = some_vector(a.size());
  const auto found = solve(a, b, "-pc_type fieldsplit");
  CHECK(found.is_solved());
  CHECK(found.report.method == "fgmres");
  CHECK(solve(a, b, "-pc_type fieldsplit -pc_fieldsplit_schur_fact_type diag -ksp_type minres")
            .is_solved());

  // No diagonal of -A is positive.
  const auto negated = scaled(a, [](auto, auto) { return -1; });
  const auto matrix = negated.distribute(world());
  Options options = Options::parse("-pc_type fieldsplit");
  const auto set_up = [&] { return Solver(matrix, options); };
  CHECK_THAT(error_of(set_up), contains("found 0 velocities and 900 pressures"));
  for (auto i = matrix.row_layout().begin(); i < matrix.row_layout().end(); ++i) {
    if (is_pressure(i)) options.fieldsplit.pressure_rows.push_back(i);
  }
  const auto listed = solve(set_up(), negated, b);
  CHECK(listed.is_solved());
  CHECK(are_like(listed.iterations, found.iterations));
  if (matrix.context().comm().rank() == 0) options.fieldsplit.pressure_rows.push_back(900);
  CHECK_THAT(error_of(set_up), contains("rank 0 does not own the pressure row 900"));
}

TEST_CASE("a field's own options take effect, and show in the view", "[composite]") {
  const auto a = saddle(2400, 0);
  const auto b = some_vector(a.size());
  const auto with = [&](const std::string& more) {
    return solve(a, b, "-pc_type fieldsplit -ksp_max_it 4 " + more);
  };
  const auto view = [](const Solved<>& solved) { return detail::text(solved.report); };

  const auto filled = with("-fieldsplit_0_pc_type ilu -fieldsplit_0_pc_factor_levels 1");
  const auto misplaced = with("-fieldsplit_0_pc_type ilu -pc_factor_levels 1");
  CHECK_THAT(view(filled), contains("velocity: ilu(1)"));
  CHECK_THAT(view(misplaced), contains("velocity: ilu(0)"));
  CHECK_THAT(view(misplaced), contains("Note: -pc_factor_levels has no effect"));
  CHECK(filled.x != misplaced.x);

  const std::string levels =
      "-pc_gamg_threshold -1 -pc_gamg_aggressive_coarsening 0 -pc_gamg_coarse_eq_limit 2 "
      "-pc_gamg_agg_nsmooths 0 -fieldsplit_1_pc_type jacobi ";
  const auto own = with(levels + "-fieldsplit_0_pc_mg_cycle_type w");
  REQUIRE(own.report.levels.size() > 2);
  CHECK_THAT(view(own), contains("velocity: gamg (W-cycle"));
  CHECK(own.x == with(levels + "-pc_mg_cycle_type w").x);
  CHECK(own.x != with(levels).x);
}

}  // namespace cairn::test
