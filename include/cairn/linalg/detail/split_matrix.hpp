#pragma once

#include <cairn/linalg/detail/csr.hpp>
#include <cairn/parallel/halo_plan.hpp>
#include <cairn/parallel/layout.hpp>
#include <memory>

namespace cairn::detail {

/// Column k of a row's owned and ghost entries together. The parts come by value, since a choice
/// between members would keep their whole struct out of registers.
KOKKOS_FORCEINLINE_FUNCTION LocalIndex joined_column(Ptr<const LocalIndex> owned, int owned_length,
                                                     Ptr<const LocalIndex> ghost,
                                                     LocalIndex owned_columns, int k) {
  const bool is_owned = k < owned_length;
  return (is_owned ? owned : ghost)[is_owned ? k : k - owned_length] +
         (is_owned ? 0 : owned_columns);
}

/// A row's owned and ghost entries as one list. Ghost columns are numbered after the owned ones.
template <class Scalar>
struct SplitRow {
  CsrRow<Scalar> owned;
  CsrRow<Scalar> ghost;
  LocalIndex owned_columns;

  KOKKOS_FORCEINLINE_FUNCTION int length() const { return owned.length + ghost.length; }
  /// Where the row starts in an array that has one item for each entry of the matrix.
  KOKKOS_FORCEINLINE_FUNCTION Offset begin() const { return owned.begin + ghost.begin; }

  KOKKOS_FORCEINLINE_FUNCTION LocalIndex column(int k) const {
    if (takes_shortcut(ghost.length == 0)) return owned.columns[k];
    return joined_column(owned.columns, owned.length, ghost.columns, owned_columns, k);
  }
  KOKKOS_FORCEINLINE_FUNCTION Scalar& value(int k, int r = 0, int c = 0) const {
    if (takes_shortcut(ghost.length == 0)) return owned.value(k, r, c);
    return k < owned.length ? owned.value(k, r, c) : ghost.value(k - owned.length, r, c);
  }
};

/// Returns work(). A CPU gets a second copy of it for the usual row, which has no ghosts, and in
/// which column() and value() need no test.
template <class Row, class Work>
KOKKOS_FORCEINLINE_FUNCTION auto on_row(const Row& row, const Work& work) {
  if (takes_shortcut(row.ghost.length == 0)) return work();
  return work();
}

/// What a kernel sees of a SplitMatrix.
template <class Scalar>
struct SplitRef {
  CsrRef<Scalar> owned;
  CsrRef<Scalar> ghost;
  LocalIndex owned_columns;

  KOKKOS_FORCEINLINE_FUNCTION SplitRow<Scalar> row(LocalIndex i) const {
    return row(i, owned.shape);
  }
  KOKKOS_FORCEINLINE_FUNCTION SplitRow<Scalar> row(LocalIndex i, BlockShape known) const {
    return {owned.row(i, known), ghost.row(i, known), owned_columns};
  }
};

/// A rank's rows of a distributed block matrix, split by who owns the column. The layouts and the
/// halo count blocks.
template <class Scalar>
struct SplitMatrix {
  Layout rows;
  Layout columns;
  Csr<Scalar> owned;
  Csr<Scalar> ghost;
  std::shared_ptr<const HaloPlan> halo;

  const Context& context() const { return rows.context(); }
  const Communicator& comm() const { return rows.comm(); }
  BlockShape shape() const { return owned.shape; }
  LocalIndex row_count() const { return rows.local_size(); }
  /// Owned and ghost columns together.
  LocalIndex column_count() const { return columns.local_size() + halo->ghost_count(); }
  Offset entries() const { return owned.entries() + ghost.entries(); }
  std::int64_t bytes() const { return owned.bytes() + ghost.bytes(); }
  RowShape row_shape(double per_lane = loads_in_flight) const {
    return shape_for(row_count(), entries(), per_lane);
  }
  SplitRef<Scalar> ref() const { return {owned.ref(), ghost.ref(), columns.local_size()}; }
};

}  // namespace cairn::detail
