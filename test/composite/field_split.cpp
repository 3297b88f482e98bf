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
