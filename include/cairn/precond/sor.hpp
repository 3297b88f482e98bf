#pragma once

#include <cairn/precond/detail/coloured_factors.hpp>
#include <cairn/precond/detail/triangular_factors.hpp>
#include <cairn/precond/preconditioner.hpp>

namespace cairn {

/// A sweep of SOR from zero on each rank's own block, or Gauss-Seidel if omega is one. It goes row
/// by row, or else by nodes and one colour at a time. It reads the -pc_sor options.
template <class Scalar, class Device = DefaultDevice>
class Sor : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  explicit Sor(const Matrix& matrix, const Options& options = {})
      : Preconditioner<Scalar, Device>(matrix, options),
        omega_(options.pc.sor_omega),
        sweep_(options.pc.sor_sweep) {
    const Context& context = matrix.context();
    const bool by_colours = options.pc.sor_ordering == SorOrdering::automatic
                                ? context.comm().any(!Natural::has_one_thread(context))
                                : options.pc.sor_ordering == SorOrdering::multicolor;
    context.comm().collectively([&] {
      if (by_colours) {
        coloured_.emplace(matrix, this->facts().is_hermitian, false, omega_);
      } else {
        natural_.emplace(context, matrix.split().owned, 0).split(matrix.split().owned, omega_);
      }
    });
  }

  void apply(const Vector& x, Vector& y) const override {
    this->require_operands(x, y);
    const double weight = sweep_ == SorSweep::symmetric ? 2 - omega_ : 1;
    if (coloured_) return coloured_->solve(x.ptr(), y.ptr(), sweep_, weight);
    if (sweep_ == SorSweep::forward) return natural_->solve_lower(x.ptr(), y.ptr());
    if (sweep_ == SorSweep::backward) return natural_->solve_upper(x.ptr(), y.ptr());
    natural_->solve(x.ptr(), y.ptr(), weight);
  }

  bool keeps_symmetry() const override { return sweep_ == SorSweep::symmetric; }

  std::string description() const override {
    return detail::text("sor (", sor_sweep_names[static_cast<std::size_t>(sweep_)], ", ",
                        coloured_ ? coloured_->description() : "natural order", ", omega ", omega_,
                        ")");
  }

 private:
  using Natural = detail::TriangularFactors<Scalar, Device>;

  bool take_values(const Matrix& matrix) override {
    const auto& a = matrix.split().owned;
    coloured_ ? coloured_->take_values(a) : natural_->split(a, omega_);
    return true;
  }

  double omega_;
  SorSweep sweep_;
  /// One of them is set.
  std::optional<Natural> natural_;
  std::optional<detail::ColouredFactors<Scalar, Device>> coloured_;
};

}  // namespace cairn
