#pragma once

#include <cairn/precond/detail/triangular_factors.hpp>
#include <cairn/precond/preconditioner.hpp>

namespace cairn::detail {

/// ILU(k) of each rank's own block, in the natural order.
template <class Scalar, class Device>
class Ilu : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  Ilu(const Matrix& matrix, int levels)
      : Preconditioner<Scalar, Device>(matrix.row_layout()),
        levels_(levels),
        factors_(matrix.context(), matrix.split().owned, false, levels) {
    Ilu::refresh(matrix);
  }

  bool refresh(const Matrix& matrix) override {
    factors_.eliminate(matrix.split().owned);
    return true;
  }

  void apply(const Vector& x, Vector& y) const override { factors_.solve(x.ptr(), y.ptr()); }

  std::string description() const override { return text("ilu(", levels_, ") on each rank"); }

 private:
  int levels_;
  TriangularFactors<Scalar, Device> factors_;
};

}  // namespace cairn::detail
