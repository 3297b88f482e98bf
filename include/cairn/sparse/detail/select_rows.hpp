#pragma once

// New matrices from the rows of another.

#include <cairn/sparse/detail/split.hpp>
#include <cairn/sparse/detail/transpose.hpp>
#include <optional>

namespace cairn::detail {

/// A copy of the listed rows, in that order.
template <class Scalar, class Device>
Csr<Scalar> select_rows(const Executor<Device>& executor, const Csr<Scalar>& matrix,
                        const Array<LocalIndex>& rows) {
  const CsrRef<Scalar> from = matrix.ref();
  Ptr<const LocalIndex> listed = rows.ptr();
  const Graph graph = graph_with_lengths(
      executor, "cairn::select_rows::count", static_cast<LocalIndex>(rows.size()),
      matrix.column_count, CAIRN_LAMBDA(LocalIndex i) { return from.graph.row(listed[i]).length; });
  const auto result = with_values<Scalar>(executor, graph, matrix.shape);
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
  return blocks.map([&](const Csr<Scalar>& block) { return select_rows(executor, block, rows); });
}

/// The entries of some rows that lie left of a column, or else right of it. With no `pivot`, that
/// is the row's diagonal. If the matrix has no values, those of the result are not set.
template <class Scalar, class Device>
Csr<Scalar> one_side(const Executor<Device>& executor, const Csr<Scalar>& matrix, RowRange rows,
                     bool is_left, std::optional<LocalIndex> pivot = {}) {
  const bool is_diagonal = !pivot;
  const LocalIndex column = pivot.value_or(0);
  const CsrRef<Scalar> from = matrix.ref();
  const auto length = CAIRN_LAMBDA(LocalIndex i) {
    const GraphRow row = from.graph.row(rows.first + i);
    const LocalIndex bound = (is_diagonal ? rows.first + i : column) + (is_left ? 0 : 1);
    const int at = position_of(row.columns, row.length, bound);
    const int before = row.length > 0 && row.columns[at] < bound ? row.length : at;
    return is_left ? before : row.length - before;
  };
  const auto result =
      with_values<Scalar>(executor,
                          graph_with_lengths(executor, "cairn::one_side::count", rows.count,
                                             matrix.column_count, length),
                          matrix.shape);
  const CsrRef<Scalar> to = result.ref();
  Ptr<LocalIndex> columns = result.columns.ptr();
  for_each_row_on_lanes(
      executor, "cairn::one_side::copy", rows.count, shape_for(rows.count, result.entries(), 2),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto source = from.row(rows.first + i);
        const auto target = to.row(i);
        const int skipped = is_left ? 0 : source.length - target.length;
        lanes.for_each(target.length, [&](int k) {
          columns[target.begin + k] = source.columns[skipped + k];
          if (from.values == nullptr) return;
          for_each_element(to.shape, [&](int r, int c) {
            target.value(k, r, c) = source.value(skipped + k, r, c);
          });
        });
      });
  return result;
}

/// Cuts each block row into rows of lower blocks, which share its values.
template <class Scalar, class Device>
Csr<Scalar> in_strips(const Executor<Device>& executor, const Csr<Scalar>& matrix, int height) {
  const int strips = matrix.shape.rows / height;
  if (strips == 1) return matrix;
  const GraphRef from = matrix.graph_ref();
  const Graph graph = graph_with_lengths(
      executor, "cairn::strips", matrix.row_count * strips, matrix.column_count,
      CAIRN_LAMBDA(LocalIndex i) { return from.row(i / strips).length; });
  const GraphRef to = graph.graph_ref();
  Ptr<LocalIndex> columns = graph.columns.ptr();
  executor.for_each(
      "cairn::strips", graph.row_count, CAIRN_LAMBDA(LocalIndex i) {
        const GraphRow row = from.row(i / strips);
        for (int k = 0; k < row.length; ++k) columns[to.row(i).begin + k] = row.columns[k];
      });
  return {graph, {height, matrix.shape.columns}, matrix.values};
}

/// The left factor that adds block row k of the right one to row targets[k] of the product. The
/// right one comes in_strips(), of the height of a block's width.
template <class Scalar, class Device>
Csr<Scalar> summing_matrix(const Executor<Device>& executor, const std::vector<LocalIndex>& targets,
                           LocalIndex row_count, BlockShape shape) {
  const int strips = shape.rows / shape.columns;
  std::vector<LocalIndex> of_strip;
  for (const LocalIndex target : targets) of_strip.insert(of_strip.end(), strips, target);
  const auto result = with_values<Scalar>(
      executor, invert_map(executor, executor.upload("cairn::boundary_rows", of_strip), row_count),
      shape);
  const CsrRef<Scalar> to = result.ref();
  executor.for_each(
      "cairn::summing_matrix", result.entries() > 0 ? row_count : 0, CAIRN_LAMBDA(LocalIndex i) {
        const auto row = to.row(i);
        for (int k = 0; k < row.length; ++k) {
          for_each_element(shape, [&](int r, int c) {
            row.value(k, r, c) = r == row.columns[k] % strips * shape.columns + c ? 1 : 0;
          });
        }
      });
  return result;
}

/// Makes `row_count` rows from pieces: piece k belongs to row targets[k]. Pieces keep their order.
template <class Scalar, class Device>
Csr<Scalar> collect_pieces(const Executor<Device>& executor, const Csr<Scalar>& pieces,
                           const std::vector<LocalIndex>& targets, LocalIndex row_count) {
  if (pieces.entries() == 0) return {{row_count, pieces.column_count, {}, {}}, pieces.shape, {}};
  const Graph sources =
      invert_map(executor, executor.upload("cairn::boundary_rows", targets), row_count);
  const GraphRef parts_of = sources.graph_ref();
  const CsrRef<Scalar> from = pieces.ref();
  const auto length = CAIRN_LAMBDA(LocalIndex i) {
    const GraphRow parts = parts_of.row(i);
    return Lanes<Device>{}.template sum<int, 1>(
        parts.length, [&](int p) { return from.row(parts.columns[p]).length; });
  };
  const Graph graph = graph_with_lengths(executor, "cairn::collect_pieces::count", row_count,
                                         pieces.column_count, length);
  const auto result = with_values<Scalar>(executor, graph, pieces.shape);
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
            for_each_element(to.shape,
                             [&](int r, int c) { row.value(next, r, c) = piece.value(k, r, c); });
          }
        }
      });
  return result;
}

}  // namespace cairn::detail
