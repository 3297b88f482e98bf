#pragma once

#include <cairn/gamg/detail/scalar_form.hpp>
#include <cairn/gamg/detail/sliced_operator.hpp>
#include <cairn/gamg/detail/smoother.hpp>
#include <cairn/krylov/detail/spectrum.hpp>
#include <cairn/precond/factory.hpp>

namespace cairn::detail {

/// A level's smoother with a preconditioner M other than Jacobi: steps x += w M (b - A x).
///
/// M is built from the level's matrix as setup has it, in full precision and unscaled. The cycle
/// works with L A |L| in precision T, so its preconditioner is |L|^-1 M L^-1.
template <class T, class Device>
class PreconditionedSmoother {
 public:
  virtual ~PreconditionedSmoother() = default;

  /// Collective. result = x + weight M residual, in the cycle's terms. `result` may be `residual`.
  virtual void step(double weight, Ptr<const T> residual, Addend<T> x, Ptr<T> result) const = 0;

  /// Collective. The same with the residual of x, for the level's matrix and b.
  Addend<T> smooth(const SlicedOperator<T, Device>& a, Ptr<const T> b, double weight, Addend<T> x,
                   Ptr<T> result) const {
    if (x.weight != 0) a.apply({-x.weight, x.values}, {1, b}, {}, result);
    step(weight, x.weight != 0 ? result : b, x, result);
    return {1, result};
  }

  Smoother polynomial;
  std::int64_t bytes = 0;
};

template <class T, class Scalar, class Device>
class PreconditionedSmootherOf : public PreconditionedSmoother<T, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;

  /// Collective. `left` is L, and `relative_cost` is as for choose_smoother().
  PreconditionedSmootherOf(const DistCsrMatrix<Scalar, Device>& a, Ptr<const Scalar> left,
                           Options::Gamg options, bool is_hermitian, double relative_cost)
      : m_(make_one_level_preconditioner(a, options.smoother_pc)),
        inverse_left_(Vector::workspace(a.row_layout(), "cairn::gamg::smoother")),
        r_(Vector::workspace(a.row_layout(), "cairn::gamg::smoother")),
        z_(Vector::workspace(a.row_layout(), "cairn::gamg::smoother")) {
    start_probe(left);
    const double top = bound_eigenvalues(a, is_hermitian);
    // SOR and ILU put most eigenvalues near one, where plain steps do best.
    const bool is_jacobi = options.smoother_pc.type == PreconditionerType::pbjacobi;
    if (options.smoother == SmootherType::automatic && !(is_jacobi && is_hermitian)) {
      options.smoother = SmootherType::richardson;
    }
    this->polynomial = choose_smoother(options, is_hermitian, top, relative_cost);
    if (options.smoother == SmootherType::richardson) {
      for (double& weight : this->polynomial.weights) weight = smaller(weight, 1.0);
    }
    this->polynomial.description += " with " + m_->description();
  }

  void step(double weight, Ptr<const T> residual, Addend<T> x, Ptr<T> result) const override {
    Ptr<const Scalar> inverse = inverse_left_.ptr();
    Ptr<Scalar> r = r_.ptr();
    Ptr<const Scalar> z = z_.ptr();
    const auto w = static_cast<Real<Scalar>>(weight);
    r_.executor().for_each(
        "cairn::gamg::smoother::unscale", r_.local_size(),
        CAIRN_LAMBDA(LocalIndex i) { r[i] = inverse[i] * Scalar(residual[i]); });
    m_->apply(r_, z_);
    r_.executor().for_each(
        "cairn::gamg::smoother::step", r_.local_size(), CAIRN_LAMBDA(LocalIndex i) {
          result[i] = static_cast<T>(w * magnitude(inverse[i]) * z[i]) +
                      (x.weight != 0 ? x.weight * x.values[i] : T{});
        });
  }

  /// Inverts L, and makes r noise that weighs alike on all rows of the scaled matrix.
  void start_probe(Ptr<const Scalar> left) {
    Ptr<Scalar> inverse = inverse_left_.ptr();
    Ptr<Scalar> r = r_.ptr();
    fill_with_noise(r_);
    r_.executor().for_each(
        "cairn::gamg::smoother::probe", r_.local_size(), CAIRN_LAMBDA(LocalIndex i) {
          inverse[i] = left[i] == Scalar{} ? Scalar{} : Scalar(1) / left[i];
          r[i] *= inverse[i];
        });
  }

 private:
  // Lanczos's method, or else the power method. Both estimates come from below.
  double bound_eigenvalues(const Operator<Scalar, Device>& a, bool is_hermitian) {
    constexpr int steps = 10;
    constexpr double safety = 1.1;
    double top = 0;
    if (is_hermitian) {
      Vector p = Vector::workspace(a.row_layout(), "cairn::gamg::smoother");
      top = estimate_spectrum(a, *m_, steps, r_, p, z_).upper;
    } else {
      for (int k = 0; k <= steps; ++k) {
        m_->apply(r_, z_);
        top = z_.norm();
        z_.scale(static_cast<Real<Scalar>>(1 / top));
        a.apply(z_, r_);
      }
    }
    // M inverts a part of A, so one is always in reach.
    return safety * (top > 1 ? top : 1);
  }

  std::shared_ptr<Preconditioner<Scalar, Device>> m_;
  Vector inverse_left_;
  Vector r_;
  mutable Vector z_;
};

/// Collective.
template <class T, class Device, class Scalar>
std::shared_ptr<PreconditionedSmoother<T, Device>> make_preconditioned_smoother(
    const SplitMatrix<Scalar>& matrix, Ptr<const Scalar> left, const Options::Gamg& options,
    bool is_hermitian, double relative_cost) {
  const auto a = in_scalars<Device>(matrix);
  // The smoother stays on the device even while setup is parked on the host.
  const auto on_device = matrix.context().template executor<Device>().pool().park_in(nullptr);
  const auto held = matrix.context().memory().held_bytes();
  const auto smoother = std::make_shared<PreconditionedSmootherOf<T, Scalar, Device>>(
      a, left, options, is_hermitian, relative_cost);
  smoother->bytes = matrix.context().memory().held_bytes() - held;
  return smoother;
}

}  // namespace cairn::detail
