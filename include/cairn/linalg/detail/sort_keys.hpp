#pragma once

#include <cairn/core/row_kernels.hpp>

namespace cairn::detail {

/// Writes the distinct `keys` to `sorted` in ascending order, with a row's lanes.
template <class RowLanes, class Keys>
KOKKOS_FORCEINLINE_FUNCTION void sort_keys(const RowLanes& lanes, Keys keys, int length,
                                           LocalIndex* sorted) {
  // Counting smaller keys needs no branch and no synchronisation, which outweighs its square cost
  // up to here.
  constexpr int longest_for_counting = 1024;
  if (length <= longest_for_counting) {
    lanes.for_each(length, [&](int k) {
      const LocalIndex key = keys[k];
      int place = 0;
      for (int j = 0; j < length; ++j) place += keys[j] < key ? 1 : 0;
      sorted[place] = key;
    });
    return;
  }
  // A bitonic network whose comparisons all point upward, so the length need be no power of two.
  lanes.for_each(length, [&](int k) { sorted[k] = keys[k]; });
  for (Offset run = 2; run / 2 < length; run *= 2) {
    for (Offset step = run / 2; step > 0; step /= 2) {
      const Offset partner_bits = 2 * step == run ? run - 1 : step;
      lanes.for_each(length, [&](int k) {
        const Offset partner = k ^ partner_bits;
        if (partner < k || partner >= length || sorted[k] < sorted[partner]) return;
        const LocalIndex key = sorted[k];
        sorted[k] = sorted[partner];
        sorted[partner] = key;
      });
    }
  }
}

}  // namespace cairn::detail
