#pragma once

#include <Kokkos_Core.hpp>
#include <cairn/core/kokkos_compat.hpp>
#include <limits>
#include <type_traits>

/// Calls MACRO(Scalar) for each scalar type that the library holds ready-compiled.
#if defined(CAIRN_PRECOMPILE_ONLY_DOUBLE)
#define CAIRN_FOR_EACH_SCALAR(MACRO) MACRO(double)
#else
#define CAIRN_FOR_EACH_SCALAR(MACRO) MACRO(double) MACRO(float) MACRO(Kokkos::complex<double>)
#endif

namespace cairn {
namespace detail {

template <class Scalar>
struct ScalarTraits {
  using Real = Scalar;
  using Narrow = float;
  using Wide = double;
};

template <class T>
struct ScalarTraits<Kokkos::complex<T>> {
  using Real = T;
  using Narrow = Kokkos::complex<float>;
  using Wide = Kokkos::complex<double>;
};

}  // namespace detail

/// The type of a scalar's magnitude.
template <class Scalar>
using Real = typename detail::ScalarTraits<Scalar>::Real;

template <class Scalar>
inline constexpr bool is_complex = !std::is_same_v<Scalar, Real<Scalar>>;

namespace detail {

/// The single-precision and double-precision types of the same kind as Scalar.
template <class Scalar>
using Narrow = typename ScalarTraits<Scalar>::Narrow;
template <class Scalar>
using Wide = typename ScalarTraits<Scalar>::Wide;

template <class Scalar>
inline constexpr double epsilon = std::numeric_limits<Real<Scalar>>::epsilon();

template <class T>
KOKKOS_INLINE_FUNCTION T conjugate(T x) {
  return x;
}
template <class T>
KOKKOS_INLINE_FUNCTION Kokkos::complex<T> conjugate(Kokkos::complex<T> x) {
  return {x.real(), -x.imag()};
}

template <class T>
KOKKOS_INLINE_FUNCTION T real_part(T x) {
  return x;
}
template <class T>
KOKKOS_INLINE_FUNCTION T real_part(Kokkos::complex<T> x) {
  return x.real();
}

template <class T>
KOKKOS_INLINE_FUNCTION T magnitude(T x) {
  return math::fabs(x);
}
template <class T>
KOKKOS_INLINE_FUNCTION T magnitude(Kokkos::complex<T> x) {
  return math::hypot(x.real(), x.imag());
}

/// x / |x|, or one for zero.
template <class T>
KOKKOS_INLINE_FUNCTION T phase(T x) {
  return x < 0 ? T(-1) : T(1);
}
template <class T>
KOKKOS_INLINE_FUNCTION Kokkos::complex<T> phase(Kokkos::complex<T> x) {
  return x == Kokkos::complex<T>{} ? Kokkos::complex<T>(1) : x / magnitude(x);
}

/// |x|^2 in double.
template <class Scalar>
KOKKOS_INLINE_FUNCTION double squared(Scalar x) {
  const Wide<Scalar> wide(x);
  return real_part(conjugate(wide) * wide);
}

template <class Scalar>
KOKKOS_INLINE_FUNCTION bool is_finite(Scalar x) {
  return math::isfinite(magnitude(x));
}

}  // namespace detail
}  // namespace cairn
