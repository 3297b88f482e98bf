#pragma once

// The part of cuFFT that Cairn calls, by KissFFT.

#include <complex>

// NOLINTBEGIN(readability-identifier-naming): the names are cuFFT's
using cufftHandle = int;
using cufftDoubleComplex = std::complex<double>;
enum cufftResult { CUFFT_SUCCESS };
enum cufftType { CUFFT_Z2Z };
enum cufftDirection { CUFFT_FORWARD, CUFFT_INVERSE };

cufftResult cufftCreate(cufftHandle* plan);
/// The last size is that of the fastest axis.
cufftResult cufftMakePlan3d(cufftHandle plan, int nx, int ny, int nz, cufftType, std::size_t* work);
cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* from, cufftDoubleComplex* to,
                         int direction);

inline cufftResult cufftMakePlan2d(cufftHandle plan, int nx, int ny, cufftType type,
                                   std::size_t* work) {
  return cufftMakePlan3d(plan, 1, nx, ny, type, work);
}
inline cufftResult cufftDestroy(cufftHandle) { return CUFFT_SUCCESS; }
inline cufftResult cufftSetAutoAllocation(cufftHandle, int) { return CUFFT_SUCCESS; }
inline cufftResult cufftSetWorkArea(cufftHandle, void*) { return CUFFT_SUCCESS; }
inline cufftResult cufftSetStream(cufftHandle, int) { return CUFFT_SUCCESS; }
// NOLINTEND(readability-identifier-naming)
