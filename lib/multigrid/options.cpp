#include <cairn/core/options.hpp>

namespace cairn {

void Options::Gamg::declare_levels(OptionTable& table) {
  table.only_for({"gamg", "schwarz"});
  table.add("-pc_gamg_keep_patterns", keeps_patterns,
            "Keeps what a refresh needs from the setup on, not from the first two refreshes on.");
  table.add("-pc_mg_levels", max_levels, "The most levels, the finest included.", {1});
  table.only_for({"gamg"});
  table.add("-pc_gamg_coarse_eq_limit", coarse_eq_limit, "100 to 250, by size",
            "Stops coarsening at this many rows, at most 2000.", {1, most_dense_rows});
  table.add(
      "-pc_gamg_process_eq_limit", process_eq_limit, "200 on a CPU, 5000 on a GPU",
      "A coarse level with fewer rows a rank than this moves onto fewer ranks. With 0 none moves.",
      {0});
  table.add("-pc_gamg_cpu_pin_coarse_grids", cpu_pin_coarse_grids,
            "Coarse levels below that limit are set up and applied on the host.");
  table.add(
      "-pc_gamg_esteig_ksp_max_it", lanczos_steps, "10, where they pay",
      "Lanczos steps that tighten each level's eigenvalue bound. With 0 the bound is the l1 sum.",
      {0, 1000});
  table.add_fixed("-pc_gamg_esteig_ksp_type", "cg",
                  "CG's estimates are those of Lanczos's method.");
  table.add_fixed("-pc_mg_type", "multiplicative",
                  "Each level works on the residual that the last has left.");
  table.add_choice("-pc_mg_cycle_type", cycle_type, std::array{"v", "w"}, "The cycle.");
  table.add_choice(
      "-pc_mg_precision", precision, std::array{"single", "full"},
      "The precision of the cycle, and of CG's steps under it. Full is that of the matrix.");

  table.group("Levels", {"gamg"});
  table.add_choice("-mg_levels_ksp_type", smoother,
                   std::array{"automatic", "chebyshev", "richardson"},
                   "The smoother. Automatic is Chebyshev if A is Hermitian, and otherwise damped "
                   "Richardson steps.");
  table.add("-mg_levels_ksp_max_it", smoother_steps, "by level",
            "Smoothing steps before and after each coarse correction, at most 16.", {1, 16});
  table.add("-mg_levels_ksp_chebyshev_esteig", chebyshev_esteig, "by degree",
            "a,b,c,d: Chebyshev damps eigenvalues from a min + b max to c min + d max, where min "
            "is taken as zero.");
  table.require([this] {
    const auto c = chebyshev_esteig.value_or(std::vector{0.0, 0.0, 0.0, 1.0});
    return c.size() == 4 && 0 <= c[1] && c[1] < c[3] ? "" : "needs a,b,c,d with 0 <= b < d";
  });
  table.add_choice("-mg_coarse_pc_type", solves_coarsest, std::array{"jacobi", "lu"},
                   "The coarsest level's solver. A singular level gets the pseudo-inverse.");
  table.add_fixed("-mg_coarse_ksp_type", "preonly", "It is applied once.");
}

}  // namespace cairn
