#pragma once

#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/parallel/halo_exchange.hpp>

namespace cairn::detail {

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

}  // namespace cairn::detail
