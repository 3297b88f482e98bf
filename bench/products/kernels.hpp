#pragma once

// Kokkos Kernels' products behind a plain interface. nvcc takes minutes on them, so kernels.cpp
// includes no header of Cairn's and is not compiled again when those change.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace cairn::bench {

/// Borrowed arrays in the default execution space's memory, with sorted rows.
struct CsrArrays {
  int row_count;
  int column_count;
  std::int64_t entries;
  const std::int64_t* offsets;
  int* columns;
  double* values;
};

/// A matrix of any library, which lives as long as this does.
struct AnyMatrix {
  std::int64_t entries = 0;
  /// y = M x, in device memory.
  std::function<void(double* x, double* y)> apply;
};

/// One library's products of A and P. Each throws if the library fails.
struct Contender {
  std::string name;
  AnyMatrix a;
  std::function<AnyMatrix()> multiply;
  std::function<AnyMatrix()> ptap;
};

/// Kokkos Kernels' own kernels, and its cuSPARSE path if the build has it.
std::vector<Contender> kernels_contenders(const CsrArrays& a, const CsrArrays& p);

}  // namespace cairn::bench
