#pragma once

#include <cairn/core/scalar.hpp>

namespace cairn::detail {

/// A pivot that is zero, or only what rounding leaves of `uncancelled`, gives way to `substitute`,
/// or to one if that is zero too. The preconditioner of a singular matrix then stays bounded.
template <class Scalar>
KOKKOS_INLINE_FUNCTION Scalar usable_pivot(Scalar pivot, Real<Scalar> uncancelled,
                                           Scalar substitute) {
  constexpr auto rounding = static_cast<Real<Scalar>>(64 * epsilon<Scalar>);
  if (!(magnitude(pivot) <= rounding * uncancelled)) return pivot;
  return substitute != Scalar{} ? substitute : Scalar(1);
}

}  // namespace cairn::detail
