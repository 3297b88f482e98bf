#pragma once

// One pass that finds both the columns and the values of a scalar product's rows. Each sum takes
// its terms in a fixed order.

#include <cairn/product/detail/loose_rows.hpp>

namespace cairn::detail {

/// The rows of a pass, and where they go.
///
/// The result's arrays are cut into bins, each filled from its start; with one bin a GPU's threads
/// would queue for its counter. A row that finds its bin full is counted but not stored.
template <class Scalar>
struct MergePass {
  /// Counters lie this far apart, so that each has a cache sector to itself.
  static constexpr int counter_spacing = 4;

  LooseRef<Scalar> result;
  /// The rows to do: `count` of them, listed or else from `first` on. A sample keeps its spans by
  /// place in the list.
  LocalIndex first = 0;
  LocalIndex count = 0;
  Ptr<const LocalIndex> rows = nullptr;
  bool is_sample = false;
  /// The number of rows that were too long, and then each bin's fill.
  Ptr<std::uint64_t> counters = nullptr;
  int bins = 1;
  Offset bin_size = 0;
  /// Lists the rows that were too long, as far as there is room.
  Ptr<LocalIndex> deferred = nullptr;
  Offset deferred_room = 0;

  KOKKOS_FORCEINLINE_FUNCTION LocalIndex row_at(LocalIndex index) const {
    return rows != nullptr ? rows[index] : first + index;
  }

  /// The start of room for `length` entries, or -1.
  KOKKOS_FORCEINLINE_FUNCTION Offset claim(LocalIndex salt, Offset length) const {
    const Offset bin = hash(salt, 4) & (bins - 1);
    const auto start = static_cast<Offset>(Kokkos::atomic_fetch_add(
        &counters[(bin + 1) * counter_spacing], static_cast<std::uint64_t>(length)));
    return start + length <= bin_size ? bin * bin_size + start : -1;
  }

  KOKKOS_FORCEINLINE_FUNCTION void record(LocalIndex index, Offset begin, int length) const {
    result.spans[is_sample ? index : row_at(index) - first] = {larger<Offset>(begin, 0), length};
  }

  KOKKOS_FORCEINLINE_FUNCTION void defer(LocalIndex index) const {
    const auto at = static_cast<Offset>(Kokkos::atomic_fetch_add(&counters[0], std::uint64_t{1}));
    if (at < deferred_room) deferred[at] = row_at(index);
  }
};

}  // namespace cairn::detail
