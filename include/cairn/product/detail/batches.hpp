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

/// Cuts a graph's rows into `count` ranges with about equal numbers of entries.
template <class Device>
std::vector<RowRange> cut_evenly(const Executor<Device>& executor, const Graph& graph, int count) {
  if (count <= 1 || graph.entries() == 0) return {{0, graph.row_count}};
  const auto starts = executor.template allocate<LocalIndex>("cairn::batch::cuts", count);
  Ptr<LocalIndex> start = starts.ptr();
  Ptr<const Offset> offsets = graph.offsets.ptr();
  const LocalIndex rows = graph.row_count;
  executor.for_each(
      "cairn::batch::cut", count, CAIRN_LAMBDA(LocalIndex part) {
        start[part] = position_of(offsets, rows, offsets[rows] * part / count);
      });
  std::vector<RowRange> ranges;
  for (const LocalIndex first : executor.download(starts)) {
    if (!ranges.empty()) ranges.back().count = first - ranges.back().first;
    ranges.push_back({first, rows - first});
  }
  return ranges;
}

/// Some rows of a graph, which share its columns.
template <class Device>
Graph rows_of(const Executor<Device>& executor, const Graph& graph, RowRange rows) {
  if (rows.count == graph.row_count) return graph;
  Graph part{rows.count, graph.column_count, {}, {}};
  if (graph.entries() == 0) return part;
  Ptr<const Offset> from = graph.offsets.ptr() + rows.first;
  const Offset begin = executor.read(from);
  const Offset entries = executor.read(from + rows.count) - begin;
  if (entries == 0) return part;
  part.columns = graph.columns.slice(begin, entries);
  part.offsets = allocate_offsets(executor, rows.count);
  Ptr<Offset> to = part.offsets.ptr();
  executor.for_each(
      "cairn::batch::offsets", part.offsets.size(),
      CAIRN_LAMBDA(Offset i) { to[i] = from[i] - begin; });
  return part;
}

}  // namespace cairn::detail
