#pragma once

// New values for a product by its plan, with no column of the right factor or the result read.

#include <cairn/product/detail/spgemm_plan.hpp>

namespace cairn::detail {

/// A right factor as a plan needs it.
template <class Scalar>
struct ValueRows {
  Ptr<const Offset> offsets = nullptr;
  Ptr<const Scalar> values = nullptr;
  Offset entries = 0;
};

template <class Scalar>
ValueRows<Scalar> value_rows(const Csr<Scalar>& matrix) {
  return {matrix.offsets.ptr(), matrix.values.ptr(), matrix.entries()};
}

/// Each sum takes its terms in the plan's order, on every back end.
template <class Scalar, class Slot, class Device>
struct PlannedRows {
  Split<CsrRef<Scalar>> left;
  Offset left_entries;
  /// The local rows and the fetched ones.
  Split<ValueRows<Scalar>> right;
  Ptr<const Offset> starts;
  Ptr<const Slot> slots;
  Ptr<const Offset> offsets;
  Ptr<Scalar> values;
  /// A longer row is summed in place.
  int scratch_entries = 0;

  KOKKOS_FORCEINLINE_FUNCTION void alone(OwnScratch scratch, LocalIndex i) const {
    compute(Lanes<Device>{}, i, scratch.take<Scalar>(scratch_entries));
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex i) const {
    compute(lanes, i, lanes.template scratch<Scalar>());
  }

  /// On a CPU. The right factor's rows differ in length at random, so the products are first laid
  /// end to end, `Group` at a time.
  template <int Group>
  [[gnu::always_inline]] void in_groups(LocalIndex i) const {
    const Ptr<Scalar> sums = values + offsets[i];
    const Offset length = offsets[i + 1] - offsets[i];
    if (length == 0) return;
    std::fill_n(bare(sums, length), length, Scalar{});
    Ptr<const Slot> slot = slots + starts[i];
    constexpr int room = 512;
    Scalar terms[room + Group];
    Offset count = 0;
    const auto add_terms = [&] {
      for (Offset m = 0; m < count; ++m) sums[slot[m]] += terms[m];
      slot += std::exchange(count, 0);
    };
    const CsrRow<Scalar> row = left.owned.row(i, {});
    const ValueRows<Scalar>& from = right.owned;
    for (Offset k = 0; k < (from.entries > 0 ? row.length : 0); ++k) {
      if constexpr (Group > short_right_row) prefetch_rows(row, k);
      const Scalar factor = row.values[k];
      const Offset end = from.offsets[row.columns[k] + 1];
      Offset e = from.offsets[row.columns[k]];
      if (count + end - e > room || end + Group > from.entries) [[unlikely]] {
        for (add_terms(); e < end; ++e, slot += 1) sums[*slot] += factor * from.values[e];
        continue;
      }
      Scalar* term = terms + count;
      count += end - e;
      do {
        CAIRN_UNROLL_ON_CPU
        for (int g = 0; g < Group; ++g) term[g] = factor * from.values[e + g];
        term += Group;
        e += Group;
      } while (e < end);
    }
    add_terms();
    add_term(Lanes<Device>{}, left.ghost.row(i, {}), right.ghost, slot, sums);
  }

 private:
  [[gnu::always_inline]] void prefetch_rows(const CsrRow<Scalar>& row, Offset k) const {
    const ValueRows<Scalar>& from = right.owned;
    const Offset soon = look_ahead(from.offsets, row.columns + k, left_entries - row.begin - k - 1);
    prefetch(from.values + soon);
    prefetch(from.values + soon, 56);
  }

  template <class Sums>
  KOKKOS_FORCEINLINE_FUNCTION void compute(const Lanes<Device>& lanes, LocalIndex i,
                                           Sums sums) const {
    const Ptr<Scalar> row = values + offsets[i];
    const auto length = static_cast<int>(offsets[i + 1] - offsets[i]);
    if (length == 0) return;
    if (length > scratch_entries) return sum_row(lanes, i, length, row);
    sum_row(lanes, i, length, sums);
    lanes.for_each(length, [&](int e) { row[e] = sums[e]; });
  }

  template <class Sums>
  KOKKOS_FORCEINLINE_FUNCTION void sum_row(const Lanes<Device>& lanes, LocalIndex i, int length,
                                           Sums sums) const {
    lanes.for_each(length, [&](int e) { sums[e] = Scalar{}; });
    Ptr<const Slot> slot = slots + starts[i];
    CAIRN_NO_UNROLL
    for (int t = 0; t < 2; ++t)
      add_term(lanes, (t == 0 ? left.owned : left.ghost).row(i, {}),
               t == 0 ? right.owned : right.ghost, slot, sums);
  }

  // The lanes share out each right row, whose slots are distinct, so no two meet in a sum.
  template <class Sums>
  KOKKOS_FORCEINLINE_FUNCTION static void add_term(const Lanes<Device>& lanes,
                                                   const CsrRow<Scalar> row,
                                                   const ValueRows<Scalar> from,
                                                   Ptr<const Slot>& slot, Sums sums) {
    struct Step {
      Scalar factor;
      Offset begin;
      int length;
    };
    struct Entry {
      Scalar value;
      Slot slot;
    };
    const auto step = [&](int k) {
      Ptr<const Offset> ends = from.offsets + row.columns[k];
      return Step{row.values[k], ends[0], static_cast<int>(ends[1] - ends[0])};
    };
    load_and_use<Device>(0, 1, from.entries > 0 ? row.length : 0, step, [&](int, const Step& own) {
      load_and_use<Device, 4>(
          lanes.index(), lanes.count(), own.length,
          [&](int j) { return Entry{from.values[own.begin + j], slot[j]}; },
          [&](int, const Entry& entry) { sums[entry.slot] += own.factor * entry.value; });
      slot += own.length;
      lanes.meet();
    });
  }
};

/// Writes the values of left.owned times right.owned, plus left.ghost times right.ghost.
template <class Scalar, class Device>
void follow_plan(const Executor<Device>& executor, const SpgemmPlan& plan,
                 const Blocks<Scalar>& left, const Split<ValueRows<Scalar>>& right,
                 Ptr<Scalar> values) {
  if (plan.result.entries == 0) return;
  const char* label = "cairn::plan::follow";
  const LocalIndex rows = plan.result.row_count;
  const double right_length = static_cast<double>(plan.multiplications) /
                              static_cast<double>(larger<Offset>(left.entries(), 1));
  const auto follow = [&]<class Slot>(const Array<Slot>& slots) {
    PlannedRows<Scalar, Slot, Device> kernel{{left.owned.ref(), left.ghost.ref()},
                                             left.owned.entries(),
                                             right,
                                             plan.starts.ptr(),
                                             slots.ptr(),
                                             plan.result.offsets.ptr(),
                                             values};
    if constexpr (is_gpu<Device>) {
      const double mean = static_cast<double>(plan.result.entries) / rows;
      kernel.scratch_entries =
          smaller(plan.longest_row, scratch_entries_for(rows, mean, sizeof(Scalar)));
      const int bytes = kernel.scratch_entries * static_cast<int>(sizeof(Scalar));
      if (suits_one_thread(rows, kernel.scratch_entries) && right_length <= short_right_row)
        return for_each_row_alone(executor, label, rows, bytes, kernel);
      for_each_row_on_lanes(executor, label, rows, numeric_shape(right_length, bytes), kernel);
    } else if (right_length <= short_right_row) {
      executor.for_each(label, rows,
                        [kernel](LocalIndex i) { kernel.template in_groups<short_right_row>(i); });
    } else {
      executor.for_each(label, rows, [kernel](LocalIndex i) {
        kernel.template in_groups<2 * short_right_row>(i);
      });
    }
  };
  plan.is_narrow() ? follow(plan.narrow) : follow(plan.wide);
}

}  // namespace cairn::detail
