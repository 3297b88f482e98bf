#pragma once

// Everything that differs between Kokkos versions or back ends.

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#define CAIRN_HAS_GPU
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define CAIRN_UNROLL _Pragma("unroll")
#define CAIRN_NO_UNROLL _Pragma("unroll 1")
#else
#define CAIRN_UNROLL
#define CAIRN_NO_UNROLL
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

/// Tells the compiler that a pointer leads into a team's scratch memory, which has its own, faster
/// instructions.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T* in_scratch(T* address) {
#if defined(__CUDA_ARCH__)
  __builtin_assume(__isShared(address));
#endif
  return address;
}

// Atomics among the threads of a team. Those of Kokkos hide from nvcc where the address lies.

KOKKOS_FORCEINLINE_FUNCTION int team_compare_exchange(int* address, int expected, int value) {
#if defined(__CUDA_ARCH__)
  return atomicCAS(address, expected, value);
#else
  return Kokkos::atomic_compare_exchange(address, expected, value);
#endif
}

KOKKOS_FORCEINLINE_FUNCTION int team_increment(int* address) {
#if defined(__CUDA_ARCH__)
  return atomicAdd(address, 1);
#else
  return Kokkos::atomic_fetch_add(address, 1);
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

/// The bus address of the GPU that this process uses, which is unique on its machine. Empty if
/// there is none.
inline std::string gpu_address() {
  char address[32] = {};
  [[maybe_unused]] int device = 0;
#if defined(KOKKOS_ENABLE_CUDA)
  if (cudaGetDevice(&device) != cudaSuccess ||
      cudaDeviceGetPCIBusId(address, sizeof address, device) != cudaSuccess)
    return {};
#elif defined(KOKKOS_ENABLE_HIP)
  if (hipGetDevice(&device) != hipSuccess ||
      hipDeviceGetPCIBusId(address, sizeof address, device) != hipSuccess)
    return {};
#endif
  return address;
}

}  // namespace cairn::detail
