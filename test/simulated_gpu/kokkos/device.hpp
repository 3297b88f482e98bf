#pragma once

// A GPU simulated on one core, so that Cairn's CUDA paths can be tested where there is none. It is
// as unkind as CUDA allows:
//
// - Kernels and copies wait in a queue until the host fences.
// - The host cannot touch device memory, nor a kernel the host's heap. That needs a CPU with
//   protection keys.
// - Fresh memory holds garbage, and an allocation ends at a guard page.
// - Blocks and lanes run in another order at each launch, each lane as far as its next barrier.
//
// It tells nothing of speed, nor of what nvcc accepts.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace simulated {

enum class Memory { host, pinned, device };

inline constexpr std::size_t device_bytes = std::size_t{6} << 30;

/// Throws if the device is full.
void* allocate(Memory memory, std::size_t bytes);
void deallocate(Memory memory, void* address, std::size_t bytes);
std::size_t free_bytes();

/// Ends the program, and names the kernel that runs.
[[noreturn]] void fail(const char* cause);
void report_faults();

enum class Reach { device_only, both_sides };

void enqueue(std::string label, Reach reach, std::span<const std::byte> work,
             void (*run)(const void*));
void synchronize();

/// As CUDA does, it copies the bytes of `work` and calls no constructor.
template <class Work>
void enqueue(const std::string& label, const Work& work, Reach reach = Reach::device_only) {
  enqueue(label, reach, std::as_bytes(std::span(&work, 1)),
          [](const void* bytes) { (*static_cast<const Work*>(bytes))(); });
}

/// A permutation of the numbers below `count`, which differs from launch to launch.
class Shuffle {
 public:
  explicit Shuffle(std::int64_t count);
  std::int64_t operator[](std::int64_t k) const { return (first_ + k * stride_) % count_; }

 private:
  std::int64_t count_;
  std::int64_t first_;
  std::int64_t stride_;
};

}  // namespace simulated
