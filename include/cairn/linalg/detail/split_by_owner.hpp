#pragma once

#include <cairn/device/detail/row_kernels.hpp>
#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/sparse/detail/distinct.hpp>

namespace cairn::detail {

/// The two blocks of some rows, and the global numbers of the ghost block's columns.
template <class Scalar>
struct GhostedBlocks : Blocks<Scalar> {
  std::vector<GlobalIndex> ghosts;
};

/// Collective.
template <class Scalar>
SplitMatrix<Scalar> make_split_matrix(const Layout& rows, const Layout& columns,
                                      GhostedBlocks<Scalar> parts) {
  return {parts, rows, columns, std::make_shared<HaloPlan>(columns, std::move(parts.ghosts))};
}

/// Splits CSR rows with global columns that lie in the executor's memory, and keeps the order of
/// their entries. Values go block after block, each by rows. Does not communicate.
template <class Scalar, class Device, class Offsets, class Columns>
GhostedBlocks<Scalar> split_by_owner(const Executor<Device>& executor, const Layout& column_layout,
                                     LocalIndex rows, Offsets offsets, Columns columns,
                                     Ptr<const Scalar> values, BlockShape shape) {
  const GlobalIndex first = column_layout.begin();
  const GlobalIndex last = column_layout.end();
  const auto owned_lengths = allocate_offsets(executor, rows);
  const auto ghost_lengths = allocate_offsets(executor, rows);
  Ptr<Offset> owned_offsets = owned_lengths.ptr();
  Ptr<Offset> ghost_offsets = ghost_lengths.ptr();
  executor.for_each(
      "cairn::split::count", rows, CAIRN_LAMBDA(LocalIndex i) {
        Offset owned = 0;
        for (Offset e = offsets[i]; e < offsets[i + 1]; ++e) {
          owned += first <= columns[e] && columns[e] < last ? 1 : 0;
        }
        owned_offsets[i] = owned;
        ghost_offsets[i] = offsets[i + 1] - offsets[i] - owned;
      });
  const auto owned = with_values<Scalar>(
      executor, graph_from_lengths(executor, owned_lengths, column_layout.local_size()), shape);
  auto ghost = with_values<Scalar>(executor, graph_from_lengths(executor, ghost_lengths, 0), shape);
  const auto global_columns =
      executor.template allocate<GlobalIndex>("cairn::ghost_columns", ghost.entries());

  const CsrRef<Scalar> near_rows = owned.ref();
  const CsrRef<Scalar> far_rows = ghost.ref();
  Ptr<LocalIndex> owned_columns = owned.columns.ptr();
  Ptr<GlobalIndex> global = global_columns.ptr();
  for_each_row(
      executor, "cairn::split::fill", rows, shape_for(rows, owned.entries(), 2),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto near = near_rows.row(i);
        const auto far = far_rows.row(i);
        const auto copy = [&](const CsrRow<Scalar>& row, int k, Offset e) {
          Ptr<const Scalar> value = values + e * shape.size();
          for_each_element(
              shape, [&](int r, int c) { row.value(k, r, c) = value[r * shape.columns + c]; });
        };
        const Offset begin = offsets[i];
        const auto keep = [&](int k, Offset e) {
          owned_columns[near.begin + k] = static_cast<LocalIndex>(columns[e] - first);
          copy(near, k, e);
        };
        // Most rows have no ghosts, and their lanes can write runs of memory.
        if (far.length == 0) return lanes.for_each(near.length, [&](int k) { keep(k, begin + k); });
        lanes.once([&] {
          int next_near = 0;
          int next_far = 0;
          for (Offset e = begin; e < begin + near.length + far.length; ++e) {
            const GlobalIndex column = columns[e];
            if (first <= column && column < last) {
              keep(next_near++, e);
            } else {
              global[far.begin + next_far] = column;
              copy(far, next_far++, e);
            }
          }
        });
      });

  auto ghosts = distinct(executor, global_columns);
  const auto ghost_list = executor.upload("cairn::ghosts", ghosts);
  Ptr<const GlobalIndex> list = ghost_list.ptr();
  const LocalIndex ghost_count = ghost.column_count = static_cast<LocalIndex>(ghosts.size());
  Ptr<LocalIndex> ghost_columns = ghost.columns.ptr();
  executor.for_each(
      "cairn::split::number_ghosts", ghost.entries(),
      CAIRN_LAMBDA(Offset e) { ghost_columns[e] = position_of(list, ghost_count, global[e]); });
  return {{owned, ghost}, std::move(ghosts)};
}

}  // namespace cairn::detail
