#pragma once

#include <cairn/linalg/detail/column_slots.hpp>
#include <cairn/linalg/detail/csr.hpp>

namespace cairn::detail {

/// Some of a matrix's rows: a range, less those whose flag in `wanted` is zero if there are flags.
struct RowSelection {
  LocalIndex first = 0;
  LocalIndex count = 0;
  const char* wanted = nullptr;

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

/// The values of the rows of a sum of two products, on a known pattern.
///
/// A row takes the entries of the left factor one after another, and its lanes share out the right
/// factor's row, whose columns are distinct. So no two lanes meet, and each sum has one order on
/// every back end and path. The block sizes are Rows x Inner and Inner x Columns, or zeros if known
/// only at run time.
template <class Scalar, class Device, int Rows, int Inner, int Columns>
struct ProductValues {
  Term<CsrRef<Scalar>> local;
  Term<CsrRef<Scalar>> fetched;
  RowSelection selection;
  CsrRef<Scalar> result;
  int scratch_values;
  int* is_off_pattern;  // null if the pattern is known to be right

  KOKKOS_FORCEINLINE_FUNCTION int rows() const { return Rows > 0 ? Rows : result.shape.rows; }
  KOKKOS_FORCEINLINE_FUNCTION int columns() const {
    return Columns > 0 ? Columns : result.shape.columns;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex i) const {
    compute_row(lanes, i, nullptr);
  }

  /// `slots` can map a column to its place in the row. Without them, the row is searched.
  KOKKOS_FORCEINLINE_FUNCTION void compute_row(const Lanes<Device>& lanes, LocalIndex i,
                                               LocalIndex* slots) const {
    if (selection.skips(i)) return;
    CsrRow<Scalar> sums = result.row(i, {rows(), columns()});
    if (sums.length == 0 && is_off_pattern == nullptr) return;
    Scalar* const destination = sums.values;
    const int size = sums.length * rows() * columns();
    if constexpr (is_gpu<Device>) {
      if (size <= scratch_values) sums.values = lanes.template scratch<Scalar>();
    } else if (slots != nullptr) {
      for (int k = 0; k < sums.length; ++k) slots[sums.columns[k]] = k;
    }
    lanes.for_each(size, [&](int e) { sums.values[e] = Scalar{}; });
    add(lanes, local, selection.first + i, slots, sums);
    add(lanes, fetched, selection.first + i, slots, sums);
    if (sums.values != destination) {
      lanes.for_each(size, [&](int e) { destination[e] = sums.values[e]; });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(const Lanes<Device>& lanes, const Term<CsrRef<Scalar>>& term,
                                       LocalIndex i, const LocalIndex* slots,
                                       const CsrRow<Scalar>& sums) const {
    if (term.right.graph.offsets == nullptr) return;
    const int inner = Inner > 0 ? Inner : term.left.shape.columns;
    // A lane takes one column of a block; a CPU takes the whole block, and vectorises over it.
    const int pieces = is_gpu<Device> ? columns() : 1;
    const int width = is_gpu<Device> ? 1 : columns();
    const CsrRow<Scalar> left = term.left.row(i, {rows(), inner});
    for (int k = 0; k < left.length; ++k) {
      const CsrRow<Scalar> right =
          term.right.row(left.columns[k] - term.origin, {inner, columns()});
      lanes.for_each(right.length * pieces, [&](int item) {
        const int j = item / pieces;
        const int first = item % pieces;
        const LocalIndex column = right.columns[j];
        const int at = is_gpu<Device> || slots == nullptr
                           ? position_of(sums.columns, sums.length, column)
                           : slots[column];
        if (is_off_pattern != nullptr &&
            (at < 0 || at >= sums.length || sums.columns[at] != column)) {
          *is_off_pattern = 1;
          return;
        }
        add_block(left, k, right, j, sums, at, inner, first, width);
      });
    }
  }

  /// Columns first to first + width of: sums[at] += left[k] right[j].
  KOKKOS_FORCEINLINE_FUNCTION void add_block(const CsrRow<Scalar>& left, int k,
                                             const CsrRow<Scalar>& right, int j,
                                             const CsrRow<Scalar>& sums, int at, int inner,
                                             int first, int width) const {
    if constexpr (Rows > 0) {
      // All loads come before the first store, which for all the compiler knows could alias them.
      constexpr int known_width = is_gpu<Device> ? 1 : Columns;
      Scalar block[Rows][known_width] = {};
      for (int q = 0; q < Inner; ++q) {
        for (int r = 0; r < Rows; ++r) {
          for (int c = 0; c < known_width; ++c) {
            block[r][c] += left.value(k, r, q) * right.value(j, q, first + c);
          }
        }
      }
      for (int r = 0; r < Rows; ++r) {
        for (int c = 0; c < known_width; ++c) sums.value(at, r, first + c) += block[r][c];
      }
    } else {
      for (int e = 0; e < rows() * width; ++e) {
        const int r = e / width;
        const int c = first + e % width;
        Scalar sum{};
        for (int q = 0; q < inner; ++q) sum += left.value(k, r, q) * right.value(j, q, c);
        sums.value(at, r, c) += sum;
      }
    }
  }
};

}  // namespace cairn::detail
