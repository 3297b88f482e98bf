#pragma once

#include <cairn/krylov/detail/definiteness.hpp>
#include <cairn/krylov/detail/vector_steps.hpp>
#include <cairn/krylov/method.hpp>
#include <utility>

namespace cairn::detail {

/// Conjugate gradients, for a Hermitian matrix and preconditioner that are each positive or
/// negative definite.
template <class Scalar, class Device>
class Cg : public KrylovMethod<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Run = KrylovRun<Scalar, Device>;

  explicit Cg(const Layout& layout)
      : p_(Vector::workspace(layout, "cairn::cg::p")),
        z_(Vector::workspace(layout, "cairn::cg::z")) {}

  bool offers_other_norms() const override { return true; }

  std::optional<Reason> run(const Run& run) override {
    const bool tests_z =
        run.norm_type == NormType::preconditioned || run.norm_type == NormType::natural;
    Vector& q = z_;  // z is no longer needed once p is formed
    start(run);
    for (DefinitenessWatch watch;;) {
      const auto curvature = real_part(run.matrix->apply_and_dot(p_, q));
      if (const auto breakdown = watch.check(rho_, curvature)) return breakdown;

      const Scalar alpha = rho_ / curvature;
      const double norm = advance(run.x, alpha * run.scale, p_, run.r, alpha, q).norm;
      if (!tests_z && run.should_stop(norm, true)) return std::nullopt;
      if (run.is_r_replaced()) realign(run, q, curvature);

      const auto next_rho = real_part(run.preconditioner->apply_and_dot(run.r, z_));
      if (tests_z &&
          run.should_stop(
              run.norm_type == NormType::natural ? std::sqrt(magnitude(next_rho)) : z_.norm(),
              true)) {
        return std::nullopt;
      }

      // A residual that grew by being replaced has little to do with the old direction.
      const auto beta = next_rho / rho_;
      p_.axpby(1, z_, run.is_r_replaced() && beta > 1 ? 0 : beta);
      rho_ = next_rho;
    }
  }

  /// The last direction, and the r . M r that it was made with.
  const Vector& direction() const { return p_; }
  double rho() const { return rho_; }

  /// The next run goes on from direction(), as another CG left it in a run with this scale.
  void resume(double rho, double scale) { earlier_ = {rho, scale}; }

 private:
  struct Earlier {
    double rho;
    double scale;
  };

  void start(const Run& run) {
    const auto earlier = std::exchange(earlier_, std::nullopt);
    const auto curvature = earlier ? real_part(run.matrix->apply_and_dot(p_, z_)) : 0;
    if (!earlier || !std::isnormal(curvature)) {
      rho_ = real_part(run.preconditioner->apply_and_dot(run.r, p_));
      return;
    }
    realign(run, z_, curvature);
    rho_ = real_part(run.preconditioner->apply_and_dot(run.r, z_));
    const double weight = std::abs(rho_ / earlier->rho) * (run.scale / earlier->scale);
    p_.axpby(1, z_, static_cast<Real<Scalar>>(weight));
  }

  // Unless r is orthogonal to p, every later step has the wrong length.
  void realign(const Run& run, const Vector& q, Real<Scalar> curvature) {
    const Scalar rest = p_.dot(run.r) / curvature;
    advance(run.x, rest * run.scale, p_, run.r, rest, q);
  }

  Vector p_;
  Vector z_;
  Real<Scalar> rho_ = 0;
  std::optional<Earlier> earlier_;
};

}  // namespace cairn::detail
