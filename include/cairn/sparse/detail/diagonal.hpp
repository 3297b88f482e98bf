#pragma once

#include <cairn/sparse/detail/csr.hpp>

namespace cairn::detail {

/// Writes the diagonal of the owned part of a square block matrix, with zero where none is stored.
template <class Scalar, class Device>
void extract_diagonal(const Executor<Device>& executor, const Csr<Scalar>& owned,
                      Ptr<Scalar> diagonal) {
  const CsrRef<Scalar> a = owned.ref();
  const int block = owned.shape.rows;
  executor.for_each(
      "cairn::diagonal", owned.row_count, CAIRN_LAMBDA(LocalIndex i) {
        const auto row = a.row(i);
        // In most rows of a structured mesh it lies in the middle.
        const int middle = row.length / 2;
        const int k = row.length > 0 && row.columns[middle] == i ? middle : place_of(row, i);
        for (int r = 0; r < block; ++r) {
          diagonal[i * block + r] = k >= 0 ? row.value(k, r, r) : Scalar{};
        }
      });
}

}  // namespace cairn::detail
