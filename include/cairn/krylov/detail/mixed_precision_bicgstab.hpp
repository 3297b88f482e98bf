#pragma once

#include <cairn/krylov/detail/bicgstab.hpp>
#include <cairn/krylov/detail/mixed_precision.hpp>

namespace cairn::detail {

/// BiCGStab ends its run, and the next starts afresh from the true residual. With its old
/// directions, its iterations would vary by a fifth with the rounding.
template <class Scalar, class Device>
class MixedPrecisionBiCgStab : public MixedPrecisionMethod<Scalar, Device> {
 public:
  using Base = MixedPrecisionMethod<Scalar, Device>;
  using Base::Base;

 private:
  using Base::r_;
  using Base::system_;

  bool iterate(const KrylovRun<Scalar, Device>& run) override {
    bool is_sound = true;
    const auto ends_run = [&](double scaled, bool /*is_r_current*/) {
      const bool restarts = this->has_drifted(run, scaled, drift_at_restart);
      is_sound = std::isfinite(scaled) &&
                 !(restarts && scaled > least_gain_between_replacements * this->first_.scaled);
      return !std::isfinite(scaled) || this->should_stop(run, scaled) || restarts;
    };
    const auto breakdown = method_.run({system_.matrix, system_.preconditioner, r_, this->steps_, 1,
                                        run.norm_type, false, ends_run});
    return is_sound && !breakdown;
  }

  BiCgStab<Single<Scalar>, Device> method_{r_.layout()};
};

}  // namespace cairn::detail
