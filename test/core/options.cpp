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

}  // namespace cairn::test
