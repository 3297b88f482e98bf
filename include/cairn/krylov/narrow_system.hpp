#pragma once

#include <cairn/linalg/function_operator.hpp>

namespace cairn::detail {

/// A system as a preconditioner already holds it: L A |L| for a diagonal L, with a norm near one,
/// in single precision. It is valid until the preconditioner is refreshed or destroyed.
template <class Scalar, class Device>
struct NarrowSystem {
  /// L.
  const Scalar* left;
  FunctionOperator<Narrow<Scalar>, Device> matrix;
  FunctionOperator<Narrow<Scalar>, Device> preconditioner;
  /// Room that only the preconditioner's own apply() uses.
  DistVector<Narrow<Scalar>, Device> spare;
};

}  // namespace cairn::detail
