#pragma once

// Everything that differs between Kokkos versions or back ends.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <optional>
#include <type_traits>

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define CAIRN_UNROLL _Pragma("unroll")
#else
#define CAIRN_UNROLL
#endif

namespace cairn::detail {

#if KOKKOS_VERSION >= 30700
namespace math = Kokkos;
#else
namespace math = Kokkos::Experimental;
#endif

/// Host memory that the device can copy to and from while the host goes on.
#if KOKKOS_VERSION >= 40000 && defined(KOKKOS_HAS_SHARED_HOST_PINNED_SPACE)
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

template <class ExecutionSpace>
void fence(const ExecutionSpace& space) {
#if KOKKOS_VERSION >= 30600
  space.fence("cairn::fence");
#else
  space.fence();
#endif
}

/// The bytes that the driver could still hand out, where the back end can tell.
template <class MemorySpace>
std::optional<std::int64_t> free_bytes() {
  [[maybe_unused]] std::size_t free = 0;
  [[maybe_unused]] std::size_t total = 0;
#if defined(KOKKOS_ENABLE_CUDA)
  if (std::is_same_v<MemorySpace, Kokkos::CudaSpace> &&
      cudaMemGetInfo(&free, &total) == cudaSuccess) {
    return static_cast<std::int64_t>(free);
  }
#elif defined(KOKKOS_ENABLE_HIP)
  if (std::is_same_v<MemorySpace, Kokkos::HIPSpace> && hipMemGetInfo(&free, &total) == hipSuccess) {
    return static_cast<std::int64_t>(free);
  }
#endif
  return std::nullopt;
}

}  // namespace cairn::detail
