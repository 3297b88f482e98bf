#pragma once

#include <cairn/device/detail/sums.hpp>
#include <cairn/sparse/detail/csr.hpp>
#include <vector>

namespace cairn::detail {

/// The least range that holds all columns of some rows, which lie below `width`.
template <class Device>
RowRange columns_reached(const Executor<Device>& executor, GraphRef graph, RowRange rows,
                         LocalIndex width) {
  using Ends = Peaks<LocalIndex, 2>;
  const auto ends = executor.template sum<Ends>(
      "cairn::batch::reach", rows.count, CAIRN_LAMBDA(LocalIndex i, Ends & top) {
        const GraphRow row = graph.row(rows.first + i);
        if (row.length > 0) top += Ends{{width - row.columns[0], row.columns[row.length - 1] + 1}};
      });
  return ends[1] == 0 ? RowRange{0, 0} : RowRange{width - ends[0], ends[1] - (width - ends[0])};
}

/// Some coarse rows of R A P, and the fine rows that they refer to.
struct Batch {
  RowRange coarse;
  RowRange fine;
};

/// Cuts a restriction's rows from `first` on into equal batches of at most `most_rows`.
template <class Device>
std::vector<Batch> plan_batches(const Executor<Device>& executor, const Graph& r, LocalIndex first,
                                LocalIndex most_rows) {
  if (most_rows >= r.row_count) return {{{0, r.row_count}, {0, r.column_count}}};
  std::vector<Batch> batches;
  for (Offset left = divide_up(r.row_count - first, most_rows); left > 0; --left) {
    const RowRange coarse{first, static_cast<LocalIndex>((r.row_count - first) / left)};
    batches.push_back({coarse, columns_reached(executor, r.graph_ref(), coarse, r.column_count)});
    first += coarse.count;
  }
  return batches;
}

}  // namespace cairn::detail
