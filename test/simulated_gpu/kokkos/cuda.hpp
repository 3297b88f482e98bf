#pragma once

// The little that Cairn takes from CUDA itself. No threads run at once, so atomics are plain.

#include <bit>
#include <cstdio>

#include "device.hpp"
#include "teams.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's
#define __CUDA_ARCH__ 900
#define __builtin_assume(fact) ((fact) ? void() : simulated::fail("a false assumption"))

struct dim3 {
  unsigned x;
  unsigned y;
};
#define threadIdx                                     \
  (dim3{static_cast<unsigned>(simulated::place.lane), \
        static_cast<unsigned>(simulated::place.thread)})
#define blockDim                                       \
  (dim3{static_cast<unsigned>(simulated::shape.lanes), \
        static_cast<unsigned>(simulated::shape.threads)})

inline void __syncwarp(unsigned mask) {
  const unsigned first = threadIdx.y * blockDim.x % 32;
  if (mask != ((1ULL << blockDim.x) - 1) << first) simulated::fail("a mask of other lanes");
  simulated::meet(simulated::Among::lanes);
}

inline bool __isShared(const void* address) {
  return address >= simulated::scratch() &&
         address <= simulated::scratch() + simulated::shape.scratch_bytes;
}

inline int __popc(unsigned bits) { return std::popcount(bits); }

inline int atomicCAS(int* address, int expected, int value) {
  const int old = *address;
  if (old == expected) *address = value;
  return old;
}

inline int atomicAdd(int* address, int value) { return (*address += value) - value; }

enum cudaError_t { cudaSuccess };

inline cudaError_t cudaSetDevice(int /*device*/) { return cudaSuccess; }

inline cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

inline cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = simulated::free_bytes();
  *total = simulated::device_bytes;
  return cudaSuccess;
}

inline cudaError_t cudaDeviceGetPCIBusId(char* address, int size, int /*device*/) {
  std::snprintf(address, size, "simulated");
  return cudaSuccess;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
