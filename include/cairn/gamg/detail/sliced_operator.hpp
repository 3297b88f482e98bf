#pragma once

#include <cairn/gamg/detail/ghosted.hpp>
#include <cairn/gamg/detail/sliced_matrix.hpp>
#include <cairn/linalg/detail/row_times_vector.hpp>

namespace cairn::detail {

/// A multiple of a vector, or nothing if the vector is null.
template <class T>
struct Addend {
  Real<T> weight = 0;
  const T* values = nullptr;
};

/// y = weight A x + first + second. Every step of the cycle has this form.
template <class T, class Device, int Block>
struct SlicedProduct {
  const Offset* first_steps;
  const LocalIndex* columns;
  const T* values;
  const LocalIndex* row_indices;

  int block;
  Addend<T> x;
  Addend<T> first;
  Addend<T> second;
  T* y;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex row) const {
    constexpr int width = slice_width<Device>;
    const int size = Block > 0 ? Block : block;
    const auto thread = static_cast<std::uint64_t>(row) * lanes.count();
    const Offset begin = first_steps[thread / width];
    const auto steps = static_cast<int>(first_steps[thread / width + 1] - begin);
    const LocalIndex* row_columns = columns + begin * width + thread % width;
    const T* row_values = values + begin * width * size + thread % width;

    const LocalIndex i = row_indices != nullptr ? row_indices[row] : row;
    T rest = first.values != nullptr ? first.weight * first.values[i] : T{};
    if (second.values != nullptr) rest += second.weight * second.values[i];
    const T sum = lanes.template accumulate<T>(lanes.count(), [&](int lane, T& total) {
      total += row_times_vector<Device, Block>(row_columns + lane, row_values + lane, steps, width,
                                               x.values, size);
    });
    lanes.once([&] { y[i] = x.weight * sum + rest; });
  }
};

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
  void apply(Addend<T> x, Addend<T> first, Addend<T> second, T* y) const;

 private:
  void multiply(const SlicedMatrix<T>& matrix, Addend<T> x, Addend<T> first, Addend<T> second,
                T* y) const;

  Context context_;
  SlicedMatrix<T> owned_;
  SlicedMatrix<T> ghost_;
  std::shared_ptr<HaloExchange<T, Device>> halo_;
};

template <class T, class Device>
void SlicedOperator<T, Device>::apply(Addend<T> x, Addend<T> first, Addend<T> second, T* y) const {
  halo_->start(x.values);
  multiply(owned_, x, first, second, y);
  multiply(ghost_, {x.weight, halo_->finish()}, {1, y}, {}, y);
}

template <class T, class Device>
void SlicedOperator<T, Device>::multiply(const SlicedMatrix<T>& matrix, Addend<T> x,
                                         Addend<T> first, Addend<T> second, T* y) const {
  if (matrix.rows == 0) return;
  with_block_size(matrix.block, [&](auto known) {
    for_each_row(context_.executor<Device>(), "cairn::gamg::multiply", matrix.rows,
                 RowShape{matrix.lanes()},
                 SlicedProduct<T, Device, decltype(known)::value>{
                     matrix.first_steps.data(), matrix.columns.data(), matrix.values.data(),
                     matrix.row_indices.data(), matrix.block, x, first, second, y});
  });
}

}  // namespace cairn::detail
