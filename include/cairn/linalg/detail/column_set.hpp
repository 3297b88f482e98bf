#pragma once

#include <cairn/core/lanes.hpp>

namespace cairn::detail {

/// Where the search for a column starts in a hash table.
KOKKOS_FORCEINLINE_FUNCTION int home_slot(LocalIndex column, int slots) {
  // The high bits of a golden-ratio multiple spread runs of columns evenly.
  const std::uint32_t mixed = static_cast<std::uint32_t>(column) * 0x9e3779b1U;
  return static_cast<int>(std::uint64_t{mixed} * static_cast<std::uint32_t>(slots) >> 32);
}

/// A hash table of columns with 2 `limit` slots, a power of two. `Slots` is a pointer or Strided.
template <class Slots>
class ColumnTable {
 public:
  static constexpr LocalIndex vacant = -1;

  template <class RowLanes>
  KOKKOS_FORCEINLINE_FUNCTION ColumnTable(const RowLanes& lanes, Slots slots, int limit)
      : slots_(slots), mask_(2 * limit - 1) {
    lanes.for_each(2 * limit, [&](int slot) { slots[slot] = vacant; });
  }

  KOKKOS_FORCEINLINE_FUNCTION int home(LocalIndex column) const {
    return home_slot(column, mask_ + 1);
  }

  /// Moves `slot` on until it holds the column or is vacant, and says whether it holds it.
  KOKKOS_FORCEINLINE_FUNCTION bool seek(LocalIndex column, int& slot) const {
    LocalIndex held = slots_[slot];
    while (held != column && held != vacant) {
      slot = (slot + 1) & mask_;
      held = slots_[slot];
    }
    return held == column;
  }

 protected:
  Slots slots_;
  int mask_;
};

/// A set of up to `limit` columns that one thread fills.
template <class Slots>
class OwnColumnSet : ColumnTable<Slots> {
 public:
  template <class RowLanes>
  KOKKOS_FORCEINLINE_FUNCTION OwnColumnSet(const RowLanes& lanes, Slots slots, int limit)
      : ColumnTable<Slots>(lanes, slots, limit), limit_(limit + limit / 2) {}

  KOKKOS_FORCEINLINE_FUNCTION void operator()(LocalIndex column) const {
    int slot = this->home(column);
    if (this->seek(column, slot) || overflowed()) return;
    this->slots_[slot] = column;
    ++size_;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool overflowed() const { return size_ > limit_; }
  KOKKOS_FORCEINLINE_FUNCTION int size() const { return size_; }

  /// Packs the keys, after which nothing more can be added.
  KOKKOS_FORCEINLINE_FUNCTION Slots keys() const {
    for (int slot = 0, packed = 0; slot <= this->mask_; ++slot) {
      const LocalIndex held = this->slots_[slot];
      this->slots_[packed] = held;
      packed += held != this->vacant ? 1 : 0;
    }
    return this->slots_;
  }

 private:
  int limit_;
  mutable int size_ = 0;
};

/// A set of up to `limit` columns that the lanes of a row fill together. `limit` exceeds the number
/// of lanes, so a slot stays vacant even if each of them adds a column too many.
class SharedColumnSet : ColumnTable<Ptr<LocalIndex>> {
 public:
  /// The table, then the list of keys with room for each lane to overshoot, then the size.
  KOKKOS_INLINE_FUNCTION static constexpr Offset integers_for(Offset limit, int lanes) {
    return 3 * limit + lanes + 1;
  }

  template <class RowLanes>
  KOKKOS_FORCEINLINE_FUNCTION SharedColumnSet(const RowLanes& lanes, Ptr<LocalIndex> memory,
                                              int limit)
      : ColumnTable(lanes, memory, limit),
        keys_(memory + Offset{2} * limit),
        size_(keys_ + limit + lanes.count()),
        limit_(limit) {
    lanes.once([&] { *size_ = 0; });
  }

  /// A lane may miss another's newest key, but its exchange then fails and shows it.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(LocalIndex column) const {
    for (int slot = home(column); !seek(column, slot) && !overflowed(); slot = (slot + 1) & mask_) {
      const LocalIndex held = team_compare_exchange(&slots_[slot], vacant, column);
      if (held == vacant) keys_[team_increment(&*size_)] = column;
      if (held == vacant || held == column) break;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool overflowed() const { return size() > limit_; }
  KOKKOS_FORCEINLINE_FUNCTION int size() const { return *size_; }
  KOKKOS_FORCEINLINE_FUNCTION Ptr<const LocalIndex> keys() const { return keys_; }

 private:
  Ptr<LocalIndex> keys_;
  Ptr<LocalIndex> size_;
  int limit_;
};

}  // namespace cairn::detail
