#include <algorithm>
#include <cairn/solver/detail/progress.hpp>
#include <cmath>
#include <limits>
#include <utility>

namespace cairn::detail {

Progress::Progress(const Options::Krylov& options, double epsilon, Norms b, int iterations)
    : options_(options),
      rtol_(options.rtol.value_or(epsilon > 1e-10 ? 1e-3 : 1e-8)),
      epsilon_(epsilon),
      b_(b),
      iterations_(iterations) {
  if (options.type != KrylovType::preonly) return;
  options_.norm_type = NormType::none;
  options_.max_it = 1;
}

void Progress::begin_method(int patience, std::function<bool(double)> has_better) {
  method_start_.reset();
  closest_ = std::numeric_limits<double>::infinity();
  method_began_at_ = iterations_;
  failure_.reset();
  margin_ = 1;
  run_met_target_ = has_stalled_ = has_rebounded_ = false;
  // The first iteration sets the mark, and counts too.
  stall_ = {patience - 1, 0.1};
  forecast_at_ = 0;
  has_better_ = std::move(has_better);
}

double Progress::level(Norms residual) const {
  return std::max(residual.plain / b_.plain, b_.scaled > 0 ? residual.scaled / b_.scaled : 0);
}

bool Progress::is_method_at_fault(Reason reason) const {
  if (is_converged(reason) || iterations_ >= options_.max_it || !method_start_) return false;
  return reason != Reason::diverged_stagnation || has_stalled_;
}

bool Progress::meets_tolerance(Norms residual) const {
  if (options_.norm_type == NormType::none) return residual.plain <= 0;
  return residual.plain <= options_.atol || level(residual) <= rtol_;
}

double Progress::loosest_tolerance() const {
  const bool is_named = options_.rtol || options_.atol > 0;
  return is_named ? rtol_ : std::max(rtol_, loosest_default);
}

bool Progress::aim_at_closest_approach() {
  // The second time need not be the same to the bit, as CG may have changed its precision.
  constexpr double slack = 2;
  constexpr int spare_iterations = 2;
  if (!method_start_ || !(slack * closest_ < method_start_->plain)) return false;
  rtol_ = 0;
  options_.atol = slack * closest_;
  options_.max_it = std::min(options_.max_it, iterations_ + closest_after_ + spare_iterations);
  begin_method(0, nullptr);
  return true;
}

std::optional<Reason> Progress::judge(Norms residual) {
  if (!std::isfinite(residual.plain + residual.scaled)) return Reason::diverged_nanorinf;
  const bool tests = options_.norm_type != NormType::none;
  if (residual.plain <= (tests ? options_.atol : 0)) return Reason::converged_atol;
  if (tests && level(residual) <= rtol_) return Reason::converged_rtol;
  if (failure_) return failure_;
  if (iterations_ >= options_.max_it) return tests ? Reason::diverged_its : Reason::converged_its;
  if (run_met_target_) {
    if (level(residual) > 0.5 * level(run_start_) && margin_ < 1)
      return Reason::diverged_stagnation;
    margin_ = repeat_margin;
  }
  // GMRES may restart before it meets its target, and never be found out above.
  drifted_runs_ =
      method_start_ && last_norm_ < great_drift * residual.plain ? drifted_runs_ + 1 : 0;
  if (tests && drifted_runs_ > 2 && level(residual) > 0.5 * level(run_start_)) {
    has_stalled_ = true;
    return Reason::diverged_stagnation;
  }
  if (!method_start_) method_start_ = residual;
  run_start_ = residual;
  run_met_target_ = false;
  return std::nullopt;
}

bool Progress::ends_run(double norm, const std::function<double()>& scaled_norm) {
  ++iterations_;
  last_norm_ = norm;
  if (is_out_of_time_ && is_out_of_time_(iterations_, norm / b_.plain))
    options_.max_it = iterations_;
  // After a great rebound x is so large that the method's residual says little of the true one.
  has_rebounded_ = has_rebounded_ || norm > great_rebound * closest_;
  if (norm < closest_ && !has_rebounded_) {
    closest_ = norm;
    closest_after_ = iterations_ - method_began_at_;
  }
  const auto has_grown = [&] {
    if (stall_.length > 0 && norm > runaway_rebound * closest_ && norm > method_start_->plain)
      return true;
    return norm > options_.divtol * method_start_->plain &&
           (!scaled_norm || scaled_norm() >= options_.divtol * method_start_->scaled);
  };
  if (!std::isfinite(norm)) {
    failure_ = Reason::diverged_nanorinf;
  } else if (options_.norm_type == NormType::none) {
    return norm == 0 || iterations_ >= options_.max_it;
  } else if (meets_run_target(norm, scaled_norm)) {
    run_met_target_ = true;
  } else if (has_grown()) {
    failure_ = Reason::diverged_dtol;
  } else if (stalls(norm)) {
    failure_ = Reason::diverged_stagnation;
    has_stalled_ = true;
  }
  return failure_ || run_met_target_ || iterations_ >= options_.max_it;
}

double Progress::target_level() const {
  return std::max(margin_ * rtol_, roundings_per_run * epsilon_ * level(run_start_));
}

double Progress::run_target() const {
  return std::max(margin_ * options_.atol, target_level() * b_.plain);
}

bool Progress::meets_run_target(double norm, const std::function<double()>& scaled_norm) const {
  if (norm <= margin_ * options_.atol) return true;
  const double target = target_level();
  // With no residual vector, both norms are taken to fall alike.
  if (!scaled_norm) return norm <= run_start_.plain * target / level(run_start_);
  return norm <= target * b_.plain && level({norm, scaled_norm()}) <= target;
}

bool Progress::stalls(double norm) {
  if (stall_.seen == 0) forecast_norm_ = norm = std::max(norm, method_start_->plain);
  const int done = iterations_ - method_began_at_;
  if (has_better_ && done >= std::max(first_forecast, 2 * forecast_at_) &&
      has_better_(forecast(done)))
    return true;
  return stall_.stalls(norm);
}

// The iterations that remain at the rate since the last forecast.
double Progress::forecast(int done) {
  const double gained = std::log(std::exchange(forecast_norm_, closest_) / closest_);
  const int taken = done - std::exchange(forecast_at_, done);
  const double wanted = std::log(closest_ / run_target());
  const double furthest = furthest_forecast * done;
  return gained > 0 ? std::min(furthest, taken * wanted / gained) : furthest;
}

}  // namespace cairn::detail
