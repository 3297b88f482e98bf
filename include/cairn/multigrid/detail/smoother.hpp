#pragma once

#include <cairn/krylov/detail/spectrum.hpp>
#include <cairn/multigrid/detail/polynomial.hpp>
#include <cairn/precond/preconditioner.hpp>

namespace cairn::detail {

/// A preconditioner M as a level's smoother: steps x += w M (b - A x). M is built from the level's
/// matrix as setup has it, in full precision and unscaled. The cycle works with L A |L| in
/// precision T, so its preconditioner is |L|^-1 M L^-1.
template <class Scalar, class Device>
class Smoother {
 public:
  using Vector = DistVector<Scalar, Device>;

  /// `left` is L.
  Smoother(std::shared_ptr<Preconditioner<Scalar, Device>> m, Ptr<const Scalar> left)
      : m_(std::move(m)),
        inverse_left_(Vector::workspace(m_->row_layout(), "cairn::smoother")),
        r_(Vector::workspace(m_->row_layout(), "cairn::smoother")),
        z_(Vector::workspace(m_->row_layout(), "cairn::smoother")) {
    invert(left);
  }

  /// Collective. `relative_cost` is as for choose_polynomial().
  Polynomial polynomial(const Operator<Scalar, Device>& a, Options::Gamg options, bool is_hermitian,
                        double relative_cost) const {
    is_hermitian = is_hermitian && m_->keeps_symmetry();
    Spectrum<Scalar, Device> spectrum(a.row_layout(), is_hermitian);
    spectrum.start(inverse_left_.ptr());
    const double seen = is_hermitian ? spectrum.lanczos(smoother_estimate_steps, a, *m_).upper
                                     : spectrum.radius(smoother_estimate_steps, a, *m_);
    // M inverts a part of A, so one is always in reach.
    const double top = eigenvalue_margin * (seen > 1 ? seen : 1);

    // SOR and ILU put most eigenvalues near one, where plain steps do best.
    const std::string& type = options.smoother_pc.type;
    const bool is_sweep = type == PreconditionerType::sor || type == PreconditionerType::ilu ||
                          type == PreconditionerType::dilu || type == PreconditionerType::bjacobi;
    if (options.smoother == SmootherType::automatic && (is_sweep || !is_hermitian))
      options.smoother = SmootherType::richardson;
    Polynomial result = choose_polynomial(options, is_hermitian, top, relative_cost);
    if (options.smoother == SmootherType::richardson) {
      for (double& weight : result.weights) weight = smaller(weight, 1.0);
    }
    result.description += " with " + m_->description();
    return result;
  }

  /// Collective. result = x + weight M residual, in the cycle's terms. `result` may be `residual`.
  template <class T>
  void step(double weight, Ptr<const T> residual, Addend<T> x, Ptr<T> result) {
    Ptr<const Scalar> inverse = inverse_left_.ptr();
    Ptr<Scalar> r = r_.ptr();
    Ptr<const Scalar> z = z_.ptr();
    const auto w = static_cast<Real<Scalar>>(weight);
    r_.for_each(
        "cairn::smoother::unscale",
        CAIRN_LAMBDA(LocalIndex i) { r[i] = inverse[i] * Scalar(residual[i]); });
    m_->apply(r_, z_);
    r_.for_each(
        "cairn::smoother::step", CAIRN_LAMBDA(LocalIndex i) {
          result[i] = static_cast<T>(w * magnitude(inverse[i]) * z[i]) +
                      (x.weight != 0 ? x.weight * x.values[i] : T{});
        });
  }

  void invert(Ptr<const Scalar> left) {
    Ptr<Scalar> inverse = inverse_left_.ptr();
    r_.for_each(
        "cairn::smoother::invert", CAIRN_LAMBDA(LocalIndex i) {
          inverse[i] = left[i] == Scalar{} ? Scalar{} : Scalar(1) / left[i];
        });
  }

 private:
  std::shared_ptr<Preconditioner<Scalar, Device>> m_;
  Vector inverse_left_;
  Vector r_;
  Vector z_;
};

}  // namespace cairn::detail
