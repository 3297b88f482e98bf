#include <cairn/core/error.hpp>
#include <cairn/device/detail/fft.hpp>

#if defined(KOKKOS_ENABLE_CUDA)
#include <cufft.h>
#elif defined(CAIRN_WITH_KISSFFT)
#include <kissfft.hh>
#endif

namespace cairn::detail {

int Fft::good_size(int least) {
  for (int size = least;; ++size) {
    int rest = size;
    for (const int factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return size;
  }
}

#if defined(KOKKOS_ENABLE_CUDA)

bool Fft::is_available() { return true; }

Fft::Fft(const Executor<FftDevice>& executor, GridSize size) {
  const auto check = [](cufftResult result) {
    if (result != CUFFT_SUCCESS) throw Error(text("cuFFT failed with the code ", int{result}));
  };
  // A plan belongs to the GPU that is current.
  cudaSetDevice(executor.space().cuda_device());
  cufftHandle plan = 0;
  check(cufftCreate(&plan));
  const std::shared_ptr<void> owner(nullptr, [plan](void*) { cufftDestroy(plan); });
  check(cufftSetAutoAllocation(plan, 0));
  std::size_t bytes = 0;
  check(size[2] > 1 ? cufftMakePlan3d(plan, size[2], size[1], size[0], CUFFT_Z2Z, &bytes)
                    : cufftMakePlan2d(plan, size[1], size[0], CUFFT_Z2Z, &bytes));
  const auto work = executor.allocate<char>("cairn::fft", static_cast<Offset>(bytes));
  check(cufftSetWorkArea(plan, work.data()));
  check(cufftSetStream(plan, executor.space().cuda_stream()));
  transform_ = [plan, owner, work, check](Ptr<Complex> grid, GridSize, bool is_inverse) {
    auto* data = reinterpret_cast<cufftDoubleComplex*>(grid);
    check(cufftExecZ2Z(plan, data, data, is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD));
  };
}

#elif defined(CAIRN_WITH_KISSFFT)

namespace {

// The lines along one axis. On the later axes they lie within `used`.
void transform_lines(const Executor<FftDevice>& executor, std::complex<double>* grid, GridSize size,
                     GridSize used, int axis, bool is_inverse) {
  const std::array<Offset, 3> stride{1, size[0], Offset{size[0]} * size[1]};
  const int near = axis == 0 ? 1 : 0;
  const int far = axis == 2 ? 1 : 2;
  const auto count = [&](int other) { return other > axis ? used[other] : size[other]; };
  const kissfft<double> plan(size[axis], is_inverse);
  executor.for_each("cairn::fft", count(far), [&](Offset plane) {
    std::vector<std::complex<double> > line(size[axis]);
    for (Offset k = 0; k < count(near); ++k) {
      std::complex<double>* first = grid + plane * stride[far] + k * stride[near];
      plan.transform(first, line.data(), 0, 1, stride[axis]);
      for (int j = 0; j < (is_inverse ? used : size)[axis]; ++j) first[j * stride[axis]] = line[j];
    }
  });
  executor.fence();
}

}  // namespace

bool Fft::is_available() { return true; }

Fft::Fft(const Executor<FftDevice>& executor, GridSize size)
    : transform_([executor, size](Ptr<Complex> grid, GridSize used, bool is_inverse) {
        auto* data = reinterpret_cast<std::complex<double>*>(
            bare(grid, Offset{size[0]} * size[1] * size[2]));
        for (int step = 0; step < 3; ++step) {
          const int axis = is_inverse ? 2 - step : step;
          if (size[axis] > 1) transform_lines(executor, data, size, used, axis, is_inverse);
        }
      }) {}

#else

bool Fft::is_available() { return false; }

Fft::Fft(const Executor<FftDevice>& /*executor*/, GridSize /*size*/) {
  throw Error("-pc_type green needs KissFFT, which was not found when Cairn was built");
}

#endif

}  // namespace cairn::detail
