#pragma once

// New matrices from the rows of another.

#include <cairn/linalg/detail/transpose_graph.hpp>
#include <cairn/product/detail/placement.hpp>

namespace cairn::detail {

/// A copy of the listed rows, in that order.
template <class Scalar, class Device>
Csr<Scalar> select_rows(const Executor<Device>& executor, const Csr<Scalar>& matrix,
                        const Array<LocalIndex>& rows) {
  const CsrRef<Scalar> from = matrix.ref();
  Ptr<const LocalIndex> listed = rows.ptr();
  const auto lengths = allocate_offsets(executor, static_cast<LocalIndex>(rows.size()));
  Ptr<Offset> length = lengths.ptr();
  executor.for_each(
      "cairn::select_rows::count", rows.size(),
      CAIRN_LAMBDA(LocalIndex i) { length[i] = from.row(listed[i]).length; });
  const auto result = with_values<Scalar>(
      executor, graph_from_lengths(executor, lengths, matrix.column_count), matrix.shape);
  const CsrRef<Scalar> to = result.ref();
  Ptr<LocalIndex> columns = result.columns.ptr();
  for_each_row(
      executor, "cairn::select_rows::copy", rows.size(),
      shape_for(rows.size(), result.values.size()),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto source = from.row(listed[i]);
        const auto target = to.row(i);
        lanes.for_each(source.length,
                       [&](int k) { columns[target.begin + k] = source.columns[k]; });
        lanes.for_each(source.length * from.shape.size(),
                       [&](int e) { target.values[e] = source.values[e]; });
      });
  return result;
}

template <class Scalar, class Device>
Blocks<Scalar> select_rows(const Executor<Device>& executor, const Blocks<Scalar>& blocks,
                           const Array<LocalIndex>& rows) {
  return {select_rows(executor, blocks.owned, rows), select_rows(executor, blocks.ghost, rows)};
}

/// For each of `row_count` rows, the ascending k for which targets[k] is that row.
template <class Device>
Graph sources_of(const Executor<Device>& executor, const std::vector<LocalIndex>& targets,
                 LocalIndex row_count) {
  const auto count = static_cast<LocalIndex>(targets.size());
  if (count == 0) return {row_count, 0, {}, {}};
  const auto lengths = executor.filled("cairn::offsets", Offset{count} + 1, Offset{1});
  executor.counts_to_offsets(lengths.ptr(), count);
  return transpose_graph(
      executor, {count, row_count, lengths, executor.upload("cairn::boundary_rows", targets)});
}

/// The left factor that adds row k of the right one to row targets[k] of the product.
template <class Scalar, class Device>
Csr<Scalar> summing_matrix(const Executor<Device>& executor, const std::vector<LocalIndex>& targets,
                           LocalIndex row_count) {
  const Graph graph = sources_of(executor, targets, row_count);
  return {graph, {}, executor.filled("cairn::values", graph.entries(), Scalar(1))};
}

/// Makes `row_count` rows from pieces: piece k belongs to row targets[k]. Pieces keep their order.
template <class Scalar, class Device>
Csr<Scalar> collect_pieces(const Executor<Device>& executor, const Csr<Scalar>& pieces,
                           const std::vector<LocalIndex>& targets, LocalIndex row_count) {
  if (pieces.entries() == 0) return {{row_count, pieces.column_count, {}, {}}, pieces.shape, {}};
  const Graph sources = sources_of(executor, targets, row_count);
  const GraphRef parts_of = sources.graph_ref();
  const CsrRef<Scalar> from = pieces.ref();
  const auto lengths = allocate_offsets(executor, row_count);
  Ptr<Offset> length = lengths.ptr();
  executor.for_each(
      "cairn::collect_pieces::count", row_count, CAIRN_LAMBDA(LocalIndex i) {
        const GraphRow parts = parts_of.row(i);
        length[i] = 0;
        for (int p = 0; p < parts.length; ++p) length[i] += from.row(parts.columns[p]).length;
      });
  const auto result = with_values<Scalar>(
      executor, graph_from_lengths(executor, lengths, pieces.column_count), pieces.shape);
  const CsrRef<Scalar> to = result.ref();
  Ptr<LocalIndex> columns = result.columns.ptr();
  executor.for_each(
      "cairn::collect_pieces::copy", row_count, CAIRN_LAMBDA(LocalIndex i) {
        const GraphRow parts = parts_of.row(i);
        for (int p = 0, next = 0; p < parts.length; ++p) {
          const auto piece = from.row(parts.columns[p]);
          const auto row = to.row(i);
          for (int k = 0; k < piece.length; ++k, ++next) {
            columns[row.begin + next] = piece.columns[k];
            for (int r = 0; r < to.shape.rows; ++r) {
              for (int c = 0; c < to.shape.columns; ++c)
                row.value(next, r, c) = piece.value(k, r, c);
            }
          }
        }
      });
  return result;
}

}  // namespace cairn::detail
