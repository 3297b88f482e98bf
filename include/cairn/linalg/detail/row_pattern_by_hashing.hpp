#pragma once

#include <cairn/linalg/detail/column_set.hpp>
#include <cairn/linalg/detail/pattern_size.hpp>
#include <cairn/linalg/detail/sort_keys.hpp>

namespace cairn::detail {

/// One try at some rows with sets of one size. Rows that overflow are listed for the next.
template <class Source>
struct PatternRound {
  Source source;
  Ptr<Offset> offsets;
  Ptr<LocalIndex> columns;     // null when counting
  Ptr<const LocalIndex> rows;  // null for all rows
  Ptr<LocalIndex>
      deferred;  // the number of rows that overflowed, then as many as there is room for
  Offset deferred_room;
  int limit;

  /// `make_set` is called only if the row needs a set, and the set holds up to `most` columns.
  template <class RowLanes, class MakeSet>
  KOKKOS_FORCEINLINE_FUNCTION void run(const RowLanes& lanes, LocalIndex index, int most,
                                       const MakeSet& make_set) const {
    const LocalIndex row = rows != nullptr ? rows[index] : index;
    int length = columns != nullptr ? static_cast<int>(offsets[row + 1] - offsets[row])
                                    : source.known_length(row);
    bool overflows = columns != nullptr && length > most;
    if (columns != nullptr ? length > 0 && !overflows : length < 0) {
      const auto set = make_set();
      source(lanes, row, set);
      if (columns != nullptr) sort_keys(lanes, set.keys(), length, columns + offsets[row]);
      overflows = set.overflowed();
      length = set.size();
    }
    if (columns != nullptr && !overflows) return;
    lanes.once([&] {
      if (!overflows) {
        offsets[row] = length;
      } else if (const LocalIndex at = Kokkos::atomic_fetch_add(&*deferred, 1);
                 at < deferred_room) {
        deferred[1 + at] = row;
      }
    });
  }
};

template <class Device, class Source>
struct PatternInScratch : PatternRound<Source> {
  KOKKOS_FORCEINLINE_FUNCTION void alone(OwnScratch scratch, LocalIndex index) const {
    const int size = this->limit;
    const Lanes<Device> lane;
    this->run(lane, index, size + size / 2, [&] {
      return OwnColumnSet<OwnScratch::Items<LocalIndex>>(lane, scratch.take<LocalIndex>(2 * size),
                                                         size);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex index) const {
    this->run(lanes, index, this->limit, [&] {
      return SharedColumnSet(lanes,
                             ptr_to(lanes.template scratch<LocalIndex>(),
                                    SharedColumnSet::integers_for(this->limit, lanes.count())),
                             this->limit);
    });
  }
};

template <class Device, class Source>
struct PatternInMemory : PatternRound<Source> {
  Ptr<LocalIndex> workspace;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex index) const {
    this->run(lanes, index, this->limit, [&] {
      return SharedColumnSet(
          lanes, workspace + index * SharedColumnSet::integers_for(this->limit, max_lanes),
          this->limit);
    });
  }
};

/// Runs a round with its sets in scratch memory, or returns false if they are too large for that.
template <class Device, class Source>
bool run_in_scratch(const Executor<Device>& executor, const char* label, PatternRound<Source> round,
                    Offset rows, double parallel_work) {
  if constexpr (is_gpu<Device>) {
    if (suits_one_thread(rows, round.limit)) {
      for_each_row_alone(executor, label, rows,
                         2 * round.limit * static_cast<int>(sizeof(LocalIndex)),
                         PatternInScratch<Device, Source>{round});
      return true;
    }
    const int lanes = shape_for(rows, static_cast<Offset>(rows * parallel_work), 1).lanes;
    round.limit = larger(round.limit, 2 * lanes);
    const Offset bytes =
        SharedColumnSet::integers_for(round.limit, lanes) * Offset{sizeof(LocalIndex)};
    if (bytes <= team_scratch_bytes) {
      for_each_row_on_lanes(executor, label, rows, {lanes, static_cast<int>(bytes)},
                            PatternInScratch<Device, Source>{round});
      return true;
    }
  }
  return false;
}

/// Runs a round on listed rows with its sets in main memory, a bounded number of rows at a time.
template <class Device, class Source>
void run_in_memory(const Executor<Device>& executor, const char* label, PatternRound<Source> round,
                   Offset rows) {
  constexpr Offset most_bytes = Offset{64} << 20;
  const Offset each = SharedColumnSet::integers_for(round.limit, max_lanes);
  const Offset integers =
      smaller(most_bytes, executor.pool().room() / 2) / Offset{sizeof(LocalIndex)};
  const Offset at_once = std::clamp<Offset>(integers / each, 1, rows);
  const auto workspace =
      executor.template allocate<LocalIndex>("cairn::column_sets", at_once * each);
  for (; rows > 0; rows -= at_once, round.rows += at_once) {
    for_each_row_on_lanes(executor, label, smaller(at_once, rows), RowShape{max_lanes},
                          PatternInMemory<Device, Source>{round, workspace.ptr()});
  }
}

/// Counts into `offsets` if `columns` is null, and otherwise fills.
///
/// Rows start with small sets. Those that overflow are tried again with larger ones.
template <class Device, class Source>
void find_columns_by_hashing(const Executor<Device>& executor, const Source& source,
                             const PatternSize& size, Ptr<Offset> offsets,
                             Ptr<LocalIndex> columns) {
  constexpr double headroom = 1.3;   // over the mean length, so that few rows need a second round
  constexpr Offset few_rows = 8192;  // so few that large sets cost less than a second round
  constexpr Offset limit_for_few_rows = 512;
  constexpr Offset largest_in_scratch = 2048;
  const char* label = columns == nullptr ? "cairn::count_columns" : "cairn::fill_columns";

  const Offset enough = power_of_two_at_least(larger(size.columns, 4));
  Offset limit = power_of_two_at_least(larger(4.0, headroom * size.expected_length));
  Array<LocalIndex> pending;
  for (Offset count = size.rows; count > 0;) {
    if (count <= few_rows) limit = larger(limit, limit_for_few_rows);
    limit = smaller(limit, enough);
    // A full list of a large matrix's rows would be a waste: if many overflow, all go again.
    const Offset room = pending.empty() ? larger(count / 4, smaller(count, few_rows)) : count;
    const auto deferred = executor.template allocate<LocalIndex>("cairn::deferred_rows", room + 1);
    if (limit < enough) executor.fill(deferred.ptr(), 1, 0);
    PatternRound<Source> round{
        source, offsets, columns, pending.ptr(), deferred.ptr(), room, static_cast<int>(limit)};
    if (!run_in_scratch(executor, label, round, count, size.parallel_work)) {
      if (pending.empty()) pending = executor.sequence("cairn::deferred_rows", size.rows);
      round.rows = pending.ptr();
      run_in_memory(executor, label, round, count);
    }
    const Offset overflowed = limit < enough ? executor.read(deferred.ptr()) : 0;
    limit = limit < largest_in_scratch ? smaller(4 * limit, largest_in_scratch) : 8 * limit;
    if (overflowed > room) continue;
    pending = deferred.slice(1, overflowed);
    count = overflowed;
  }
}

}  // namespace cairn::detail
