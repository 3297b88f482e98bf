#pragma once

#include <cairn/solver/solve_result.hpp>
#include <optional>

namespace cairn::detail {

/// What Reuse::automatic does with a multilevel preconditioner. It weighs the work that an old one
/// has wasted against the cost of renewing it. Work is counted in iterations of single-precision
/// CG and never timed, so all ranks agree and a run repeats.
class ReusePolicy {
 public:
  /// For each refresh and rebuild, whoever asked for it.
  void renewed(Reuse how);

  /// For each solve, with the digits by which it lowered the residual.
  void record(double work, double digits, bool is_stale);

  /// For each update.
  Reuse choose();

  /// Whether a solve that still has this much to do should go on with a new preconditioner.
  bool gains_by_rebuilding(double remaining_work, double digits) const;

 private:
  /// Work for a digit when the preconditioner last had the matrix's values, and when it also had
  /// aggregates made for them.
  std::optional<double> fresh_rate_;
  std::optional<double> built_rate_;
  bool is_refreshed_ = false;
  /// Wasted by old values: since the last update, and in all the steps since they were new.
  double last_waste_ = 0;
  double waste_ = 0;
  int steps_ = 0;
  /// Wasted by old aggregates, which a refresh does not mend.
  double aggregate_waste_ = 0;
};

}  // namespace cairn::detail
