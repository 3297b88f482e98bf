#pragma once

#include <cairn/device/detail/row_kernels.hpp>
#include <cairn/parallel/detail/halo_exchange.hpp>
#include <cairn/sparse/detail/split.hpp>
#include <memory>

namespace cairn::detail {

/// A rank's rows of a distributed block matrix, split by who owns the column. The layouts and the
/// halo count blocks.
template <class Scalar>
struct SplitMatrix : Blocks<Scalar> {
  // No aggregate: GCC 12, as a host compiler for CUDA, destroys a member twice if it is made in
  // nested braces and a later one throws.
  SplitMatrix(Blocks<Scalar> blocks, Layout row_layout, Layout column_layout,
              std::shared_ptr<const HaloPlan> plan)
      : Blocks<Scalar>(std::move(blocks)),
        rows(std::move(row_layout)),
        columns(std::move(column_layout)),
        halo(std::move(plan)) {}

  Layout rows;
  Layout columns;
  std::shared_ptr<const HaloPlan> halo;

  const Context& context() const { return rows.context(); }
  const Communicator& comm() const { return rows.comm(); }
  BlockShape shape() const { return this->owned.shape; }
  LocalIndex row_count() const { return rows.local_size(); }
  /// Owned and ghost columns together.
  LocalIndex column_count() const { return columns.local_size() + halo->ghost_count(); }
  RowShape row_shape(double per_lane = loads_in_flight) const {
    return shape_for(row_count(), this->entries(), per_lane);
  }
  SplitRef<Scalar> ref() const { return split_ref(*this); }

  /// Other blocks with the same ghost columns.
  SplitMatrix with(const Blocks<Scalar>& blocks) const { return {blocks, rows, columns, halo}; }
  /// The same arrays, for a copy of the context with another place.
  SplitMatrix on(const Context& context) const {
    return {*this, rows.on(context), columns.on(context), halo};
  }
};

/// Uninitialised room for `width` values for each owned and ghost column of a matrix.
template <class T, class Device, class Scalar>
Array<T> allocate_ghosted(const char* label, const SplitMatrix<Scalar>& matrix, int width = 1) {
  return matrix.context().template executor<Device>().template allocate<T>(
      label, Offset{matrix.column_count()} * width);
}

/// Collective. Fetches the ghosts' part of such an array.
template <class Device, class Scalar, class T>
void update_ghosts(const SplitMatrix<Scalar>& matrix, const Array<T>& values, int width = 1) {
  if (matrix.comm().size() == 1) return;
  HaloExchange<T, Device>(matrix.context(), *matrix.halo, width)
      .update_ghosts(values.ptr(), matrix.columns.local_size());
}

/// Collective. `width` values for each of a matrix's owned columns, and behind them its ghosts'.
template <class Device, class Scalar, class T>
Array<T> with_ghost_values(const SplitMatrix<Scalar>& matrix, Ptr<const T> owned, int width = 1) {
  const auto values = allocate_ghosted<T, Device>("cairn::ghosted", matrix, width);
  matrix.context().template executor<Device>().copy(values.ptr(), owned,
                                                    Offset{matrix.columns.local_size()} * width);
  update_ghosts<Device>(matrix, values, width);
  return values;
}

}  // namespace cairn::detail
