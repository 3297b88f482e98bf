#pragma once

// The part of Kokkos that Cairn and its tests use, over the GPU of device.hpp.

#include <array>
#include <chrono>
#include <cmath>
#include <functional>
#include <vector>

#include "complex.hpp"
#include "cuda.hpp"
#include "launches.hpp"
#include "views.hpp"

#define KOKKOS_VERSION 40701
#define KOKKOS_ENABLE_CUDA
#define KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
#define KOKKOS_FUNCTION
#define KOKKOS_INLINE_FUNCTION inline
#define KOKKOS_FORCEINLINE_FUNCTION inline
#define KOKKOS_LAMBDA [=]

namespace Kokkos {

using std::cos, std::exp, std::fabs, std::hypot, std::isfinite, std::isnan, std::log, std::pow,
    std::sin, std::sqrt;

template <class T, std::size_t Size>
using Array = std::array<T, Size>;

template <class T>
T atomic_fetch_add(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, *address + value);
}
template <class T>
T atomic_fetch_min(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, std::min(*address, value));
}
template <class T>
T atomic_fetch_max(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, std::max(*address, value));
}

struct InitializationSettings {
  InitializationSettings& set_device_id(int /*device*/) { return *this; }
};

namespace Impl {
inline enum class Stage { before, running, after } stage = Stage::before;
inline std::vector<std::function<void()>> finalize_hooks;
}  // namespace Impl

inline void initialize(const InitializationSettings& /*settings*/ = {}) {
  simulated::report_faults();
  Impl::stage = Impl::Stage::running;
}
inline void initialize(int& /*argc*/, char** /*argv*/) { initialize(); }
inline void push_finalize_hook(std::function<void()> hook) {
  Impl::finalize_hooks.insert(Impl::finalize_hooks.begin(), std::move(hook));
}
inline void finalize() {
  for (const auto& hook : Impl::finalize_hooks) hook();
  fence();
  Impl::stage = Impl::Stage::after;
}
inline bool is_initialized() { return Impl::stage == Impl::Stage::running; }
inline bool is_finalized() { return Impl::stage == Impl::Stage::after; }
inline int device_id() { return 0; }

class Timer {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

namespace Profiling {
inline bool profileLibraryLoaded() { return Impl::events != Tools::Experimental::EventSet{}; }
inline void pushRegion(const std::string& name) {
  Impl::tell(Impl::events.push_region, name.c_str());
}
inline void popRegion() { Impl::tell(Impl::events.pop_region); }
}  // namespace Profiling

namespace Experimental {
inline std::vector<Cuda> partition_space(const Cuda& /*whole*/, const std::vector<int>& weights) {
  return std::vector<Cuda>(weights.size());
}
}  // namespace Experimental

}  // namespace Kokkos
