#pragma once

// The plan of a scalar product lists, for each multiplication in turn, the slot of its row that it
// adds to. It holds as long as the factors keep their patterns.

#include <cairn/product/detail/spgemm.hpp>

namespace cairn::detail {

using NarrowSlot = std::uint8_t;
using WideSlot = std::uint16_t;

struct SpgemmPlan {
  /// The result's rows, whose columns need not be kept.
  CountedGraph result;
  int longest_row = 0;
  /// Where each row's slots start.
  Array<Offset> starts = {};
  Offset multiplications = 0;
  /// One of them is filled.
  Array<NarrowSlot> narrow = {};
  Array<WideSlot> wide = {};

  bool is_narrow() const { return longest_row <= 1 + std::numeric_limits<NarrowSlot>::max(); }
  bool is_possible() const { return longest_row <= 1 + std::numeric_limits<WideSlot>::max(); }
  Offset slot_bytes() const {
    return multiplications *
           static_cast<Offset>(is_narrow() ? sizeof(NarrowSlot) : sizeof(WideSlot));
  }
};

/// The patterns of left.owned times the local rows of a right factor, and of left.ghost times the
/// fetched ones.
using TermGraphs = Split<Term<GraphRef>>;

/// A plan with no slots yet.
template <class Device>
SpgemmPlan count_multiplications(const Executor<Device>& executor, const TermGraphs& terms,
                                 const CountedGraph& result, RowShape shape) {
  SpgemmPlan plan{result};
  if (result.entries == 0) return plan;
  plan.starts = allocate_offsets(executor, result.row_count);
  Ptr<Offset> starts = plan.starts.ptr();
  Ptr<const Offset> ends = result.offsets.ptr();
  const char* label = "cairn::plan::count";
  for_each_row(
      executor, label, result.row_count, shape,
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto of = [&](const Term<GraphRef>& term) {
          const GraphRow left = term.left.row(i);
          return lanes.template sum<Offset>(
              left.length, [&](int k) -> Offset { return term.right.row(left.columns[k]).length; });
        };
        const Offset count = ends[i + 1] > ends[i] ? of(terms.owned) + of(terms.ghost) : 0;
        lanes.once([&] { starts[i] = count; });
      });
  plan.multiplications = executor.counts_to_offsets(starts, result.row_count);
  plan.longest_row = executor.template max<int>(
      label, result.row_count, CAIRN_LAMBDA(LocalIndex i, int& top) {
        top = larger(top, static_cast<int>(ends[i + 1] - ends[i]));
      });
  return plan;
}

template <class Slot, class Device>
struct RecordSlots {
  TermGraphs terms;
  GraphRef result;
  Ptr<const Offset> starts;
  Ptr<Slot> slots;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex i) const {
    const GraphRow row = result.row(i);
    record(lanes, i,
           [&](LocalIndex column) { return position_of(row.columns, row.length, column); });
  }

  /// On a CPU, with a table by column.
  void with_table(LocalIndex i, Ptr<LocalIndex> table) const {
    const GraphRow row = result.row(i);
    for (int k = 0; k < row.length; ++k) table[row.columns[k]] = k;
    record(Lanes<Device>{}, i, SlotInTable{table});
  }

 private:
  template <class Find>
  KOKKOS_FORCEINLINE_FUNCTION void record(const Lanes<Device>& lanes, LocalIndex i,
                                          const Find& find) const {
    if (starts[i + 1] == starts[i]) return;
    Ptr<Slot> slot = slots + starts[i];
    for (int t = 0; t < 2; ++t) {
      const Term<GraphRef> term = t == 0 ? terms.owned : terms.ghost;
      const GraphRow left = term.left.row(i);
      for (int k = 0; k < left.length; ++k) {
        const GraphRow right = term.right.row(left.columns[k]);
        for (int j = lanes.index(); j < right.length; j += lanes.count())
          slot[j] = static_cast<Slot>(find(right.columns[j]));
        slot += right.length;
      }
    }
  }
};

/// Gives a plan that is possible its slots. The right factor's rows hold about `right_length`.
template <class Device>
void record_slots(const Executor<Device>& executor, const TermGraphs& terms, const Graph& result,
                  double right_length, SpgemmPlan& plan) {
  if (plan.multiplications == 0) return;
  const auto record = [&]<class Slot>(Array<Slot>& slots) {
    const char* label = "cairn::plan::record";
    slots = executor.template allocate<Slot>("cairn::plan::slots", plan.multiplications);
    const RecordSlots<Slot, Device> kernel{terms, result.graph_ref(), plan.starts.ptr(),
                                           slots.ptr()};
    if constexpr (!is_gpu<Device>) {
      if (const auto work = static_cast<double>(plan.multiplications);
          can_afford_slots(result.column_count, work)) {
        return for_each_row_with_slots(
            executor, label, result.row_count, result.column_count, work,
            [&](LocalIndex i, Ptr<LocalIndex> table) { kernel.with_table(i, table); });
      }
    }
    for_each_row(
        executor, label, result.row_count,
        shape_for(result.row_count, static_cast<Offset>(right_length * result.row_count), 1),
        kernel);
  };
  plan.is_narrow() ? record(plan.narrow) : record(plan.wide);
}

}  // namespace cairn::detail
