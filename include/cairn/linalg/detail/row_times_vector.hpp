#pragma once

#include <cairn/core/lanes.hpp>

namespace cairn::detail {

// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): 32 bits reach across any row
/// One GPU thread's part of a row times a vector: `count` entries that lie `stride` apart.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T row_times_vector(Ptr<const LocalIndex> columns, Ptr<const T> values,
                                               int count, int stride, Ptr<const T> x) {
  // The matrix's loads are issued together, and then the vector's, to wait for memory only twice.
  constexpr int group = loads_in_flight;
  T sum{};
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
  return sum;
}
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

}  // namespace cairn::detail
