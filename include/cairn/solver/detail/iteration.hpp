#pragma once

#include <cairn/core/detail/log.hpp>
#include <cairn/krylov/detail/factory.hpp>
#include <cairn/linalg/function_operator.hpp>
#include <cairn/solver/detail/diagnosis.hpp>
#include <cairn/solver/detail/rounding.hpp>
#include <cairn/solver/detail/system.hpp>
#include <cairn/solver/report.hpp>

namespace cairn {

/// Called with the iteration, from 0, and the norm of the method's residual.
using Monitor = std::function<void(int iteration, double residual_norm)>;

namespace detail {

/// One Krylov method and one preconditioner, run until the true residual gives a verdict.
template <class Scalar, class Device>
class Iteration {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Map = Operator<Scalar, Device>;

  /// Collective. `system` must outlive it. `scaled`, if given, is the same system.
  Iteration(const System<Scalar, Device>& system, std::shared_ptr<const Map> preconditioner,
            const Options::Krylov& options, const SinglePrecisionSystem<Scalar, Device>* scaled,
            const Vector* row_weights)
      : system_(system),
        preconditioner_(std::move(preconditioner)),
        options_(options),
        method_(KrylovFactory<Scalar, Device>::make(layout(), options, scaled, row_weights)),
        r_(Vector::workspace(layout(), "cairn::residual")) {
    if (options.norm_type == NormType::natural && !method_->offers_other_norms()) {
      throw Error("-ksp_norm_type natural needs a method of the CG family");
    }
    if (tests_preconditioned() || options.monitor_true_residual || system.matrix == nullptr) {
      spare_ = Vector::workspace(layout(), "cairn::residual");
    }
  }

  /// Collective. The norms that the stopping test takes of v, whose System::norms() are `sizes`.
  Norms measure(const Vector& v, Norms sizes) {
    if (options_.norm_type == NormType::both) return sizes;
    const double length = sizes.plain;
    if (!tests_preconditioned() || !(length > 0) || std::isinf(length)) return {length, 0};
    // The preconditioner may work in float, so it gets a vector of a moderate size.
    const R scale = scale_for<Scalar>(sizes);
    r_.axpby(1 / scale, v, 0);
    precondition(r_, *spare_);
    const double norm = options_.norm_type == NormType::natural
                            ? std::sqrt(magnitude(r_.dot(*spare_)))
                            : spare_->norm();
    r_.scale(scale);
    return {scale * norm, 0};
  }

  /// The vectors of one solve, and who watches it.
  struct Problem {
    const Vector& b;
    /// System::norms(b).
    Norms b_sizes;
    Vector& x;
    /// Collective, and set on all ranks or on none.
    Monitor monitor;
  };

  /// Collective. Improves x. With `is_gpu_aware` the method's halos are not staged; those of the
  /// true residual always are.
  Reason run(const Problem& problem, bool is_x_zero, bool is_gpu_aware, Progress& progress) {
    const Map& a = *system_.a;
    const Vector& b = problem.b;
    Vector& x = problem.x;
    const auto show = [&](double norm) {
      if (problem.monitor) problem.monitor(progress.iterations(), norm);
      if (!options_.monitor_true_residual) return;
      a.residual(b, x, *spare_);
      print_true_residual(a.context().output(), progress.iterations(), norm, spare_->norm(),
                          problem.b_sizes.plain);
    };

    // Only the default test may leave out parts of the residual: the others give PETSc's history.
    const bool is_default_test = options_.norm_type == NormType::both;
    const bool solves_decoupled = is_default_test && system_.has_decoupled_rows();
    const bool drops_null_part = is_default_test && system_.matrix != nullptr &&
                                 system_.facts().is_hermitian && system_.null_space.size() > 0;
    for (bool is_first = true;; is_first = false, is_x_zero = false) {
      if (!is_x_zero) system_.null_space.remove_from(x);
      last_sizes_ = is_x_zero ? problem.b_sizes : true_residual(b, x);
      staged_norm_ = last_sizes_.plain;
      const Vector* r = is_x_zero ? &b : &r_;
      Norms tested = measure(*r, last_sizes_);
      if (is_first && progress.iterations() == 0) show(tested.plain);
      if (!is_x_zero && progress.meets_tolerance(tested))
        tested = allow_for_rounding(problem, tested, progress);
      if (is_first) first_sizes_ = last_sizes_;
      const bool is_restart = !is_first && !progress.has_met_run_target();
      if (const auto verdict = progress.judge(tested)) return *verdict;
      if (is_restart && is_default_test && progress.has_drifted()) {
        // GMRES would go on reducing a residual that is only rounding.
        if (diagnose(problem, progress) == Diagnosis::acceptable_rounding)
          return Reason::diverged_stagnation;
        last_sizes_ = true_residual(b, x);
      }
      if (is_first && solves_decoupled) {
        system_.solve_decoupled_rows(*r, x);
        continue;
      }

      Norms sizes = last_sizes_;
      if (solves_decoupled || drops_null_part) {
        r_.copy_from(*std::exchange(r, &r_));
        if (solves_decoupled) system_.drop_rounding(b, r_);
        if (drops_null_part) system_.null_space.remove_from(r_);
        sizes = system_.norms(r_);
        if (sizes.plain == 0) return Reason::diverged_stagnation;
        progress.restart_from(sizes);
      }
      if (!has_fit_method()) {
        progress.fail(Reason::diverged_breakdown);
        continue;
      }
      const R scale = scale_for<Scalar>(sizes);
      r_.axpby(1 / scale, *r, 0);
      const auto should_stop = [&](double norm, bool is_r_current) {
        std::function<double()> scaled_norm;
        if (is_r_current && options_.norm_type == NormType::both) {
          scaled_norm = [&] { return scale * system_.scaled_norm(r_); };
        }
        const bool ends = progress.ends_run(scale * norm, scaled_norm);
        show(scale * norm);
        return ends;
      };
      const ScopedValue direct(a.context().transport().is_gpu_aware, is_gpu_aware);
      const auto write_true_residual = [&] {
        a.residual(b, x, r_);
        if (solves_decoupled) system_.drop_rounding(b, r_);
      };
      const bool shows_norm = options_.monitor_true_residual || problem.monitor;
      run_method({&a, preconditioner_.get(), r_, x, scale, options_.norm_type,
                  options_.monitor_true_residual, should_stop, progress.run_target() / scale,
                  shows_norm, write_true_residual},
                 progress);
    }
  }

  /// Collective. Looks into the x that a run has ended with.
  Diagnosis diagnose(const Problem& problem, const Progress& progress) {
    const auto& [b, b_sizes, x, monitor] = problem;
    const double length = x.norm();
    if (!(length > 0 && std::isfinite(length + last_sizes_.plain))) return Diagnosis::unknown;
    Evidence seen{b_sizes, first_sizes_, last_sizes_, floor_of(x)};
    if (options_.norm_type != NormType::both) seen.b.scaled = 0;
    // Along a unit vector, so that no product overflows.
    r_.axpby(static_cast<R>(1 / length), x, 0);
    const Scalar b_along_x = r_.dot(b);
    if (system_.matrix != nullptr) {
      exact_residual(*system_.matrix, b, x, r_);
    } else {
      system_.a->residual(b, x, r_);
    }
    seen.residual = seen.residual.at_least(system_.norms(r_));
    last_sizes_ = seen.residual;
    r_.scale(static_cast<R>(1 / length));
    const Scalar r_along_x = x.dot(r_);
    seen.residual_along_x = magnitude(r_along_x);
    seen.product_along_x = magnitude(b_along_x - r_along_x);
    if (system_.facts().is_hermitian) seen.b_in_null_space = system_.null_space.share_of(b);
    return detail::diagnose(seen, progress);
  }

  /// Collective. Leaves b - A x in r_, and returns its norms.
  Norms true_residual(const Vector& b, const Vector& x) {
    const Region region(layout().context(), Phase::residual);
    region.add_traffic(system_.product_traffic());
    system_.a->residual(b, x, r_);
    return system_.norms(r_);
  }

  /// Collective. Whether b - A x has the same norm with halos that are not staged.
  bool has_same_gpu_aware_residual(const Vector& b, const Vector& x) {
    const ScopedValue direct(layout().context().transport().is_gpu_aware, true);
    return true_residual(b, x).plain == staged_norm_;
  }

  bool steps_in_single_precision() const { return method_ && method_->own_matrix_bytes(); }
  /// Whether single precision has failed the method that it was made with.
  bool has_changed_precision() const { return has_changed_precision_; }

  /// System::norms() of the true residual, where the last run began and where it ended.
  Norms first_sizes() const { return first_sizes_; }
  Norms last_sizes() const { return last_sizes_; }

  /// Empty unless the last run ended for want of room to go on in full precision.
  const std::string& shortage() const { return shortage_; }

 private:
  using R = Real<Scalar>;

  const Layout& layout() const { return system_.a->row_layout(); }
  bool tests_preconditioned() const {
    return options_.norm_type == NormType::preconditioned ||
           options_.norm_type == NormType::natural;
  }

  void precondition(const Vector& r, Vector& z) const {
    preconditioner_->apply(r, z);
    system_.null_space.remove_from(z);
  }

  /// Leaves in r_ the size of the residual that rounding x alone can cause, and returns its norms.
  Norms floor_of(const Vector& x) {
    if (system_.matrix != nullptr) {
      rounding_floor(*system_.matrix, x, r_);
    } else {
      probe_rounding_floor(*system_.a, x, *spare_, r_);
    }
    return system_.norms(r_);
  }

  /// For a residual in r_ that passes the test: it must also pass without the rounding of its own
  /// sums. Raises last_sizes_ and returns the tested norms.
  Norms allow_for_rounding(const Problem& problem, Norms tested, const Progress& progress) {
    const auto as_tested = [&](Norms sizes) { return tested.at_least(measure(r_, sizes)); };
    if (system_.matrix == nullptr) {
      const Norms error = floor_of(problem.x) * usual_share_of_floor;
      r_.scale(usual_share_of_floor);
      tested = as_tested(error);
      if (progress.meets_tolerance(tested)) return tested;
      last_sizes_ = true_residual(problem.b, problem.x).at_least(error);
      return tested;
    }
    if (!tests_preconditioned() &&
        progress.meets_tolerance(as_tested(last_sizes_ + system_.rounding_bound(problem.x))))
      return tested;
    exact_residual(*system_.matrix, problem.b, problem.x, r_);
    const Norms exact = system_.norms(r_);
    last_sizes_ = last_sizes_.at_least(exact);
    return as_tested(exact);
  }

  /// Collective. Replaces a method that single precision has failed, if there is room.
  bool has_fit_method() {
    if (method_ && !method_->needs_more_precision()) return true;
    method_.reset();
    has_changed_precision_ = true;
    layout().comm().vote();
    try {
      method_ = layout().comm().collectively(
          [&] { return KrylovFactory<Scalar, Device>::make(layout(), options_); });
      shortage_.clear();
    } catch (const OutOfMemory& error) {
      shortage_ = error.what();
      return false;
    }
    return true;
  }

  void run_method(KrylovRun<Scalar, Device> run, Progress& progress) {
    using Function = FunctionOperator<Scalar, Device>;
    const Function projected(layout(), [&](const Vector& r, Vector& z) { precondition(r, z); });
    const Function left_preconditioned(layout(), [&](const Vector& v, Vector& w) {
      system_.a->apply(v, *spare_);
      precondition(*spare_, w);
    });
    const Function identity(layout(), [](const Vector& v, Vector& w) { w.copy_from(v); });
    if (tests_preconditioned() && !method_->offers_other_norms()) {
      precondition(r_, *spare_);
      r_.copy_from(*spare_);
      run.matrix = &left_preconditioned;
      run.preconditioner = &identity;
    } else if (system_.null_space.size() > 0) {
      run.preconditioner = &projected;
    }
    const Region region(layout().context(), Phase::krylov);
    const int before = progress.iterations();
    if (const auto breakdown = method_->run(run)) progress.fail(*breakdown);
    // Beside each product, CG passes over nine vectors; the other methods over more.
    const Offset rows = layout().local_size();
    const auto own = method_->own_matrix_bytes();
    const Offset traffic = own ? *own + 11 * Offset{sizeof(Single<Scalar>)} * rows
                               : system_.product_traffic() + 9 * Offset{sizeof(Scalar)} * rows;
    const int products =
        (progress.iterations() - before) * (options_.type == KrylovType::bcgs ? 2 : 1);
    region.add_traffic(products * traffic);
  }

  const System<Scalar, Device>& system_;
  std::shared_ptr<const Map> preconditioner_;
  Options::Krylov options_;
  std::unique_ptr<KrylovMethod<Scalar, Device>> method_;
  Vector r_;
  std::optional<Vector> spare_;
  Norms first_sizes_;
  Norms last_sizes_;
  /// The norm of the last true residual as a plain product gave it.
  double staged_norm_ = 0;
  bool has_changed_precision_ = false;
  std::string shortage_;
};

}  // namespace detail
}  // namespace cairn
