#pragma once

#include <cairn/device/detail/workspace.hpp>
#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/linalg/operator.hpp>
#include <cairn/sparse/detail/sliced_spmv.hpp>
#include <cairn/sparse/detail/slicing.hpp>

namespace cairn::detail {

using SlicePlans = Split<std::optional<SlicePlan>>;

/// A distributed matrix in the form that the cycle multiplies by.
template <class V, class Device>
class SlicedProduct {
 public:
  using T = Unpacked<V>;

  /// Collective. left times the matrix times right; `right` covers the owned columns. It lies with
  /// the results of the matrix's Workspace. With `kept`, see slice().
  template <class Scalar>
  SlicedProduct(const SplitMatrix<Scalar>& matrix, Factor<Scalar> left, Factor<Scalar> right,
                SlicePlans* kept = nullptr)
      : rows_(matrix.rows.times(matrix.shape().rows).on(Workspace(matrix.context()).results)),
        columns_(matrix.columns.times(matrix.shape().columns)),
        plan_(matrix.halo),
        halo_(std::make_shared<HaloExchange<V, Device>>(rows_.context(), *plan_,
                                                        matrix.shape().columns)) {
    const auto& executor = rows_.context().executor<Device>();
    SlicePlans own;
    SlicePlans& plans = kept != nullptr ? *kept : own;
    blocks_.owned = slice<T>(executor, matrix.owned, {}, left, right, plans.owned);
    if (matrix.comm().size() == 1) return;

    // Whether a factor is the identity cannot be told on a rank that has no columns.
    HaloExchange<Scalar, Device> factors(rows_.context(), *matrix.halo, matrix.shape().columns);
    if (matrix.comm().any(right.values != nullptr)) {
      factors.start(right.values);
      right.values = factors.finish();
    }
    const auto boundary = nonempty_rows(executor, matrix.ghost);
    if (!boundary.empty())
      blocks_.ghost = slice<T>(executor, matrix.ghost, boundary, left, right, plans.ghost);
  }

  /// The same arrays, for vectors of another width.
  template <class Other>
  explicit SlicedProduct(const SlicedProduct<Other, Device>& other)
      : rows_(other.rows_),
        columns_(other.columns_),
        blocks_(other.blocks_),
        plan_(other.plan_),
        halo_(std::make_shared<HaloExchange<V, Device>>(rows_.context(), *plan_,
                                                        other.halo_->width())) {}

  const Layout& rows() const { return rows_; }
  const Layout& columns() const { return columns_; }
  std::int64_t bytes() const { return blocks_.bytes(); }

  /// Collective. y = x.weight A x.values + first + second. Only the addends may be y itself.
  void update(Addend<V> x, Addend<V> first, Addend<V> second, Ptr<V> y) const {
    halo_->start(x.values);
    const auto& executor = rows_.context().executor<Device>();
    sliced_spmv<V>(executor, blocks_.owned, x, first, second, y);
    sliced_spmv<V>(executor, blocks_.ghost, {x.weight, halo_->finish()}, {1, y}, {}, y);
  }

 private:
  template <class, class>
  friend class SlicedProduct;

  Layout rows_;
  Layout columns_;
  Split<SlicedMatrix<T, Device>> blocks_;
  std::shared_ptr<const HaloPlan> plan_;
  std::shared_ptr<HaloExchange<V, Device>> halo_;
};

/// The same as a Krylov method takes it.
template <class T, class Device>
class SlicedOperator : public SlicedProduct<T, Device>, public Operator<T, Device> {
 public:
  using SlicedProduct<T, Device>::SlicedProduct;

  const Layout& row_layout() const override { return this->rows(); }
  const Layout& column_layout() const override { return this->columns(); }
  void apply(const DistVector<T, Device>& x, DistVector<T, Device>& y) const override {
    this->update({1, x.ptr()}, {}, {}, y.ptr());
  }
};

}  // namespace cairn::detail
