#pragma once

#include <cairn/core/detail/parameters.hpp>
#include <cairn/krylov/detail/method.hpp>
#include <cairn/linalg/detail/scaled_system.hpp>

namespace cairn::detail {

/// A method that steps on a ScaledSystem, where an iteration moves less than half the bytes.
///
/// Rounding lets its residual drift from the true one, by about epsilon times the steps taken. The
/// true residual must take its place before that matters.
template <class Scalar, class Device>
class MixedPrecisionMethod : public KrylovMethod<Scalar, Device> {
 public:
  using T = Single<Scalar>;
  using Run = KrylovRun<Scalar, Device>;

  /// `system` must outlive its runs.
  explicit MixedPrecisionMethod(const SinglePrecisionSystem<Scalar, Device>& system)
      : system_(system),
        r_(system.residual),
        steps_(DistVector<T, Device>::workspace(r_.layout(), "cairn::krylov::steps")) {}

  /// A breakdown may be the fault of single precision, so none is reported.
  std::optional<Reason> run(const Run& run) final {
    steps_.fill(0);
    first_ = replace_residual(run, 1);
    is_too_coarse_ = !iterate(run);
    if (!is_too_coarse_ || std::isfinite(steps_.norm())) move_steps(run);
    return std::nullopt;
  }

  bool needs_more_precision() const final { return is_too_coarse_; }
  std::optional<std::int64_t> own_matrix_bytes() const final { return system_.matrix->bytes(); }

 protected:
  using Sizes = typename SinglePrecisionSystem<Scalar, Device>::Sizes;

  /// Returns whether single precision was enough.
  virtual bool iterate(const Run& run) = 0;

  void move_steps(const Run& run) { system_.move_into(run.x, run.scale, steps_); }

  /// Takes `factor` times the run's residual.
  Sizes replace_residual(const Run& run, Real<Scalar> factor) {
    const Sizes sizes = system_.replace_residual(run.r, factor);
    ratio_ = sizes.plain / sizes.scaled;
    drift_ = age_ = 0;
    return sizes;
  }

  /// For each step, with the norm of r_. Returns whether the drift may have reached `share` of it.
  bool has_drifted(const Run& run, double scaled, double share) {
    ++age_;
    // The first steps are the largest, so their sum is measured ever more rarely.
    if ((age_ & (age_ - 1)) == 0 || run.needs_x)
      drift_ = epsilon<T> / 2 * steps_.norm() + (run.needs_x ? drift_ : 0);
    if (run.needs_x) move_steps(run);
    const double target = run.target / ratio_;
    return scaled > target && drift_ > larger(share * scaled, last_drift * target);
  }

  /// The run's own test, given the norm of r_.
  bool should_stop(const Run& run, double scaled) {
    const double estimate = ratio_ * scaled;
    const bool decides =
        !(estimate > ratio_margin * run.target) || estimate > alarming_growth * first_.plain;
    const bool is_exact = decides || run.shows_norm;
    const double norm = is_exact ? system_.give_residual(run.r) : estimate;
    if (decides) ratio_ = norm / scaled;  // so that a monitor changes nothing
    return run.should_stop(norm, is_exact);
  }

  const SinglePrecisionSystem<Scalar, Device>& system_;
  DistVector<T, Device> r_;
  /// What has not yet been added to x.
  DistVector<T, Device> steps_;
  /// Of the residual that the run began with.
  Sizes first_{};
  /// The steps since the residual was true.
  int age_ = 0;

 private:
  /// Of the plain norm to the scaled one.
  double ratio_ = 1;
  double drift_ = 0;
  bool is_too_coarse_ = false;
};

}  // namespace cairn::detail
