#include <algorithm>
#include <cairn/core/detail/parameters.hpp>
#include <cairn/solver/detail/reuse_policy.hpp>
#include <utility>

namespace cairn::detail {

void ReusePolicy::renewed(Reuse how) {
  is_refreshed_ = how == Reuse::refresh;
  last_waste_ = waste_ = steps_ = 0;
  if (!is_refreshed_) aggregate_waste_ = 0;
}

void ReusePolicy::record(double work, double digits, bool is_stale) {
  digits = digits > 0 ? digits : 0;
  if (digits >= 1 && (!is_stale || !fresh_rate_)) {
    fresh_rate_ = work / digits;
    if (!is_refreshed_ || !built_rate_) built_rate_ = fresh_rate_;
  }
  if (!fresh_rate_ || !built_rate_) return;
  if (is_stale) last_waste_ += std::max(0.0, work - usual_scatter * *fresh_rate_ * digits);
  aggregate_waste_ += std::max(0.0, *fresh_rate_ - *built_rate_) * digits;
}

Reuse ReusePolicy::choose() {
  const double last = std::exchange(last_waste_, 0);
  waste_ += last;
  ++steps_;
  if (aggregate_waste_ > most_waste * setup_work) return Reuse::rebuild;
  const bool rebuilds = aggregate_waste_ > setup_work - refresh_work;
  const double cost = rebuilds ? setup_work : refresh_work;
  // The mean cost of a step is least if it is renewed once a step costs more than that mean.
  const bool renews = last > std::min(cost, (cost + waste_) / steps_) || waste_ > most_waste * cost;
  return !renews ? Reuse::keep : rebuilds ? Reuse::rebuild : Reuse::refresh;
}

bool ReusePolicy::gains_by_rebuilding(double remaining_work, double digits) const {
  return remaining_work > setup_work + built_rate_.value_or(usual_work_per_digit) * digits;
}

}  // namespace cairn::detail
