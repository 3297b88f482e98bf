#pragma once

// Where the user's order scatters neighbours all over memory, GAMG works on a copy in its own. Rows
// stay on their ranks.

#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/sparse/detail/entry_map.hpp>
#include <cairn/sparse/detail/patch_order.hpp>
#include <cairn/sparse/detail/permuted.hpp>

namespace cairn::detail {

/// Collective. Whether renumbering is likely to pay.
template <class Device, class Scalar>
bool is_scattered(const SplitMatrix<Scalar>& matrix) {
  const GlobalIndex fewest_rows = matrix.context().thresholds().renumbering_rows;
  if (matrix.rows.global_size() < fewest_rows * matrix.comm().size()) return false;
  auto tally = sample_cache_misses(matrix.context().template executor<Device>(), matrix.owned);
  matrix.comm().sum_each(tally.value, 2);
  return tally[0] > most_cache_misses * tally[1];
}

/// Collective. A square scalar matrix whose row i is row order[i] of `matrix`, on each rank.
template <class Device, class Scalar>
SplitMatrix<Scalar> renumbered(const SplitMatrix<Scalar>& matrix, const Array<LocalIndex>& order) {
  const auto& executor = matrix.context().template executor<Device>();
  const auto places = allocate_ghosted<LocalIndex, Device>("cairn::renumber::places", matrix);
  Ptr<const LocalIndex> old = order.ptr();
  Ptr<LocalIndex> place = places.ptr();
  executor.for_each(
      "cairn::renumber::invert", order.size(), CAIRN_LAMBDA(LocalIndex i) { place[old[i]] = i; });
  update_ghosts<Device>(matrix, places);

  const auto ghost_places = executor.download(place + order.size(), matrix.halo->ghost_count());
  std::vector<GlobalIndex> moved;
  for (const auto& [rank, first, count] : matrix.halo->owners) {
    for (LocalIndex g = first; g < first + count; ++g)
      moved.push_back(matrix.rows.begin(rank) + ghost_places[g]);
  }
  std::vector<GlobalIndex> ghosts = moved;
  sort_unique(ghosts);
  const auto new_ghost = executor.upload("cairn::ghost_map", positions_in(ghosts, moved));
  return {{permuted(executor, matrix.owned, old, place),
           permuted(executor, matrix.ghost, old, new_ghost.ptr())},
          matrix.rows,
          matrix.columns,
          std::make_shared<HaloPlan>(matrix.rows, std::move(ghosts))};
}

/// Collective. The same by `maps`, which the first call makes.
template <class Device, class Scalar>
SplitMatrix<Scalar> renumbered_again(const SplitMatrix<Scalar>& matrix,
                                     const Array<LocalIndex>& order,
                                     std::optional<SplitMatrix<EntryNumber>>& maps) {
  const auto& executor = matrix.context().template executor<Device>();
  if (!maps) {
    if (matrix.comm().any(!can_be_numbered(matrix.owned) || !can_be_numbered(matrix.ghost)))
      return renumbered<Device>(matrix, order);
    const auto numbers = matrix.map([&](const Graph& block) { return numbered(executor, block); });
    maps =
        renumbered<Device, EntryNumber>({numbers, matrix.rows, matrix.columns, matrix.halo}, order);
  }
  const auto blocks = with_values<Scalar>(executor, *maps, {});
  follow_map(executor, maps->owned.values, matrix.owned, false, blocks.owned);
  follow_map(executor, maps->ghost.values, matrix.ghost, false, blocks.ghost);
  return {blocks, matrix.rows, matrix.columns, maps->halo};
}

/// renumbered() for an array with an equal number of values for each owned node.
template <class T, class Device>
Array<T> renumbered(const Executor<Device>& executor, const Array<T>& values,
                    const Array<LocalIndex>& order) {
  if (values.empty()) return values;
  const auto result = executor.template allocate<T>("cairn::renumber::values", values.size());
  const Offset width = values.size() / order.size();
  Ptr<const LocalIndex> old = order.ptr();
  Ptr<const T> from = values.ptr();
  Ptr<T> to = result.ptr();
  executor.for_each(
      "cairn::renumber::values", values.size(),
      CAIRN_LAMBDA(Offset e) { to[e] = from[old[e / width] * width + e % width]; });
  return result;
}

}  // namespace cairn::detail
