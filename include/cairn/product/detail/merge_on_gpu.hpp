#pragma once

// Each kernel gives max_lanes lanes a group of rows, with a hash table for each in scratch memory.
// The lanes keep in step: rows left to themselves would drift apart, and then run one by one.

#include <cairn/product/detail/merge_pass.hpp>

namespace cairn::detail {

template <class Scalar>
struct MergeInTables {
  MergePass<Scalar> pass;
  SplitRef<Scalar> left_rows;
  LooseRef<Scalar> right;
  int slots;

  /// A left entry with the right row that it multiplies.
  struct alignas(16) Step {
    Scalar factor;
    RowSpan span;
  };
  struct Entry {
    LocalIndex column;
    Scalar value;
  };
  /// What the lanes tell each other.
  struct alignas(16) Board {
    int lengths[max_lanes];
    Offset begin;
  };

  /// Past the last row, an empty one.
  KOKKOS_FORCEINLINE_FUNCTION SplitRow<Scalar> left_row(LocalIndex index) const {
    return index < pass.count ? left_rows.row(pass.row_at(index), {}) : SplitRow<Scalar>{};
  }
  KOKKOS_FORCEINLINE_FUNCTION Step step(const SplitRow<Scalar>& left, int k) const {
    return {left.value(k), right.spans[left.column(k)]};
  }
  KOKKOS_FORCEINLINE_FUNCTION Entry entry(Offset e) const {
    return {right.columns[e], right.values[e]};
  }

  /// Stores a group's rows one after another, given their lengths on the board and their entries
  /// as entry_of(row, k). Those longer than `limit` are deferred.
  template <class RowLanes, class EntryOf>
  KOKKOS_FORCEINLINE_FUNCTION void store(const RowLanes& lanes, LocalIndex group, int rows,
                                         int limit, Board& board, const EntryOf& entry_of) const {
    const int lane = lanes.index();
    const int length = lane < rows ? board.lengths[lane] : 0;
    int* starts = board.lengths;
    const int total = lanes.scan(length > limit ? 0 : length, starts);
    lanes.once([&] { board.begin = pass.claim(group, total); });
    const Offset begin = board.begin;
    if (const LocalIndex index = group * rows + lane; lane < rows && index < pass.count) {
      length > limit ? pass.defer(index) : pass.record(index, begin + starts[lane], length);
    }
    lanes.for_each(begin < 0 ? 0 : total, [&](int e) {
      int row = 0;
      for (int leap = rows / 2; leap > 0; leap /= 2) row += starts[row + leap] <= e ? leap : 0;
      const Entry found = entry_of(row, e - starts[row]);
      pass.result.columns[begin + e] = found.column;
      pass.result.values[begin + e] = found.value;
    });
  }
};

/// For short rows: a lane has a row to itself, and needs no atomics. The lanes' items alternate, so
/// that whichever they touch together lie in different banks.
template <class Scalar, class Device>
struct MergeOnOneLane : MergeInTables<Scalar> {
  using Base = MergeInTables<Scalar>;
  using Base::slots;

  int rows() const { return max_lanes; }
  int scratch_bytes() const {
    return static_cast<int>(sizeof(typename Base::Board) +
                            (sizeof(Scalar) + sizeof(LocalIndex)) * max_lanes * slots);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex group) const {
    using Entry = typename Base::Entry;
    auto* board = lanes.template scratch<typename Base::Board>();
    auto* all_sums = reinterpret_cast<Scalar*>(board + 1);
    auto* all_keys = reinterpret_cast<LocalIndex*>(all_sums + Offset{max_lanes} * slots);
    const int lane = lanes.index();
    const Strided<Scalar, max_lanes> sums{all_sums + lane};
    const ColumnTable<Strided<LocalIndex, max_lanes>> table{{all_keys + lane}, slots};
    table.clear(Lanes<Device>{});

    int length = 0;
    const auto add = [&](LocalIndex column, Scalar value) {
      int slot = 0;
      const bool is_new = table.lacks(column, slot);
      length += is_new ? 1 : 0;
      if (length >= slots) return;
      table.keys[slot] = column;
      sums[slot] = (is_new ? Scalar{} : sums[slot]) + value;
    };
    const auto left = this->left_row(group * max_lanes + lane);
    load_and_use<Device, 4>(
        0, 1, left.length(), [&](int k) { return this->step(left, k); },
        [&](int, const typename Base::Step& own) {
          load_and_use<Device, 4>(
              0, 1, own.span.length(), [&](int j) { return this->entry(own.span.begin() + j); },
              [&](int, const Entry& e) { add(e.column, own.factor * e.value); });
        });

    table.pack([&](int from, int to) { sums[to] = sums[from]; });
    board->lengths[lane] = length;
    lanes.meet();
    this->store(lanes, group, max_lanes, slots - 1, *board, [&](int row, int k) {
      return Entry{all_keys[k * max_lanes + row], all_sums[k * max_lanes + row]};
    });
  }
};

/// For longer rows: some lanes share out each right row, whose columns are distinct, so no two meet
/// in a sum. The slowest lane's search holds up all, so the table is sparse, and leads to a list.
template <class Scalar, class Device>
struct MergeOnSharedLanes : MergeInTables<Scalar> {
  using Base = MergeInTables<Scalar>;
  using Base::slots;
  using Entry = typename Base::Entry;
  using Step = typename Base::Step;
  using Place = std::uint16_t;
  static constexpr int sum_bytes = sizeof(Scalar) + sizeof(Place);
  static constexpr int slot_bytes = sizeof(LocalIndex) + sizeof(Place);

  int limit;
  int lane_bits;

  KOKKOS_FORCEINLINE_FUNCTION int rows() const { return max_lanes >> lane_bits; }
  int scratch_bytes() const {
    const std::size_t row_bytes = limit * sum_bytes + slots * slot_bytes;
    const auto bytes = sizeof(typename Base::Board) + max_lanes * sizeof(Step) + rows() * row_bytes;
    return static_cast<int>(divide_up(static_cast<Offset>(bytes), alignof(Step)) * alignof(Step));
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex group) const {
    auto* board = lanes.template scratch<typename Base::Board>();
    auto* steps = reinterpret_cast<Step*>(board + 1);
    auto* sums = reinterpret_cast<Scalar*>(steps + max_lanes);
    auto* keys = reinterpret_cast<LocalIndex*>(sums + rows() * limit);
    auto* place_of_slot = reinterpret_cast<Place*>(keys + rows() * slots);
    Place* slot_of_place = place_of_slot + rows() * slots;
    const int lane = lanes.index();
    const int width = 1 << lane_bits;
    const int row = lane >> lane_bits;
    const int part = lane & (width - 1);
    board->lengths[lane] = 0;
    ColumnTable<LocalIndex*>{keys, rows() * slots}.clear(lanes);
    const ColumnTable<LocalIndex*> table{keys + row * slots, slots};

    // Past the limit each lane adds at most one more key, so a slot stays vacant. Lanes then race
    // for the last place, but such a row is thrown away.
    const auto is_full = [&] { return board->lengths[row] > limit; };
    const auto give_place = [&](int slot) {
      const int place = row * limit + smaller(team_increment(board->lengths + row), limit - 1);
      place_of_slot[row * slots + slot] = static_cast<Place>(place);
      slot_of_place[place] = static_cast<Place>(row * slots + slot);
      sums[place] = Scalar{};
    };
    const auto add = [&](LocalIndex column, Scalar value) {
      const int slot = table.insert(column, is_full, give_place);
      if (slot >= 0) sums[place_of_slot[row * slots + slot]] += value;
    };

    const auto left = this->left_row(group * rows() + row);
    const int longest = lanes.template max<int, 1>(max_lanes, [&](int) { return left.length(); });
    const Step* own_steps = steps + (lane - part);
    // A long row that has overflowed would hold up the whole pass for nothing.
    for (int first = 0; first < longest && !(rows() == 1 && is_full()); first += width) {
      steps[lane] = first + part < left.length() ? this->step(left, first + part) : Step{0, {0, 0}};
      lanes.meet();
      // A lane with nothing to do reads the first entry, which saves a branch.
      const auto load = [&](int k) {
        const RowSpan span = own_steps[k].span;
        return this->entry(part < span.length() ? span.begin() + part : 0);
      };
      load_and_use<Device, 4>(0, 1, smaller(width, longest - first), load, [&](int k, Entry e) {
        const Step own = own_steps[k];
        for (int j = part; j < own.span.length();) {
          add(e.column, own.factor * e.value);
          j += width;
          if (j < own.span.length()) e = this->entry(own.span.begin() + j);
        }
        lanes.meet();
      });
    }
    this->store(lanes, group, rows(), limit, *board, [&](int of, int k) {
      return Entry{keys[slot_of_place[of * limit + k]], sums[of * limit + k]};
    });
  }
};

/// The passes of left times right, whose rows hold about `right_length` entries.
template <class Scalar, class Device>
struct MergeOnGpu {
  const Executor<Device>& executor;
  SplitRef<Scalar> left;
  LooseRef<Scalar> right;
  double right_length;

  /// Runs a pass with tables for rows of up to `longest` entries.
  void operator()(const char* label, const MergePass<Scalar>& pass, int longest,
                  Offset /*chunk*/) const {
    const auto run = [&](const auto& kernel) {
      for_each_row_on_lanes(executor, label, divide_up(pass.count, kernel.rows()),
                            {max_lanes, kernel.scratch_bytes()}, kernel);
    };
    const bool fills_gpu = pass.count >= threads_to_fill_a_gpu / 4;
    const int own_slots = longest + longest / 3 + 2;
    const int most_slots =
        right_length > short_right_row ? most_own_slots_for_long_rows : most_own_slots;
    if (fills_gpu && own_slots <= most_slots && right_length < 2 * loads_in_flight)
      return run(MergeOnOneLane<Scalar, Device>{{pass, left, right, own_slots}});

    const Offset lanes =
        power_of_two_at_least(larger(0.8 * right_length, longest / merged_entries_per_lane));
    const int lane_bits =
        std::ilogb(fills_gpu ? std::clamp<Offset>(lanes, 4, max_lanes) : max_lanes);
    using Shared = MergeOnSharedLanes<Scalar, Device>;
    const int slots =
        smaller(2 * longest + (1 << lane_bits) + 1,
                (most_table_bytes - longest * Shared::sum_bytes) / Shared::slot_bytes);
    run(Shared{{pass, left, right, slots}, longest, lane_bits});
  }
};

}  // namespace cairn::detail
