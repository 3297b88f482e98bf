#pragma once

#include <cairn/gamg/detail/coarsening.hpp>
#include <cairn/precond/preconditioner.hpp>

namespace cairn::detail {

/// What the levels of one setup share, whichever ranks they lie on.
template <class Scalar>
struct HierarchySetup {
  Options options;
  MatrixFacts facts;
  /// Coarsening ends at this many rows.
  GlobalIndex few_rows;
  /// By depth. What they hold from an earlier setup is used, and they are left with the aggregates
  /// and, if the options say so, the patterns.
  std::vector<Transfer<Scalar>>& transfers;
  /// By depth, for the levels that this rank has seen, with its own bytes.
  std::vector<LevelReport> reports;
};

inline GlobalIndex few_rows_for(const Options::Gamg& options, GlobalIndex finest_rows) {
  // The larger the problem, the less a dense inverse counts beside the launches of another level.
  return options.coarse_eq_limit.value_or(
      static_cast<int>(std::clamp<GlobalIndex>(finest_rows / 1500, 100, 250)));
}

/// Collective. Turns each rank's own reports into those of all. Rank 0 has seen every level.
std::vector<LevelReport> join_reports(const Communicator& comm, std::vector<LevelReport> reports);

}  // namespace cairn::detail
