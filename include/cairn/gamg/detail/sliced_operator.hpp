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

  LocalIndex rows;
  int lane_bits;
  int block;
  Addend<T> x;
  Addend<T> first;
  Addend<T> second;
  T* y;

  /// On a GPU: one row.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex row) const {
    const auto thread = static_cast<std::uint64_t>(row) * lanes.count();
    const Offset begin = first_steps[thread / width];
    const auto steps = static_cast<int>(first_steps[thread / width + 1] - begin);
    const LocalIndex* row_columns = columns + begin * width + thread % width;
    const T* row_values = values + begin * width * size() + thread % width;
    const LocalIndex i = index_of(row);
    const T rest = addends(i);
    const T sum = lanes.template accumulate<T>(lanes.count(), [&](int lane, T& total) {
      total += row_times_vector<Device, Block>(row_columns + lane, row_values + lane, steps, width,
                                               x.values, size());
    });
    lanes.once([&] { y[i] = x.weight * sum + rest; });
  }

  /// On a CPU: one slice.
  void operator()(Offset slice) const {
    T sums[width] = {};
    for (Offset step = first_steps[slice]; step < first_steps[slice + 1]; ++step) {
      const LocalIndex* column = columns + step * width;
      for (int c = 0; c < size(); ++c) {
        const T* value = values + (step * size() + c) * width;
        for (int t = 0; t < width; ++t)
          sums[t] += value[t] * x.values[Offset{column[t]} * size() + c];
      }
    }
    const int height = width >> lane_bits;
    for (int t = 1; t < width && lane_bits > 0; ++t) {
      const T part = std::exchange(sums[t], T{});
      sums[t >> lane_bits] += part;
    }
    for (int r = 0; r < height && slice * height + r < rows; ++r) {
      const LocalIndex i = index_of(static_cast<LocalIndex>(slice * height + r));
      y[i] = x.weight * sums[r] + addends(i);
    }
  }

 private:
  static constexpr int width = slice_width<Device>;

  KOKKOS_FORCEINLINE_FUNCTION int size() const { return Block > 0 ? Block : block; }
  KOKKOS_FORCEINLINE_FUNCTION LocalIndex index_of(LocalIndex row) const {
    return row_indices != nullptr ? row_indices[row] : row;
  }
  KOKKOS_FORCEINLINE_FUNCTION T addends(LocalIndex i) const {
    return (first.values != nullptr ? first.weight * first.values[i] : T{}) +
           (second.values != nullptr ? second.weight * second.values[i] : T{});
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
    const SlicedProduct<T, Device, decltype(known)::value> product{matrix.first_steps.data(),
                                                                   matrix.columns.data(),
                                                                   matrix.values.data(),
                                                                   matrix.row_indices.data(),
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
      executor.for_each("cairn::gamg::multiply", matrix.first_steps.size() - 1, product);
    }
  });
}

}  // namespace cairn::detail
