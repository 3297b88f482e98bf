#pragma once

#include <cairn/linalg/detail/checksum.hpp>
#include <cairn/solver/detail/halo_route.hpp>
#include <cairn/solver/detail/iteration.hpp>
#include <cairn/solver/detail/make_preconditioner.hpp>
#include <cairn/solver/detail/solver_log.hpp>
#include <cairn/solver/detail/strategy.hpp>

namespace cairn::detail {

/// What a Solver is: a system, the strategies to try on it, and the one that is set up now.
template <class Scalar, class Device>
class SolverState {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;
  using Map = std::shared_ptr<const Operator<Scalar, Device>>;

  explicit SolverState(Options options);

  /// Collective. `source` is a matrix to build the preconditioner from, or else the preconditioner.
  void set_operators(const Map& a, const Map& source, Reuse reuse);

  /// Collective.
  SolveResult solve(const Vector& b, Vector& x, bool uses_guess);

  const Options& options() const { return options_; }
  const Map& a() const { return system_.a; }
  const Map& source() const { return source_; }
  const SolverReport& report() const { return report_; }
  void add_monitor(Monitor monitor) { monitors_.push_back(std::move(monitor)); }

 private:
  const Context& context() const { return system_.a->context(); }
  const Matrix* matrix() const { return dynamic_cast<const Matrix*>(source_.get()); }
  bool is_built_from_a() const {
    const auto* own = dynamic_cast<const Matrix*>(system_.a.get());
    return own != nullptr && matrix() != nullptr && &own->split() == &matrix()->split();
  }

  void take_operators(Map a, Map source, Reuse reuse);
  void examine_system();
  void set_up();
  void notice_new_values();
  std::optional<NarrowSystem<Scalar, Device>> narrow_system() const;
  SolveResult iterate(const Vector& b, Vector& x, bool uses_guess);
  bool has_lost_trust(const Vector& b, const Vector& x, const SolveResult& result,
                      const Progress& progress);
  bool move_to_next_strategy(const SolveResult& result, const Progress& progress);

  Options options_;
  System<Scalar, Device> system_;
  Map source_;
  MatrixFacts source_facts_;
  /// Of the matrix that the preconditioner was built from.
  double built_pattern_ = 0;
  /// Whether it was kept from other values.
  bool is_stale_ = false;
  /// Of the values that the Krylov method has a copy of, if it has.
  std::uint64_t checksum_ = 0;
  std::vector<Strategy> strategies_;
  std::size_t current_ = 0;
  std::shared_ptr<Preconditioner<Scalar, Device>> preconditioner_;
  std::optional<Iteration<Scalar, Device>> iteration_;
  std::optional<Vector> first_guess_;
  std::vector<Monitor> monitors_;
  HaloRoute route_;
  SolverLog log_;
  SolverReport report_;
};

template <class Scalar, class Device>
SolverState<Scalar, Device>::SolverState(Options options)
    : options_(std::move(options)), log_(options_.log_view) {
  report_.backend = Device::execution_space::name();
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::set_operators(const Map& a, const Map& source, Reuse reuse) {
  const Layout layout = a->row_layout();
  layout.require_same(a->column_layout(), "A's rows", "its columns");
  layout.require_same(source->row_layout(), "A", "the preconditioner's rows");
  layout.require_same(source->column_layout(), "A", "the preconditioner's columns");
  if (reuse != Reuse::rebuild) layout.require_same(system_.a->row_layout(), "the new A", "the old");
  try {
    const auto scope = log_.open<Device>(layout.context(), Phase::setup);
    layout.comm().collectively([&] { take_operators(a, source, reuse); });
  } catch (const OutOfMemory&) {
    // By now the old preconditioner is gone, which may leave room for a new one.
    if (reuse == Reuse::rebuild) throw;
    set_operators(a, source, Reuse::rebuild);
  }
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::take_operators(Map a, Map source, Reuse reuse) {
  options_.validate();
  if (options_.memory_budget) a->context().memory().set_budget(options_.memory_budget->count);
  const bool was_hermitian = source_facts_.is_hermitian;
  // Taken out first, so that a failure below leaves a solver that sets itself up when next used.
  // The old work vectors outlast a refresh, so that what it keeps cannot take their room.
  auto old_iteration = std::move(iteration_);
  iteration_.reset();
  if (reuse != Reuse::refresh) old_iteration.reset();
  auto old = std::exchange(preconditioner_, nullptr);
  system_.a = std::move(a);
  source_ = std::move(source);
  strategies_.clear();
  if (reuse == Reuse::rebuild) old.reset();
  route_.choose<Device>(context(), options_.use_gpu_aware_mpi);
  examine_system();

  const bool is_new_pattern = source_facts_.pattern != built_pattern_;
  if (!old || matrix() == nullptr || source_facts_.is_hermitian != was_hermitian ||
      current_ >= strategies_.size() || (reuse == Reuse::refresh && is_new_pattern)) {
    old.reset();
    current_ = 0;
    report_.notes = options_.notes;
  }
  if (old && source_facts_.is_finite && reuse == Reuse::refresh && !old->refresh(*matrix()))
    old.reset();
  old_iteration.reset();
  preconditioner_ = std::move(old);
  is_stale_ = reuse == Reuse::keep;
  set_up();
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::examine_system() {
  const Region region(context(), Phase::examine);
  const auto* own = dynamic_cast<const Matrix*>(system_.a.get());
  const Matrix* known = own != nullptr ? own : matrix();
  system_.rows.reset();
  system_.null_space = {};
  system_.is_own_matrix = own != nullptr;
  if (known != nullptr) system_.rows = examine<Device>(known->split());
  system_.null_space = {system_.a->row_layout(),
                        known != nullptr ? known->null_space() : std::vector<Vector>{},
                        options_.ksp.constant_null_space};
  const bool is_second = own != nullptr && matrix() != nullptr && !is_built_from_a();
  source_facts_ = is_second ? examine<Device>(matrix()->split()).facts : system_.facts();
  // Nothing is known of the symmetry of a function.
  const bool is_examined = own != nullptr && source_facts_.is_hermitian;
  strategies_ =
      plan_strategies(options_, is_examined && system_.facts().is_hermitian, matrix() != nullptr);
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::set_up() {
  if (strategies_.empty()) examine_system();
  if (!system_.facts().is_finite) return;
  const Options& options = strategies_[current_].options;
  if (!preconditioner_ && matrix() != nullptr) {
    preconditioner_ = make_preconditioner(*matrix(), options, source_facts_);
    built_pattern_ = source_facts_.pattern;
    is_stale_ = false;
  }
  if (options_.ksp.initial_guess_nonzero &&
      (strategies_.size() > 1 || route_.is_direct(context()))) {
    first_guess_.reset();
    first_guess_ = Vector::workspace(system_.a->row_layout(), "cairn::first_guess");
  }
  Iteration<Scalar, Device> iteration(system_, preconditioner_ ? preconditioner_ : source_,
                                      options.ksp, narrow_system());
  if (iteration.uses_copy()) checksum_ = checksum_of_values<Device>(matrix()->split());

  const auto& comm = context().comm();
  report_.method = krylov_names[static_cast<std::size_t>(options.ksp.type)];
  report_.preconditioner = preconditioner_ ? preconditioner_->description() : "given by the user";
  report_.levels = preconditioner_ ? preconditioner_->levels() : std::vector<LevelReport>{};
  report_.ranks = comm.size();
  report_.halos = route_.description(context());
  std::array bytes{static_cast<double>(context().memory().held_bytes()),
                   static_cast<double>(context().memory().peak_bytes())};
  comm.max_each(bytes.data(), 2);
  report_.held_bytes = static_cast<std::int64_t>(bytes[0]);
  report_.peak_bytes = static_cast<std::int64_t>(bytes[1]);
  iteration_.emplace(std::move(iteration));  // only once all ranks have come this far
}

// Values may change with no call of update(), and the Krylov method must then use the new ones.
template <class Scalar, class Device>
void SolverState<Scalar, Device>::notice_new_values() {
  if (!iteration_ || !iteration_->uses_copy() ||
      !context().comm().any(checksum_of_values<Device>(matrix()->split()) != checksum_))
    return;
  is_stale_ = true;
  iteration_.reset();
  context().comm().collectively([&] { set_up(); });
}

// A null space is projected out in the matrix's precision only.
template <class Scalar, class Device>
std::optional<NarrowSystem<Scalar, Device>> SolverState<Scalar, Device>::narrow_system() const {
  if (!preconditioner_ || is_stale_ || !is_built_from_a() || system_.null_space.size() > 0)
    return std::nullopt;
  return preconditioner_->narrow_system();
}

template <class Scalar, class Device>
SolveResult SolverState<Scalar, Device>::solve(const Vector& b, Vector& x, bool uses_guess) {
  const Layout& layout = system_.a->row_layout();
  layout.require_same(b.layout(), "the matrix", "b");
  layout.require_same(x.layout(), "the matrix", "x");
  if (b.is_same_as(x)) throw Error("b and x must be different vectors");
  if (!iteration_) set_operators(system_.a, source_, Reuse::rebuild);

  SolveResult result = [&] {
    const auto scope = log_.open<Device>(context(), Phase::solve);
    notice_new_values();
    SolveResult reached = iterate(b, x, uses_guess);
    x.executor().fence();
    return reached;
  }();
  report_.halos = route_.description(context());
  if (options_.log_view) report_.log = log_.report();
  if (options_.ksp.converged_reason) {
    context().output() << reason_line(result) << '\n'
                       << (result.converged() ? "" : "  " + result.advice + '\n') << std::flush;
  }
  if (options_.ksp.view) context().output() << report_ << std::flush;
  if (options_.log_view) context().output() << report_.log << std::flush;
  if (options_.ksp.error_if_not_converged && !result.converged()) {
    throw Error(reason_line(result) + ": " + result.advice);
  }
  return result;
}

template <class Scalar, class Device>
SolveResult SolverState<Scalar, Device>::iterate(const Vector& b, Vector& x, bool uses_guess) {
  const Norms b_sizes = system_.norms(b);
  const double b_length = b_sizes.plain;
  if (!uses_guess || b_length == 0) x.fill(0);
  if (!system_.facts().is_finite || !std::isfinite(b_length)) {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    SolveResult result{Reason::diverged_nanorinf, 0, nan, nan, {}};
    result.advice = advise(result, strategies_[current_], system_.facts(), false);
    return result;
  }
  if (b_length == 0) return {Reason::converged_atol, 0, 0, 0, {}};

  if (uses_guess && first_guess_) first_guess_->copy_from(x);
  Progress progress(options_.ksp, epsilon<Scalar>, iteration_->measure(b, b_sizes));
  const std::size_t first_strategy = current_;
  for (bool is_x_zero = !uses_guess;;) {
    std::function<bool()> has_better;
    if (current_ + 1 < strategies_.size() &&
        strategies_[current_ + 1].when == Strategy::When::if_cheap) {
      has_better = [&] {
        // It is asked in the midst of a run, but its messages are setup's.
        const ScopedValue staged(context().transport().is_direct, false);
        return Lu<Scalar, Device>::is_cheap(*matrix());
      };
    }
    progress.begin_method(strategies_[current_].patience, has_better);
    const bool is_direct = route_.is_direct(context());
    SolveResult result = iteration_->run(b, b_sizes, x, is_x_zero, is_direct, progress, monitors_);
    if (is_direct && has_lost_trust(b, x, result, progress)) {
      if (uses_guess) x.copy_from(*first_guess_);
      return iterate(b, x, uses_guess);
    }
    result.advice = advise(result, strategies_[current_], system_.facts(), progress.has_stalled());
    if (!result.converged() && !iteration_->shortage().empty())
      result.advice = "this system needs CG in double precision: " + iteration_->shortage();
    const bool has_gained = progress.has_gained(iteration_->norms());
    if (!move_to_next_strategy(result, progress)) {
      // A last resort that the user never asked for, such as LU of a singular matrix, must do no
      // harm.
      if (current_ != first_strategy && !uses_guess && !result.converged() &&
          result.residual_norm > b_length) {
        x.fill(0);
        result.residual_norm = b_length;
        result.relative_residual = 1;
      }
      return result;
    }
    is_x_zero = !has_gained && !uses_guess;
    if (is_x_zero) x.fill(0);
    if (!has_gained && uses_guess) x.copy_from(*first_guess_);
  }
}

// After a run with direct halos. Some MPIs pass small exchanges and corrupt large ones, or those of
// the preconditioner alone, so any failure that they could have caused ends their use.
template <class Scalar, class Device>
bool SolverState<Scalar, Device>::has_lost_trust(const Vector& b, const Vector& x,
                                                 const SolveResult& result,
                                                 const Progress& progress) {
  std::string& doubt = context().transport().doubt;
  if (std::isfinite(result.residual_norm) &&
      iteration_->direct_residual_norm(b, x) != result.residual_norm) {
    doubt = "GPU-aware MPI gave another residual than staged messages did";
  } else if (progress.is_method_at_fault(result.reason) ||
             (result.iterations > 0 && !result.converged() &&
              !progress.has_gained(iteration_->norms()))) {
    doubt = text("a solve with GPU-aware MPI ended in ", to_string(result.reason));
  } else {
    return false;
  }
  report_.notes.push_back(doubt + "; solved again with all messages staged");
  return true;
}

template <class Scalar, class Device>
bool SolverState<Scalar, Device>::move_to_next_strategy(const SolveResult& result,
                                                        const Progress& progress) {
  if (!progress.is_method_at_fault(result.reason) || current_ + 1 == strategies_.size())
    return false;
  const std::string failed = text(report_.method, " with ", report_.preconditioner, " ended in ",
                                  to_string(result.reason), " at iteration ", result.iterations);
  const std::size_t last_working = current_;
  for (++current_; current_ < strategies_.size(); ++current_) {
    const Strategy& next = strategies_[current_];
    const bool is_direct = next.options.pc.type == PreconditionerType::lu;
    if ((next.when == Strategy::When::after_breakdown && progress.has_stalled()) ||
        (is_direct &&
         Lu<Scalar, Device>::is_cheap(*matrix()) != (next.when == Strategy::When::if_cheap))) {
      continue;
    }
    try {
      iteration_.reset();
      preconditioner_.reset();
      const Region region(context(), Phase::setup);
      context().comm().collectively([&] { set_up(); });
      report_.notes.push_back(
          text(failed, "; moved on to ", report_.method, " with ", report_.preconditioner));
      return true;
    } catch (const Error& error) {
      report_.notes.push_back(text("a stronger method could not be set up: ", error.what()));
    }
  }
  // If the old method has been freed, the next solve sets it up again.
  if (!iteration_) preconditioner_.reset();
  current_ = last_working;
  return false;
}

#define CAIRN_DECLARE(Scalar) extern template class SolverState<Scalar, DefaultDevice>;
CAIRN_FOR_EACH_SCALAR(CAIRN_DECLARE)
#undef CAIRN_DECLARE

}  // namespace cairn::detail
