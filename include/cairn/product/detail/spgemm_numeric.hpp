#pragma once

#include <cairn/device/detail/row_kernels.hpp>
#include <cairn/product/detail/row_products.hpp>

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

/// Lanes that share out the tiles of right rows of `right_length` blocks.
template <int Columns>
RowShape tile_shape(double right_length, int scratch_bytes) {
  const Offset lanes =
      power_of_two_at_least(tile_lane_headroom * right_length * Columns / tile_width<Columns>);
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

/// The values of the rows of a sum of two products, on a known pattern.
///
/// A row takes the entries of the left factor one after another, and its lanes share out the right
/// factor's row, whose columns are distinct. So no two lanes meet, and each sum has one order on
/// every back end and path. The block sizes are Rows x Inner and Inner x Columns, or zeros if known
/// only at run time. On a GPU the blocks may be several times `Rows` high, and each such strip of
/// a row has lanes of its own.
template <class Scalar, class Device, int Rows, int Inner, int Columns>
struct SpgemmNumeric {
  using Bounds = std::conditional_t<(Rows > 1), RegisterBudget<128>, AnyBounds>;

  Term<CsrRef<Scalar>> local;
  Term<CsrRef<Scalar>> fetched;
  RowSelection selection;
  CsrRef<Scalar> result;
  Ptr<int> is_off_pattern;  // null if the pattern is known to be right
  /// Whether the sums go on from the result's values.
  bool adds;
  /// What fits in a row's scratch memory: entries of the result, and that rounded up for searching.
  int scratch_entries = 0;
  int scratch_keys = 0;

  KOKKOS_FORCEINLINE_FUNCTION int strips() const {
    return is_gpu<Device> && Rows > 1 ? result.shape.rows / Rows : 1;
  }

  /// On a CPU, with `slots` to map a column to its place in the row.
  void with_slots(LocalIndex i, Ptr<LocalIndex> slots) const {
    if (is_untouched(i)) return;
    const CsrRow<Scalar> row = result_row(i);
    for (int k = 0; k < row.length; ++k) slots[row.columns[k]] = k;
    sum_row(Lanes<Device>{}, i, 0, row, row.values, SlotInTable{slots});
  }

  KOKKOS_FORCEINLINE_FUNCTION void alone(OwnScratch scratch, LocalIndex i) const {
    const auto sums = scratch.take<Scalar>(scratch_entries * rows() * columns());
    compute(Lanes<Device>{}, i, 0, sums, scratch.take<LocalIndex>(scratch_keys));
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex strip) const {
    Scalar* sums = lanes.template scratch<Scalar>();
    compute(lanes, strip / strips(), strip % strips() * Rows, sums,
            reinterpret_cast<LocalIndex*>(sums + scratch_entries * rows() * columns()));
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int rows() const { return Rows > 0 ? Rows : result.shape.rows; }
  KOKKOS_FORCEINLINE_FUNCTION int columns() const {
    return Columns > 0 ? Columns : result.shape.columns;
  }
  KOKKOS_FORCEINLINE_FUNCTION CsrRow<Scalar> result_row(LocalIndex i) const {
    return result.row(i, {rows() * strips(), columns()});
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_untouched(LocalIndex i) const {
    if (selection.skips(i)) return true;
    if (!adds) return false;
    const Places places = local.places(local.left.graph.row(selection.first + i));
    return places.first == places.last && fetched.left.graph.row(selection.first + i).length == 0;
  }

  // A row too long for the scratch memory sums in place, which is slower but has no limit.
  template <class Values, class Keys>
  KOKKOS_FORCEINLINE_FUNCTION void compute(const Lanes<Device>& lanes, LocalIndex i, int top,
                                           Values sums, Keys keys) const {
    if (is_untouched(i)) return;
    const CsrRow<Scalar> row = result_row(i);
    Ptr<Scalar> values = row.values + Offset{top} * row.length * columns();
    if (!is_gpu<Device> || row.length > scratch_entries) {
      return sum_row(lanes, i, top, row, values, [&](LocalIndex column) {
        return position_of(row.columns, row.length, column);
      });
    }
    constexpr LocalIndex beyond = 0x7fffffff;
    lanes.for_each(scratch_keys,
                   [&](int k) { keys[k] = k < row.length ? row.columns[k] : beyond; });
    sum_row(lanes, i, top, row, sums,
            [&](LocalIndex column) { return position_in_padded(keys, scratch_keys, column); });
    lanes.for_each(row.length * rows() * columns(), [&](int e) { values[e] = sums[e]; });
  }

  template <class Values, class Find>
  KOKKOS_FORCEINLINE_FUNCTION void sum_row(const Lanes<Device>& lanes, LocalIndex i, int top,
                                           const CsrRow<Scalar>& row, Values sums,
                                           const Find& find) const {
    if (row.length == 0 && is_off_pattern == nullptr) return;
    Ptr<const Scalar> earlier = row.values + Offset{top} * row.length * columns();
    if (adds) {
      lanes.template transform<4>(
          row.length * rows() * columns(), [&](int e) { return earlier[e]; },
          [&](int e, Scalar value) { sums[e] = value; });
    } else {
      lanes.for_each(row.length * rows() * columns(), [&](int e) { sums[e] = Scalar{}; });
    }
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
      } else if constexpr (Rows > 0) {
        for_each_tile<Rows, Inner, Columns>(
            lanes, term, selection.first + i, top, [&](const auto& tile) {
              checked(tile.block_column,
                      [&](int at) { add_tile(tile, sums + at * Columns, row.length); });
            });
      } else {
        // A lane takes one column of a block; a CPU takes the whole block, and vectorises over it.
        const int pieces = is_gpu<Device> ? columns() : 1;
        const int inner = term.left.shape.columns;
        const CsrRow<Scalar> left = term.left.row(selection.first + i, {rows(), inner});
        const Places places = term.places(left);
        for (int k = places.first; k < places.last; ++k) {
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

  template <int Count, class Values>
  KOKKOS_FORCEINLINE_FUNCTION static void add_tile(const Tile<Scalar, Rows, Count>& tile,
                                                   Values sums, int length) {
    for (int r = 0; r < Rows; ++r) {
      for (int c = 0; c < Count; ++c)
        sums[r * length * Columns + tile.first_column + c] += tile.values[r][c];
    }
  }

  /// Adds left[k] right[j] to a block of a row of `length` blocks; on a GPU, only column `first`.
  template <class Values>
  KOKKOS_FORCEINLINE_FUNCTION void add_block(const CsrRow<Scalar>& left, int k,
                                             const CsrRow<Scalar>& right, int j, int inner,
                                             int first, Values sums, int length) const {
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
};

}  // namespace cairn::detail
