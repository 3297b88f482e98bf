#pragma once

#include <cairn/core/options.hpp>
#include <cairn/krylov/reason.hpp>
#include <cairn/linalg/operator.hpp>
#include <cmath>
#include <functional>
#include <optional>

namespace cairn::detail {

/// One run of a Krylov method: solve A e = r approximately, and add `scale` times e to x.
///
/// The caller has scaled r so that no product over- or underflows, decides when to stop, checks the
/// true residual afterwards, and starts another run if that is needed.
template <class Scalar, class Device>
struct KrylovRun {
  const Operator<Scalar, Device>* matrix;
  const Operator<Scalar, Device>* preconditioner;
  DistVector<Scalar, Device>& r;
  DistVector<Scalar, Device>& x;
  Real<Scalar> scale;
  /// Only methods that offer other norms than that of r look at this.
  NormType norm_type;
  /// Whether x must be up to date at each call of should_stop.
  bool needs_x;
  /// Called after each iteration with the residual's norm, and whether r holds that residual.
  std::function<bool(double norm, bool is_r_current)> should_stop;

  // Only a method that works in lower precision needs the rest.

  /// Above this norm, should_stop does not find the tolerance met.
  double target = 0;
  /// Whether the user sees each norm.
  bool shows_norm = false;
  /// Writes b - A x to r, not divided by `scale`.
  std::function<void()> write_true_residual = {};
};

/// Collective. Ends an iteration that has left a residual r of 2-norm `length`. Returns true if the
/// run should stop, and otherwise leaves z = M r, which it forms first only if the norm needs it.
template <class Scalar, class Device>
bool precondition_and_test(const KrylovRun<Scalar, Device>& run, double length,
                           DistVector<Scalar, Device>& z) {
  if (run.norm_type == NormType::natural) {
    return run.should_stop(std::sqrt(magnitude(run.preconditioner->apply_and_dot(run.r, z))), true);
  }
  const bool tests_z = run.norm_type == NormType::preconditioned;
  if (!tests_z && run.should_stop(length, true)) return true;
  run.preconditioner->apply(run.r, z);
  return tests_z && run.should_stop(z.norm(), true);
}

/// Checks that A and M are each definite, of either sign, from the numbers of a CG iteration.
class DefinitenessWatch {
 public:
  /// `rho` is r . M r and `curvature` is p . A p.
  std::optional<Reason> check(double rho, double curvature) {
    if (!std::isfinite(rho) || !std::isfinite(curvature)) return Reason::diverged_nanorinf;
    if (!keeps_sign(rho_sign_, rho)) return Reason::diverged_indefinite_pc;
    if (!keeps_sign(curvature_sign_, curvature)) return Reason::diverged_indefinite_mat;
    return std::nullopt;
  }

 private:
  static bool keeps_sign(double& sign, double value) {
    if (sign == 0) sign = std::copysign(1.0, value);
    return sign * value > 0;
  }

  double rho_sign_ = 0;
  double curvature_sign_ = 0;
};

/// A Krylov method with its work vectors, all made by its constructor.
template <class Scalar, class Device>
class KrylovMethod {
 public:
  virtual ~KrylovMethod() = default;

  /// Collective. Iterates until told to stop or until it needs a restart. Returns a reason only if
  /// it broke down.
  virtual std::optional<Reason> run(const KrylovRun<Scalar, Device>& run) = 0;

  /// Whether it can report the preconditioned and natural norms. Any other method reaches the
  /// preconditioned norm by being run on M A.
  virtual bool offers_other_norms() const { return false; }

  /// Whether it has found that it cannot go on in the lower precision that it works in.
  virtual bool needs_more_precision() const { return false; }

  /// Set if it multiplies by a copy of A in lower precision.
  virtual std::optional<std::int64_t> own_matrix_bytes() const { return std::nullopt; }
};

}  // namespace cairn::detail
