#pragma once

#include <array>
#include <cairn/device/detail/executor.hpp>
#include <functional>

namespace cairn::detail {

/// Where transforms run: under CUDA in cuFFT, and otherwise in KissFFT.
#if defined(KOKKOS_ENABLE_CUDA)
using FftDevice = DefaultDevice;
#else
using FftDevice = HostDevice;
#endif

/// The points of a grid along each axis. The first axis is the fastest in memory.
using GridSize = std::array<int, 3>;

/// Discrete Fourier transforms of a grid, in place and unscaled.
class Fft {
 public:
  using Complex = Kokkos::complex<double>;

  /// Whether Cairn was built with a library for it.
  static bool is_available();
  /// Whether it also runs on the side where a Device's arrays lie.
  template <class Device>
  static bool is_at_hand() {
    return is_available() && is_gpu<Device> == is_gpu<FftDevice>;
  }
  /// The least size from `least` on that is quick to transform.
  static int good_size(int least);

  /// Each size must be a good one. Throws Error if there is no library.
  Fft(const Executor<FftDevice>& executor, GridSize size);

  /// Outside its first `used` points along each axis, the grid holds zeros.
  void forward(Ptr<Complex> grid, GridSize used) const { transform_(grid, used, false); }
  /// Only that part of the result is wanted.
  void inverse(Ptr<Complex> grid, GridSize used) const { transform_(grid, used, true); }

 private:
  std::function<void(Ptr<Complex>, GridSize, bool)> transform_;
};

}  // namespace cairn::detail
