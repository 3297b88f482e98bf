#pragma once

// Plain dense algebra on Reference matrices, to check preconditioners against.

#include <support/solve.hpp>

namespace cairn::test {

/// Gaussian elimination with row pivoting.
template <class Scalar>
std::vector<Scalar> solve_exactly(const Reference<Scalar>& a, std::vector<Scalar> b) {
  const std::size_t n = b.size();
  std::vector<std::vector<Scalar>> m(n, std::vector<Scalar>(n));
  a.for_each([&](GlobalIndex i, GlobalIndex j, Scalar value) { m[i][j] = value; });
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t i = k + 1; i < n; ++i) {
      if (detail::magnitude(m[i][k]) > detail::magnitude(m[k][k])) {
        std::swap(m[i], m[k]);
        std::swap(b[i], b[k]);
      }
      if (m[i][k] == Scalar{}) continue;
      const Scalar factor = m[i][k] / m[k][k];
      for (std::size_t j = k; j < n; ++j) m[i][j] -= factor * m[k][j];
      b[i] -= factor * b[k];
    }
  }
  for (std::size_t k = n; k-- > 0;) {
    for (std::size_t j = k + 1; j < n; ++j) b[k] -= m[k][j] * b[j];
    b[k] /= m[k][k];
  }
  return b;
}

/// The entries for which keeps(i, j) holds.
template <class Scalar, class Keeps>
Reference<Scalar> entries_where(const Reference<Scalar>& a, const Keeps& keeps) {
  Reference<Scalar> part(a.size(), a.columns);
  a.for_each([&](GlobalIndex i, GlobalIndex j, Scalar value) {
    if (keeps(i, j)) part(i, j) = value;
  });
  return part;
}

/// M b for the preconditioner that the options name.
template <class Scalar>
std::vector<Scalar> precondition(const DistCsrMatrix<Scalar>& matrix, const std::vector<Scalar>& b,
                                 Options options) {
  options.ksp.type = KrylovType::preonly;
  DistVector<Scalar> x(matrix.row_layout());
  const auto result = Solver(matrix, options).solve(distribute(matrix.row_layout(), b), x);
  CHECK(result.reason == Reason::converged_its);
  return gather(x);
}

}  // namespace cairn::test
