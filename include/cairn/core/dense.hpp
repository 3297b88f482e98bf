#pragma once

// Small dense problems on the host, through LAPACK. Matrices are square and stored by columns.

#include <Kokkos_Core.hpp>
#include <vector>

namespace cairn::detail {

/// Replaces a matrix by its inverse or, if it has singular values below `tolerance`, by the
/// pseudo-inverse without them. Returns the rank. T is double or Kokkos::complex<double>.
template <class T>
int invert(std::vector<T>& matrix, int size, double tolerance);

/// The largest eigenvalue of a symmetric tridiagonal matrix.
double top_eigenvalue(std::vector<double> diagonal, std::vector<double> off_diagonal);

}  // namespace cairn::detail
