#pragma once

#include <cairn/core/detail/parameters.hpp>
#include <cairn/core/options.hpp>
#include <cairn/krylov/detail/stall_watch.hpp>
#include <cairn/krylov/reason.hpp>
#include <functional>
#include <optional>

namespace cairn::detail {

/// The size of a residual or of b.
struct Norms {
  double plain = 0;
  /// After division by A's diagonal. Zero if only one norm is tested.
  double scaled = 0;

  Norms operator+(Norms other) const { return {plain + other.plain, scaled + other.scaled}; }
  Norms operator*(double factor) const { return {factor * plain, factor * scaled}; }

  /// The larger of each.
  Norms at_least(Norms other) const {
    return {plain > other.plain ? plain : other.plain,
            scaled > other.scaled ? scaled : other.scaled};
  }
};

/// Decides when a solve ends.
///
/// A Krylov method's own residual drifts from b - A x, so it can only end a run. The true residual
/// then gives the verdict, and if that falls short another run starts from it.
class Progress {
 public:
  /// `iterations` have been spent already.
  Progress(const Options::Krylov& options, double epsilon, Norms b, int iterations = 0);

  int iterations() const { return iterations_; }
  Norms rhs() const { return b_; }

  /// Starts on a new method, which stalls if `patience` iterations gain less than a digit. With
  /// zero it never does. Now and then `has_better` is asked whether to give up, with the iterations
  /// that seem to remain.
  void begin_method(int patience, std::function<bool(double)> has_better);
  /// Is told of each iteration and its relative residual. If it returns true, that was the last.
  void watch(std::function<bool(int, double)> is_out_of_time) {
    is_out_of_time_ = std::move(is_out_of_time);
  }

  bool meets_tolerance(Norms residual) const;

  /// The relative residual that may be called converged where rounding bars the way: the tolerance
  /// if the caller named one, and otherwise more.
  double loosest_tolerance() const;
  double tolerance() const { return rtol_; }

  /// Judges the true residual. If there is no verdict, a run starts from it.
  std::optional<Reason> judge(Norms residual);

  /// For a run that starts from a cleaned copy of the residual that was judged.
  void restart_from(Norms residual) { run_start_ = residual; }

  /// The plain norm above which the run does not meet its target.
  double run_target() const;

  /// Counts an iteration, and says whether the run should end. `scaled_norm` is called only when it
  /// matters, and is empty if the method has no residual vector.
  bool ends_run(double norm, const std::function<double()>& scaled_norm);

  bool has_met_run_target() const { return run_met_target_; }

  /// Whether the last run's own residual ended far under the true one.
  bool has_drifted() const { return drifted_runs_ > 0; }

  /// For a breakdown. It stands unless the true residual turns out to pass.
  void fail(Reason reason) { failure_ = reason; }

  /// Whether the method gave up for slowness, not because rounding bars the way.
  bool has_stalled() const { return has_stalled_; }

  /// Whether another method could do better than the one that ended for this reason.
  bool is_method_at_fault(Reason reason) const;

  /// For the same method from the same start: ends it about where it came closest, as converged or
  /// at the limit on iterations. Returns false if that was no gain.
  bool aim_at_closest_approach();

 private:
  /// The larger of the two norms, each relative to b's.
  double level(Norms residual) const;
  double target_level() const;
  bool meets_run_target(double norm, const std::function<double()>& scaled_norm) const;
  bool stalls(double norm);
  double forecast(int done);

  Options::Krylov options_;
  double rtol_;
  double epsilon_;
  Norms b_;
  int iterations_;

  std::optional<Norms> method_start_;
  /// The method's smallest residual, and the iterations that it took to get there.
  double closest_ = 0;
  int closest_after_ = 0;
  bool has_rebounded_ = false;
  int method_began_at_ = 0;
  Norms run_start_;
  double last_norm_ = 0;
  /// The runs in a row whose own residual has ended far under the true one.
  int drifted_runs_ = 0;
  double margin_ = 1;
  bool run_met_target_ = false;
  std::optional<Reason> failure_;

  StallWatch stall_;
  /// The method's least residual at the last forecast, and its iterations then.
  double forecast_norm_ = 0;
  int forecast_at_ = 0;
  std::function<bool(double)> has_better_;
  std::function<bool(int, double)> is_out_of_time_;
  bool has_stalled_ = false;
};

}  // namespace cairn::detail
