#pragma once

#include <algorithm>
#include <cairn/core/row_kernels.hpp>

namespace cairn::detail {

/// Sorts on one CPU thread. Most rows are short and nearly in order, which suits insertion.
inline void sort_in_place(LocalIndex* keys, int length) {
  constexpr int longest_for_insertion = 48;
  if (length > longest_for_insertion) {
    if (!std::is_sorted(keys, keys + length)) std::sort(keys, keys + length);
    return;
  }
  for (int i = 1; i < length; ++i) {
    const LocalIndex key = keys[i];
    int j = i;
    for (; j > 0 && keys[j - 1] > key; --j) keys[j] = keys[j - 1];
    keys[j] = key;
  }
}

/// Writes the distinct `keys` to `sorted` in ascending order, with a row's lanes.
template <class RowLanes, class Keys>
KOKKOS_FORCEINLINE_FUNCTION void sort_keys(const RowLanes& lanes, Keys keys, int length,
                                           LocalIndex* sorted) {
  // Counting smaller keys needs no synchronisation, which outweighs its square cost up to here.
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
