#pragma once

#include <cairn/precond/detail/swept_factors.hpp>
#include <cairn/precond/detail/triangular_factors.hpp>
#include <cairn/precond/preconditioner.hpp>

namespace cairn {

/// ILU(k) in the natural order: exact on each rank's own block, or else by Jacobi sweeps that reach
/// across ranks. It reads -pc_factor_levels and -pc_factor_sweeps.
template <class Scalar, class Device = DefaultDevice>
class Ilu : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  explicit Ilu(const Matrix& matrix, const Options& options = {})
      : Preconditioner<Scalar, Device>(matrix, options),
        levels_(options.pc.factor_levels),
        sweeps_(options.pc.factor_sweeps) {
    matrix.context().comm().collectively([&] {
      if (sweeps_ == 0) exact_.emplace(matrix.context(), matrix.split().owned, levels_);
      Ilu::take_values(matrix);
    });
  }

  void apply(const Vector& x, Vector& y) const override {
    this->require_operands(x, y);
    if (exact_) return exact_->solve(x.ptr(), y.ptr());
    swept_->solve(x, y, sweeps_);
  }

  bool keeps_symmetry() const override { return sweeps_ == 0; }

  std::string description() const override {
    return detail::text("ilu(", levels_,
                        exact_ ? ") on each rank" : detail::text(") by ", sweeps_, " sweeps"));
  }

 private:
  bool take_values(const Matrix& matrix) override {
    if (exact_) exact_->eliminate(matrix.split().owned);
    if (!exact_) swept_.emplace(matrix.split(), levels_);
    return true;
  }

  int levels_;
  int sweeps_;
  std::optional<detail::TriangularFactors<Scalar, Device>> exact_;
  std::optional<detail::SweptFactors<Scalar, Device>> swept_;
};

}  // namespace cairn
