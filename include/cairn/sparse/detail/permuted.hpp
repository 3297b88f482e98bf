#pragma once

#include <cairn/sparse/detail/csr.hpp>
#include <cairn/sparse/detail/sort_keys.hpp>

namespace cairn::detail {

/// Row i is row order[i] of `block`, and column j becomes new_column[j].
template <class Scalar, class Device>
Csr<Scalar> permuted(const Executor<Device>& executor, const Csr<Scalar>& block,
                     Ptr<const LocalIndex> order, Ptr<const LocalIndex> new_column) {
  if (block.entries() == 0) return block;
  const CsrRef<Scalar> from = block.ref();
  const LocalIndex rows = block.row_count;
  const Graph graph = graph_with_lengths(
      executor, "cairn::renumber::count", rows, block.column_count,
      CAIRN_LAMBDA(LocalIndex i) { return from.graph.row(order[i]).length; });
  const auto result = with_values<Scalar>(executor, graph, block.shape);
  const auto unsorted = executor.template allocate<LocalIndex>("cairn::columns", block.entries());
  const CsrRef<Scalar> to = result.ref();
  Ptr<LocalIndex> all_keys = unsorted.ptr();
  Ptr<LocalIndex> all_columns = result.columns.ptr();
  for_each_row_on_lanes(
      executor, "cairn::renumber::copy", rows, shape_for(rows, block.entries(), 2),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        if (constexpr int ahead = 8; !is_gpu<Device> && i < rows - 2 * ahead) {
          prefetch(from.graph.offsets + order[i + 2 * ahead]);
          const auto soon = from.row(order[i + ahead]);
          prefetch(soon.columns);
          prefetch(soon.values);
          prefetch(soon.values + soon.length);
        }
        const auto source = from.row(order[i]);
        const auto target = to.row(i);
        Ptr<LocalIndex> keys = all_keys + target.begin;
        lanes.for_each(source.length, [&](int k) { keys[k] = new_column[source.columns[k]]; });
        sort_keys(lanes, keys, source.length, all_columns + target.begin);
        lanes.for_each(source.length, [&](int k) {
          const int at = position_of(target.columns, target.length, keys[k]);
          for_each_element(to.shape,
                           [&](int r, int c) { target.value(at, r, c) = source.value(k, r, c); });
        });
      });
  return result;
}

}  // namespace cairn::detail
