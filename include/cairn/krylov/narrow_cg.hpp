#pragma once

#include <cairn/krylov/cg.hpp>
#include <cairn/krylov/detail/plateau.hpp>
#include <cairn/krylov/narrow_system.hpp>
#include <limits>

namespace cairn::detail {

/// CG on a NarrowSystem, where an iteration moves less than half the bytes.
///
/// Rounding lets the method's residual drift from the true one, by about epsilon times the steps
/// taken. Before that matters, the steps are added to x and the true residual takes the place of
/// the method's, which goes on with its directions. This is van der Vorst and Ye's residual
/// replacement; it is needed about three times in eight digits. BiCGStab takes it badly: its
/// iterations then vary by a fifth with the rounding.
template <class Scalar, class Device>
class NarrowCg : public KrylovMethod<Scalar, Device> {
 public:
  using T = Narrow<Scalar>;
  using Run = KrylovRun<Scalar, Device>;

  static bool suits(const Layout& layout, const Options::Krylov& options) {
    return layout.global_size() >= layout.context().thresholds().single_precision_rows &&
           options.type == KrylovType::cg &&
           (options.norm_type == NormType::both || options.norm_type == NormType::unpreconditioned);
  }

  explicit NarrowCg(NarrowSystem<Scalar, Device> system)
      : system_(std::move(system)),
        r_(system_.spare),
        steps_(DistVector<T, Device>::workspace(r_.layout(), "cairn::narrow_cg::steps")),
        method_(r_.layout()) {}

  /// A breakdown may be the fault of single precision, so none is reported.
  std::optional<Reason> run(const Run& run) override;

  bool needs_more_precision() const override { return is_too_coarse_; }
  std::optional<std::int64_t> own_matrix_bytes() const override { return system_.matrix_bytes; }

  /// Norms of a residual in the caller's variables and in the system's, and of the change to the
  /// method's own.
  struct Sizes {
    double plain;
    double narrow;
    double change;
  };

  // These hold kernels, which CUDA allows only in public members.

  /// Gives the method `factor` times run.r for its residual.
  Sizes take_residual(const Run& run, Real<Scalar> factor);
  /// Writes the method's residual to run.r, and returns its norm.
  double give_residual(const Run& run) const;
  void give_steps(const Run& run);

 private:
  NarrowSystem<Scalar, Device> system_;

  DistVector<T, Device> r_;
  /// What has not yet been added to x.
  DistVector<T, Device> steps_;
  Cg<T, Device> method_;
  bool is_too_coarse_ = false;
};

template <class Scalar, class Device>
std::optional<Reason> NarrowCg<Scalar, Device>::run(const Run& run) {
  // A replacement that changes the residual by this share of it costs no iteration.
  constexpr double harmless_drift = 0.002;
  // Past this, the matrix is too ill-conditioned to be rounded.
  constexpr double harmful_drift = 0.25;
  // So it is if one replacement follows another this soon and with this little gained.
  constexpr int fewest_iterations = 2;
  constexpr double least_gain = 0.03;
  // So much of the target may be lost to drift that is never put right.
  constexpr double last_drift = 0.1;
  // The plain norm takes a pass of its own. Away from the target, the last ratio serves instead.
  constexpr double ratio_margin = 4;
  constexpr double alarming_growth = 1e3;

  steps_.fill(0);
  const Sizes first = take_residual(run, 1);
  double ratio = first.plain / first.narrow;
  double drift = 0;
  int age = 0;
  double last_replaced = std::numeric_limits<double>::infinity();
  bool is_replaced = false;
  PlateauWatch plateau;
  const auto should_stop = [&](double narrow_norm, bool /*is_r_current*/) {
    if (!std::isfinite(narrow_norm)) return is_too_coarse_ = true;

    // The first steps are the largest, so their sum is measured ever more rarely.
    ++age;
    if ((age & (age - 1)) == 0 || run.needs_x) {
      drift = epsilon<T> / 2 * steps_.norm() + (run.needs_x ? drift : 0);
    }
    if (run.needs_x) give_steps(run);
    const double target = run.target / ratio;
    is_replaced =
        narrow_norm > target && drift > larger(harmless_drift * narrow_norm, last_drift * target);
    if (is_replaced) {
      give_steps(run);
      run.write_true_residual();
      const Sizes now = take_residual(run, 1 / run.scale);
      const bool is_too_soon = age <= fewest_iterations && now.narrow > least_gain * last_replaced;
      is_too_coarse_ = is_too_soon || !(now.change <= harmful_drift * narrow_norm);
      last_replaced = now.narrow;
      narrow_norm = now.narrow;
      ratio = now.plain / now.narrow;
      drift = age = 0;
    }
    if (plateau.is_on_plateau(narrow_norm)) is_too_coarse_ = true;
    const double estimate = ratio * narrow_norm;
    const bool decides =
        !(estimate > ratio_margin * run.target) || estimate > alarming_growth * first.plain;
    const bool is_exact = decides || run.shows_norm;
    const double norm = is_exact ? give_residual(run) : estimate;
    if (decides) ratio = norm / narrow_norm;  // so that a monitor changes nothing
    return run.should_stop(norm, is_exact) || is_too_coarse_;
  };
  if (method_.run({&system_.matrix, &system_.preconditioner, r_, steps_, 1,
                   NormType::unpreconditioned, false, should_stop, &is_replaced})) {
    is_too_coarse_ = true;
  }
  if (!is_too_coarse_ || std::isfinite(steps_.norm())) give_steps(run);
  return std::nullopt;
}

template <class Scalar, class Device>
auto NarrowCg<Scalar, Device>::take_residual(const Run& run, Real<Scalar> factor) -> Sizes {
  using Squares = Sums<double, 3>;
  Ptr<const Scalar> left = system_.left;
  const UnknownOrder order = system_.order;
  Ptr<const Scalar> wide = run.r.ptr();
  Ptr<T> narrow = r_.ptr();
  Squares squares = r_.executor().template sum<Squares>(
      "cairn::narrow_cg::take_residual", r_.local_size(),
      CAIRN_LAMBDA(LocalIndex i, Squares & sums) {
        const Scalar value = factor * wide[order[i]];
        const T scaled(left[i] * value);
        sums += Squares{{squared(value), squared(scaled), squared(scaled - narrow[i])}};
        narrow[i] = scaled;
      });
  r_.layout().comm().sum_each(squares.value, 3);
  return {std::sqrt(squares[0]), std::sqrt(squares[1]), std::sqrt(squares[2])};
}

template <class Scalar, class Device>
double NarrowCg<Scalar, Device>::give_residual(const Run& run) const {
  Ptr<const Scalar> left = system_.left;
  const UnknownOrder order = system_.order;
  Ptr<const T> narrow = r_.ptr();
  Ptr<Scalar> wide = run.r.ptr();
  return std::sqrt(r_.layout().comm().sum(r_.executor().template sum<double>(
      "cairn::narrow_cg::give_residual", r_.local_size(), CAIRN_LAMBDA(LocalIndex i, double& sum) {
        const Scalar value = left[i] == Scalar{} ? Scalar{} : Scalar(narrow[i]) / left[i];
        sum += squared(value);
        wide[order[i]] = value;
      })));
}

template <class Scalar, class Device>
void NarrowCg<Scalar, Device>::give_steps(const Run& run) {
  Ptr<const Scalar> left = system_.left;
  const UnknownOrder order = system_.order;
  const Real<Scalar> scale = run.scale;
  Ptr<T> steps = steps_.ptr();
  Ptr<Scalar> x = run.x.ptr();
  r_.executor().for_each(
      "cairn::narrow_cg::give_steps", r_.local_size(), CAIRN_LAMBDA(LocalIndex i) {
        x[order[i]] += scale * (magnitude(left[i]) * Scalar(steps[i]));
        steps[i] = T{};
      });
}

}  // namespace cairn::detail
