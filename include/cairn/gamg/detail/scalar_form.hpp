#pragma once

#include <cairn/linalg/dist_csr_matrix.hpp>

namespace cairn::detail {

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

/// Collective. A matrix of GAMG's setup in the public form.
template <class Device, class Scalar>
DistCsrMatrix<Scalar, Device> in_scalars(const SplitMatrix<Scalar>& matrix) {
  const auto& executor = matrix.context().template executor<Device>();
  const BlockShape shape = matrix.shape();
  DistCsrMatrix<Scalar, Device> result(
      SplitMatrix<Scalar>{matrix.rows.times(shape.rows), matrix.columns.times(shape.columns),
                          in_scalars(executor, matrix.owned), in_scalars(executor, matrix.ghost),
                          std::make_shared<HaloPlan>(*matrix.halo, shape.columns)});
  result.set_block_size(shape.rows);
  return result;
}

}  // namespace cairn::detail
