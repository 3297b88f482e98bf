#pragma once

#include <cairn/linalg/detail/pattern_size.hpp>
#include <cairn/linalg/detail/sort_keys.hpp>

namespace cairn::detail {

/// A hash set of up to `limit` columns, a power of two, that the lanes of one row fill together.
class ColumnSet {
 public:
  /// A table of 2 limit, then the list of keys with room for each lane to overshoot, then the size.
  KOKKOS_INLINE_FUNCTION static constexpr Offset integers_for(int limit, int lanes) {
    return Offset{3} * limit + lanes + 1;
  }

  template <class RowLanes>
  KOKKOS_FORCEINLINE_FUNCTION ColumnSet(const RowLanes& lanes, LocalIndex* memory, int limit)
      : table_(memory),
        keys_(memory + 2 * limit),
        size_(keys_ + limit + lanes.count()),
        limit_(limit) {
    *size_ = 0;
    lanes.for_each(2 * limit, [&](int slot) { table_[slot] = vacant; });
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(LocalIndex column) const {
    const int mask = 2 * limit_ - 1;
    const std::uint32_t mixed = static_cast<std::uint32_t>(column) * 0x9e3779b1U;
    for (int slot = static_cast<int>((mixed ^ (mixed >> 16)) & mask);; slot = (slot + 1) & mask) {
      LocalIndex held = latest(table_ + slot);
      if (held == column) return;
      if (held != vacant) continue;
      if (overflowed()) return;
      held = Kokkos::atomic_compare_exchange(table_ + slot, LocalIndex{vacant}, column);
      if (held == vacant) keys_[Kokkos::atomic_fetch_add(size_, 1)] = column;
      if (held == vacant || held == column) return;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool overflowed() const { return size() > limit_; }
  KOKKOS_FORCEINLINE_FUNCTION int size() const { return latest(size_); }
  KOKKOS_FORCEINLINE_FUNCTION const LocalIndex* keys() const { return keys_; }

 private:
  static constexpr LocalIndex vacant = -1;

  KOKKOS_FORCEINLINE_FUNCTION static LocalIndex latest(const volatile LocalIndex* address) {
    return *address;
  }

  LocalIndex* table_;
  LocalIndex* keys_;
  LocalIndex* size_;
  int limit_;
};

/// One try at some rows with sets of one size. Rows that overflow are listed for the next.
template <class Device, class Source, bool InScratch>
struct PatternRound {
  Source source;
  Offset* offsets;
  LocalIndex* columns;     // null when counting
  const LocalIndex* rows;  // null for all rows
  LocalIndex* deferred;    // the number of rows that overflowed, then as many as there is room for
  Offset deferred_room;
  LocalIndex* workspace;
  int limit;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex index) const {
    const LocalIndex row = rows != nullptr ? rows[index] : index;
    const int length = columns != nullptr ? static_cast<int>(offsets[row + 1] - offsets[row])
                                          : source.known_length(row);
    if (columns == nullptr && length >= 0) return lanes.once([&] { offsets[row] = length; });
    if (length == 0) return;
    if (length > limit) return defer(lanes, row);

    const ColumnSet set(lanes,
                        InScratch ? lanes.template scratch<LocalIndex>()
                                  : workspace + index * ColumnSet::integers_for(limit, max_lanes),
                        limit);
    source(lanes, row, set);
    if (columns != nullptr) return sort_keys(lanes, set.keys(), length, columns + offsets[row]);
    if (set.overflowed()) return defer(lanes, row);
    lanes.once([&] { offsets[row] = set.size(); });
  }

  KOKKOS_FORCEINLINE_FUNCTION void defer(const Lanes<Device>& lanes, LocalIndex row) const {
    lanes.once([&] {
      const LocalIndex place = Kokkos::atomic_fetch_add(deferred, 1);
      if (place < deferred_room) deferred[1 + place] = row;
    });
  }
};

/// Counts into `offsets` if `columns` is null, and otherwise fills.
///
/// Rows start with small sets in scratch memory. Those that overflow are tried again with larger
/// ones, and in the end with sets in main memory, a bounded number of rows at a time.
template <class Device, class Source>
void find_columns_by_hashing(const Executor<Device>& executor, const Source& source,
                             const PatternSize& size, Offset* offsets, LocalIndex* columns) {
  constexpr int growth = 4;
  constexpr double headroom = 1.4;  // over the mean length, so that few rows need a second round
  constexpr Offset scratch_per_lane = 96;  // bytes: more would leave a GPU short of threads
  constexpr Offset most_workspace = Offset{64} << 20;
  constexpr Offset few_rows = 4096;  // so few that large sets cost less than a second round
  constexpr Offset limit_for_few_rows = 256;
  const char* label = columns == nullptr ? "cairn::count_columns" : "cairn::fill_columns";

  Offset limit = power_of_two_at_least(larger(4.0, headroom * size.expected_length));
  if (size.rows <= few_rows) limit = larger(limit, limit_for_few_rows);
  Array<LocalIndex> pending;
  for (Offset count = size.rows; count > 0; limit *= growth) {
    limit = smaller(limit, power_of_two_at_least(larger(size.columns, 4)));
    const auto set_bytes = [&](int lanes) {
      return ColumnSet::integers_for(static_cast<int>(limit), lanes) * Offset{sizeof(LocalIndex)};
    };
    RowShape shape = shape_for(count, static_cast<Offset>(count * size.parallel_work));
    while (shape.lanes < max_lanes && set_bytes(shape.lanes) > scratch_per_lane * shape.lanes) {
      shape.lanes *= 2;
    }
    // The table must keep a vacant slot even if every lane adds a column past the limit.
    limit = larger<Offset>(limit, 2 * shape.lanes);

    // A full list of a large matrix's rows would be a waste: if many overflow, all go again.
    const Offset room = pending.empty() ? larger(count / 4, smaller(count, few_rows)) : count;
    const auto deferred = executor.template allocate<LocalIndex>("cairn::deferred_rows", room + 1);
    executor.fill(deferred.data(), 1, 0);
    if (is_gpu<Device> && set_bytes(shape.lanes) <= team_scratch_bytes) {
      shape.scratch_bytes = static_cast<int>(set_bytes(shape.lanes));
      for_each_row(executor, label, count, shape,
                   PatternRound<Device, Source, is_gpu<Device>>{
                       source, offsets, columns, pending.data(), deferred.data(), room, nullptr,
                       static_cast<int>(limit)});
    } else {
      if (pending.empty()) pending = executor.sequence("cairn::deferred_rows", size.rows);
      const Offset at_once =
          larger<Offset>(1, smaller(count, smaller(most_workspace, executor.pool().room() / 2) /
                                               set_bytes(max_lanes)));
      const auto workspace = executor.template allocate<LocalIndex>(
          "cairn::column_sets", at_once * set_bytes(max_lanes) / Offset{sizeof(LocalIndex)});
      for (Offset first = 0; first < count; first += at_once) {
        for_each_row(executor, label, smaller(at_once, count - first), RowShape{max_lanes},
                     PatternRound<Device, Source, false>{
                         source, offsets, columns, pending.data() + first, deferred.data(), room,
                         workspace.data(), static_cast<int>(limit)});
      }
    }
    const Offset overflowed = limit >= size.columns ? 0 : executor.read(deferred.data());
    if (overflowed > room) continue;
    pending = deferred.slice(1, overflowed);
    count = overflowed;
  }
}

}  // namespace cairn::detail
