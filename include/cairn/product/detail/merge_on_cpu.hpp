#pragma once

#include <cairn/product/detail/merge_pass.hpp>

namespace cairn::detail {

/// A row's sums in a slot for each column. A thread claims room for many rows at a time.
template <class Scalar>
struct MergeInSlots {
  struct Slot {
    Scalar sum{};
    LocalIndex last_row = -1;
  };

  static constexpr int longest = longest_loose_row<HostDevice>;
  MergePass<Scalar> pass;
  Offset chunk;
  /// The number of owned left entries, if their right rows are worth asking for early, or zero.
  Offset prefetched;

  [[gnu::noinline]] void operator()(LocalIndex first, LocalIndex last, Slot* slots) const {
    const MergePass<Scalar> own = pass;
    LocalIndex list[2 * longest + 2];
    Offset at = 0;
    Offset room = 0;
    for (LocalIndex index = first; index < last; ++index) {
      const auto left = own.left.row(own.row_at(index), {});
      int length = merge(left.owned, prefetched - left.owned.begin - 1, own.right.spans, index,
                         slots, list, 0);
      if (left.ghost.length > 0)
        length =
            merge(left.ghost, 0, own.right.spans + left.owned_columns, index, slots, list, length);
      if (length > longest) return own.defer(index);
      if (length > room) at = own.claim(0, room = larger<Offset>(chunk, length));
      own.record(index, at, length);
      room -= length;
      for (int k = 0; k < length; ++k) {
        const Scalar sum = std::exchange(slots[list[k]].sum, Scalar{});
        if (at < 0) continue;
        own.result.columns[at] = list[k];
        own.result.values[at++] = sum;
      }
    }
  }

 private:
  // Nothing branches on whether a column is new, as a CPU cannot predict it.
  [[gnu::always_inline]] int merge(const CsrRow<Scalar>& left, Offset last, const RowSpan* spans,
                                   LocalIndex row, Slot* __restrict__ slots,
                                   LocalIndex* __restrict__ list, int length) const {
    const LooseRef<Scalar> right = pass.right;
    for (int k = 0; k < left.length && length <= longest; ++k) {
      // Nothing tells a CPU's prefetcher which right rows come next.
      constexpr int ahead = 8;
      if (last > 0) {
        __builtin_prefetch(spans + left.columns[smaller<Offset>(k + 2 * ahead, last)]);
        const Offset soon = spans[left.columns[smaller<Offset>(k + ahead, last)]].begin();
        __builtin_prefetch(right.columns + soon);
        __builtin_prefetch(right.values + soon);
        __builtin_prefetch(right.values + soon + 8);
      }
      const RowSpan span = spans[left.columns[k]];
      const Scalar factor = left.values[k];
      for (Offset e = span.begin(), end = e + span.length(); e < end; ++e) {
        const LocalIndex column = right.columns[e];
        Slot& slot = slots[column];
        list[length] = column;
        length += slot.last_row != row ? 1 : 0;
        slot.last_row = row;
        slot.sum += factor * right.values[e];
      }
    }
    return length;
  }
};

}  // namespace cairn::detail
