#pragma once

// Finds the distinct columns of each row of a new matrix, first their number and then the sorted
// list. A Source says where a row's columns come from:
//
//   int known_length(row)                  the number of distinct columns if that is obvious, or -1
//   void operator()(lanes, row, insert)    calls insert(column), from any lane and with repeats

#include <cairn/linalg/detail/csr.hpp>
#include <cairn/linalg/detail/row_pattern_by_hashing.hpp>
#include <cairn/linalg/detail/row_pattern_by_slots.hpp>

namespace cairn::detail {

template <class Device, class Source>
void find_columns(const Executor<Device>& executor, const Source& source, const PatternSize& size,
                  Ptr<Offset> offsets, Ptr<LocalIndex> columns) {
  if constexpr (!is_gpu<Device>) {
    if (can_afford_slots(size.columns, size.work())) {
      return find_columns_by_slots(executor, source, size, offsets, columns);
    }
  }
  find_columns_by_hashing(executor, source, size, offsets, columns);
}

/// Writes the number of distinct columns of each row to `lengths`.
template <class Device, class Source>
void count_columns(const Executor<Device>& executor, const Source& source, const PatternSize& size,
                   Ptr<Offset> lengths) {
  find_columns(executor, source, size, lengths, nullptr);
}

/// Writes each row's columns, given the offsets made from count_columns(). A row whose offsets
/// leave it empty is skipped.
template <class Device, class Source>
void fill_columns(const Executor<Device>& executor, const Source& source, const PatternSize& size,
                  Ptr<Offset> offsets, Ptr<LocalIndex> columns) {
  if (columns != nullptr) find_columns(executor, source, size, offsets, columns);
}

template <class Device, class Source>
Graph build_graph(const Executor<Device>& executor, const Source& source, PatternSize size) {
  const auto lengths = allocate_offsets(executor, size.rows);
  count_columns(executor, source, size, lengths.ptr());
  Graph graph = graph_from_lengths(executor, lengths, size.columns);
  size.expected_length = graph.mean_length();
  fill_columns(executor, source, size, graph.offsets.ptr(), graph.columns.ptr());
  return graph;
}

}  // namespace cairn::detail
