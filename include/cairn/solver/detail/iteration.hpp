#pragma once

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

  /// Collective. `system` must outlive it.
  Iteration(const System<Scalar, Device>& system, std::shared_ptr<const Map> preconditioner,
            const Options::Krylov& options)
      : system_(system),
        preconditioner_(std::move(preconditioner)),
        options_(options),
        method_(make_krylov_method<Scalar, Device>(layout(), options)),
        r_(Vector::workspace(layout(), "cairn::residual")) {
    if (options.norm_type == NormType::natural && !method_->offers_other_norms()) {
      throw Error("-ksp_norm_type natural needs a method of the CG family");
    }
    if (tests_preconditioned() || options.monitor_true_residual) {
      spare_ = Vector::workspace(layout(), "cairn::residual");
    }
  }

  /// Collective. The norms that the stopping test takes of v, whose 2-norm is `length`.
  Norms measure(const Vector& v, double length) {
    if (options_.norm_type == NormType::both) return {length, system_.scaled_norm(v)};
    if (!tests_preconditioned() || !(length > 0) || std::isinf(length)) return {length, 0};
    // The preconditioner may work in float, so it gets a vector of a moderate size.
    const R scale = scale_for({length, system_.scaled_norm(v)});
    r_.axpby(1 / scale, v, 0);
    precondition(r_, *spare_);
    const double norm = options_.norm_type == NormType::natural
                            ? std::sqrt(magnitude(r_.dot(*spare_)))
                            : spare_->norm();
    r_.scale(scale);
    return {scale * norm, 0};
  }

  /// Collective. Improves x. `b_length` is the 2-norm of b.
  SolveResult run(const Vector& b, double b_length, Vector& x, bool is_x_zero, Progress& progress,
                  const std::vector<Monitor>& monitors);

  /// The norms of the last true residual.
  Norms norms() const { return norms_; }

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

  void run_method(KrylovRun<Scalar, Device> run, Progress& progress);

  const System<Scalar, Device>& system_;
  std::shared_ptr<const Map> preconditioner_;
  Options::Krylov options_;
  std::unique_ptr<KrylovMethod<Scalar, Device>> method_;
  Vector r_;
  std::optional<Vector> spare_;
  Norms norms_;
};

template <class Scalar, class Device>
SolveResult Iteration<Scalar, Device>::run(const Vector& b, double b_length, Vector& x,
                                           bool is_x_zero, Progress& progress,
                                           const std::vector<Monitor>& monitors) {
  const Map& a = *system_.a;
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
    if (!is_x_zero) a.residual(b, x, r_);
    const Vector& r = is_x_zero ? b : r_;
    double length = is_x_zero ? b_length : r.norm();
    norms_ = is_x_zero && !tests_preconditioned() ? progress.rhs() : measure(r, length);
    if (is_first && progress.iterations() == 0) show(norms_.plain);
    auto verdict = progress.judge(norms_);
    if (!verdict && is_first && solves_decoupled) {
      system_.solve_decoupled_rows(r, x);
      continue;
    }
    if (verdict) return {*verdict, progress.iterations(), length, length / b_length, {}};

    Norms sizes{length,
                options_.norm_type == NormType::both ? norms_.scaled : system_.scaled_norm(r)};
    if (solves_decoupled) {
      system_.drop_rounding(b, r_);
      sizes = measure(r_, r_.norm());
      if (sizes.plain == 0)
        return {Reason::diverged_stagnation, progress.iterations(), length, length / b_length, {}};
      progress.restart_from(sizes);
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
    run_method({&a, preconditioner_.get(), r_, x, scale, options_.norm_type,
                options_.monitor_true_residual, should_stop},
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
  if (const auto breakdown = method_->run(run)) progress.fail(*breakdown);
}

}  // namespace detail
}  // namespace cairn
