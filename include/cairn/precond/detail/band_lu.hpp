#pragma once

#include <cairn/linalg/host_rows.hpp>
#include <vector>

namespace cairn::detail {

/// An order of a square matrix's rows that gathers its entries near the diagonal.
struct Band {
  /// Reverse Cuthill-McKee, on the pattern made symmetric.
  Band(const std::vector<Offset>& offsets, const std::vector<GlobalIndex>& columns);

  /// The arithmetic that LU takes, and the numbers that it stores.
  double operations() const { return 2.0 * static_cast<double>(position.size()) * width * width; }
  double stored() const { return static_cast<double>(position.size()) * (3.0 * width + 1); }

  std::vector<int> position;
  /// The furthest that an entry lies from the diagonal.
  int width = 0;
};

/// LAPACK's banded LU with partial pivoting. T is double or Kokkos::complex<double>.
template <class T>
class BandLu {
 public:
  BandLu(const HostRows<T>& matrix, Band band);

  /// Replaces b by the solution.
  void solve(std::vector<T>& b) const;

 private:
  Band band_;
  std::vector<double> row_scales_;
  std::vector<T> factors_;
  std::vector<int> pivots_;
};

}  // namespace cairn::detail
