#pragma once

#include <cairn/linalg/detail/row_log.hpp>
#include <cairn/linalg/detail/split_pattern.hpp>

namespace cairn::detail {

/// The Source of the logged columns of each row that does not repeat those of the one before it.
struct LeadingRows {
  LoggedRows logged;
  const LocalIndex* leaders;

  template <class RowLanes, class Insert>
  KOKKOS_INLINE_FUNCTION void operator()(const RowLanes& lanes, LocalIndex row,
                                         const Insert& insert) const {
    if (leaders[row] != row) return;
    const LoggedRows log = logged;  // a copy, which no store can be taken to change
    for (int p = 0, count = log.by_row.size(row); p < count; ++p) {
      const RowPiece piece = log.piece(row, p);
      lanes.for_each(piece.length, [&](int k) { insert(log.column(piece, k)); });
    }
  }
};

/// The graph in which each row is a copy of its leader.
template <class Cpu>
Graph copy_leaders(const Executor<Cpu>& executor, const Graph& graph,
                   const std::vector<LocalIndex>& leaders) {
  if (graph.entries() == 0) return graph;
  const auto leader = [&](Offset i) { return graph.graph_ref().row(leaders[i]); };
  const auto lengths = allocate_offsets(executor, graph.row_count);
  executor.for_each("cairn::builder::lengths", graph.row_count,
                    [&](Offset i) { lengths.data()[i] = leader(i).length; });
  Graph result = graph_from_lengths(executor, lengths, graph.column_count);
  executor.for_each("cairn::builder::copy_rows", graph.row_count, [&](Offset i) {
    std::copy_n(bare(leader(i).columns, leader(i).length), leader(i).length,
                result.columns.data() + lengths.data()[i]);
  });
  executor.fence();
  return result;
}

/// The pattern of the logged entries. That of a node's several rows is found only once.
template <class Cpu>
SplitPattern logged_pattern(const Executor<Cpu>& executor, const LoggedRows& logged, Offset entries,
                            LocalIndex rows, LocalIndex owned_columns, LocalIndex ghost_columns) {
  std::vector<LocalIndex> leaders(static_cast<std::size_t>(rows));
  bool has_followers = false;
  for (LocalIndex i = 0; i < rows; ++i) {
    const bool follows = logged.by_row.size(i) > 0 && logged.repeats_columns(i);
    leaders[i] = follows ? leaders[i - 1] : i;
    has_followers = has_followers || follows;
  }
  SplitPattern found = split_pattern(executor, LeadingRows{logged, leaders.data()}, entries, rows,
                                     owned_columns, ghost_columns);
  if (!has_followers) return found;
  return {copy_leaders(executor, found.owned, leaders),
          copy_leaders(executor, found.ghost, leaders)};
}

}  // namespace cairn::detail
