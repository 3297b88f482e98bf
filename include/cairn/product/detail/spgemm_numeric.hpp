#pragma once

#include <cairn/device/detail/row_kernels.hpp>
#include <cairn/sparse/detail/csr.hpp>

namespace cairn::detail {

/// Some of a matrix's rows: a range, less those whose flag in `wanted` is zero if there are flags.
struct RowSelection {
  LocalIndex first = 0;
  LocalIndex count = 0;
  Ptr<const char> wanted = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION bool skips(LocalIndex i) const {
    return wanted != nullptr && wanted[i] == 0;
  }
};

/// left times right, where `right` begins at the row that column `origin` of `left` refers to.
template <class Ref>
struct Term {
  Ref left;
  Ref right;
  LocalIndex origin;
};

/// On a CPU, a column's place in a row, from a table by column.
struct SlotInTable {
  Ptr<const LocalIndex> table;
  KOKKOS_FORCEINLINE_FUNCTION int operator()(LocalIndex column) const { return table[column]; }
};

/// The entries that a row's scratch memory should hold, which is enough for all but the longest.
inline int scratch_entries_for(Offset rows, double mean_length, double entry_bytes) {
  constexpr double headroom = 1.6;
  // A GPU with rows to spare has memory to spare for each.
  const double wanted =
      larger(headroom * mean_length * entry_bytes, 16e6 / static_cast<double>(rows));
  return static_cast<int>(std::ceil(smaller(wanted, most_row_scratch_bytes) / entry_bytes));
}

/// Lanes that share out right rows of `right_length` numbers.
inline RowShape numeric_shape(double right_length, int scratch_bytes) {
  const Offset lanes =
      power_of_two_at_least(larger(right_length / numeric_entries_per_lane,
                                   scratch_bytes / static_cast<double>(scratch_per_lane)));
  return {static_cast<int>(smaller<Offset>(lanes, max_lanes)), scratch_bytes};
}

/// The fewest keys that position_in_padded() searches.
inline constexpr int least_padded_keys = 16;

/// position_of() for a list that is padded with large keys to a power of two. Its last steps are
/// constants, which makes it half as long.
template <class Keys>
KOKKOS_FORCEINLINE_FUNCTION int position_in_padded(Keys keys, int size, LocalIndex key) {
  int at = 0;
  for (int step = size / 2; step >= least_padded_keys; step /= 2) {
    if (keys[at + step - 1] < key) at += step;
  }
  CAIRN_UNROLL
  for (int step = least_padded_keys / 2; step > 0; step /= 2) {
    if (keys[at + step - 1] < key) at += step;
  }
  return at;
}

/// Calls use(column, a_ik b_kj) for row i of a scalar term, with the lanes meeting after each k. A
/// lane loads ahead for `LeftAhead` values of k, or for `RightAhead` of j.
template <int LeftAhead, int RightAhead, class Scalar, class Device, class Use>
KOKKOS_FORCEINLINE_FUNCTION void for_each_product(const Lanes<Device>& lanes,
                                                  const Term<CsrRef<Scalar>>& term, LocalIndex i,
                                                  const Use& use) {
  struct Entry {
    LocalIndex column;
    Scalar value;
  };
  struct Step {
    GraphRow right;
    Scalar factor;
    Entry first;
  };
  const int lane = lanes.index();
  const CsrRow<Scalar> left = term.left.row(i, {});
  const auto entry = [&](Offset e) {
    return Entry{term.right.graph.columns[e], term.right.values[e]};
  };
  const auto load = [&](int k) {
    Ptr<const Offset> ends = term.right.graph.offsets + (left.columns[k] - term.origin);
    const GraphRow right{nullptr, ends[0], static_cast<int>(ends[1] - ends[0])};
    // A lane with nothing to do reads the matrix's first entry, which saves a branch.
    return Step{right, left.values[k],
                LeftAhead > 1 ? entry(lane < right.length ? right.begin + lane : 0) : Entry{}};
  };
  load_and_use<Device, LeftAhead>(0, 1, left.length, load, [&](int, const Step& step) {
    if (LeftAhead > 1 && lane < step.right.length)
      use(step.first.column, step.factor * step.first.value);
    load_and_use<Device, RightAhead>(
        LeftAhead > 1 ? lane + lanes.count() : lane, lanes.count(), step.right.length,
        [&](int j) { return entry(step.right.begin + j); },
        [&](int, const Entry& next) { use(next.column, step.factor * next.value); });
    lanes.meet();
  });
}

/// The values of the rows of a sum of two products, on a known pattern.
///
/// A row takes the entries of the left factor one after another, and its lanes share out the right
/// factor's row, whose columns are distinct. So no two lanes meet, and each sum has one order on
/// every back end and path. The block sizes are Rows x Inner and Inner x Columns, or zeros if known
/// only at run time.
template <class Scalar, class Device, int Rows, int Inner, int Columns>
struct SpgemmNumeric {
  Term<CsrRef<Scalar>> local;
  Term<CsrRef<Scalar>> fetched;
  RowSelection selection;
  CsrRef<Scalar> result;
  Ptr<int> is_off_pattern;  // null if the pattern is known to be right
  /// What fits in a row's scratch memory: entries of the result, and that rounded up for searching.
  int scratch_entries = 0;
  int scratch_keys = 0;

  /// On a CPU, with `slots` to map a column to its place in the row.
  void with_slots(LocalIndex i, Ptr<LocalIndex> slots) const {
    if (selection.skips(i)) return;
    const CsrRow<Scalar> row = result_row(i);
    for (int k = 0; k < row.length; ++k) slots[row.columns[k]] = k;
    sum_row(Lanes<Device>{}, i, row, row.values, SlotInTable{slots});
  }

  KOKKOS_FORCEINLINE_FUNCTION void alone(OwnScratch scratch, LocalIndex i) const {
    const auto sums = scratch.take<Scalar>(scratch_entries * rows() * columns());
    compute(Lanes<Device>{}, i, sums, scratch.take<LocalIndex>(scratch_keys));
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex i) const {
    Scalar* sums = lanes.template scratch<Scalar>();
    compute(lanes, i, sums,
            reinterpret_cast<LocalIndex*>(sums + scratch_entries * rows() * columns()));
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int rows() const { return Rows > 0 ? Rows : result.shape.rows; }
  KOKKOS_FORCEINLINE_FUNCTION int columns() const {
    return Columns > 0 ? Columns : result.shape.columns;
  }
  KOKKOS_FORCEINLINE_FUNCTION CsrRow<Scalar> result_row(LocalIndex i) const {
    return result.row(i, {rows(), columns()});
  }

  // A row too long for the scratch memory sums in place, which is slower but has no limit.
  template <class Values, class Keys>
  KOKKOS_FORCEINLINE_FUNCTION void compute(const Lanes<Device>& lanes, LocalIndex i, Values sums,
                                           Keys keys) const {
    if (selection.skips(i)) return;
    const CsrRow<Scalar> row = result_row(i);
    if (!is_gpu<Device> || row.length > scratch_entries) {
      return sum_row(lanes, i, row, row.values, [&](LocalIndex column) {
        return position_of(row.columns, row.length, column);
      });
    }
    constexpr LocalIndex beyond = 0x7fffffff;
    lanes.for_each(scratch_keys,
                   [&](int k) { keys[k] = k < row.length ? row.columns[k] : beyond; });
    sum_row(lanes, i, row, sums,
            [&](LocalIndex column) { return position_in_padded(keys, scratch_keys, column); });
    lanes.for_each(row.length * rows() * columns(), [&](int e) { row.values[e] = sums[e]; });
  }

  template <class Values, class Find>
  KOKKOS_FORCEINLINE_FUNCTION void sum_row(const Lanes<Device>& lanes, LocalIndex i,
                                           const CsrRow<Scalar>& row, Values sums,
                                           const Find& find) const {
    if (row.length == 0 && is_off_pattern == nullptr) return;
    lanes.for_each(row.length * rows() * columns(), [&](int e) { sums[e] = Scalar{}; });
    const auto checked = [&](LocalIndex column, const auto& add) {
      const int at = find(column);
      if (is_off_pattern != nullptr && (at < 0 || at >= row.length || row.columns[at] != column)) {
        *is_off_pattern = 1;
      } else {
        add(at);
      }
    };
    CAIRN_NO_UNROLL
    for (int t = 0; t < 2; ++t) {
      const Term<CsrRef<Scalar>> term = t == 0 ? local : fetched;
      if (term.right.graph.offsets == nullptr) continue;
      if constexpr (Rows == 1 && Inner == 1 && Columns == 1) {
        // Lanes that share a row look ahead along the left factor, and a lone thread along the
        // right.
        constexpr bool is_shared = is_gpu<Device> && std::is_pointer_v<Values>;
        for_each_product<is_shared ? 4 : 1, is_shared ? 2 : 4>(
            lanes, term, selection.first + i, [&](LocalIndex column, Scalar value) {
              checked(column, [&](int at) { sums[at] += value; });
            });
      } else {
        // A lane takes one column of a block; a CPU takes the whole block, and vectorises over it.
        const int pieces = is_gpu<Device> ? columns() : 1;
        const int inner = Inner > 0 ? Inner : term.left.shape.columns;
        const CsrRow<Scalar> left = term.left.row(selection.first + i, {rows(), inner});
        for (int k = 0; k < left.length; ++k) {
          const CsrRow<Scalar> right =
              term.right.row(left.columns[k] - term.origin, {inner, columns()});
          lanes.for_each(right.length * pieces, [&](int item) {
            checked(right.columns[item / pieces], [&](int at) {
              add_block(left, k, right, item / pieces, inner, item % pieces, sums + at * columns(),
                        row.length);
            });
          });
        }
      }
    }
  }

  /// Adds left[k] right[j] to a block of a row of `length` blocks; on a GPU, only column `first`.
  template <class Values>
  KOKKOS_FORCEINLINE_FUNCTION void add_block(const CsrRow<Scalar>& left, int k,
                                             const CsrRow<Scalar>& right, int j, int inner,
                                             int first, Values sums, int length) const {
    if constexpr (Rows > 0) {
      // All loads come before the first store, which for all the compiler knows could alias them.
      constexpr int width = is_gpu<Device> ? 1 : Columns;
      Scalar block[Rows][width] = {};
      for (int q = 0; q < Inner; ++q) {
        for (int r = 0; r < Rows; ++r) {
          for (int c = 0; c < width; ++c)
            block[r][c] += left.value(k, r, q) * right.value(j, q, first + c);
        }
      }
      for (int r = 0; r < Rows; ++r) {
        for (int c = 0; c < width; ++c) sums[r * length * Columns + first + c] += block[r][c];
      }
    } else {
      constexpr int width = larger(Columns, 1);
      for (int r = 0; r < rows(); ++r) {
        for (int start = first; start < (is_gpu<Device> ? first + 1 : columns()); start += width) {
          Scalar part[width] = {};
          for (int q = 0; q < inner; ++q) {
            for (int c = 0; c < width; ++c)
              part[c] += left.value(k, r, q) * right.value(j, q, start + c);
          }
          for (int c = 0; c < width; ++c) sums[r * length * columns() + start + c] += part[c];
        }
      }
    }
  }
};

}  // namespace cairn::detail
