#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

namespace cairn {

/// A row or column among those of one rank.
using LocalIndex = std::int32_t;
/// A row or column among those of all ranks.
using GlobalIndex = std::int64_t;
/// A count of matrix entries or a position among them.
using Offset = std::int64_t;

using DefaultDevice = Kokkos::DefaultExecutionSpace::device_type;
using HostDevice = Kokkos::Device<Kokkos::DefaultHostExecutionSpace, Kokkos::HostSpace>;

namespace detail {

/// The trait that chooses the shape of a kernel: lanes and scratch memory, or plain loops.
template <class Device>
inline constexpr bool is_gpu =
    !Kokkos::SpaceAccessibility<typename Device::execution_space, Kokkos::HostSpace>::accessible;

template <class T>
KOKKOS_INLINE_FUNCTION constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
KOKKOS_INLINE_FUNCTION constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

KOKKOS_INLINE_FUNCTION constexpr Offset divide_up(Offset a, Offset b) { return (a + b - 1) / b; }

inline Offset power_of_two_at_least(double value) {
  Offset power = 1;
  while (static_cast<double>(power) < value) power *= 2;
  return power;
}

/// Well-mixed bits that depend on `index` and `salt` alone, so on no partition or back end.
KOKKOS_INLINE_FUNCTION std::uint32_t hash(GlobalIndex index, std::uint32_t salt) {
  auto bits = static_cast<std::uint32_t>(index) + 0x9e3779b9U * (salt + 1) +
              0x85ebca6bU * static_cast<std::uint32_t>(index >> 32);
  bits = (bits ^ (bits >> 16)) * 0x7feb352dU;
  bits = (bits ^ (bits >> 15)) * 0x846ca68bU;
  return bits ^ (bits >> 16);
}

/// hash() as a number in [-1, 1].
KOKKOS_INLINE_FUNCTION float noise(GlobalIndex index, std::uint32_t salt) {
  return static_cast<float>(hash(index, salt)) * 0x1p-31F - 1.0F;
}

}  // namespace detail
}  // namespace cairn
