#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/device/detail/simd.hpp>
#include <cairn/sparse/detail/csr.hpp>

namespace cairn::detail {

/// y_i = base_i + sign (A x)_i for the listed rows, or for all if none are listed. A null `base`
/// stands for zero.
template <class V>
struct SpmvOperands {
  CsrRef<Unpacked<V>> a;
  Ptr<const LocalIndex> listed;
  Real<V> sign;
  Ptr<const V> x;
  Ptr<const V> base;
  Ptr<V> y;
};

/// The product for `Rows` rows at a time, which have the same columns and so read x once for all.
/// With `left`, it also adds up the dot product of that vector with A x.
template <class V, int Rows>
struct SpmvOnCpu {
  using Scalar = Unpacked<V>;

  SpmvOperands<V> operands;
  Ptr<const Scalar> left;

  void operator()(Offset index) const {
    Wide<Scalar> unused{};
    (*this)(index, unused);
  }

  void operator()(Offset index, Wide<Scalar>& dot) const {
    const CsrRef<Scalar>& a = operands.a;
    const Offset first = operands.listed != nullptr ? operands.listed[index] : index * Rows;
    const Offset begin = a.graph.offsets[first];
    const Offset length = a.graph.offsets[first + 1] - begin;
    Ptr<const LocalIndex> columns = a.graph.columns + begin;
    Ptr<const Scalar> values = a.values + begin;
    // Two sums for each row, which go in one vector register.
    using Sum = Simd<V, 1>;
    Sum sums[Rows][2] = {};
    const auto add = [&](Offset k, int side) {
      const Sum entry(operands.x[columns[k]]);
      for (int r = 0; r < Rows; ++r) sums[r][side] += values[r * length + k] * entry;
    };
    constexpr Offset line = 8;
    Offset k = 0;
    for (;; k += line) {
      prefetch_ahead_of(columns + k, Rows == 1 ? 2048 : Rows * length * 2 * sizeof(LocalIndex));
      for (int r = 0; r < Rows; ++r) prefetch_ahead_of(values + r * length + k, Rows * 2048);
      if (k + line > length) break;
      CAIRN_UNROLL_ON_CPU
      for (int e = 0; e < line; ++e) add(k + e, e % 2);
    }
    CAIRN_UNROLL_ON_CPU
    for (int part = line / 2; part > 0; part /= 2) {
      if ((length & part) == 0) continue;
      CAIRN_UNROLL_ON_CPU
      for (int e = 0; e < part; ++e) add(k + e, e % 2);
      k += part;
    }
    for (int r = 0; r < Rows; ++r) {
      const auto sum = static_cast<V>(sums[r][0] + sums[r][1]);
      if constexpr (!is_pack<V>) {
        if (left != nullptr) dot += conjugate(Wide<Scalar>(left[first + r])) * Wide<Scalar>(sum);
      }
      const V change = operands.sign * sum;
      operands.y[first + r] = operands.base != nullptr ? operands.base[first + r] + change : change;
    }
  }
};

}  // namespace cairn::detail
