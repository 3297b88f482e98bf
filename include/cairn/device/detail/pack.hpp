#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/device/detail/kokkos_compat.hpp>

namespace cairn::detail {

/// Eight floats are one sector of a GPU's memory, and two of a CPU's vector registers.
inline constexpr int pack_width = 8;

/// One row of several vectors. A kernel that is written for any type of vector entry reads its
/// matrix once for all of them.
template <class T>
struct alignas(16) Pack {
  T value[pack_width] = {};

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int c) { return value[c]; }
  KOKKOS_FORCEINLINE_FUNCTION const T& operator[](int c) const { return value[c]; }

  /// The pack whose column c is entry(c).
  template <class Entry>
  KOKKOS_FORCEINLINE_FUNCTION static Pack of(const Entry& entry) {
    Pack pack;
    CAIRN_UNROLL
    for (int c = 0; c < pack_width; ++c) pack[c] = static_cast<T>(entry(c));
    return pack;
  }
  template <class Other>
  KOKKOS_FORCEINLINE_FUNCTION explicit operator Pack<Other>() const {
    return Pack<Other>::of([&](int c) { return value[c]; });
  }
  KOKKOS_FORCEINLINE_FUNCTION Pack operator+(const Pack& other) const {
    return of([&](int c) { return value[c] + other[c]; });
  }
  KOKKOS_FORCEINLINE_FUNCTION Pack& operator+=(const Pack& other) { return *this = *this + other; }
  /// Column by column.
  KOKKOS_FORCEINLINE_FUNCTION Pack times(const Pack& other) const {
    return of([&](int c) { return value[c] * other[c]; });
  }
};

/// Pack::of() for a function that only the host can call.
template <class T, class Entry>
Pack<T> pack_on_host(const Entry& entry) {
  Pack<T> pack;
  for (int c = 0; c < pack_width; ++c) pack[c] = static_cast<T>(entry(c));
  return pack;
}

template <class Factor, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T> operator*(Factor factor, const Pack<T>& pack) {
  return Pack<T>::of([&](int c) { return factor * pack[c]; });
}

template <class T>
struct ScalarTraits<Pack<T>> : ScalarTraits<T> {};

template <class V>
struct UnpackedType {
  using Type = V;
};
template <class T>
struct UnpackedType<Pack<T>> {
  using Type = T;
};
/// The type of a matrix's entries, for vectors whose entries are V.
template <class V>
using Unpacked = typename UnpackedType<V>::Type;

template <class V>
inline constexpr bool is_pack = !std::is_same_v<V, Unpacked<V>>;

}  // namespace cairn::detail

template <class T>
struct Kokkos::reduction_identity<cairn::detail::Pack<T>> {
  KOKKOS_INLINE_FUNCTION static cairn::detail::Pack<T> sum() { return {}; }
};
