#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/core/types.hpp>
#include <vector>

namespace cairn::detail {

/// A dense matrix on the host, by columns, of double or its complex type.
template <class Number>
struct SmallMatrix {
  SmallMatrix(int row_count, int column_count)
      : rows(row_count), columns(column_count), values(Offset{rows} * columns) {}

  Number& operator()(int i, int j) { return values[i + Offset{j} * rows]; }
  Number operator()(int i, int j) const { return values[i + Offset{j} * rows]; }

  SmallMatrix operator*(const SmallMatrix& right) const;
  SmallMatrix adjoint() const;
  bool is_finite() const;
  /// What lies beyond this matrix is zero.
  SmallMatrix block(int first_row, int first_column, int row_count, int column_count) const;
  void set_block(int first_row, int first_column, const SmallMatrix& part);

  /// For a Hermitian matrix: returns the eigenvalues in rising order, and becomes the eigenvectors.
  std::vector<double> diagonalize();

  /// For the Gram matrix G of some vectors: a Z with Z^H G Z = I. It leaves out combinations that
  /// cancel to `least_share` of their squared length, but not at the cost of the `leading` vectors.
  SmallMatrix orthonormalizer(int leading, double least_share) const;

  int rows;
  int columns;
  std::vector<Number> values;
};

extern template struct SmallMatrix<double>;
extern template struct SmallMatrix<Kokkos::complex<double>>;

}  // namespace cairn::detail
