#pragma once

#include <cairn/device/detail/pack.hpp>
#include <cairn/multigrid/detail/dense_inverse.hpp>
#include <cairn/multigrid/detail/scaling.hpp>
#include <numeric>

namespace cairn::detail {

/// Collective. The whole of a small level on every rank, scaled by `left`, which is whole too.
template <class Device, class Scalar>
Array<Wide<Scalar>> gather_dense(const SplitMatrix<Scalar>& matrix,
                                 const std::vector<Scalar>& left) {
  using Number = Wide<Scalar>;
  const char* label = "cairn::multigrid::gather_dense";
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
  executor.write(dense.data(), whole.data(), dense.size());
  return dense;
}

/// The inverse or pseudo-inverse of a small scaled level, in precision T. Every rank inverts the
/// whole and keeps its own rows. All calls are collective.
template <class T, class Device>
class DenseInverse {
 public:
  template <class Scalar>
  DenseInverse(const SplitMatrix<Scalar>& matrix, const Scaling<Scalar>& scaling,
               const Layout& unknowns)
      : layout_(unknowns) {
    const auto& executor = matrix.context().template executor<Device>();
    const auto size = static_cast<int>(layout_.global_size());
    const auto left = matrix.comm().all_gather(executor.download(scaling.left));
    const auto mass = matrix.comm().all_gather(executor.download(scaling.mass));

    // A singular value that rounding in the products could have made counts as zero.
    double cancellation = 1;
    for (std::size_t i = 0; i < mass.size(); ++i)
      cancellation = larger(cancellation, mass[i] * squared(left[i]));
    const double tolerance = smaller(1e-3, 32 * epsilon<Scalar> * cancellation);
    const auto inverse = allocate_dense<Wide<Scalar>>(executor, Offset{size} * size);
    nullity = size -
              pseudo_invert(executor, gather_dense<Device>(matrix, left), size, tolerance, inverse);
    keep_own_rows(inverse.ptr() + layout_.begin() * size);

    std::vector<GlobalIndex> ghosts;
    for (GlobalIndex j = 0; j < size && layout_.local_size() > 0; ++j) {
      if (!layout_.owns(j)) ghosts.push_back(j);
    }
    halo_ = std::make_shared<HaloExchange<T, Device>>(layout_.context(),
                                                      HaloPlan(layout_, std::move(ghosts)));
    executor.fence();  // the inverse may lie in pinned memory, which the host will use again
  }

  void solve(Ptr<const T> b, Ptr<T> x) const {
    halo_->start(b);
    multiply<T>(b, halo_->finish(), x);
  }

  /// For vectors of any width, given b's entries on other ranks.
  template <class V>
  void multiply(Ptr<const V> b, Ptr<const V> ghosts, Ptr<V> x) const {
    Ptr<const T> rows = rows_.ptr();
    const auto size = static_cast<int>(layout_.global_size());
    const auto first = static_cast<int>(layout_.begin());
    const int own = layout_.local_size();
    for_each_row_on_lanes(
        executor(), "cairn::multigrid::direct", own, RowShape{max_lanes},
        CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
          const V sum = lanes.template sum<V, is_pack<V> ? 2 : loads_in_flight>(size, [&](int j) {
            return rows[Offset{i} * size + j] * (j < first         ? ghosts[j]
                                                 : j < first + own ? b[j - first]
                                                                   : ghosts[j - own]);
          });
          lanes.once([&] { x[i] = sum; });
        });
  }

  std::int64_t bytes() const { return rows_.bytes(); }

  void keep_own_rows(Ptr<const Wide<T>> from) {
    rows_ = executor().template allocate<T>("cairn::multigrid::inverse",
                                            layout_.global_size() * layout_.local_size());
    Ptr<T> to = rows_.ptr();
    executor().for_each(
        "cairn::multigrid::inverse", rows_.size(),
        CAIRN_LAMBDA(Offset e) { to[e] = static_cast<T>(from[e]); });
  }

  /// The number of null vectors that were found and left out.
  int nullity = 0;

 private:
  const Executor<Device>& executor() const { return layout_.context().executor<Device>(); }

  Layout layout_;
  Array<T> rows_;
  std::shared_ptr<HaloExchange<T, Device>> halo_;
};

}  // namespace cairn::detail
