#pragma once

#include <cairn/core/options.hpp>
#include <cairn/krylov/reason.hpp>
#include <cairn/linalg/operator.hpp>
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

  /// If given, says whether the last call of should_stop put a truer residual in r.
  const bool* replacement = nullptr;
  bool is_r_replaced() const { return replacement != nullptr && *replacement; }

  // Only a method that works in lower precision needs the rest.

  /// Above this norm, should_stop does not find the tolerance met.
  double target = 0;
  /// Whether the user sees each norm.
  bool shows_norm = false;
  /// Writes b - A x to r, not divided by `scale`.
  std::function<void()> write_true_residual = {};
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
