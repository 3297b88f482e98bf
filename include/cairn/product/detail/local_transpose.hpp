#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/linalg/detail/transpose_graph.hpp>
#include <cairn/parallel/row_exchange.hpp>
#include <numeric>

namespace cairn::detail {

template <class Scalar, class Device>
Csr<Scalar> transposed_pattern(const Executor<Device>& executor, const Csr<Scalar>& matrix) {
  return with_values<Scalar>(executor, transpose_graph(executor, matrix),
                             {matrix.shape.columns, matrix.shape.rows});
}

template <class Scalar, class Device>
void transpose_values(const Executor<Device>& executor, const Csr<Scalar>& matrix, bool conjugates,
                      const Csr<Scalar>& result) {
  if (result.entries() == 0) return;
  const BlockShape shape = result.shape;
  const CsrRef<Scalar> from = matrix.ref();
  const CsrRef<Scalar> to = result.ref();
  for_each_row_on_lanes(
      executor, "cairn::transpose::values", result.row_count,
      shape_for(result.row_count, result.entries(), 2),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex j) {
        const auto column = to.row(j);
        lanes.for_each(column.length, [&](int k) {
          const auto row = from.row(column.columns[k]);
          const int at = position_of(row.columns, row.length, j);
          for (int r = 0; r < shape.rows; ++r) {
            for (int c = 0; c < shape.columns; ++c) {
              const Scalar value = row.value(at, c, r);
              column.value(k, r, c) = conjugates ? conjugate(value) : value;
            }
          }
        });
      });
}

/// Makes `row_count` rows from pieces: piece p belongs to row rows[p]. Pieces keep their order.
template <class Scalar>
HostRows<Scalar> collect_pieces(const HostRows<Scalar>& pieces, const std::vector<LocalIndex>& rows,
                                LocalIndex row_count, int width) {
  HostRows<Scalar> result{std::vector<Offset>(static_cast<std::size_t>(row_count) + 1),
                          pieces.columns, pieces.values};
  for (std::size_t p = 0; p < rows.size(); ++p) {
    result.offsets[rows[p] + 1] += pieces.offsets[p + 1] - pieces.offsets[p];
  }
  std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  auto next = result.offsets;
  for (std::size_t p = 0; p < rows.size(); ++p) {
    const Offset length = pieces.offsets[p + 1] - pieces.offsets[p];
    const Offset at = std::exchange(next[rows[p]], next[rows[p]] + length);
    std::copy_n(pieces.columns.data() + pieces.offsets[p], length, result.columns.data() + at);
    std::copy_n(pieces.values.data() + pieces.offsets[p] * width, length * width,
                result.values.data() + at * width);
  }
  return result;
}

}  // namespace cairn::detail
