#pragma once

#include <cairn/core/dense.hpp>
#include <cairn/gamg/detail/scaling.hpp>
#include <numeric>

namespace cairn::detail {

template <class Scalar>
struct DenseInverse {
  SplitMatrix<Scalar> matrix;
  /// The number of null vectors that were found and left out.
  int nullity;
};

/// Collective. The whole of a small level on every rank, scaled by `left`, which is whole too.
template <class Device, class Scalar>
Array<Wide<Scalar>> gather_dense(const SplitMatrix<Scalar>& matrix,
                                 const std::vector<Scalar>& left) {
  using Number = Wide<Scalar>;
  const char* label = "cairn::gamg::gather_dense";
  const auto& executor = matrix.context().template executor<Device>();
  const int block = matrix.shape().rows;
  const auto size = static_cast<int>(left.size());
  const Offset first = matrix.rows.begin() * block;
  const LocalIndex rows = matrix.row_count() * block;
  std::vector<GlobalIndex> nodes(matrix.row_count());
  std::iota(nodes.begin(), nodes.end(), matrix.rows.begin());
  nodes.insert(nodes.end(), matrix.halo->ghosts.begin(), matrix.halo->ghosts.end());
  const auto node_of_column = executor.upload(label, nodes);
  const auto factors = executor.upload(label, left);
  const auto dense = allocate_dense<Number>(executor, Offset{size} * size);

  const SplitRef<Scalar> a = matrix.ref();
  Ptr<const GlobalIndex> node = node_of_column.ptr();
  Ptr<const Scalar> factor = factors.ptr();
  Ptr<Number> own_rows = dense.ptr() + first * size;
  for_each_row_on_lanes(
      executor, label, rows, RowShape{max_lanes},
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = a.row(i / block);
        const Scalar own = factor[first + i];
        const Ptr<Number> entries = own_rows + Offset{i} * size;
        lanes.for_each(size, [&](int j) { entries[j] = Number{}; });
        lanes.for_each(row.length() * block, [&](int e) {
          const Offset j = node[row.column(e / block)] * block + e % block;
          entries[j] = own * row.value(e / block, i % block, e % block) * magnitude(factor[j]);
        });
        // Nothing reads such an unknown; it need not make the matrix singular.
        if (own == Scalar{}) lanes.once([&] { entries[first + i] = 1; });
      });
  if (matrix.comm().size() == 1) return dense;
  const auto whole = matrix.comm().all_gather(executor.download(own_rows, Offset{rows} * size));
  executor.template copy<typename Device::memory_space, Kokkos::HostSpace>(
      dense.data(), whole.data(), dense.size());
  executor.fence();
  return dense;
}

/// This rank's rows of a whole dense matrix, in the columns that it owns or else in the others.
template <class Scalar, class Device>
Csr<Scalar> block_of_dense(const Layout& layout, const Array<Wide<Scalar>>& dense, bool is_owned) {
  const auto& executor = layout.context().executor<Device>();
  const LocalIndex rows = layout.local_size();
  const Offset size = layout.global_size();
  const Offset first = layout.begin();
  const auto width = static_cast<LocalIndex>(is_owned || rows == 0 ? rows : size - rows);
  const Offset entries = Offset{rows} * width;
  const auto block =
      with_values<Scalar>(executor,
                          {rows, width, allocate_offsets(executor, rows),
                           executor.template allocate<LocalIndex>("cairn::columns", entries)},
                          BlockShape{});
  Ptr<const Wide<Scalar>> own_rows = dense.ptr() + first * size;
  Ptr<Offset> offsets = block.offsets.ptr();
  Ptr<LocalIndex> columns = block.columns.ptr();
  Ptr<Scalar> values = block.values.ptr();
  executor.for_each(
      "cairn::gamg::block_of_dense", larger<Offset>(entries, rows + 1), CAIRN_LAMBDA(Offset e) {
        if (e <= rows) offsets[e] = e * width;
        if (e >= entries) return;
        const auto k = static_cast<LocalIndex>(e % width);
        const Offset j = is_owned ? first + k : k < first ? k : k + rows;
        columns[e] = k;
        values[e] = static_cast<Scalar>(own_rows[e / width * size + j]);
      });
  return block;
}

/// Collective. The inverse or pseudo-inverse of a small scaled level, as a distributed matrix.
/// Every rank inverts the whole and keeps its own rows.
template <class Device, class Scalar>
DenseInverse<Scalar> invert_level(const SplitMatrix<Scalar>& matrix,
                                  const Scaling<Scalar>& scaling) {
  const auto& executor = matrix.context().template executor<Device>();
  const Layout layout = matrix.rows.times(matrix.shape().rows);
  const auto size = static_cast<int>(layout.global_size());
  const auto left = matrix.comm().all_gather(executor.download(scaling.left));
  const auto mass = matrix.comm().all_gather(executor.download(scaling.mass));

  // A singular value that rounding in the products could have made counts as zero.
  double cancellation = 1;
  for (std::size_t i = 0; i < mass.size(); ++i)
    cancellation = larger(cancellation, mass[i] * squared(left[i]));
  const double tolerance = smaller(1e-3, 32 * epsilon<Scalar> * cancellation);
  const auto inverse = allocate_dense<Wide<Scalar>>(executor, Offset{size} * size);
  const int rank =
      pseudo_invert(executor, gather_dense<Device>(matrix, left), size, tolerance, inverse);

  std::vector<GlobalIndex> ghosts;
  for (GlobalIndex j = 0; j < size && layout.local_size() > 0; ++j) {
    if (!layout.owns(j)) ghosts.push_back(j);
  }
  DenseInverse<Scalar> result{
      {layout, layout, block_of_dense<Scalar, Device>(layout, inverse, true),
       block_of_dense<Scalar, Device>(layout, inverse, false),
       std::make_shared<HaloPlan>(layout, std::move(ghosts))},
      size - rank};
  executor.fence();  // the inverse may lie in pinned memory, which the host will use again
  return result;
}

}  // namespace cairn::detail
