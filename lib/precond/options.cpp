#include <cairn/core/options.hpp>

namespace cairn {

void Options::Preconditioner::declare(OptionTable& table) {
  table.only_for({"sor"});
  table.add("-pc_sor_omega", sor_omega, "SOR's relaxation factor. With 1 it is Gauss-Seidel.");
  table.require(
      [this] { return 0 < sor_omega && sor_omega < 2 ? "" : "must lie between 0 and 2"; });
  for (const SorSweep sweep : {SorSweep::symmetric, SorSweep::forward, SorSweep::backward}) {
    const std::string name = sor_sweep_names[static_cast<std::size_t>(sweep)];
    table.add_switch("-pc_sor_local_" + name, sweep == sor_sweep,
                     "SOR makes one " + name + " sweep on each rank.",
                     [this, sweep] { sor_sweep = sweep; });
  }
  table.add_choice(
      "-pc_sor_ordering", sor_ordering, std::array{"automatic", "natural", "multicolor"},
      "The order of the sweep. Automatic is natural on one thread, and otherwise by colours.");
  table.only_for({"ilu", "bjacobi"});
  table.add("-pc_factor_levels", factor_levels, "The levels of fill, k, of ILU(k).", {0});
  table.add("-pc_factor_sweeps", factor_sweeps,
            "With 0 the triangles are solved exactly. Otherwise each takes this many Jacobi "
            "sweeps, which suits a GPU and many ranks.",
            {0, 1000});
  table.add("-sub_pc_factor_levels", factor_levels, "The same, since bjacobi is ILU on each rank.");
  table.add_fixed("-sub_pc_type", "ilu", "What bjacobi does on each rank.");
  table.add_fixed("-sub_ksp_type", "preonly", "It does that once.");
}

void Options::Hypre::declare(OptionTable& table) {
  table.group("hypre", {"hypre"});
  table.add_fixed("-pc_hypre_type", "boomeramg", "hypre's method.");
  table.add("-pc_hypre_boomeramg_strong_threshold", strong_threshold,
            "A connection is strong at this share of the row's largest.", {0, 1});
  table.add("-pc_hypre_boomeramg_agg_nl", aggressive_levels,
            "How many levels are coarsened aggressively.", {0});
}

}  // namespace cairn
