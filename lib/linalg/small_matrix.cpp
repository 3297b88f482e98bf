#include <algorithm>
#include <cairn/core/error.hpp>
#include <cairn/linalg/detail/small_matrix.hpp>

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names
extern "C" {
void dsyev_(const char* job, const char* triangle, const int* n, double* a, const int* stride,
            double* values, double* work, const int* work_size, int* info, std::size_t,
            std::size_t);
void zheev_(const char* job, const char* triangle, const int* n, void* a, const int* stride,
            double* values, void* work, const int* work_size, double* real_work, int* info,
            std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace cairn::detail {
namespace {

// Combinations of the columns of `basis` that are orthonormal under `gram`.
template <class Number>
SmallMatrix<Number> orthonormal_part(const SmallMatrix<Number>& gram,
                                     const SmallMatrix<Number>& basis, double least_share) {
  auto vectors = basis.adjoint() * gram * basis;
  const auto squares = vectors.diagonalize();
  const auto lost =
      static_cast<int>(std::ranges::upper_bound(squares, least_share) - squares.begin());
  for (int j = lost; j < vectors.columns; ++j) {
    for (int i = 0; i < vectors.rows; ++i) vectors(i, j) /= std::sqrt(squares[j]);
  }
  return basis * vectors.block(0, lost, vectors.rows, vectors.columns - lost);
}

}  // namespace

template <class Number>
SmallMatrix<Number> SmallMatrix<Number>::operator*(const SmallMatrix& right) const {
  SmallMatrix product(rows, right.columns);
  for (int j = 0; j < right.columns; ++j) {
    for (int k = 0; k < columns; ++k) {
      const Number factor = right(k, j);
      if (factor == Number{}) continue;
      for (int i = 0; i < rows; ++i) product(i, j) += (*this)(i, k) * factor;
    }
  }
  return product;
}

template <class Number>
SmallMatrix<Number> SmallMatrix<Number>::adjoint() const {
  SmallMatrix result(columns, rows);
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) result(j, i) = conjugate((*this)(i, j));
  }
  return result;
}

template <class Number>
SmallMatrix<Number> SmallMatrix<Number>::block(int first_row, int first_column, int row_count,
                                               int column_count) const {
  SmallMatrix part(row_count, column_count);
  for (int j = 0; j < smaller(column_count, columns - first_column); ++j) {
    for (int i = 0; i < smaller(row_count, rows - first_row); ++i)
      part(i, j) = (*this)(first_row + i, first_column + j);
  }
  return part;
}

template <class Number>
void SmallMatrix<Number>::set_block(int first_row, int first_column, const SmallMatrix& part) {
  for (int j = 0; j < part.columns; ++j) {
    for (int i = 0; i < part.rows; ++i) (*this)(first_row + i, first_column + j) = part(i, j);
  }
}

template <class Number>
bool SmallMatrix<Number>::is_finite() const {
  return std::ranges::all_of(values, [](Number value) { return detail::is_finite(value); });
}

template <class Number>
std::vector<double> SmallMatrix<Number>::diagonalize() {
  std::vector<double> eigenvalues(rows);
  if (rows == 0) return eigenvalues;
  const int work_size = 3 * rows;
  std::vector<Number> work(work_size);
  int info = 0;
  if constexpr (is_complex<Number>) {
    std::vector<double> real_work(work_size);
    zheev_("V", "U", &rows, values.data(), &rows, eigenvalues.data(), work.data(), &work_size,
           real_work.data(), &info, 1, 1);
  } else {
    dsyev_("V", "U", &rows, values.data(), &rows, eigenvalues.data(), work.data(), &work_size,
           &info, 1, 1);
  }
  if (info != 0) throw Error("LAPACK could not find the eigenvalues of a projected matrix");
  return eigenvalues;
}

template <class Number>
SmallMatrix<Number> SmallMatrix<Number>::orthonormalizer(int leading, double least_share) const {
  SmallMatrix unit(rows, rows);
  for (int i = 0; i < rows; ++i) {
    const double square = real_part((*this)(i, i));
    unit(i, i) = square > 0 ? 1 / std::sqrt(square) : 0;
  }
  const auto first = orthonormal_part(*this, unit.block(0, 0, rows, leading), least_share);
  auto others = unit.block(0, leading, rows, rows - leading);
  const auto along_first = first * (first.adjoint() * *this * others);
  for (std::size_t e = 0; e < others.values.size(); ++e) others.values[e] -= along_first.values[e];
  const auto second = orthonormal_part(*this, others, least_share);
  auto both = first.block(0, 0, rows, first.columns + second.columns);
  both.set_block(0, first.columns, second);
  return both;
}

template struct SmallMatrix<double>;
template struct SmallMatrix<Kokkos::complex<double>>;

}  // namespace cairn::detail
