#pragma once

#include <cairn/multigrid/detail/level_builder.hpp>
#include <cairn/multigrid/detail/moved_level.hpp>

namespace cairn::detail {

/// Collective. Setup works in the matrix's precision, and frees each level's matrices as soon as
/// the cycle has its own.
template <class T, class Where, class Scalar, class Device>
Hierarchy<T, Where> build_hierarchy(Level<Scalar> level, HierarchySetup<Scalar, Device>& setup) {
  const Options::Gamg& options = setup.options.gamg;
  const Context context = Workspace(level.matrix.context()).results;
  const GlobalIndex most_inverted =
      larger(setup.few_rows, context.thresholds().inverted_rows_after_a_stall);
  Hierarchy<T, Where> levels;
  for (double top_above = 0;;) {
    levels.push_back({level.depth, level.matrix.rows.times(level.block_size()).on(context)});
    LevelBuilder builder(level, setup, levels.back());
    if (const Move move = plan_move<Where>(level, options, setup.few_rows)) {
      levels.back().moved = move_level<T, Where>(std::move(level), move, setup);
      break;
    }
    const bool is_small = level.global_rows() <= setup.few_rows;
    const bool is_last = is_small || level.depth + 1 == options.max_levels;
    if (!is_last) builder.look_for_groups();
    if (!is_small || !options.solves_coarsest) builder.add_matrix(top_above);
    auto coarse = is_last ? std::nullopt : builder.coarsen();
    const bool is_direct =
        !coarse && options.solves_coarsest && level.global_rows() <= most_inverted;
    is_direct ? builder.add_direct_solver() : builder.add_smoother();
    if (!coarse) {
      setup.memory.resize(level.depth);  // other values may coarsen further
      break;
    }
    top_above = level.top;
    level = std::move(*coarse);
  }
  return levels;
}

/// Collective. A cycle for the finest level of all, or for one that has just moved.
template <class T, class Where, class Scalar, class Device>
Cycle<T, Where> build_cycle(Level<Scalar> first, HierarchySetup<Scalar, Device>& setup) {
  std::optional<SplitMatrix<Scalar>> finest;
  const Array<Scalar> scale = first.scaling.left;
  if (first.depth == 0) setup.reports.push_back(first_report(first, std::nullopt));
  if (first.depth == 0 && !setup.make_local_solver) finest = first.matrix;
  auto levels = build_hierarchy<T, Where>(std::move(first), setup);
  // A thin wall's finest level takes no residual, and is too ill-conditioned for a Krylov method to
  // step on a rounded copy.
  if (finest && !setup.is_thin_wall && !levels.front().inverse && !levels.front().matrix)
    LevelBuilder<T, Where, Scalar, Device>::slice_matrix(levels.front(), *finest, scale);
  finest.reset();
  for (const auto& level : levels) setup.reports[level.depth].held_bytes += level.bytes();
  return {std::move(levels), setup.options};
}

}  // namespace cairn::detail
