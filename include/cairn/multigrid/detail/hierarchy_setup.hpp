#pragma once

#include <cairn/multigrid/detail/coarsener.hpp>
#include <cairn/precond/registry.hpp>

namespace cairn::detail {

/// What one depth remembers from setup to setup.
template <class Scalar>
struct LevelMemory {
  std::any coarsener_state;
  std::optional<Transfer<Scalar>> transfer;
  RefreshPlan plan;
  /// The cycle's arrays, which a refresh writes into.
  SlicePlans matrix_slices;
  SlicePlans prolongator_slices;
  SlicePlans restriction_slices;
  /// Whether Lanczos's method could not tighten the level's bound, so need not be tried again.
  bool is_bound_tight = false;
};

/// The solver of an additive cycle for a level, given its matrix in the public form and the
/// Coarsener's state. Collective.
template <class Scalar, class Device>
using LocalSolverMaker = std::function<PreconditionerPtr<Scalar, Device>(
    const DistCsrMatrix<Scalar, Device>&, const Level<Scalar>&, const std::any&)>;

template <class Maker>
bool smooths_by_jacobi(const Options& options, const Maker& make_local_solver) {
  return options.gamg.smoother_pc.type == PreconditionerType::jacobi && !make_local_solver;
}

/// What the levels of one setup share, whichever ranks they lie on.
template <class Scalar, class Device>
struct HierarchySetup {
  Options options;
  std::shared_ptr<const Coarsener<Scalar>> coarsener;
  /// Set for an additive cycle, whose levels must not leave the device.
  LocalSolverMaker<Scalar, Device> make_local_solver;
  /// Coarsening ends at this many rows.
  GlobalIndex few_rows;
  /// As in the finest matrix's MatrixFacts.
  bool is_dominant;
  /// Whether kept patterns get a plan.
  bool has_plan;
  /// By depth.
  std::vector<LevelMemory<Scalar>>& memory;
  /// The size of the arena that a level's temporaries are cut from, or zero.
  std::int64_t arena_bytes = 0;
  /// By depth, for the levels that this rank has seen, with its own bytes.
  std::vector<LevelReport> reports = {};
  /// Whether the smoothers that this rank has seen do.
  bool keeps_symmetry = true;
  /// Whether the finest level was regrouped into fibres.
  bool is_thin_wall = false;

  RefreshPlan* plan_at(int depth) {
    return options.gamg.keeps_patterns && has_plan ? &memory[depth].plan : nullptr;
  }
};

inline GlobalIndex few_rows_for(const Options::Gamg& options, GlobalIndex finest_rows) {
  // The larger the problem, the less a dense inverse counts beside the launches of another level.
  return options.coarse_eq_limit.value_or(
      static_cast<int>(std::clamp<GlobalIndex>(finest_rows / 1500, 100, 250)));
}

/// Collective. Turns each rank's own reports into those of all. Rank 0 has seen every level.
std::vector<LevelReport> join_reports(const Communicator& comm, std::vector<LevelReport> reports);

}  // namespace cairn::detail
