#pragma once

#include <cairn/krylov/detail/definiteness.hpp>
#include <cairn/krylov/detail/vector_steps.hpp>
#include <cairn/krylov/method.hpp>

namespace cairn::detail {

/// Conjugate gradients, for a Hermitian matrix and preconditioner that are each positive or
/// negative definite.
template <class Scalar, class Device>
class Cg : public KrylovMethod<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;

  explicit Cg(const Layout& layout)
      : p_(Vector::workspace(layout, "cairn::cg::p")),
        z_(Vector::workspace(layout, "cairn::cg::z")) {}

  bool offers_other_norms() const override { return true; }

  std::optional<Reason> run(const KrylovRun<Scalar, Device>& run) override {
    const bool tests_z =
        run.norm_type == NormType::preconditioned || run.norm_type == NormType::natural;
    Vector& q = z_;  // z is no longer needed once p is formed
    auto rho = real_part(run.preconditioner->apply_and_dot(run.r, p_));
    for (DefinitenessWatch watch;;) {
      const auto curvature = real_part(run.matrix->apply_and_dot(p_, q));
      if (const auto breakdown = watch.check(rho, curvature)) return breakdown;

      const Scalar alpha = rho / curvature;
      const double norm = advance(run.x, alpha * run.scale, p_, run.r, alpha, q).norm;
      if (!tests_z && run.should_stop(norm, true)) return std::nullopt;
      // Unless r is orthogonal to p, every later step has the wrong length.
      if (run.is_r_replaced()) {
        const Scalar rest = p_.dot(run.r) / curvature;
        advance(run.x, rest * run.scale, p_, run.r, rest, q);
      }

      const auto next_rho = real_part(run.preconditioner->apply_and_dot(run.r, z_));
      if (tests_z &&
          run.should_stop(
              run.norm_type == NormType::natural ? std::sqrt(magnitude(next_rho)) : z_.norm(),
              true)) {
        return std::nullopt;
      }

      // A residual that grew by being replaced has little to do with the old direction.
      const auto beta = next_rho / rho;
      p_.axpby(1, z_, run.is_r_replaced() && beta > 1 ? 0 : beta);
      rho = next_rho;
    }
  }

 private:
  Vector p_;
  Vector z_;
};

}  // namespace cairn::detail
