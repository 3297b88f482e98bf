#pragma once

#include <cairn/linalg/dist_csr_matrix.hpp>

namespace cairn::detail {

/// A scalar matrix on the pattern of another, whose arrays it shares. Its entries are
/// entry(i, j, a_ij), for a local row i and an owned or ghost column j.
template <class Device, class Scalar, class Entry>
DistCsrMatrix<Scalar, Device> entrywise(const SplitMatrix<Scalar>& matrix, const Entry& entry) {
  const auto& executor = matrix.context().template executor<Device>();
  const SplitMatrix<Scalar> result = matrix.with(with_values<Scalar>(executor, matrix, {}));
  const SplitRef<Scalar> from = matrix.ref();
  const SplitRef<Scalar> to = result.ref();
  for_each_row(
      executor, "cairn::entrywise", matrix.row_count(), matrix.row_shape(),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto given = from.row(i, {});
        const auto made = to.row(i, {});
        lanes.for_each(given.length(), [&](int k) {
          made.value(k) = call(entry, i, given.column(k), given.value(k));
        });
      });
  return DistCsrMatrix<Scalar, Device>(result);
}

}  // namespace cairn::detail
