#include <algorithm>
#include <cairn/core/dense.hpp>
#include <cairn/core/error.hpp>
#include <cairn/core/scalar.hpp>

using Complex = Kokkos::complex<double>;

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names
extern "C" {
void dgesv_(const int* n, const int* nrhs, double* a, const int* lda, int* pivots, double* b,
            const int* ldb, int* info);
void zgesv_(const int* n, const int* nrhs, Complex* a, const int* lda, int* pivots, Complex* b,
            const int* ldb, int* info);
void dgelss_(const int* m, const int* n, const int* nrhs, double* a, const int* lda, double* b,
             const int* ldb, double* s, const double* rcond, int* rank, double* work,
             const int* lwork, int* info);
void zgelss_(const int* m, const int* n, const int* nrhs, Complex* a, const int* lda, Complex* b,
             const int* ldb, double* s, const double* rcond, int* rank, Complex* work,
             const int* lwork, double* rwork, int* info);
void dsterf_(const int* n, double* d, double* e, int* info);
}
// NOLINTEND(readability-identifier-naming)

namespace cairn::detail {
namespace {

template <class T>
std::vector<T> identity(std::size_t n) {
  std::vector<T> matrix(n * n);
  for (std::size_t i = 0; i < n; ++i) matrix[i * n + i] = 1;
  return matrix;
}

template <class T>
double frobenius_norm(const std::vector<T>& matrix) {
  double sum = 0;
  for (const T& value : matrix) sum += squared(value);
  return std::sqrt(sum);
}

}  // namespace

template <class T>
int invert(std::vector<T>& matrix, int size, double tolerance) {
  if (size == 0) return 0;
  const auto n = static_cast<std::size_t>(size);
  const double norm = frobenius_norm(matrix);
  if (!std::isfinite(norm)) return size;  // the solve will meet the NaN and report it

  auto factors = matrix;
  auto inverse = identity<T>(n);
  std::vector<int> pivots(n);
  int info = 0;
  if constexpr (is_complex<T>) {
    zgesv_(&size, &size, factors.data(), &size, pivots.data(), inverse.data(), &size, &info);
  } else {
    dgesv_(&size, &size, factors.data(), &size, pivots.data(), inverse.data(), &size, &info);
  }
  int rank = size;
  // The inverse's norm bounds the smallest singular value, so the slow SVD is seldom needed.
  if (info != 0 || !(frobenius_norm(inverse) * tolerance < 1)) {
    inverse = identity<T>(n);
    std::vector<double> singular_values(n);
    const int work_size = 70 * size;
    std::vector<T> work(static_cast<std::size_t>(work_size));
    // LAPACK's cut is relative to the largest singular value, which is near the largest entry.
    double largest = tolerance;
    for (const T& value : matrix) largest = std::max(largest, magnitude(value));
    const double relative = std::min(0.5, tolerance / largest);
    if constexpr (is_complex<T>) {
      std::vector<double> real_work(5 * n);
      zgelss_(&size, &size, &size, matrix.data(), &size, inverse.data(), &size,
              singular_values.data(), &relative, &rank, work.data(), &work_size, real_work.data(),
              &info);
    } else {
      dgelss_(&size, &size, &size, matrix.data(), &size, inverse.data(), &size,
              singular_values.data(), &relative, &rank, work.data(), &work_size, &info);
    }
    if (info != 0) throw Error("LAPACK's singular value decomposition did not converge");
  }
  matrix = std::move(inverse);
  return rank;
}

template int invert(std::vector<double>&, int, double);
template int invert(std::vector<Complex>&, int, double);

double top_eigenvalue(std::vector<double> diagonal, std::vector<double> off_diagonal) {
  const auto size = static_cast<int>(diagonal.size());
  off_diagonal.resize(diagonal.size());
  int info = 0;
  dsterf_(&size, diagonal.data(), off_diagonal.data(), &info);
  return info == 0 ? diagonal.back() : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace cairn::detail
