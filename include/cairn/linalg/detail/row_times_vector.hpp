#pragma once

#include <cairn/core/lanes.hpp>

namespace cairn::detail {

// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): 32 bits reach across any row
/// One thread's part of a row times a vector: `count` entries that lie `stride` apart, which on a
/// CPU is one.
template <class Device, class T>
KOKKOS_FORCEINLINE_FUNCTION T row_times_vector(const LocalIndex* columns, const T* values,
                                               int count, int stride, const T* x) {
  T sum{};
  if constexpr (is_gpu<Device>) {
    // The matrix's loads are issued together, and then the vector's, to wait for memory only twice.
    constexpr int group = loads_in_flight;
    for (; count > 0; count -= group, columns += group * stride, values += group * stride) {
      LocalIndex column[group];
      T value[group];
      CAIRN_UNROLL
      for (int k = 0; k < group; ++k) column[k] = k < count ? columns[k * stride] : 0;
      CAIRN_UNROLL
      for (int k = 0; k < group; ++k) value[k] = k < count ? values[k * stride] : T{};
      CAIRN_UNROLL
      for (int k = 0; k < group; ++k) sum += value[k] * (k < count ? x[column[k]] : T{});
    }
  } else {
    // Two sums, so that a long row does not wait for each addition in turn.
    constexpr int line = 8;
    T sums[2] = {};
    for (;; count -= line, columns += line, values += line) {
      prefetch_ahead_of(columns);
      prefetch_ahead_of(values);
      if (count < line) break;
      CAIRN_UNROLL
      for (int k = 0; k < line; ++k) sums[k % 2] += values[k] * x[columns[k]];
    }
    CAIRN_UNROLL
    for (int k = 0; k < line - 1; ++k) {
      if (k == count) break;
      sums[k % 2] += values[k] * x[columns[k]];
    }
    sum = sums[0] + sums[1];
  }
  return sum;
}
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

}  // namespace cairn::detail
