#pragma once

#include <cairn/core/dense.hpp>
#include <cairn/gamg/detail/scaling.hpp>
#include <cairn/linalg/detail/global_rows.hpp>
#include <cairn/product/detail/placement.hpp>

namespace cairn::detail {

template <class Scalar>
struct DenseInverse {
  SplitMatrix<Scalar> matrix;
  /// The number of null vectors that were found and left out.
  int nullity;
};

/// Collective. The inverse or pseudo-inverse of a small scaled level, as a distributed matrix.
/// Every rank inverts the whole and keeps its own rows.
template <class Device, class Scalar>
DenseInverse<Scalar> invert_level(const SplitMatrix<Scalar>& matrix,
                                  const Scaling<Scalar>& scaling) {
  using Number = Wide<Scalar>;
  const auto& executor = matrix.context().template executor<Device>();
  const auto& comm = matrix.comm();
  const int block = matrix.shape().rows;
  const Layout layout = matrix.rows.times(block);
  const GlobalIndex size = layout.global_size();
  const auto left = comm.all_gather(executor.download(scaling.left));
  const auto mass = comm.all_gather(executor.download(scaling.mass));

  const auto sparse = rows_on_host<Device>(matrix);
  std::vector<Number> own_rows(static_cast<std::size_t>(layout.local_size() * size));
  for (LocalIndex node = 0; node < matrix.row_count(); ++node) {
    for (Offset e = sparse.offsets[node] * block * block;
         e < sparse.offsets[node + 1] * block * block; ++e) {
      const Offset i = Offset{node} * block + e / block % block;
      const Offset j = sparse.columns[e / block / block] * block + e % block;
      own_rows[i * size + j] = left[layout.begin() + i] * sparse.values[e] * magnitude(left[j]);
    }
  }
  auto dense = comm.all_gather(own_rows);

  // A singular value that rounding in the products could have made counts as zero.
  double cancellation = 1;
  for (GlobalIndex i = 0; i < size; ++i) {
    if (!mass.empty()) cancellation = larger(cancellation, mass[i] * squared(left[i]));
    if (left[i] != Scalar{}) continue;
    dense[i * size + i] = 1;  // nothing reads this unknown; it need not make the matrix singular
  }
  const double tolerance = smaller(1e-3, 32 * epsilon<Scalar> * cancellation);
  const auto eliminate = [&](std::vector<Number>& square, double least_pivot) {
    if constexpr (is_gpu<Device>) {
      try {
        return invert_by_elimination(executor, square, static_cast<int>(size), least_pivot);
      } catch (const OutOfMemory&) {
        // The host's memory lies outside the budget.
      }
    }
    invert_by_elimination(matrix.context().host_executor(), square, static_cast<int>(size),
                          least_pivot);
  };
  const int rank = pseudo_invert<Number>(dense, static_cast<int>(size), tolerance, eliminate);

  HostRows<Scalar> rows;
  for (GlobalIndex i = layout.begin(); i < layout.end(); ++i) {
    for (GlobalIndex j = 0; j < size; ++j) {
      rows.columns.push_back(j);
      rows.values.push_back(static_cast<Scalar>(dense[i * size + j]));
    }
    rows.offsets.push_back(rows.offsets.back() + size);
  }
  auto inverse = split_host_rows(layout, layout, std::move(rows), BlockShape{});
  unpark<Device>(inverse);
  return {inverse, static_cast<int>(size) - rank};
}

}  // namespace cairn::detail
