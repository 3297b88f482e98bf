#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "device.hpp"

namespace Kokkos {

namespace Tools {

struct SpaceHandle {
  const char* name;
};

namespace Experimental {

struct EventSet {
  using OnKernel = void (*)(const char*, std::uint32_t, std::uint64_t*);
  using OnMemory = void (*)(SpaceHandle, const char*, const void*, std::uint64_t);
  OnKernel begin_parallel_for;
  OnKernel begin_parallel_reduce;
  OnKernel begin_parallel_scan;
  OnMemory allocate_data;
  OnMemory deallocate_data;
  void (*begin_deep_copy)(SpaceHandle, const char*, const void*, SpaceHandle, const char*,
                          const void*, std::uint64_t);
  void (*push_region)(const char*);
  void (*pop_region)();

  bool operator==(const EventSet&) const = default;
};

inline EventSet events{};
inline EventSet get_callbacks() { return events; }
inline void set_callbacks(EventSet set) { events = set; }

#define SIMULATED_EVENT(name) \
  inline void set_##name##_callback(decltype(EventSet::name) callback) { events.name = callback; }
SIMULATED_EVENT(begin_parallel_for)
SIMULATED_EVENT(begin_parallel_reduce)
SIMULATED_EVENT(begin_parallel_scan)
SIMULATED_EVENT(allocate_data)
SIMULATED_EVENT(deallocate_data)
SIMULATED_EVENT(begin_deep_copy)
SIMULATED_EVENT(push_region)
SIMULATED_EVENT(pop_region)

}  // namespace Experimental
}  // namespace Tools

namespace Impl {

using Tools::Experimental::events;

template <class... Arguments>
void tell(void (*callback)(Arguments...), std::type_identity_t<Arguments>... arguments) {
  if (callback != nullptr) callback(arguments...);
}

template <bool IsGpu>
struct ExecutionSpace;

}  // namespace Impl

template <class ExecutionSpace, class MemorySpace>
struct Device {  // NOLINT(bugprone-crtp-constructor-accessibility): it also stands alone
  using execution_space = ExecutionSpace;
  using memory_space = MemorySpace;
  using device_type = Device;
};

template <simulated::Memory Kind>
struct MemorySpace
    : Device<Impl::ExecutionSpace<Kind == simulated::Memory::device>, MemorySpace<Kind>> {
  static constexpr bool host_reaches = Kind != simulated::Memory::device;
  static constexpr bool gpu_reaches = Kind != simulated::Memory::host;

  static const char* name() {
    return !gpu_reaches ? "Host" : host_reaches ? "CudaHostPinned" : "Cuda";
  }
  static MemorySpace impl_create(int /*device*/, int /*stream*/) { return {}; }

  void* allocate(const char* label, std::size_t bytes) const {
    void* address = simulated::allocate(Kind, bytes);
    Impl::tell(Impl::events.allocate_data, {name()}, label, address, bytes);
    return address;
  }
  void deallocate(const char* label, void* address, std::size_t bytes) const {
    Impl::tell(Impl::events.deallocate_data, {name()}, label, address, bytes);
    simulated::deallocate(Kind, address, bytes);
  }
};

using HostSpace = MemorySpace<simulated::Memory::host>;
using SharedHostPinnedSpace = MemorySpace<simulated::Memory::pinned>;
using CudaSpace = MemorySpace<simulated::Memory::device>;

/// All instances share the one queue.
template <bool IsGpu>
struct Impl::ExecutionSpace
    : Device<ExecutionSpace<IsGpu>, std::conditional_t<IsGpu, CudaSpace, HostSpace>> {
  static constexpr bool is_gpu = IsGpu;

  static const char* name() { return IsGpu ? "Cuda" : "Serial"; }
  int concurrency() const { return IsGpu ? 132 * 2048 : 1; }
  int cuda_device() const { return 0; }
  int cuda_stream() const { return 0; }
  void fence(const std::string& /*label*/ = {}) const {
    if (IsGpu) simulated::synchronize();
  }
  bool operator==(const ExecutionSpace&) const { return true; }
};

using Cuda = Impl::ExecutionSpace<true>;
using Serial = Impl::ExecutionSpace<false>;
using DefaultExecutionSpace = Cuda;
using DefaultHostExecutionSpace = Serial;

template <class Space, class Memory>
struct SpaceAccessibility {
  static constexpr bool accessible =
      Space::execution_space::is_gpu ? Memory::gpu_reaches : Memory::host_reaches;
};

inline void fence(const std::string& /*label*/ = {}) { simulated::synchronize(); }

}  // namespace Kokkos
