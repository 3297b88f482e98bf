#pragma once

#include <cairn/linalg/dist_csr_matrix.hpp>
#include <cairn/product/detail/boundary_rows.hpp>
#include <cairn/sparse/detail/in_blocks.hpp>

namespace cairn::detail {

/// Collective. Whether size x size blocks would be nearly all padding, as where each of many
/// species is tied to itself and to few others.
template <class Device, class Scalar>
bool are_blocks_mostly_empty(const SplitMatrix<Scalar>& matrix, int size) {
  if (size <= most_padding) return false;
  const GraphRef rows = matrix.owned.graph_ref();
  const auto touched = sum_over_rows<Offset>(
      matrix.context().template executor<Device>(), "cairn::count_blocks", matrix.row_count(),
      matrix.row_shape(), CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i)->Offset {
        const GraphRow row = rows.row(i);
        return lanes.template sum<int>(row.length, [&](int k) {
          return k == 0 || row.columns[k] / size != row.columns[k - 1] / size ? 1 : 0;
        });
      });
  return matrix.comm().sum(touched * size - most_padding * matrix.owned.entries()) > 0;
}

/// Collective. in_blocks() for a distributed matrix.
template <class Device, class Scalar>
SplitMatrix<Scalar> in_blocks(const SplitMatrix<Scalar>& matrix, int size) {
  if (size == 1) return matrix;
  const auto& executor = matrix.context().template executor<Device>();
  const Layout nodes = matrix.rows.in_blocks(size);

  std::vector<GlobalIndex> ghost_nodes = matrix.halo->ghosts;
  for (auto& ghost : ghost_nodes) ghost /= size;
  sort_unique(ghost_nodes);
  const auto halo = std::make_shared<HaloPlan>(nodes, std::move(ghost_nodes));
  const auto ghost =
      renumber_ghosts(executor, matrix.ghost, matrix.halo->ghosts, HaloPlan(*halo, size).ghosts);
  return {{in_blocks(executor, matrix.owned, size), in_blocks(executor, ghost, size)},
          nodes,
          nodes,
          halo};
}

/// A block matrix as one of scalars. The two share their values.
template <class Scalar, class Device>
Csr<Scalar> in_scalars(const Executor<Device>& executor, const Csr<Scalar>& matrix) {
  const BlockShape shape = matrix.shape;
  if (shape.size() == 1) return matrix;
  const LocalIndex rows = matrix.row_count * shape.rows;
  const Offset entries = matrix.entries() * shape.size();
  Csr<Scalar> result{{rows, matrix.column_count * shape.columns, {}, {}}, {}, matrix.values};
  if (entries == 0) return result;
  result.offsets = allocate_offsets(executor, rows);
  result.columns = executor.template allocate<LocalIndex>("cairn::columns", entries);
  const GraphRef blocks = matrix.graph_ref();
  Ptr<Offset> offsets = result.offsets.ptr();
  Ptr<LocalIndex> columns = result.columns.ptr();
  executor.for_each(
      "cairn::in_scalars", rows, CAIRN_LAMBDA(LocalIndex i) {
        const GraphRow row = blocks.row(i / shape.rows);
        const int length = row.length * shape.columns;
        const Offset begin = row.begin * shape.size() + Offset{i % shape.rows} * length;
        offsets[i] = begin;
        if (i == 0) offsets[rows] = entries;
        for (int e = 0; e < length; ++e) {
          columns[begin + e] = row.columns[e / shape.columns] * shape.columns + e % shape.columns;
        }
      });
  return result;
}

/// Collective. A matrix of a multigrid's setup in the public form, on `context`.
template <class Device, class Scalar>
DistCsrMatrix<Scalar, Device> in_scalars(const SplitMatrix<Scalar>& matrix,
                                         const Context& context) {
  const auto& executor = matrix.context().template executor<Device>();
  const BlockShape shape = matrix.shape();
  DistCsrMatrix<Scalar, Device> result(
      SplitMatrix<Scalar>{{in_scalars(executor, matrix.owned), in_scalars(executor, matrix.ghost)},
                          matrix.rows.times(shape.rows),
                          matrix.columns.times(shape.columns),
                          std::make_shared<HaloPlan>(*matrix.halo, shape.columns)}
          .on(context));
  result.set_block_size(shape.rows);
  return result;
}

}  // namespace cairn::detail
