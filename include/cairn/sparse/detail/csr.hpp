#pragma once

#include <cairn/device/detail/executor.hpp>

namespace cairn::detail {

/// The size of the dense block that each entry of a matrix stands for.
struct BlockShape {
  int rows = 1;
  int columns = 1;
  KOKKOS_INLINE_FUNCTION constexpr int size() const { return rows * columns; }
};

/// Calls visit(r, c) for each element of a block.
template <class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_element(BlockShape shape, const Visit& visit) {
  if (shape.size() == 1) return visit(0, 0);
  for (int r = 0; r < shape.rows; ++r) {
    for (int c = 0; c < shape.columns; ++c) visit(r, c);
  }
}

/// Calls work(known), where known.value is `size` as a constant if it is a common block size, so
/// that loops over a block unroll, and otherwise zero.
template <class Work>
void with_block_size(int size, const Work& work) {
  if (size == 1) return work(std::integral_constant<int, 1>{});
  if (size == 3) return work(std::integral_constant<int, 3>{});
  if (size == 6) return work(std::integral_constant<int, 6>{});
  work(std::integral_constant<int, 0>{});
}

/// The first position in an ascending list whose key is not below `key`, or the last position.
template <class Keys, class Wanted>
KOKKOS_INLINE_FUNCTION int position_of(Keys keys, int length, Wanted key) {
  int first = 0;
  while (length > 1) {
    const int half = length / 2;
    first += keys[first + half - 1] < key ? half : 0;
    length -= half;
  }
  return first;
}

/// Rows [first, first + count).
struct RowRange {
  LocalIndex first;
  LocalIndex count;
};

/// The place of a column in a row, or -1 if it is not stored.
template <class Row>
KOKKOS_FORCEINLINE_FUNCTION int place_of(const Row& row, LocalIndex column) {
  const int at = position_of(row.columns, row.length, column);
  return row.length > 0 && row.columns[at] == column ? at : -1;
}

struct GraphRow {
  Ptr<const LocalIndex> columns;
  Offset begin;
  int length;

  /// `lanes` share the work.
  template <class RowLanes>
  KOKKOS_FORCEINLINE_FUNCTION bool has_columns_of(const GraphRow& other,
                                                  const RowLanes& lanes) const {
    if (length != other.length || (length > 0 && columns[0] != other.columns[0])) return false;
    return 0 == lanes.template sum<int, 2>(
                    length, [&](int k) { return columns[k] != other.columns[k] ? 1 : 0; });
  }
};

/// For a CPU that visits the rows that `listed` names, of which `remaining` follow. Returns where a
/// row that comes soon begins, so that the caller can prefetch it.
KOKKOS_FORCEINLINE_FUNCTION Offset look_ahead(Ptr<const Offset> offsets,
                                              Ptr<const LocalIndex> listed, Offset remaining) {
  prefetch(offsets + listed[smaller(2 * rows_prefetched, remaining)]);
  return offsets[listed[smaller(Offset{rows_prefetched}, remaining)]];
}

/// What a kernel sees of a Graph.
struct GraphRef {
  Ptr<const Offset> offsets = nullptr;
  Ptr<const LocalIndex> columns = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION GraphRow row(LocalIndex i) const {
    if (offsets == nullptr) return {nullptr, 0, 0};
    const Offset begin = offsets[i];
    return {columns + begin, begin, static_cast<int>(offsets[i + 1] - begin)};
  }
};

/// The pattern of a local matrix. Columns ascend within a row. With no entries it has no offsets
/// either, so the ghost block of a rank with no neighbours costs nothing.
struct Graph {
  LocalIndex row_count = 0;
  LocalIndex column_count = 0;
  Array<Offset> offsets;
  Array<LocalIndex> columns;

  Offset entries() const { return columns.size(); }
  double mean_length() const {
    return static_cast<double>(entries()) / larger<LocalIndex>(row_count, 1);
  }
  GraphRef graph_ref() const { return {offsets.ptr(), columns.ptr()}; }
};

/// The offsets of a graph whose columns are not yet allocated.
struct CountedGraph {
  LocalIndex row_count = 0;
  LocalIndex column_count = 0;
  Array<Offset> offsets;
  Offset entries = 0;
};

/// Turns row lengths, in an array of rows + 1, into offsets.
template <class Device>
CountedGraph count_graph(const Executor<Device>& executor, const Array<Offset>& lengths,
                         LocalIndex column_count) {
  const auto rows = static_cast<LocalIndex>(lengths.size() - 1);
  return {rows, column_count, lengths, executor.counts_to_offsets(lengths.ptr(), rows)};
}

template <class Device>
Graph allocate_graph(const Executor<Device>& executor, const CountedGraph& counted) {
  if (counted.entries == 0) return {counted.row_count, counted.column_count, {}, {}};
  return {counted.row_count, counted.column_count, counted.offsets,
          executor.template allocate<LocalIndex>("cairn::columns", counted.entries)};
}

/// Makes a graph, its columns still to be written, from row lengths in an array of rows + 1.
template <class Device>
Graph graph_from_lengths(const Executor<Device>& executor, const Array<Offset>& lengths,
                         LocalIndex column_count) {
  return allocate_graph(executor, count_graph(executor, lengths, column_count));
}

template <class Device>
Array<Offset> allocate_offsets(const Executor<Device>& executor, LocalIndex rows) {
  return executor.template allocate<Offset>("cairn::offsets", Offset{rows} + 1);
}

/// Makes a graph, its columns still to be written, whose row i has length(i) entries.
template <class Device, class Length>
Graph graph_with_lengths(const Executor<Device>& executor, const char* label, LocalIndex rows,
                         LocalIndex columns, const Length& length) {
  const auto lengths = allocate_offsets(executor, rows);
  Ptr<Offset> to = lengths.ptr();
  executor.for_each(label, rows, CAIRN_LAMBDA(LocalIndex i) { to[i] = call(length, i); });
  return graph_from_lengths(executor, lengths, columns);
}

template <class Scalar>
struct CsrRow {
  Ptr<const LocalIndex> columns;
  Offset begin;
  int length;
  int block_columns;
  Ptr<Scalar> values;

  /// Element (r, c) of the row's k-th block.
  KOKKOS_FORCEINLINE_FUNCTION Scalar& value(int k, int r, int c) const {
    return values[(r * length + k) * block_columns + c];
  }
};

/// What a kernel sees of a Csr.
template <class Scalar>
struct CsrRef {
  GraphRef graph;
  Ptr<Scalar> values = nullptr;
  BlockShape shape;

  KOKKOS_FORCEINLINE_FUNCTION CsrRow<Scalar> row(LocalIndex i) const { return row(i, shape); }

  /// For a kernel that knows the shape at compile time.
  KOKKOS_FORCEINLINE_FUNCTION CsrRow<Scalar> row(LocalIndex i, BlockShape known) const {
    const GraphRow pattern = graph.row(i);
    return {pattern.columns, pattern.begin, pattern.length, known.columns,
            values + pattern.begin * known.size()};
  }
};

/// A local matrix of dense blocks.
///
/// A block row's values lie as its scalar rows would in a scalar CSR matrix. The block form and
/// the scalar form of a matrix therefore share one array of values and differ only in the graph.
template <class Scalar>
struct Csr : Graph {
  BlockShape shape;
  Array<Scalar> values;
  /// Whether it lies in the host executor's memory, to leave room on the device.
  bool is_on_host = false;

  CsrRef<Scalar> ref() const { return {graph_ref(), values.ptr(), shape}; }
  std::int64_t bytes() const { return offsets.bytes() + columns.bytes() + values.bytes(); }
};

/// Gives a graph uninitialised values.
template <class Scalar, class Device>
Csr<Scalar> with_values(const Executor<Device>& executor, const Graph& graph, BlockShape shape) {
  return {graph, shape,
          executor.template allocate<Scalar>("cairn::values", graph.entries() * shape.size())};
}

template <class To, class From>
Graph transfer(const Executor<To>& to, const Executor<From>& from, const Graph& graph) {
  return {graph.row_count, graph.column_count, transfer(to, from, "cairn::offsets", graph.offsets),
          transfer(to, from, "cairn::columns", graph.columns)};
}

template <class To, class From, class Scalar>
Csr<Scalar> transfer(const Executor<To>& to, const Executor<From>& from,
                     const Csr<Scalar>& matrix) {
  return {transfer(to, from, static_cast<const Graph&>(matrix)), matrix.shape,
          transfer(to, from, "cairn::values", matrix.values)};
}

/// The ascending list of the rows that hold an entry.
template <class Device>
Array<LocalIndex> nonempty_rows(const Executor<Device>& executor, const Graph& graph) {
  if (graph.entries() == 0) return {};
  // In a ghost block most runs of this many rows are empty, which their ends alone tell.
  constexpr Offset run = 32;
  Ptr<const Offset> offsets = graph.offsets.ptr();
  const Offset rows = graph.row_count;
  const Offset runs = divide_up(rows, run);
  const auto starts = executor.template allocate<LocalIndex>("cairn::row_slots", runs + 1);
  Ptr<LocalIndex> start = starts.ptr();
  executor.for_each(
      "cairn::count_nonempty_rows", runs, CAIRN_LAMBDA(Offset r) {
        const Offset end = offsets[smaller(rows, (r + 1) * run)];
        LocalIndex count = 0;
        for (Offset i = r * run; offsets[i] < end; ++i)
          count += offsets[i + 1] > offsets[i] ? 1 : 0;
        start[r] = count;
      });
  const auto result = executor.template allocate<LocalIndex>(
      "cairn::nonempty_rows", executor.counts_to_offsets(start, runs));
  Ptr<LocalIndex> list = result.ptr();
  executor.for_each(
      "cairn::list_nonempty_rows", runs, CAIRN_LAMBDA(Offset r) {
        for (Offset i = r * run, at = start[r]; at < start[r + 1]; ++i) {
          if (offsets[i + 1] > offsets[i]) list[at++] = static_cast<LocalIndex>(i);
        }
      });
  return result;
}

}  // namespace cairn::detail
