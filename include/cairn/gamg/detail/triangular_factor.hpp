#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/device/detail/row_kernels.hpp>
#include <cairn/sparse/detail/csr.hpp>

namespace cairn::detail {

/// A node's upper triangular factor U, or its conjugate. It is held in registers if its `Size` is
/// known, and not zero. A zero on its diagonal marks an unknown that is redundant there.
template <class Scalar, int Size, bool Conjugates>
class TriangularFactor {
 public:
  /// The factor of `node`, from those of all nodes.
  KOKKOS_FORCEINLINE_FUNCTION TriangularFactor(Ptr<const Scalar> factors, Offset node, int size)
      : size_(Size > 0 ? Size : size), stored_(factors + node * size_ * size_) {
    CAIRN_UNROLL
    for (int m = 0; m < Size; ++m) {
      CAIRN_UNROLL
      for (int q = 0; q <= m; ++q) held_[m * (m + 1) / 2 + q] = load(q, m);
    }
  }

  /// x = x U^-1, with zeros for what is redundant. The items of x lie `stride` apart.
  KOKKOS_FORCEINLINE_FUNCTION void divide(Ptr<Scalar> x, Offset stride) const {
    Scalar own[larger(Size, 1)];
    CAIRN_UNROLL
    for (int m = 0; m < Size; ++m) own[m] = x[m * stride];
    const auto item = [&](int m) -> Scalar& { return Size > 0 ? own[m] : x[m * stride]; };
    CAIRN_UNROLL
    for (int m = 0; m < (Size > 0 ? Size : size_); ++m) {
      Scalar rest = item(m);
      CAIRN_UNROLL
      for (int q = 0; q < m; ++q) rest -= item(q) * entry(q, m);
      x[m * stride] = item(m) = rest * entry(m, m);
    }
  }

 private:
  /// With the diagonal inverted.
  KOKKOS_FORCEINLINE_FUNCTION Scalar load(int q, int m) const {
    const Scalar value = Conjugates ? conjugate(stored_[q * size_ + m]) : stored_[q * size_ + m];
    return q < m || value == Scalar{} ? value : Scalar(1) / value;
  }
  KOKKOS_FORCEINLINE_FUNCTION Scalar entry(int q, int m) const {
    return Size > 0 ? held_[m * (m + 1) / 2 + q] : load(q, m);
  }

  int size_;
  Ptr<const Scalar> stored_;
  Scalar held_[larger(Size * (Size + 1) / 2, 1)];
};

template <class Scalar, class Device, int Size>
struct DivideColumns {
  CsrRef<Scalar> a;
  Ptr<const Scalar> factors;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex i) const {
    const auto row = a.row(i);
    lanes.for_each(row.length, [&](int k) {
      const TriangularFactor<Scalar, Size, false> u(factors, row.columns[k], a.shape.columns);
      CAIRN_NO_UNROLL
      for (int r = 0; r < a.shape.rows; ++r)
        u.divide(ptr_to(&row.value(k, r, 0), a.shape.columns), 1);
    });
  }
};

template <class Scalar, class Device, int Size>
struct DivideRows {
  CsrRef<Scalar> a;
  Ptr<const Scalar> factors;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex i) const {
    const auto row = a.row(i);
    const int width = row.length * a.shape.columns;
    const TriangularFactor<Scalar, Size, true> u(factors, i, a.shape.rows);
    lanes.for_each(width, [&](int e) { u.divide(row.values + e, width); });
  }
};

/// Calls work(known), where known.value is `size` if it is that of a solid's coarse node, or zero.
template <class Work>
void with_factor_size(int size, const Work& work) {
  size == 6 ? work(std::integral_constant<int, 6>{}) : work(std::integral_constant<int, 0>{});
}

/// Multiplies each block on the right by the inverse of its column's U.
template <class Scalar, class Device>
void divide_by_factors(const Executor<Device>& executor, const Csr<Scalar>& matrix,
                       Ptr<const Scalar> factors) {
  if (matrix.entries() == 0) return;
  with_factor_size(matrix.shape.columns, [&](auto known) {
    for_each_row_on_lanes(
        executor, "cairn::gamg::divide_by_factors", matrix.row_count,
        shape_for(matrix.row_count, matrix.entries(), 1),
        DivideColumns<Scalar, Device, decltype(known)::value>{matrix.ref(), factors});
  });
}

/// Multiplies each block on the left by the inverse of its row's U^H.
template <class Scalar, class Device>
void divide_rows_by_factors(const Executor<Device>& executor, const Csr<Scalar>& matrix,
                            Ptr<const Scalar> factors) {
  if (matrix.entries() == 0) return;
  with_factor_size(matrix.shape.rows, [&](auto known) {
    for_each_row_on_lanes(
        executor, "cairn::gamg::divide_rows_by_factors", matrix.row_count, RowShape{max_lanes},
        DivideRows<Scalar, Device, decltype(known)::value>{matrix.ref(), factors});
  });
}

}  // namespace cairn::detail
