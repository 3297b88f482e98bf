#include <cairn/core/options.hpp>
#include <support/catch.hpp>

namespace cairn::test {

TEST_CASE("options are read from text and from argv", "[core]") {
  const auto options = Options::parse(
      "-ksp_type gmres -ksp_monitor -ksp_rtol +1e-5 -pc_gamg_threshold -1 # -ksp_view\r\n"
      "-ksp_converged_reason FALSE\t-memory_budget 1.5G -mg_levels_ksp_chebyshev_esteig 0,.1,0,1.1 "
      "-ksp_type \"bcgs\"");
  CHECK(options.ksp.type == KrylovType::bcgs);
  CHECK(options.ksp.monitor);
  CHECK_FALSE(options.ksp.view);
  CHECK_FALSE(options.ksp.converged_reason);
  CHECK(options.ksp.rtol == 1e-5);
  CHECK(options.gamg.threshold == -1.0);
  CHECK(options.memory_budget.value_or(Bytes{}).count == 1610612736);
  CHECK(options.gamg.chebyshev_esteig == std::vector<double>{0, 0.1, 0, 1.1});

  const std::array argv{"program", "-matptap_backend_cpu", "-ksp_max_it", "7"};
  const auto from_argv = Options::parse(static_cast<int>(argv.size()), argv.data());
  CHECK(from_argv.product_policy == ProductPolicy::host);
  CHECK(from_argv.ksp.max_it == 7);
}

TEST_CASE("a wrong option is an error that names the cause", "[core]") {
  const auto error = [](const char* text) { return error_of([&] { Options::parse(text); }); };
  CHECK_THAT(error("-ksp_rtoll 1e-3"), contains("The nearest are -ksp_rtol"));
  CHECK_THAT(error("-ksp_type tfqmr"), contains("'tfqmr' is not one of automatic, cg"));
  CHECK_THAT(error("-ksp_rtol -ksp_view"), contains("-ksp_rtol needs a value"));
  CHECK_THAT(error("-ksp_rtol 1e-3x"), contains("is not a number"));
  CHECK_THAT(error("-ksp_rtol nan"), contains("is not a number"));
  CHECK_THAT(error("-ksp_rtol -1"), contains("must be from 0 to 1"));
  CHECK_THAT(error("-ksp_max_it 99999999999"), contains("whole number"));
  CHECK_THAT(error("-memory_budget 1T"), contains("number of bytes"));
  CHECK_THAT(error("-pc_gamg_coarse_eq_limit 1000000"), contains("must be from 1 to 2000"));
  CHECK_THAT(error("cg"), contains("expected an option"));
  CHECK_THAT(error("-options_file /no/such/file"), contains("cannot read the options file"));
}

TEST_CASE("options nest by prefix, and a field takes over the rest", "[core]") {
  const auto options = Options::parse(
      "-fieldsplit_0_pc_mg_cycle_type w -pc_mg_levels 4 -pc_type fieldsplit -fieldsplit_1_pc_type "
      "gamg "
      "-fieldsplit_0_mg_levels_pc_type sor -mg_levels_pc_sor_omega 1.3 -fieldsplit_1_pc_mg_levels "
      "2");
  const Options velocity = options.nested(options.fieldsplit.fields[0]);
  const Options pressure = options.nested(options.fieldsplit.fields[1]);
  CHECK(options.gamg.cycle_type == CycleType::v);
  CHECK(velocity.gamg.cycle_type == CycleType::w);
  CHECK(velocity.gamg.max_levels == 4);
  CHECK(velocity.nested(velocity.gamg.smoother_pc).pc.type == "sor");
  CHECK(velocity.nested(velocity.gamg.smoother_pc).pc.sor_omega == 1.3);
  CHECK(pressure.gamg.cycle_type == CycleType::v);
  CHECK(pressure.gamg.max_levels == 2);
  CHECK(pressure.gamg.smoother_pc.type == "jacobi");

  const auto error = [](const char* text) { return error_of([&] { Options::parse(text); }); };
  CHECK_THAT(error("-pc_type fieldsplit -fieldsplit_1_pc_factor_levels -1"),
             contains("-fieldsplit_1_pc_factor_levels must be at least 0"));
  CHECK_THAT(error("-fieldsplit_0_pc_typ ilu"), contains("The nearest are -pc_type"));
  CHECK_THAT(error("-fieldsplit_0_pc_type"), contains("-pc_type needs a value"));
  CHECK_THAT(error("-mg_levels_pc_type gamg"), contains("-mg_levels_pc_type cannot be gamg"));
  CHECK_THAT(error("-pc_type fieldsplit -fieldsplit_0_pc_type fieldsplit"),
             contains("cannot be fieldsplit"));
}

TEST_CASE("PETSc's usual spellings are accepted", "[core]") {
  const auto options = Options::parse(
      "-pc_gamg_type agg -ksp_pc_side right -pc_gamg_threshold 0.05,0.02 -pc_gamg_square_graph 1 "
      "-pc_fieldsplit_detect_saddle_point -mg_coarse_ksp_type preonly -mg_levels_sub_pc_type ilu");
  CHECK(options.gamg.threshold == 0.05);
  CHECK(options.gamg.coarse_thresholds == std::vector{0.02});
  CHECK(options.gamg.aggressive_coarsening == 1);
  CHECK_THAT(error_of([] { Options::parse("-pc_gamg_type classical"); }), contains("only agg"));
  CHECK_THAT(error_of([] { Options::parse("-ksp_pc_side right -ksp_norm_type preconditioned"); }),
             contains("-ksp_pc_side"));
}

TEST_CASE("an option that has no effect is reported", "[core]") {
  using Lines = std::vector<std::string>;
  const auto remarks = [](const char* text) { return Options::parse(text).remarks(); };
  CHECK(remarks("-pc_gamg_threshold 0.1 -mg_levels_pc_type sor -mg_levels_pc_sor_omega 1.1 "
                "-ksp_gmres_restart 9")
            .empty());
  CHECK(remarks("-pc_type fieldsplit -pc_mg_cycle_type w -fieldsplit_1_pc_type ilu "
                "-fieldsplit_1_pc_factor_levels 1")
            .empty());
  CHECK(remarks("-pc_type fieldsplit -fieldsplit_0_pc_type ilu -pc_factor_levels 1") ==
        Lines{"-pc_factor_levels has no effect, as -pc_type is fieldsplit"});
  CHECK(remarks("-mg_levels_pc_factor_levels 1") ==
        Lines{"-mg_levels_pc_factor_levels has no effect, as -mg_levels_pc_type is jacobi"});
  CHECK(remarks("-ksp_type cg -ksp_gmres_restart 9") ==
        Lines{"-ksp_gmres_restart has no effect, as -ksp_type is cg"});
  CHECK(remarks("-pc_type sor -pc_gamg_agg_nsmooths 1 -fieldsplit_0_pc_type ilu").size() == 2);
}

}  // namespace cairn::test
