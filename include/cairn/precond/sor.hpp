#pragma once

#include <cairn/core/options.hpp>
#include <cairn/precond/detail/triangular_factors.hpp>
#include <cairn/precond/preconditioner.hpp>

namespace cairn::detail {

/// A sweep of SOR from zero on each rank's own block, or Gauss-Seidel if omega is one. Rows of one
/// colour are relaxed together.
template <class Scalar, class Device>
class Sor : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  Sor(const Matrix& matrix, const Options::Preconditioner& options)
      : Preconditioner<Scalar, Device>(matrix.row_layout()),
        options_(options),
        by_colours_(options.sor_ordering == SorOrdering::automatic
                        ? matrix.context().comm().any(!Factors::has_one_thread(matrix.context()))
                        : options.sor_ordering == SorOrdering::multicolor),
        factors_(matrix.context(), matrix.split().owned, by_colours_, 0) {
    Sor::refresh(matrix);
  }

  bool refresh(const Matrix& matrix) override {
    factors_.split(matrix.split().owned, options_.sor_omega);
    return true;
  }

  void apply(const Vector& x, Vector& y) const override {
    if (options_.sor_sweep == SorSweep::forward) return factors_.solve_lower(x.ptr(), y.ptr());
    if (options_.sor_sweep == SorSweep::backward) return factors_.solve_upper(x.ptr(), y.ptr());
    factors_.solve(x.ptr(), y.ptr(), 2 - options_.sor_omega);
  }

  std::string description() const override {
    return text("sor (", sor_sweep_names[static_cast<std::size_t>(options_.sor_sweep)],
                by_colours_ ? ", multicolour" : ", natural order", ", omega ", options_.sor_omega,
                ")");
  }

 private:
  using Factors = TriangularFactors<Scalar, Device>;

  Options::Preconditioner options_;
  bool by_colours_;
  Factors factors_;
};

}  // namespace cairn::detail
