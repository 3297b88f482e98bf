#pragma once

#include <cairn/sparse/detail/merge_entries.hpp>

namespace cairn::detail {

/// A scalar matrix as one of size x size blocks. If all its blocks are full, as in most finite
/// element codes, the two share their values.
template <class Scalar, class Device>
Csr<Scalar> in_blocks(const Executor<Device>& executor, const Csr<Scalar>& matrix, int size) {
  const BlockShape shape{size, size};
  if (matrix.entries() == 0 || matrix.entries() % shape.size() != 0) {
    return merge_entries(executor, matrix, shape);
  }
  const LocalIndex nodes = matrix.row_count / size;
  const Offset blocks = matrix.entries() / shape.size();
  Csr<Scalar> result{{nodes, matrix.column_count / size, allocate_offsets(executor, nodes),
                      executor.template allocate<LocalIndex>("cairn::columns", blocks)},
                     shape,
                     matrix.values};
  const GraphRef scalars = matrix.graph_ref();
  Ptr<Offset> offsets = result.offsets.ptr();
  Ptr<LocalIndex> columns = result.columns.ptr();
  const auto misfits = sum_over_rows<Offset>(
      executor, "cairn::in_blocks", nodes, shape_for(nodes, blocks * size),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex node)->Offset {
        const GraphRow first = scalars.row(node * size);
        if (first.begin % shape.size() != 0 || first.length % size != 0) return 1;
        for (int r = 1; r < size; ++r) {
          if (scalars.row(node * size + r).length != first.length) return 1;
        }
        const Offset begin = first.begin / shape.size();
        lanes.once([&] {
          offsets[node] = begin;
          if (node == 0) offsets[nodes] = blocks;
        });
        return lanes.template accumulate<int>(first.length, [&](int k, int& wrong) {
          const LocalIndex column = first.columns[k - k % size] / size;
          for (int r = 0; r < size; ++r) {
            wrong += first.columns[r * first.length + k] != column * size + k % size ? 1 : 0;
          }
          if (k % size == 0) columns[begin + k / size] = column;
        });
      });
  if (misfits == 0) return result;
  result = {};
  return merge_entries(executor, matrix, shape);
}

}  // namespace cairn::detail
