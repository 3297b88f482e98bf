#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/device/detail/row_kernels.hpp>
#include <cairn/sparse/detail/csr.hpp>
#include <cairn/sparse/detail/entry_map.hpp>
#include <cairn/sparse/detail/sort_keys.hpp>
#include <utility>

namespace cairn::detail {

/// Integer atomics hand out the places within a row in a varying order; sorting then fixes it.
template <class Device>
Graph transpose_graph_on_gpu(const Executor<Device>& executor, const Graph& graph) {
  const GraphRef source = graph.graph_ref();
  const auto lengths =
      executor.template filled<Offset>("cairn::offsets", Offset{graph.column_count} + 1, 0);
  const auto places = executor.template allocate<LocalIndex>("cairn::places", graph.entries());
  Ptr<Offset> offsets = lengths.ptr();
  Ptr<LocalIndex> place = places.ptr();
  executor.for_each(
      "cairn::transpose::count", graph.entries(), CAIRN_LAMBDA(Offset e) {
        // Kokkos has a single instruction for this only on the unsigned type.
        auto* length = reinterpret_cast<std::uint64_t*>(offsets + source.columns[e]);
        place[e] = static_cast<LocalIndex>(Kokkos::atomic_fetch_add(length, std::uint64_t{1}));
      });
  Graph result = graph_from_lengths(executor, lengths, graph.row_count);

  Ptr<LocalIndex> unsorted = result.columns.ptr();
  for_each_row(
      executor, "cairn::transpose::scatter", graph.row_count,
      shape_for(graph.row_count, graph.entries(), 2),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const GraphRow row = source.row(i);
        lanes.for_each(row.length, [&](int k) {
          unsorted[offsets[row.columns[k]] + place[row.begin + k]] = i;
        });
      });

  const GraphRef scattered = result.graph_ref();
  Ptr<LocalIndex> sorted = place;
  for_each_row(
      executor, "cairn::transpose::sort", result.row_count,
      shape_for(result.row_count, result.entries(), 4),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const GraphRow row = scattered.row(i);
        sort_keys(lanes, row.columns, row.length, sorted + row.begin);
      });
  result.columns = places;
  return result;
}

/// Each thread takes a run of rows and its own counter for each column, so rows come out sorted.
/// Calls carry(from, to) with each entry's place in the graph and in its transpose.
template <class Device, class Carry>
Graph transpose_graph_on_cpu(const Executor<Device>& executor, const Graph& graph,
                             const Carry& carry) {
  const GraphRef source = graph.graph_ref();
  const Offset columns = graph.column_count;
  const Offset threads =
      larger<Offset>(1, smaller<Offset>(executor.space().concurrency(), graph.entries() / columns));
  const auto counters = executor.template filled<LocalIndex>("cairn::places", threads * columns, 0);
  const auto for_each_entry = [&](const char* label, const auto& visit) {
    executor.for_each(label, threads, [&](Offset thread) {
      Ptr<LocalIndex> counter = counters.ptr() + thread * columns;
      const auto first = static_cast<LocalIndex>(graph.row_count * thread / threads);
      const auto last = static_cast<LocalIndex>(graph.row_count * (thread + 1) / threads);
      for (LocalIndex i = first; i < last; ++i) {
        const GraphRow row = source.row(i);
        for (int k = 0; k < row.length; ++k)
          visit(i, row.columns[k], row.begin + k, counter[row.columns[k]]++);
      }
    });
  };
  for_each_entry("cairn::transpose::count", [](LocalIndex, LocalIndex, Offset, LocalIndex) {});

  const auto lengths = allocate_offsets(executor, graph.column_count);
  executor.for_each("cairn::transpose::share", columns, [&](Offset j) {
    LocalIndex total = 0;
    for (Offset t = 0; t < threads; ++t)
      total += std::exchange(counters.ptr()[t * columns + j], total);
    lengths.ptr()[j] = total;
  });
  Graph result = graph_from_lengths(executor, lengths, graph.row_count);
  for_each_entry("cairn::transpose::scatter",
                 [carry, offsets = lengths.ptr(), rows = result.columns.ptr()](
                     LocalIndex i, LocalIndex j, Offset from, LocalIndex place) {
                   const Offset to = offsets[j] + place;
                   prefetch_ahead_of(rows + to, 64);
                   rows[to] = i;
                   carry(from, to);
                 });
  return result;
}

template <class Device>
Graph transpose_graph(const Executor<Device>& executor, const Graph& graph) {
  if (graph.entries() == 0) return {graph.column_count, graph.row_count, {}, {}};
  if constexpr (is_gpu<Device>) {
    return transpose_graph_on_gpu(executor, graph);
  } else {
    return transpose_graph_on_cpu(executor, graph, [](Offset, Offset) {});
  }
}

/// For each of `count` targets, the ascending k for which targets[k] is that one.
template <class Device>
Graph invert_map(const Executor<Device>& executor, const Array<LocalIndex>& targets,
                 LocalIndex count) {
  const Offset size = targets.size();
  return transpose_graph(executor,
                         {static_cast<LocalIndex>(size), count,
                          executor.template sequence<Offset>("cairn::offsets", size + 1), targets});
}

enum class Flip { none, transpose, adjoint };

/// Writes, for each entry (i, j) of `to`, block (i, j) of `from`, or block (j, i) flipped. Where
/// `from` has no such block it writes zeros.
template <class Scalar, class Device>
void look_up_blocks(const Executor<Device>& executor, const Csr<Scalar>& from, Flip flip,
                    const Csr<Scalar>& to) {
  if (to.entries() == 0) return;
  const CsrRef<Scalar> source = from.ref();
  const CsrRef<Scalar> target = to.ref();
  const bool is_flipped = flip != Flip::none;
  const bool looks_ahead = is_flipped && from.entries() > 0;
  const Offset last = to.entries() - 1;
  // A GPU's lane takes one column of a block, so that the lanes' stores fall together.
  const int pieces = is_gpu<Device> ? to.shape.columns : 1;
  const BlockShape piece{to.shape.rows, to.shape.columns / pieces};
  for_each_row_on_lanes(
      executor, "cairn::look_up_blocks", to.row_count,
      shape_for(to.row_count, to.entries() * pieces, 2),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = target.row(i);
        const bool is_cut = is_gpu<Device> && pieces > 1;
        lanes.for_each(is_cut ? row.length * pieces : row.length, [&](int item) {
          const int k = is_cut ? item / pieces : item;
          const int first = is_cut ? item % pieces : 0;
          if (!is_gpu<Device> && looks_ahead) {
            const Offset soon =
                look_ahead(source.graph.offsets, row.columns + k, last - row.begin - k);
            prefetch(source.graph.columns + soon);
            prefetch(source.values + soon * source.shape.size());
            prefetch(source.values + soon * source.shape.size(), 64);
          }
          const LocalIndex wanted = is_flipped ? i : row.columns[k];
          const auto other = source.row(is_flipped ? row.columns[k] : i);
          const int at = place_of(other, wanted);
          for_each_element(piece, [&](int r, int n) {
            const int c = first + n;
            const Scalar value = at < 0       ? Scalar{}
                                 : is_flipped ? other.value(at, c, r)
                                              : other.value(at, r, c);
            row.value(k, r, c) = flip == Flip::adjoint ? conjugate(value) : value;
          });
        });
      });
}

/// look_up_blocks() for patterns that stay. A scalar matrix goes by `map`, if that is not null,
/// which the first call fills.
template <class Scalar, class Device>
void look_up_again(const Executor<Device>& executor, const Csr<Scalar>& from, Flip flip,
                   const Csr<Scalar>& to, EntryMap* map) {
  if (map == nullptr || !can_be_numbered(from)) return look_up_blocks(executor, from, flip, to);
  if (map->empty()) {
    const auto numbers = with_values<EntryNumber>(executor, to, {});
    look_up_blocks(executor, numbered(executor, from), flip, numbers);
    *map = numbers.values;
  }
  follow_map(executor, *map, from, flip == Flip::adjoint, to);
}

template <class Scalar, class Device>
Csr<Scalar> transposed(const Executor<Device>& executor, const Csr<Scalar>& matrix, Flip flip) {
  const BlockShape shape{matrix.shape.columns, matrix.shape.rows};
  if constexpr (!is_gpu<Device>) {
    // A CPU knows each entry's final place as it goes, so it need not look the values up.
    if (shape.size() == 1 && matrix.entries() > 0) {
      const auto values = executor.template allocate<Scalar>("cairn::values", matrix.entries());
      const auto carry = [flip, source = matrix.values.ptr(), target = values.ptr()](Offset from,
                                                                                     Offset to) {
        prefetch_ahead_of(target + to, 128);
        target[to] = flip == Flip::adjoint ? conjugate(source[from]) : source[from];
      };
      return {transpose_graph_on_cpu(executor, matrix, carry), shape, values};
    }
  }
  auto result = with_values<Scalar>(executor, transpose_graph(executor, matrix), shape);
  look_up_blocks(executor, matrix, flip, result);
  return result;
}

/// The pattern of a transpose, with the place of each entry among the original's values. A^T x
/// then needs no atomics, so it is reproducible, and it follows changes to the values.
struct TransposedIndex {
  Graph graph;
  Array<Offset> places;
};

template <class Device>
TransposedIndex index_transpose(const Executor<Device>& executor, const Graph& original) {
  const TransposedIndex result{
      transpose_graph(executor, original),
      executor.template allocate<Offset>("cairn::transposed_places", original.entries())};
  const GraphRef source = original.graph_ref();
  const GraphRef transposed = result.graph.graph_ref();
  Ptr<Offset> places = result.places.ptr();
  for_each_row(
      executor, "cairn::index_transpose", original.column_count,
      shape_for(original.column_count, original.entries()),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex j) {
        const GraphRow column = transposed.row(j);
        lanes.for_each(column.length, [&](int k) {
          const GraphRow row = source.row(column.columns[k]);
          places[column.begin + k] = row.begin + position_of(row.columns, row.length, j);
        });
      });
  return result;
}

template <class Scalar, class Device>
void transposed_spmv(const Executor<Device>& executor, const TransposedIndex& index,
                     Ptr<const Scalar> values, Ptr<const Scalar> x, Ptr<Scalar> y) {
  const GraphRef transposed = index.graph.graph_ref();
  Ptr<const Offset> places = index.places.ptr();
  for_each_row(
      executor, "cairn::transposed_spmv", index.graph.row_count,
      shape_for(index.graph.row_count, index.graph.entries()),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex j) {
        const GraphRow column = transposed.row(j);
        const auto sum = lanes.template sum<Scalar>(column.length, [&](int k) {
          return values[places[column.begin + k]] * x[column.columns[k]];
        });
        lanes.once([&] { y[j] = sum; });
      });
}

}  // namespace cairn::detail
