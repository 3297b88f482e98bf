#include <cairn/core/options.hpp>

namespace cairn {

void Options::Gamg::declare_aggregation(OptionTable& table) {
  table.group("GAMG", {"gamg", "schwarz"});
  table.add_fixed("-pc_gamg_type", "agg", "The kind of coarsening: smoothed aggregation.");
  table.add("-pc_gamg_relative_strength", relative_strength,
            "An edge is strong if -a_ij is at least this share of the row's largest, at both ends.",
            {0, 1});
  const auto set_thresholds = [this](const std::string& word) {
    OptionTable::read(word, coarse_thresholds);
    threshold = coarse_thresholds.front();
    coarse_thresholds.erase(coarse_thresholds.begin());
  };
  table.declare("-pc_gamg_threshold", "X,X,...",
                threshold ? detail::text(OptionTable::format(*threshold), ",",
                                         OptionTable::format(coarse_thresholds))
                          : "unset",
                "Replaces that test by PETSc's: drops an edge if abs(a_ij) / sqrt(abs(a_ii a_jj)) "
                "is at or below this. Negative keeps all. A list gives one for each level.",
                set_thresholds);
  table.add("-pc_gamg_threshold_scale", threshold_scale,
            "Multiplies the last of -pc_gamg_threshold at each coarser level.", {0});
  table.add("-pc_gamg_agg_nsmooths", agg_nsmooths,
            "Smoothing steps for the prolongator: 1, or 0 for plain aggregation.", {0, 1});
  table.add("-pc_gamg_aggressive_coarsening", aggressive_coarsening,
            "all but thin walls' and a solid's last",
            "How many levels take aggregates from the square of the graph.", {0});
  table.add("-pc_gamg_square_graph", aggressive_coarsening, "", "The same, by its older name.");
  table.add("-pc_gamg_reuse_interpolation", reuse_interpolation,
            "A refresh keeps the prolongators' values as well as their patterns.");
}

}  // namespace cairn
