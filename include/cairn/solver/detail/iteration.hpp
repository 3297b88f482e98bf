#pragma once

#include <cairn/core/log.hpp>
#include <cairn/core/scoped_value.hpp>
#include <cairn/krylov/factory.hpp>
#include <cairn/linalg/function_operator.hpp>
#include <cairn/precond/identity.hpp>
#include <cairn/solver/detail/system.hpp>
#include <cairn/solver/report.hpp>

namespace cairn {

/// Called on every rank with the iteration, from 0, and the norm of the method's residual.
using Monitor = std::function<void(int iteration, double residual_norm)>;

namespace detail {

/// One Krylov method and one preconditioner, run until the true residual gives a verdict.
template <class Scalar, class Device>
class Iteration {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Map = Operator<Scalar, Device>;

  /// Collective. `system` must outlive it. `narrow`, if given, is the same system.
  Iteration(const System<Scalar, Device>& system, std::shared_ptr<const Map> preconditioner,
            const Options::Krylov& options,
            const std::optional<NarrowSystem<Scalar, Device>>& narrow)
      : system_(system),
        preconditioner_(std::move(preconditioner)),
        options_(options),
        method_(make_krylov_method<Scalar, Device>(layout(), options, narrow)),
        r_(Vector::workspace(layout(), "cairn::residual")) {
    if (options.norm_type == NormType::natural && !method_->offers_other_norms()) {
      throw Error("-ksp_norm_type natural needs a method of the CG family");
    }
    if (tests_preconditioned() || options.monitor_true_residual) {
      spare_ = Vector::workspace(layout(), "cairn::residual");
    }
  }

  /// Collective. The norms that the stopping test takes of v, whose System::norms() are `sizes`.
  Norms measure(const Vector& v, Norms sizes) {
    if (options_.norm_type == NormType::both) return sizes;
    const double length = sizes.plain;
    if (!tests_preconditioned() || !(length > 0) || std::isinf(length)) return {length, 0};
    // The preconditioner may work in float, so it gets a vector of a moderate size.
    const R scale = scale_for(sizes);
    r_.axpby(1 / scale, v, 0);
    precondition(r_, *spare_);
    const double norm = options_.norm_type == NormType::natural
                            ? std::sqrt(magnitude(r_.dot(*spare_)))
                            : spare_->norm();
    r_.scale(scale);
    return {scale * norm, 0};
  }

  /// Collective. Improves x. `b_sizes` are System::norms(b). With `is_direct` the method's halos
  /// are not staged; those of the true residual always are.
  SolveResult run(const Vector& b, Norms b_sizes, Vector& x, bool is_x_zero, bool is_direct,
                  Progress& progress, const std::vector<Monitor>& monitors);

  /// Collective. The 2-norm of b - A x, with halos that are not staged.
  double direct_residual_norm(const Vector& b, const Vector& x) {
    const ScopedValue direct(layout().context().transport().is_direct, true);
    return true_residual(b, x).plain;
  }

  /// Whether the method multiplies by the preconditioner's copy of A.
  bool uses_copy() const { return method_ && method_->own_matrix_bytes(); }

  /// The norms of the last true residual.
  Norms norms() const { return norms_; }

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

  // A power of two near the norm of r over the root of the diagonal. Divided by it, r gives dot
  // products near one, and no digit of the iteration changes.
  static R scale_for(Norms r) {
    const int exponent =
        r.scaled > 0 ? (std::ilogb(r.plain) + std::ilogb(r.scaled)) >> 1 : std::ilogb(r.plain);
    constexpr int limit = std::numeric_limits<R>::max_exponent - 2;
    return std::ldexp(R(1), std::clamp(exponent, -limit, limit));
  }

  /// Leaves b - A x in r_, and returns its norms.
  Norms true_residual(const Vector& b, const Vector& x) {
    const Region region(layout().context(), Phase::residual);
    region.add_traffic(system_.product_traffic());
    system_.a->residual(b, x, r_);
    return system_.norms(r_);
  }

  /// Collective. Replaces a method that single precision has failed, if there is room.
  bool has_fit_method() {
    if (method_ && !method_->needs_more_precision()) return true;
    method_.reset();
    try {
      method_ = layout().comm().collectively(
          [&] { return make_krylov_method<Scalar, Device>(layout(), options_); });
      shortage_.clear();
    } catch (const OutOfMemory& error) {
      shortage_ = error.what();
      return false;
    }
    return true;
  }

  void run_method(KrylovRun<Scalar, Device> run, Progress& progress);

  const System<Scalar, Device>& system_;
  std::shared_ptr<const Map> preconditioner_;
  Options::Krylov options_;
  std::unique_ptr<KrylovMethod<Scalar, Device>> method_;
  Vector r_;
  std::optional<Vector> spare_;
  Norms norms_;
  std::string shortage_;
};

template <class Scalar, class Device>
SolveResult Iteration<Scalar, Device>::run(const Vector& b, Norms b_sizes, Vector& x,
                                           bool is_x_zero, bool is_direct, Progress& progress,
                                           const std::vector<Monitor>& monitors) {
  const Map& a = *system_.a;
  const double b_length = b_sizes.plain;
  const auto show = [&](double norm) {
    for (const auto& monitor : monitors) monitor(progress.iterations(), norm);
    if (options_.monitor) print_residual(a.context().output(), progress.iterations(), norm);
    if (!options_.monitor_true_residual) return;
    a.residual(b, x, *spare_);
    print_true_residual(a.context().output(), progress.iterations(), norm, spare_->norm(),
                        b_length);
  };

  // Only the default test may begin from a better guess: the others give PETSc's history.
  const bool solves_decoupled =
      system_.has_decoupled_rows() && options_.norm_type == NormType::both;
  for (bool is_first = true;; is_first = false, is_x_zero = false) {
    if (!is_x_zero) system_.null_space.remove_from(x);
    Norms sizes = is_x_zero ? b_sizes : true_residual(b, x);
    const Vector& r = is_x_zero ? b : r_;
    const double length = sizes.plain;
    norms_ = measure(r, sizes);
    if (is_first && progress.iterations() == 0) show(norms_.plain);
    auto verdict = progress.judge(norms_);
    if (!verdict && is_first && solves_decoupled) {
      system_.solve_decoupled_rows(r, x);
      continue;
    }
    if (verdict) return {*verdict, progress.iterations(), length, length / b_length, {}};

    if (solves_decoupled) {
      system_.drop_rounding(b, r_);
      sizes = system_.norms(r_);
      if (sizes.plain == 0)
        return {Reason::diverged_stagnation, progress.iterations(), length, length / b_length, {}};
      progress.restart_from(sizes);
    }
    if (!has_fit_method()) {
      progress.fail(Reason::diverged_breakdown);
      continue;
    }
    const R scale = scale_for(sizes);
    r_.axpby(1 / scale, r, 0);
    const auto should_stop = [&](double norm, bool is_r_current) {
      std::function<double()> scaled_norm;
      if (is_r_current && options_.norm_type == NormType::both) {
        scaled_norm = [&] { return scale * system_.scaled_norm(r_); };
      }
      const bool ends = progress.ends_run(scale * norm, scaled_norm);
      show(scale * norm);
      return ends;
    };
    const ScopedValue direct(a.context().transport().is_direct, is_direct);
    const auto write_true_residual = [&] {
      a.residual(b, x, r_);
      if (solves_decoupled) system_.drop_rounding(b, r_);
    };
    const bool shows_norm = options_.monitor || options_.monitor_true_residual || !monitors.empty();
    run_method({&a, preconditioner_.get(), r_, x, scale, options_.norm_type,
                options_.monitor_true_residual, should_stop, nullptr, progress.run_target() / scale,
                shows_norm, write_true_residual},
               progress);
  }
}

template <class Scalar, class Device>
void Iteration<Scalar, Device>::run_method(KrylovRun<Scalar, Device> run, Progress& progress) {
  using Function = FunctionOperator<Scalar, Device>;
  const Function projected(layout(), [&](const Vector& r, Vector& z) { precondition(r, z); });
  const Function left_preconditioned(layout(), [&](const Vector& v, Vector& w) {
    system_.a->apply(v, *spare_);
    precondition(*spare_, w);
  });
  const Identity<Scalar, Device> identity(layout());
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
  const Offset traffic = own ? *own + 11 * Offset{sizeof(Narrow<Scalar>)} * rows
                             : system_.product_traffic() + 9 * Offset{sizeof(Scalar)} * rows;
  const int products =
      (progress.iterations() - before) * (options_.type == KrylovType::bcgs ? 2 : 1);
  region.add_traffic(products * traffic);
}

}  // namespace detail
}  // namespace cairn
