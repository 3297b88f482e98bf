#pragma once

#include <cairn/core/lanes.hpp>

namespace cairn::detail {

// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): 32 bits reach across any row
/// One thread's part of a row times a vector: `count` entries that lie `stride` apart, each a
/// block column with `Block` values. With Block zero, `block` gives that number.
template <class Device, int Block, class T>
KOKKOS_FORCEINLINE_FUNCTION T row_times_vector(const LocalIndex* columns, const T* values,
                                               int count, int stride, const T* x,
                                               int block = Block) {
  T sum{};
  if constexpr (is_gpu<Device> && Block > 0) {
    // The matrix's loads are issued together, and then the vector's, to wait for memory only twice.
    constexpr int group = static_cast<int>(divide_up(loads_in_flight, Block));
    for (; count > 0; count -= group, columns += group * stride, values += group * Block * stride) {
      LocalIndex column[group];
      T value[group * Block];
      CAIRN_UNROLL
      for (int k = 0; k < group; ++k) column[k] = k < count ? columns[k * stride] : 0;
      CAIRN_UNROLL
      for (int e = 0; e < group * Block; ++e)
        value[e] = e / Block < count ? values[e * stride] : T{};
      CAIRN_UNROLL
      for (int e = 0; e < group * Block; ++e) {
        sum += value[e] * (e / Block < count ? x[column[e / Block] * Block + e % Block] : T{});
      }
    }
  } else {
    const int size = Block > 0 ? Block : block;
    for (int k = 0; k < count; ++k) {
      const T* part = x + columns[k * stride] * size;
      T product = values[k * size * stride] * part[0];
      for (int c = 1; c < size; ++c) product += values[(k * size + c) * stride] * part[c];
      sum += product;
    }
  }
  return sum;
}

// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

}  // namespace cairn::detail
