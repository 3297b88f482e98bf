#pragma once

#include <cairn/linalg/function_operator.hpp>

namespace cairn::detail {

/// Where a preconditioner's unknowns lie in the caller's vectors.
struct UnknownOrder {
  /// Null if the two orders agree.
  Ptr<const LocalIndex> places = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION LocalIndex operator[](LocalIndex i) const {
    return places == nullptr ? i : places[i];
  }
};

/// A system as a preconditioner already holds it: L A |L| for a diagonal L, with a norm near one,
/// in single precision and in an order of its own. It is valid until the preconditioner is
/// refreshed or destroyed.
template <class Scalar, class Device>
struct NarrowSystem {
  /// L.
  Ptr<const Scalar> left;
  UnknownOrder order;
  FunctionOperator<Narrow<Scalar>, Device> matrix;
  std::int64_t matrix_bytes;
  FunctionOperator<Narrow<Scalar>, Device> preconditioner;
  /// Room that only the preconditioner's own apply() uses.
  DistVector<Narrow<Scalar>, Device> spare;
};

}  // namespace cairn::detail
