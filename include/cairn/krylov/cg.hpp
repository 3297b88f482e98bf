#pragma once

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
    for (Real<Scalar> last_curvature = 0;;) {
      const auto curvature = real_part(run.matrix->apply_and_dot(p_, q));
      if (!is_finite(curvature) || !is_finite(rho)) return Reason::diverged_nanorinf;
      if (rho == 0) return Reason::diverged_indefinite_pc;
      if (curvature == 0 || changes_sign(last_curvature, curvature)) {
        return Reason::diverged_indefinite_mat;
      }
      last_curvature = curvature;

      const Scalar alpha = rho / curvature;
      const double norm = advance(run.x, alpha * run.scale, p_, run.r, alpha, q).norm;
      if (!tests_z && run.should_stop(norm, true)) return std::nullopt;

      const auto next_rho = real_part(run.preconditioner->apply_and_dot(run.r, z_));
      if (tests_z &&
          run.should_stop(
              run.norm_type == NormType::natural ? std::sqrt(magnitude(next_rho)) : z_.norm(),
              true)) {
        return std::nullopt;
      }
      if (changes_sign(rho, next_rho)) return Reason::diverged_indefinite_pc;
      p_.axpby(1, z_, next_rho / rho);
      rho = next_rho;
    }
  }

 private:
  static bool changes_sign(double before, double after) {
    return (before < 0 && after > 0) || (before > 0 && after < 0);
  }

  Vector p_;
  Vector z_;
};

}  // namespace cairn::detail
