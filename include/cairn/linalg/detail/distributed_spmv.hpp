#pragma once

#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/sparse/detail/spmv_on_gpu.hpp>
#include <cairn/sparse/detail/transpose.hpp>
#include <cairn/sparse/detail/triples.hpp>
#include <optional>

namespace cairn::detail {

/// Multiplies vectors by a scalar SplitMatrix, with the halo exchange behind the local product.
template <class V, class Device>
class DistributedSpmv {
 public:
  using Scalar = Unpacked<V>;

  explicit DistributedSpmv(const SplitMatrix<Scalar>& matrix)
      : matrix_(matrix),
        halo_(matrix.context(), *matrix.halo),
        boundary_rows_(nonempty_rows(executor(), matrix.ghost)),
        has_triples_((is_gpu<Device> || !is_pack<V>) && has_triples(executor(), matrix.owned)) {}

  const SplitMatrix<Scalar>& matrix() const { return matrix_; }

  /// Collective. y = base + sign A x. Given `left`, a CPU returns this rank's part of left . A x.
  Wide<Scalar> add(Real<Scalar> sign, Ptr<const V> x, Ptr<const V> base, Ptr<V> y,
                   Ptr<const Scalar> left = nullptr) {
    halo_.start(x);
    const auto dot = run(matrix_.owned, matrix_.row_count(),
                         {matrix_.owned.ref(), nullptr, sign, x, base, y}, left);
    Ptr<const V> ghosts = halo_.finish();
    return dot + run(matrix_.ghost, boundary_rows_.size(),
                     {matrix_.ghost.ref(), boundary_rows_.ptr(), sign, ghosts, y, y}, left);
  }

  /// Collective.
  Ptr<const Scalar> ghosts_of(Ptr<const Scalar> x) {
    halo_.start(x);
    return halo_.finish();
  }

  /// Collective. y = A^T x. The first call indexes the transpose.
  void transposed(Ptr<const Scalar> x, Ptr<Scalar> y) {
    if (!transposed_) {
      transposed_ = matrix_.comm().collectively([&] {
        return matrix_.map([&](const Graph& block) { return index_transpose(executor(), block); });
      });
    }
    transposed_spmv(executor(), transposed_->ghost, matrix_.ghost.values.ptr(), x, halo_.ghosts());
    halo_.start_return();
    transposed_spmv(executor(), transposed_->owned, matrix_.owned.values.ptr(), x, y);
    halo_.finish_adding(y);
  }

 private:
  const Executor<Device>& executor() const { return matrix_.context().template executor<Device>(); }

  Wide<Scalar> run(const Graph& graph, Offset rows, const SpmvOperands<V>& product,
                   [[maybe_unused]] Ptr<const Scalar> left) const {
    using Number = Wide<Scalar>;
    const char* label = "cairn::spmv";
    const bool takes_triples = has_triples_ && &graph == &matrix_.owned;
    if constexpr (is_gpu<Device>) {
      if (takes_triples) {
        const RowShape shape =
            shape_for(rows, graph.entries(), (is_pack<V> ? 2 : 1) * triples_per_lane);
        for_each_row_on_lanes(executor(), label, rows / 3, shape,
                              SpmvByTriples<V, Device>{product});
        return {};
      }
    }
    if (is_gpu<Device> || graph.entries() == 0) {
      spmv_on_lanes(executor(), label, graph, rows, product);
    } else if constexpr (!is_gpu<Device> && is_pack<V>) {
      executor().for_each(label, rows, SpmvOnCpu<V, 1>{product, nullptr});
    } else if constexpr (!is_gpu<Device>) {
      if (takes_triples)
        return executor().template sum<Number>(label, rows / 3, SpmvOnCpu<V, 3>{product, left});

      return executor().template sum<Number>(label, rows, SpmvOnCpu<V, 1>{product, left});
    }
    return {};
  }

  SplitMatrix<Scalar> matrix_;
  HaloExchange<V, Device> halo_;
  Array<LocalIndex> boundary_rows_;
  bool has_triples_;
  std::optional<Split<TransposedIndex>> transposed_;
};

}  // namespace cairn::detail
