#pragma once

#include <cairn/krylov/detail/cg.hpp>
#include <cairn/krylov/detail/mixed_precision.hpp>
#include <cairn/krylov/detail/stall_watch.hpp>
#include <limits>

namespace cairn::detail {

/// CG goes on with its directions from the true residual. This is van der Vorst and Ye's residual
/// replacement; it is needed about three times in eight digits.
template <class Scalar, class Device>
class MixedPrecisionCg : public MixedPrecisionMethod<Scalar, Device> {
 public:
  using Base = MixedPrecisionMethod<Scalar, Device>;
  using Base::Base;

 private:
  using Base::r_;
  using Base::steps_;
  using Base::system_;

  bool iterate(const KrylovRun<Scalar, Device>& run) override {
    double last_replaced = std::numeric_limits<double>::infinity();
    // On a plateau CG works out an outlying eigenvalue, and would again after each replacement.
    StallWatch plateau{3, 0.6, 4};
    for (cg_.start(*system_.preconditioner, r_);;) {
      if (cg_.step(*system_.matrix, r_, steps_, 1) || !std::isfinite(cg_.norm())) return false;
      double scaled = cg_.norm();
      const bool replaces = this->has_drifted(run, scaled, harmless_drift);
      bool is_sound = true;
      if (replaces) {
        const bool is_soon = this->age_ <= fewest_steps_between_replacements;
        this->move_steps(run);
        run.write_true_residual();
        const auto now = this->replace_residual(run, 1 / run.scale);
        const bool is_too_soon =
            is_soon && now.scaled > least_gain_between_replacements * last_replaced;
        is_sound = !is_too_soon && now.change <= harmful_drift * scaled;
        scaled = last_replaced = now.scaled;
      }
      if (plateau.stalls(scaled)) is_sound = false;
      if (this->should_stop(run, scaled) || !is_sound) return is_sound;
      if (replaces) cg_.step_again(r_, steps_);
      cg_.turn(*system_.preconditioner, r_, replaces);
    }
  }

  CgSteps<Single<Scalar>, Device> cg_{r_.layout()};
};

}  // namespace cairn::detail
