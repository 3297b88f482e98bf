#pragma once

// The part of SolverState that solves: it tries the configurations in turn, and keeps the best x.

#include <cairn/solver/detail/solve_clock.hpp>
#include <cairn/solver/detail/solver_state.hpp>

namespace cairn::detail {

template <class Scalar, class Device>
SolveResult SolverState<Scalar, Device>::solve(const Vector& b, Vector& x, bool is_inner) {
  operators_.layout().require_same(b.layout(), "the matrix", "b");
  operators_.layout().require_same(x.layout(), "the matrix", "x");
  if (b.overlaps(x)) throw Error("b and x must be different vectors, which share no memory");

  SolveResult result = [&] {
    const auto scope = log_.open<Device>(context(), Phase::solve);
    return solve_one(b, x, catch_up(), is_inner, {});
  }();
  finish({result});
  return result;
}

template <class Scalar, class Device>
std::vector<SolveResult> SolverState<Scalar, Device>::solve(const MultiVector& b, MultiVector& x) {
  operators_.layout().require_same(b.layout(), "the matrix", "b");
  operators_.layout().require_same(x.layout(), "the matrix", "x");
  x.require_result_for(b);
  std::vector<SolveResult> results;
  {
    const auto scope = log_.open<Device>(context(), Phase::solve);
    const bool is_watched = catch_up();
    PerColumn<HeadStart> head_starts;
    for (int j = 0; j < b.columns(); ++j) {
      if (!iteration_) catch_up();
      if (j % pack_width == 0) head_starts = start_panel(b, x, j, is_watched);
      Vector column = x.column(j);
      results.push_back(
          solve_one(b.column(j), column, is_watched, false, head_starts[j % pack_width]));
    }
  }
  finish(results);
  return results;
}

template <class Scalar, class Device>
PerColumn<HeadStart> SolverState<Scalar, Device>::start_panel(const MultiVector& b, MultiVector& x,
                                                              int first, bool is_watched) {
  const Options::Krylov& ksp = options_.ksp;
  const bool is_plain_cg = iteration_ && report_.method == "cg" &&
                           ksp.norm_type == NormType::both && known_preconditioner() &&
                           system_.matrix && system_.null_space.size() == 0;
  const bool goes_in_turn = is_watched || ksp.monitor_true_residual || ksp.time_limit || guess_;
  if (!is_plain_cg || goes_in_turn || b.columns() - first < fewest_columns_in_step) return {};
  // Should GPU-aware MPI be at fault, it only spoils a guess.
  const ScopedValue direct(context().transport().is_gpu_aware, route_.is_gpu_aware(context()));
  const Region region(context(), Phase::krylov);
  return run_in_step(system_, *known_preconditioner(), ksp, b, x, first, [this] { poll(); });
}

template <class Scalar, class Device>
SolveResult SolverState<Scalar, Device>::solve_one(const Vector& b, Vector& x, bool is_watched,
                                                   bool is_inner, HeadStart head_start) {
  const Problem problem{b, system_.norms(b), x, is_watched ? joined_monitors() : nullptr};
  const bool has_guess = head_start.iterations > 0 || take_guess(problem, is_inner);
  SolveResult result = iterate(problem, has_guess, is_inner, head_start);
  // With no iterations it is a combination of those that are known.
  if (guess_ && !is_inner && result.converged() && result.iterations > 0) guess_->remember(x);
  x.executor().fence();
  return result;
}

template <class Scalar, class Device>
bool SolverState<Scalar, Device>::take_guess(const Problem& problem, bool is_inner) {
  const auto [plain, scaled] = problem.b_sizes;
  if (is_inner || plain == 0) return false;
  const bool is_given = options_.ksp.initial_guess_nonzero && system_.largest_entry(problem.x) > 0;
  if (!guess_ || !iteration_) return is_given;

  // A failed solve must leave x no worse than it came, in either norm.
  const Norms start = is_given ? iteration_->true_residual(problem.b, problem.x) : problem.b_sizes;
  is_given ? checkpoint_.save(problem.x) : checkpoint_.save_zero();
  if (!guess_->write(problem.b, scaled > 0 ? scaled : plain, problem.x)) return is_given;
  const Norms projected = iteration_->true_residual(problem.b, problem.x);
  if (projected.plain <= start.plain && projected.scaled <= start.scaled) return true;
  checkpoint_.restore(problem.x);
  return is_given;
}

template <class Scalar, class Device>
double SolverState<Scalar, Device>::work_of(double iterations) const {
  return iterations * (report_.method == "bcgs" ? 2 : 1) *
         (iteration_->steps_in_single_precision() ? 1 : full_precision_work);
}

template <class Scalar, class Device>
Monitor SolverState<Scalar, Device>::joined_monitors() const {
  return [this](int iteration, double norm) {
    comm().call_application([&] {
      for (const auto& monitor : monitors_) monitor(iteration, norm);
      if (options_.ksp.monitor) print_residual(context().output(), iteration, norm);
    });
  };
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::poll() const {
  if (!is_interruptible_) return;
  comm().call_application([&] {
    if (interrupt_) interrupt_();
  });
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::finish(const std::vector<SolveResult>& results) {
  report_.halos = route_.description(context());
  report_.steps_in_single_precision = iteration_ && iteration_->steps_in_single_precision();
  if (options_.log_view) report_.log = log_.report();
  for (const SolveResult& result : results) {
    if (!options_.ksp.converged_reason) break;
    context().output() << reason_line(result) << '\n'
                       << (result.converged() ? "" : "  " + result.advice + '\n') << std::flush;
  }
  if (options_.ksp.view) context().output() << report_ << std::flush;
  if (options_.log_view) context().output() << report_.log << std::flush;
  for (const SolveResult& result : results) {
    if (options_.ksp.error_if_not_converged && !result.converged())
      throw Error(reason_line(result) + ": " + result.advice);
  }
}

template <class Scalar, class Device>
SolveResult SolverState<Scalar, Device>::iterate(const Problem& problem, bool has_guess,
                                                 bool is_inner, HeadStart head_start) {
  const double b_length = problem.b_sizes.plain;
  if (!has_guess) problem.x.fill(0);
  if (!is_finite() || !std::isfinite(b_length)) {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    SolveResult result{Reason::diverged_nanorinf, 0, nan, nan, {}};
    result.advice = advise(result, strategy_[current_],
                           source_facts_.is_finite ? system_.facts() : source_facts_, {}, false);
    return result;
  }
  if (b_length == 0) return {Reason::converged_atol, 0, 0, 0, {}};

  has_guess ? checkpoint_.save(problem.x) : checkpoint_.save_zero();
  if (has_guess && checkpoint_.is_zero()) problem.x.fill(0);
  Progress progress(options_.ksp, epsilon<Scalar>, iteration_->measure(problem.b, problem.b_sizes),
                    head_start.iterations);
  SolveClock clock(context(), options_.ksp);
  if (clock.is_needed() || is_interruptible_) {
    progress.watch([&](int iteration, double residual) {
      poll();
      return clock.tick(iteration, residual);
    });
  }
  lu_allowance_ = cheap_lu_iterations;
  for (const std::size_t first = current_;;) {
    const int spent = progress.iterations();
    auto [reason, diagnosis, sizes] = try_configuration(problem, progress, is_inner);
    if (clock.has_run_out() && (reason == Reason::diverged_its || reason == Reason::converged_its))
      reason = Reason::diverged_time_limit;
    SolveResult result{reason, progress.iterations(), sizes.plain, sizes.plain / b_length, {}};
    if (spent == head_start.iterations && sizes.plain > 0) {
      const double first_norm = spent > 0 ? head_start.first_norm : iteration_->first_sizes().plain;
      reuse_policy_.record(work_of(result.iterations), std::log10(first_norm / sizes.plain),
                           is_stale_);
    }
    if (result.converged()) return result;
    result.advice =
        iteration_->shortage().empty()
            ? advise(result, strategy_[current_], system_.facts(), diagnosis,
                     progress.has_stalled())
            : "this system needs its steps in double precision: " + iteration_->shortage();
    const bool is_at_fault = diagnosis == Diagnosis::unknown && progress.is_method_at_fault(reason);
    if (is_at_fault && (adapt(progress) || move_on(reason, progress))) {
      clock.announce(report_.notes.back());
      checkpoint_.save(problem.x);
      if (checkpoint_.is_zero()) problem.x.fill(0);
      continue;
    }
    // What has failed is not kept: the next solve starts with the usual method again.
    if (current_ != first || (current_ > 0 && is_at_fault)) preconditioner_.reset();
    if (iteration_ && (iteration_->has_changed_precision() || (matrix() && !preconditioner_)))
      iteration_.reset();
    return result;
  }
}

// Leaves x no worse than the checkpoint.
template <class Scalar, class Device>
auto SolverState<Scalar, Device>::try_configuration(const Problem& problem, Progress& progress,
                                                    bool is_inner) -> Attempt {
  std::function<bool(double)> has_better;
  if (is_stale_ && is_reuse_automatic_) {
    has_better = [&](double remaining) {
      const double digits = -std::log10(larger(progress.tolerance(), epsilon<Scalar>));
      return reuse_policy_.gains_by_rebuilding(work_of(remaining), digits);
    };
  } else if (strategy_.has_lu_after(current_)) {
    has_better = [&](double remaining) {
      // It is asked in the midst of a run, but its messages are setup's.
      const ScopedValue staged(context().transport().is_gpu_aware, false);
      lu_allowance_ = larger(cheap_lu_iterations, remaining);
      return (remaining > ordering_iterations && lu_cost() < remaining) ||
             (remaining > iterations_worth_adapting && can_adapt());
    };
  }
  const int patience = strategy_[current_].patience;
  progress.begin_method(!is_stale_      ? patience
                        : patience == 0 ? patience_when_stale
                                        : smaller(patience, short_patience),
                        has_better);
  Reason reason = run_on_trusted_route(problem, progress);
  if (is_converged(reason) || !std::isfinite(iteration_->first_sizes().plain))
    return {reason, Diagnosis::unknown, iteration_->last_sizes()};

  const Diagnosis diagnosis = iteration_->diagnose(problem, progress);
  if (diagnosis == Diagnosis::acceptable_rounding)
    return {Reason::converged_rounding, diagnosis, iteration_->last_sizes()};
  const bool is_cut_short = reason == Reason::diverged_its;
  if (diagnosis != Diagnosis::unknown && !is_cut_short) reason = Reason::diverged_stagnation;

  const Norms start = iteration_->first_sizes();
  if (diagnosis == Diagnosis::runaway) {
    // Before x ran off, the method may have solved for the part of b that has a solution.
    checkpoint_.restore(problem.x);
    if (!progress.aim_at_closest_approach()) return {reason, diagnosis, start};
    iteration_->run(problem, checkpoint_.is_zero(), false, progress);
    // GMRES's own residual goes on falling while x runs off.
    if (iteration_->diagnose(problem, progress) == Diagnosis::runaway) {
      checkpoint_.restore(problem.x);
      return {reason, diagnosis, start};
    }
  }
  const Norms end = iteration_->last_sizes();
  // Rounding in rows of large entries can keep the plain norm up though x is right.
  const bool has_gained =
      end.scaled <= start.scaled && (end.plain <= start.plain || diagnosis == Diagnosis::rounding);
  // CG lowers the error's energy at each step, whatever the residual does.
  const bool is_sound_anyway =
      is_cut_short && diagnosis == Diagnosis::unknown &&
      (is_inner ||
       (strategy_[current_].is_cg() && report_.method != "bcgs" && system_.facts().is_hermitian));
  if (has_gained || is_sound_anyway) return {reason, diagnosis, end};
  checkpoint_.restore(problem.x);
  return {reason, diagnosis, start};
}

// Some MPIs pass small exchanges of device memory and corrupt large ones, or those of the
// preconditioner alone. Their use ends once staged messages are seen to give another outcome.
template <class Scalar, class Device>
Reason SolverState<Scalar, Device>::run_on_trusted_route(const Problem& problem,
                                                         Progress& progress) {
  const bool is_gpu_aware = route_.is_gpu_aware(context());
  const Progress at_start = progress;
  const Reason reason = iteration_->run(problem, checkpoint_.is_zero(), is_gpu_aware, progress);
  if (!is_gpu_aware) return reason;

  // A matrix gives the same bits each time, which an operator that sums with atomics need not.
  const double norm = iteration_->last_sizes().plain;
  const bool is_corrupt = system_.matrix && std::isfinite(norm) &&
                          !iteration_->has_same_gpu_aware_residual(problem.b, problem.x);
  const auto has_failed = [&](Reason ending) {
    return progress.is_method_at_fault(ending) ||
           (!is_converged(ending) && progress.iterations() > at_start.iterations() &&
            !(iteration_->last_sizes().plain < iteration_->first_sizes().plain));
  };
  if (!is_corrupt && !has_failed(reason)) return reason;

  progress = at_start;
  checkpoint_.restore(problem.x);
  const Reason staged = iteration_->run(problem, checkpoint_.is_zero(), false, progress);
  if (!is_corrupt && has_failed(staged)) return staged;
  std::string& doubt = context().transport().doubt;
  doubt = is_corrupt ? "GPU-aware MPI gave another residual than staged messages did"
                     : text("a solve with GPU-aware MPI ended in ", to_string(reason),
                            ", and with staged messages in ", to_string(staged));
  report_.notes.push_back(doubt + "; solved again with all messages staged");
  return staged;
}

template <class Scalar, class Device>
double SolverState<Scalar, Device>::lu_cost() {
  if (!lu_cost_) lu_cost_ = Lu<Scalar, Device>::cost_in_iterations(*matrix());
  return *lu_cost_;
}

template <class Scalar, class Device>
bool SolverState<Scalar, Device>::can_adapt() const {
  return strategy_.has_lu_after(current_) && !is_stale_ && preconditioner_->can_adapt();
}

// Returns whether the same method can go on, with new modes or with none to be had.
template <class Scalar, class Device>
bool SolverState<Scalar, Device>::adapt(const Progress& progress) {
  if (!progress.has_stalled() || !can_adapt() || lu_cost() <= lu_allowance_) return false;
  iteration_.reset();
  const Region region(context(), Phase::setup);
  const auto shortage = comm().shortage_in([&] {
    has_adapted_ = preconditioner_->adapt(matrix()->with_facts(source_facts_));
    set_up();
  });
  if (shortage) {
    has_adapted_ = false;
    iteration_.reset();
    preconditioner_.reset();
    comm().collectively([&] { set_up(); });
    return false;
  }
  report_.notes.push_back(text("GAMG was slow, and at iteration ", progress.iterations(),
                               has_adapted_ ? " found" : " looked in vain for",
                               " modes that stand for rotations; coordinates would save that"));
  return true;
}

template <class Scalar, class Device>
bool SolverState<Scalar, Device>::move_on(Reason reason, const Progress& progress) {
  const std::string failed =
      text(report_.method, " with ", report_.preconditioner, is_stale_ ? " from older values" : "",
           " ended in ", to_string(reason), " at iteration ", progress.iterations());
  if (is_stale_) report_.notes = remarks();
  // A preconditioner for other values says nothing against its method.
  const auto is_lu_cheap = [&] { return lu_cost() <= lu_allowance_; };
  for (std::size_t next = is_stale_ ? 0 : current_ + 1;
       (next = strategy_.next(next, progress.has_stalled(), is_lu_cheap)) < strategy_.size();
       ++next) {
    comm().vote();
    iteration_.reset();
    preconditioner_.reset();
    current_ = next;
    try {
      const Region region(context(), Phase::setup);
      comm().collectively([&] { set_up(); });
      report_.notes.push_back(
          text(failed, "; moved on to ", report_.method, " with ", report_.preconditioner));
      return true;
    } catch (const Error& error) {
      iteration_.reset();
      preconditioner_.reset();
      report_.notes.push_back(text("a stronger method could not be set up: ", error.what()));
    }
  }
  return false;
}

}  // namespace cairn::detail
