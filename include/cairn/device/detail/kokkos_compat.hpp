#pragma once

// Everything that differs between Kokkos versions or back ends.

#include <Kokkos_Core.hpp>
#include <bit>
#include <cairn/device/detail/ptr.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#define CAIRN_HAS_GPU
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define CAIRN_UNROLL _Pragma("unroll")
#define CAIRN_NO_UNROLL _Pragma("unroll 1")
#else
#define CAIRN_UNROLL CAIRN_UNROLL_ON_CPU
#define CAIRN_NO_UNROLL
#endif

// For short loops over local arrays. Unrolled, the arrays stay in registers; unrolled only in part,
// the loop is vectorised first. nvcc knows no such pragmas.
#if defined(__GNUC__) && !defined(__NVCC__)
#define CAIRN_UNROLL_ON_CPU _Pragma("GCC unroll 8")
#define CAIRN_VECTORISE _Pragma("GCC unroll 4")
#else
#define CAIRN_UNROLL_ON_CPU
#define CAIRN_VECTORISE
#endif

namespace cairn::detail {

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

/// Asks a CPU to bring the place some `bytes` past a pointer into its cache. It need not exist.
template <class Pointer>
KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const Pointer& item,
                                          [[maybe_unused]] std::uintptr_t bytes = 0) {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not be moved past its array
  __builtin_prefetch(reinterpret_cast<void*>(address_of(item) + bytes));
#endif
}

/// For a CPU that reads a stream among scattered loads, which keep its own prefetcher too close
/// behind.
template <class Pointer>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_ahead_of(const Pointer& item,
                                                   std::uintptr_t bytes = 2048) {
  prefetch(item, bytes);
}

/// Whether to branch on a condition that nearly always holds. A CPU predicts it; on a GPU a branch
/// would keep loads from going out together, so there the answer is no and the general code runs.
KOKKOS_FORCEINLINE_FUNCTION bool takes_shortcut([[maybe_unused]] bool applies) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  return false;
#else
  return __builtin_expect(static_cast<long>(applies), 1) != 0;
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

/// Which of its thread's vector lanes the caller is.
template <class Member>
KOKKOS_FORCEINLINE_FUNCTION int lane_index([[maybe_unused]] const Member& member) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  return static_cast<int>(threadIdx.x);
#elif defined(__SYCL_DEVICE_ONLY__)
  return static_cast<int>(member.item().get_local_id(1));
#else
  return 0;
#endif
}

/// Waits for the other vector lanes of the caller's thread, and for what they wrote. Kokkos has no
/// such call, and only on CUDA do its vector loops end in one.
template <class Member>
KOKKOS_FORCEINLINE_FUNCTION void lane_barrier([[maybe_unused]] const Member& member) {
#if defined(__CUDA_ARCH__)
  const unsigned lanes = blockDim.x;
  __syncwarp(0xffffffffU >> (32 - lanes) << (threadIdx.y * lanes % 32));
#elif defined(__HIP_DEVICE_COMPILE__)
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#elif defined(__SYCL_DEVICE_ONLY__)
  sycl::group_barrier(member.item().get_sub_group());
#endif
}

KOKKOS_FORCEINLINE_FUNCTION int count_bits(std::uint32_t bits) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  return static_cast<int>(__popc(bits));
#else
  return std::popcount(bits);
#endif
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

/// Makes *item at least `value`, safely among threads.
template <class Device, class T>
KOKKOS_FORCEINLINE_FUNCTION void raise_to(Ptr<T> item, T value) {
  T* address = &*item;
#if defined(KOKKOS_ENABLE_SERIAL)
  if constexpr (std::is_same_v<typename Device::execution_space, Kokkos::Serial>) {
    *address = *address < value ? value : *address;
    return;
  }
#endif
  Kokkos::atomic_fetch_max(address, value);
}

// CUDA's and HIP's runtimes differ only in their names.
#if defined(KOKKOS_ENABLE_CUDA)
#define CAIRN_GPU(name) cuda##name
using GpuSpace = Kokkos::Cuda;
#elif defined(KOKKOS_ENABLE_HIP)
#define CAIRN_GPU(name) hip##name
using GpuSpace = Kokkos::HIP;
#endif

/// The memory space on the GPU of `space`. A default-constructed one lies on Kokkos's first.
template <class MemorySpace, class Space>
MemorySpace memory_space_of([[maybe_unused]] const Space& space) {
#if defined(CAIRN_HAS_GPU)
  if constexpr (std::is_same_v<Space, GpuSpace> && !std::is_same_v<MemorySpace, Kokkos::HostSpace>)
    return MemorySpace::impl_create(space.CAIRN_GPU(_device)(), space.CAIRN_GPU(_stream)());
#endif
  return MemorySpace();
}

/// The bytes that the driver could still hand out, where the back end can tell.
template <class MemorySpace, class Space = typename MemorySpace::execution_space>
std::optional<std::int64_t> free_bytes([[maybe_unused]] const Space& space = {}) {
#if defined(CAIRN_HAS_GPU)
  if constexpr (std::is_same_v<Space, GpuSpace> &&
                std::is_same_v<MemorySpace, GpuSpace::memory_space>) {
    std::size_t free = 0;
    std::size_t total = 0;
    // Kokkos, too, selects the GPU before each of its calls.
    if (CAIRN_GPU(SetDevice)(space.CAIRN_GPU(_device)()) == CAIRN_GPU(Success) &&
        CAIRN_GPU(MemGetInfo)(&free, &total) == CAIRN_GPU(Success))
      return static_cast<std::int64_t>(free);
  }
#endif
  return std::nullopt;
}

/// The bus address of the GPU of `space`, which is unique on its machine. Empty if there is none.
template <class Space>
std::string gpu_address([[maybe_unused]] const Space& space) {
  char address[32] = {};
#if defined(CAIRN_HAS_GPU)
  if constexpr (std::is_same_v<Space, GpuSpace>)
    std::ignore = CAIRN_GPU(DeviceGetPCIBusId)(address, sizeof address, space.CAIRN_GPU(_device)());
#endif
  return address;
}

}  // namespace cairn::detail
