#pragma once

#include <cairn/linalg/detail/panel.hpp>
#include <cairn/multigrid/detail/cycle.hpp>

namespace cairn::detail {

/// The cycle on the same matrices for a panel of vectors. It must smooth by Jacobi's method.
/// `cycle` must outlive it. On several ranks, a level that is inverted or has moved takes one
/// column at a time.
template <class T, class Device>
Cycle<Pack<T>, Device> widened(const Cycle<T, Device>& cycle, const Options& options) {
  Hierarchy<Pack<T>, Device> levels;
  for (const CycleLevel<T, Device>& level : cycle.levels()) {
    levels.push_back({level.depth, level.unknowns});
    auto& wide = levels.back();
    if (level.inverse && level.unknowns.comm().size() == 1) {
      wide.moved = [&level](Ptr<const Pack<T>> b, Ptr<Pack<T>> x) {
        level.inverse->template multiply<Pack<T>>(b, nullptr, x);
      };
      continue;
    }
    if (level.inverse || level.moved) {
      wide.moved = by_columns<T, Device>(level.unknowns, [&level](const auto& b, auto& x) {
        level.moved ? level.moved(b.ptr(), x.ptr()) : level.inverse->solve(b.ptr(), x.ptr());
      });
      continue;
    }
    wide.smoother_weights = level.smoother_weights;
    if (level.matrix) wide.matrix.emplace(*level.matrix);
    if (level.prolongator) wide.prolongator.emplace(*level.prolongator);
    if (level.restriction) wide.restriction.emplace(*level.restriction);
  }
  return {std::move(levels), options};
}

}  // namespace cairn::detail
