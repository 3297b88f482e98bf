#pragma once

// Left to itself, nvcc saves registers by moving each load down to its use, so that a thread has
// only two or three in flight. Told how many registers it may take, it keeps loads together. That
// costs threads, so only a kernel that was measured to gain names its `Bounds`.

#include <Kokkos_Core.hpp>
#include <cairn/device/detail/hardware.hpp>
#include <type_traits>

namespace cairn::detail {

using AnyBounds = Kokkos::LaunchBounds<0, 0>;

/// Stated as one large team: asking for several smaller teams would fail on a GPU that cannot hold
/// their scratch memory.
template <unsigned Registers>
using RegisterBudget =
    Kokkos::LaunchBounds<registers_per_team / Registers / threads_per_team * threads_per_team, 1>;

/// What suits most such kernels.
using GroupedLoads = RegisterBudget<80>;

template <class Body>
struct BoundsType : std::type_identity<AnyBounds> {};
template <class Body>
  requires requires { typename Body::Bounds; }
struct BoundsType<Body> : std::type_identity<typename Body::Bounds> {};

template <class Body>
using BoundsOf = typename BoundsType<Body>::type;

}  // namespace cairn::detail
