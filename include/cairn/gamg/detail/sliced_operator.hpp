#pragma once

#include <cairn/gamg/detail/ghosted.hpp>
#include <cairn/gamg/detail/sliced_product.hpp>
#include <cairn/gamg/detail/slicing.hpp>

namespace cairn::detail {

/// A distributed matrix in the form that the cycle multiplies by.
template <class T, class Device>
class SlicedOperator {
 public:
  /// Collective. left times the matrix times right; `right` covers the owned columns.
  template <class Scalar>
  SlicedOperator(const SplitMatrix<Scalar>& matrix, Factor<Scalar> left, Factor<Scalar> right)
      : context_(matrix.context()),
        halo_(std::make_shared<HaloExchange<T, Device>>(context_, *matrix.halo,
                                                        matrix.shape().columns)) {
    const auto& executor = context_.executor<Device>();
    owned_ = slice<T>(executor, matrix.owned, {}, left, right);
    if (matrix.comm().size() == 1) return;
    // Whether a factor is the identity cannot be told on a rank that has no columns.
    HaloExchange<Scalar, Device> factors(context_, *matrix.halo, matrix.shape().columns);
    if (matrix.comm().any(right.values != nullptr)) {
      factors.start(right.values);
      right.values = factors.finish();
    }
    const auto boundary = nonempty_rows(executor, matrix.ghost);
    if (!boundary.empty()) ghost_ = slice<T>(executor, matrix.ghost, boundary, left, right);
  }

  LocalIndex rows() const { return owned_.rows; }
  std::int64_t bytes() const { return owned_.bytes() + ghost_.bytes(); }

  /// Collective. y = x.weight A x.values + first + second. Only the addends may be y itself.
  void apply(Addend<T> x, Addend<T> first, Addend<T> second, Ptr<T> y) const;

 private:
  void multiply(const SlicedMatrix<T, Device>& matrix, Addend<T> x, Addend<T> first,
                Addend<T> second, Ptr<T> y) const;

  Context context_;
  SlicedMatrix<T, Device> owned_;
  SlicedMatrix<T, Device> ghost_;
  std::shared_ptr<HaloExchange<T, Device>> halo_;
};

template <class T, class Device>
void SlicedOperator<T, Device>::apply(Addend<T> x, Addend<T> first, Addend<T> second,
                                      Ptr<T> y) const {
  halo_->start(x.values);
  multiply(owned_, x, first, second, y);
  multiply(ghost_, {x.weight, halo_->finish()}, {1, y}, {}, y);
}

template <class T, class Device>
void SlicedOperator<T, Device>::multiply(const SlicedMatrix<T, Device>& matrix, Addend<T> x,
                                         Addend<T> first, Addend<T> second, Ptr<T> y) const {
  if (matrix.rows == 0) return;
  with_block_size(matrix.block, [&](auto known) {
    const SlicedProduct<T, Device, decltype(known)::value> product{matrix.ref(),
                                                                   matrix.row_indices.ptr(),
                                                                   matrix.rows,
                                                                   matrix.lane_bits,
                                                                   matrix.block,
                                                                   x,
                                                                   first,
                                                                   second,
                                                                   y};
    const auto& executor = context_.executor<Device>();
    if constexpr (is_gpu<Device>) {
      for_each_row(executor, "cairn::gamg::multiply", matrix.rows, RowShape{matrix.lanes()},
                   product);
    } else {
      executor.for_each("cairn::gamg::multiply", matrix.forms.size(), product);
    }
  });
}

}  // namespace cairn::detail
