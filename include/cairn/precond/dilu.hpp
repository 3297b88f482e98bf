#pragma once

#include <cairn/precond/detail/coloured_factors.hpp>
#include <cairn/precond/preconditioner.hpp>

namespace cairn {

/// Diagonal ILU of each rank's own block: (E + L) E^-1 (E + U), with A's own triangles and the E
/// that gives it A's diagonal. It goes by nodes, one colour at a time.
template <class Scalar, class Device = DefaultDevice>
class Dilu : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  explicit Dilu(const Matrix& matrix)
      : Preconditioner<Scalar, Device>(matrix), factors_(matrix.context().comm().collectively([&] {
          return detail::ColouredFactors<Scalar, Device>(matrix, this->facts().is_hermitian, true,
                                                         1);
        })) {}

  void apply(const Vector& x, Vector& y) const override {
    this->require_operands(x, y);
    factors_.solve(x.ptr(), y.ptr(), SorSweep::symmetric);
  }

  std::string description() const override { return "dilu (" + factors_.description() + ")"; }

 private:
  bool take_values(const Matrix& matrix) override {
    factors_.take_values(matrix.split().owned);
    return true;
  }

  detail::ColouredFactors<Scalar, Device> factors_;
};

}  // namespace cairn
