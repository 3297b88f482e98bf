#include "cufft.h"

#include <array>
#include <kissfft.hh>
#include <vector>

#include "device.hpp"

namespace {

/// The fastest axis comes first.
std::vector<std::array<std::size_t, 3>> plans;

}  // namespace

cufftResult cufftCreate(cufftHandle* plan) {
  *plan = static_cast<int>(plans.size());
  plans.emplace_back();
  return CUFFT_SUCCESS;
}

cufftResult cufftMakePlan3d(cufftHandle plan, int nx, int ny, int nz, cufftType,
                            std::size_t* work) {
  const auto& size = plans[plan] = {static_cast<std::size_t>(nz), static_cast<std::size_t>(ny),
                                    static_cast<std::size_t>(nx)};
  *work = size[0] * size[1] * size[2] * sizeof(cufftDoubleComplex);
  return CUFFT_SUCCESS;
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* from, cufftDoubleComplex* to,
                         int direction) {
  if (from != to) simulated::fail("only transforms in place are simulated");
  const auto transform = [=, sizes = plans[plan]] {
    const std::size_t points = sizes[0] * sizes[1] * sizes[2];
    for (std::size_t stride = 1; const std::size_t size : sizes) {
      const kissfft<double> fft(size, direction == CUFFT_INVERSE);
      std::vector<cufftDoubleComplex> line(size);
      for (std::size_t k = 0; k < points / size && size > 1; ++k) {
        cufftDoubleComplex* first = to + k / stride * stride * size + k % stride;
        fft.transform(first, line.data(), 0, 1, stride);
        for (std::size_t j = 0; j < size; ++j) first[j * stride] = line[j];
      }
      stride *= size;
    }
  };
  simulated::enqueue("cuFFT", transform, simulated::Reach::both_sides);
  return CUFFT_SUCCESS;
}
