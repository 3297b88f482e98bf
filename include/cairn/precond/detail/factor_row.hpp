#pragma once

#include <cairn/device/detail/lanes.hpp>
#include <cairn/precond/detail/dense_block.hpp>
#include <cairn/sparse/detail/csr.hpp>

namespace cairn::detail {

/// What a kernel sees of TriangularFactors. The triangles' rows go by place.
template <class Scalar>
struct FactorsRef {
  CsrRef<Scalar> lower;
  CsrRef<Scalar> upper;
  Ptr<Scalar> inverse_pivots;
  Ptr<const LocalIndex> rows;
  Ptr<const LocalIndex> places;

  KOKKOS_FORCEINLINE_FUNCTION LocalIndex row_at(LocalIndex place) const {
    return rows != nullptr ? rows[place] : place;
  }
  KOKKOS_FORCEINLINE_FUNCTION LocalIndex place_of(LocalIndex row) const {
    return places != nullptr ? places[row] : row;
  }
};

/// A row of the factors while it is worked on. It finds an entry by walking along, so columns must
/// be asked for in ascending order, from the last rewind() on.
template <class Scalar>
struct RowByCursor {
  CsrRow<Scalar> lower;
  CsrRow<Scalar> upper;
  LocalIndex index;
  Scalar pivot{};
  int next_lower = 0;
  int next_upper = 0;

  KOKKOS_FORCEINLINE_FUNCTION void open() {
    for (int k = 0; k < lower.length; ++k) lower.values[k] = Scalar{};
    for (int k = 0; k < upper.length; ++k) upper.values[k] = Scalar{};
  }
  KOKKOS_FORCEINLINE_FUNCTION void rewind(int first_lower) {
    next_lower = first_lower;
    next_upper = 0;
  }
  /// Does nothing if the row has no such column.
  KOKKOS_FORCEINLINE_FUNCTION void add(LocalIndex column, Scalar value) {
    if (column == index) {
      pivot += value;
    } else if (!add_to(lower, next_lower, column, value)) {
      add_to(upper, next_upper, column, value);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION Scalar diagonal() const { return pivot; }
  KOKKOS_FORCEINLINE_FUNCTION Scalar value(const CsrRow<Scalar>& part, int k) const {
    return part.values[k];
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static bool add_to(const CsrRow<Scalar>& part, int& next,
                                                 LocalIndex column, Scalar value) {
    while (next < part.length && part.columns[next] < column) ++next;
    if (next == part.length || part.columns[next] != column) return false;
    part.values[next++] += value;
    return true;
  }
};

/// The same with a slot for each column, for a thread that has the whole sweep to itself. What
/// lands outside the pattern is never read.
template <class Scalar>
struct RowBySlots {
  CsrRow<Scalar> lower;
  CsrRow<Scalar> upper;
  LocalIndex index;
  Ptr<Scalar> slots;

  KOKKOS_FORCEINLINE_FUNCTION void open() {
    for (int k = 0; k < lower.length; ++k) slots[lower.columns[k]] = Scalar{};
    for (int k = 0; k < upper.length; ++k) slots[upper.columns[k]] = Scalar{};
    slots[index] = Scalar{};
  }
  KOKKOS_FORCEINLINE_FUNCTION void rewind(int /*first_lower*/) {}
  KOKKOS_FORCEINLINE_FUNCTION void add(LocalIndex column, Scalar value) { slots[column] += value; }
  KOKKOS_FORCEINLINE_FUNCTION Scalar diagonal() const { return slots[index]; }
  KOKKOS_FORCEINLINE_FUNCTION Scalar value(const CsrRow<Scalar>& part, int k) const {
    return slots[part.columns[k]];
  }
};

/// Copies a row of A into the factors, eliminates in it for ILU, and divides it by its pivot.
template <class Scalar, class Device, class Given = Scalar>
struct FactorRow {
  CsrRef<Given> a;
  FactorsRef<Scalar> factors;
  /// The rows of U that it eliminates with: those of `factors`, or of an earlier pass.
  CsrRef<Scalar> finished;
  bool eliminates;
  Real<Scalar> relaxation;
  /// If not null, S, and the matrix is S A |S| with ones on its diagonal.
  Ptr<const Given> scale = nullptr;
  /// Null unless one thread has them to itself.
  Ptr<Scalar> slots = nullptr;

  /// On a CPU: some rows, with a thread's own slots.
  void operator()(LocalIndex first, LocalIndex last, Ptr<Scalar> own_slots) const {
    FactorRow own = *this;
    own.slots = own_slots;
    for (LocalIndex place = first; place < last; ++place) own(Lanes<Device>{}, place);
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Lanes<Device>& /*lanes*/, LocalIndex place) const {
    const LocalIndex i = factors.row_at(place);
    const auto lower = factors.lower.row(place, {});
    const auto upper = factors.upper.row(place, {});
    if (!is_gpu<Device> && slots != nullptr)
      return factor(RowBySlots<Scalar>{lower, upper, i, slots}, place);
    factor(RowByCursor<Scalar>{lower, upper, i}, place);
  }

 private:
  template <class Row>
  KOKKOS_FORCEINLINE_FUNCTION void factor(Row row, LocalIndex place) const {
    const auto given = a.row(row.index, {});
    Real<Scalar> largest = 0;
    row.open();
    for (int k = 0; k < given.length; ++k) {
      const LocalIndex j = given.columns[k];
      const auto value = static_cast<Scalar>(scale == nullptr ? given.values[k]
                                             : j == row.index ? Given{}
                                                              : scale[row.index] * given.values[k] *
                                                                    magnitude(scale[j]));
      largest = larger(largest, magnitude(value));
      row.add(j, value);
    }
    if (scale != nullptr) row.add(row.index, Scalar(1));
    const Scalar diagonal = row.diagonal();
    for (int k = 0; eliminates && k < row.lower.length; ++k) {
      const auto other = finished.row(factors.place_of(row.lower.columns[k]), {});
      const Scalar weight = -row.value(row.lower, k);
      row.rewind(k + 1);
      for (int e = 0; e < other.length; ++e) row.add(other.columns[e], weight * other.values[e]);
    }

    const Scalar inverse =
        relaxation / usable_pivot(row.diagonal(), magnitude(diagonal), phase(diagonal) * largest);
    factors.inverse_pivots[place] = inverse;
    for (int k = 0; k < row.lower.length; ++k)
      row.lower.values[k] = inverse * row.value(row.lower, k);
    for (int k = 0; k < row.upper.length; ++k)
      row.upper.values[k] = inverse * row.value(row.upper, k);
  }
};

}  // namespace cairn::detail
