#pragma once

#include <Kokkos_Core.hpp>

namespace cairn::detail {

/// Several sums taken in one pass.
template <class T, int Count>
struct Sums {
  T value[Count] = {};

  KOKKOS_INLINE_FUNCTION T& operator[](int i) { return value[i]; }
  KOKKOS_INLINE_FUNCTION const T& operator[](int i) const { return value[i]; }

  KOKKOS_INLINE_FUNCTION Sums& operator+=(const Sums& other) {
    for (int i = 0; i < Count; ++i) value[i] += other.value[i];
    return *this;
  }
#if KOKKOS_VERSION < 30700
  KOKKOS_INLINE_FUNCTION void operator+=(const volatile Sums& other) volatile {
    for (int i = 0; i < Count; ++i) value[i] += other.value[i];
  }
#endif
};

}  // namespace cairn::detail

template <class T, int Count>
struct Kokkos::reduction_identity<cairn::detail::Sums<T, Count>> {
  KOKKOS_INLINE_FUNCTION static cairn::detail::Sums<T, Count> sum() { return {}; }
};
