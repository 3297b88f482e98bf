#pragma once

// The part of SolverState that sets up, and keeps up with the matrices.

#include <cairn/solver/detail/budget.hpp>
#include <cairn/solver/detail/solver_state.hpp>

namespace cairn::detail {

template <class Scalar, class Device>
SolverState<Scalar, Device>::SolverState(const Given& operators, Options options)
    : options_(std::move(options)), log_(options_.log_view) {
  report_.backend = Device::execution_space::name();
  validate_on_all_ranks(operators.layout().comm(), options_);
  update(operators, Reuse::rebuild);
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::update(const Given& operators, Reuse reuse) {
  is_reuse_automatic_ = reuse == Reuse::automatic;
  set_up_within(operators.layout().context(), options_.memory_budget,
                [&] { set_operators(operators, reuse); });
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::set_operators(const Given& operators, Reuse reuse) {
  const Layout& layout = operators.layout();
  operators.validate(reuse);
  if (reuse == Reuse::automatic && layout != operators_.layout()) reuse = Reuse::rebuild;
  if (reuse != Reuse::rebuild) layout.require_same(operators_.layout(), "the new A", "the old");
  const auto scope = log_.open<Device>(layout.context(), Phase::setup);
  const auto take = [&](Reuse how) {
    try {
      layout.comm().collectively([&] { take_operators(operators, how); });
    } catch (...) {
      // The ranks may have come to different points.
      iteration_.reset();
      preconditioner_.reset();
      throw;
    }
  };
  // After a failure the old preconditioner is gone, which may leave room for a new one.
  if (reuse == Reuse::rebuild || layout.comm().shortage_in([&] { take(reuse); }))
    take(Reuse::rebuild);
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::take_operators(const Given& operators, Reuse reuse) {
  // The old work vectors outlast a refresh, so that what it keeps cannot take their room.
  if (reuse == Reuse::keep || reuse == Reuse::rebuild) iteration_.reset();
  if (reuse == Reuse::rebuild) preconditioner_.reset();
  if (reuse == Reuse::rebuild) checkpoint_.release();
  if (guess_ && guess_->layout() != operators.layout()) guess_.reset();
  if (guess_) guess_->use(nullptr);
  operators_ = operators;
  route_.choose<Device>(context(), options_.use_gpu_aware_mpi);
  const GlobalIndex decoupled_rows = source_facts_.decoupled_rows;
  examine_system();
  if (reuse == Reuse::automatic)
    reuse = automatic_reuse(source_facts_.decoupled_rows != decoupled_rows);

  if (!preconditioner_ || reuse == Reuse::rebuild || matrix() == nullptr ||
      current_ >= strategy_.size() || strategy_[current_].options.pc.type != built_.type ||
      source_facts_.is_hermitian != preconditioner_->facts().is_hermitian ||
      (reuse == Reuse::refresh &&
       (source_facts_.pattern != preconditioner_->facts().pattern ||
        strategy_[current_].options.gamg.max_levels > built_.max_levels))) {
    iteration_.reset();
    preconditioner_.reset();
    current_ = 0;
    report_.notes = remarks();
  }
  if (preconditioner_ && is_finite() && reuse == Reuse::refresh) {
    if (!preconditioner_->refresh(matrix()->with_facts(source_facts_))) preconditioner_.reset();
    built_.checksum = checksums_[1];
    reuse_policy_.renewed(Reuse::refresh);
  }
  iteration_.reset();
  is_stale_ =
      preconditioner_ && comm().any(source_facts_.pattern != preconditioner_->facts().pattern ||
                                    checksums_[1] != built_.checksum);
  if (is_finite()) set_up();
}

template <class Scalar, class Device>
Reuse SolverState<Scalar, Device>::automatic_reuse(bool has_new_penalties) {
  if (!preconditioner_ || has_new_penalties) return Reuse::rebuild;
  const bool has_same_pattern = source_facts_.pattern == preconditioner_->facts().pattern;
  if (has_same_pattern && !comm().any(checksums_[1] != built_.checksum)) return Reuse::keep;
  // Methods of one level are renewed in the time of a few of their iterations.
  return preconditioner_->levels().size() <= 1 ? Reuse::refresh : reuse_policy_.choose();
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::examine_system() {
  const Region region(context(), Phase::examine);
  system_ = {};
  lu_cost_.reset();
  system_ = operators_.examine_system(options_.ksp.constant_null_space);
  checksums_ = operators_.checksums();
  const bool is_second = system_.matrix && matrix() && !operators_.are_one_matrix();
  source_facts_ = is_second ? examine<Device>(matrix()->split()).facts : system_.facts();
  // Nothing is known of the symmetry of a function.
  const auto* given = operators_.source_preconditioner();
  const bool is_hermitian = system_.matrix && system_.facts().is_hermitian &&
                            (given ? given->facts() : source_facts_).is_hermitian;
  Means means;
  means.rows = operators_.layout().global_size();
  const bool can_sum = matrix() && matrix()->dimensions() > 1 && matrix()->block_size() == 1 &&
                       Fft::is_at_hand<Device>() && comm().size() <= most_ranks_for_green;
  if (can_sum) means.summed_dimensions = matrix()->dimensions();
  means.is_nearly_serial =
      !is_gpu<Device> && source_facts_.has_inflow &&
      comm().sum(Offset{context().template executor<Device>().space().concurrency()}) <=
          most_threads_for_exact_ilu;
  strategy_ = {options_, is_hermitian, source_facts_,
               matrix() ? (matrix()->edge_mesh() ? Source::matrix_with_gradient : Source::matrix)
               : given  ? Source::preconditioner
                        : Source::other_operator,
               means};
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::set_up() {
  if (!preconditioner_ && matrix() != nullptr) {
    const Options& chosen = strategy_[current_].options;
    preconditioner_ = make_preconditioner(matrix()->with_facts(source_facts_), chosen);
    built_ = {chosen.pc.type, chosen.gamg.max_levels, checksums_[1]};
    if (has_adapted_) preconditioner_->adapt(matrix()->with_facts(source_facts_));
    reuse_policy_.renewed(Reuse::rebuild);
    is_stale_ = false;
  }
  // What a preconditioner holds for the sake of speed must not keep the solver from fitting.
  if (const auto shortage = comm().shortage_in([&] { set_up_iteration(); })) {
    iteration_.reset();
    if (!preconditioner_ || is_stale_ || !preconditioner_->rebuild_in_less_memory(*matrix()))
      std::rethrow_exception(shortage);
    set_up_iteration();
  }
  write_report();
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::set_up_iteration() {
  const bool projects_guess = options_.ksp.guess_type == GuessType::fischer;
  if (options_.ksp.initial_guess_nonzero || projects_guess)
    checkpoint_.reserve(operators_.layout());
  if (projects_guess && !guess_) guess_.emplace(operators_.layout());
  if (guess_) guess_->use(&system_);
  // A null space is projected out in the matrix's precision only.
  const bool has_copy_of_a = preconditioner_ && !is_stale_ && operators_.are_one_matrix() &&
                             system_.null_space.size() == 0;
  // The application's code may throw on one rank alone.
  typename Given::Map m = preconditioner_;
  if (!m || !options_.registered.empty()) m = Given::for_iterating(m ? m : operators_.source);
  const auto* known = known_preconditioner();
  Options::Krylov method = strategy_[current_].options.ksp;
  if (options_.ksp.type == KrylovType::automatic && method.type == KrylovType::cg &&
      !known->keeps_symmetry())
    method.type = KrylovType::bcgs;
  report_.method = krylov_names[static_cast<std::size_t>(method.type)];
  iteration_.emplace(system_, m, method, has_copy_of_a ? preconditioner_->scaled_system() : nullptr,
                     known ? known->row_weights() : nullptr);
}

template <class Scalar, class Device>
std::vector<std::string> SolverState<Scalar, Device>::remarks() const {
  const std::string& first = strategy_[0].options.pc.type;
  auto notes = options_.remarks(false, first);
  if (first != PreconditionerType::green && matrix() && matrix()->near_null_space().empty() &&
      matrix()->dimensions() > matrix()->block_size()) {
    notes.emplace_back(
        "the coordinates are not needed, as a node has too few unknowns to be displaced; for "
        "elasticity, give the block size or the near-null space");
  }
  return notes;
}

template <class Scalar, class Device>
void SolverState<Scalar, Device>::write_report() {
  const auto* known = known_preconditioner();
  report_.preconditioner = known ? known->description() : "given by the user";
  report_.levels = known ? known->levels() : std::vector<LevelReport>{};
  report_.steps_in_single_precision = iteration_->steps_in_single_precision();
  report_.halos = route_.description(context());
  note_ranks_and_memory(report_, context());
}

// Values may change with no call of update(). Returns whether any rank watches the solve.
template <class Scalar, class Device>
bool SolverState<Scalar, Device>::catch_up() {
  std::array seen{operators_.checksums() != checksums_ ? 1.0 : 0.0,
                  options_.ksp.monitor || !monitors_.empty() ? 1.0 : 0.0, interrupt_ ? 1.0 : 0.0};
  comm().max_each(seen.data(), 3);
  const auto [has_changed, is_watched, has_interrupt] = seen;
  is_interruptible_ = has_interrupt > 0;
  if (has_changed > 0 || !iteration_) {
    const GlobalIndex decoupled_rows = source_facts_.decoupled_rows;
    set_operators(operators_, Reuse::keep);
    // A penalty that has come or gone is more than any method can iterate away.
    if (is_stale_ && source_facts_.decoupled_rows != decoupled_rows)
      set_operators(operators_, Reuse::rebuild);
  }
  return is_watched > 0;
}

}  // namespace cairn::detail
