#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/krylov/detail/basis.hpp>
#include <cairn/krylov/detail/method.hpp>
#include <cmath>
#include <vector>

namespace cairn::detail {

/// Minimises |beta e_1 - H y| as the Hessenberg matrix H gains columns, by Givens rotations.
template <class T>
class HessenbergLeastSquares {
 public:
  void restart(double beta) {
    columns_.clear();
    rotations_.clear();
    rhs_.assign(1, beta);
  }

  /// Adds a column with `below` under its last entry. Returns false, adding nothing, if it depends
  /// on the earlier ones.
  bool add_column(std::vector<T> column, double below) {
    for (std::size_t i = 0; i < rotations_.size(); ++i)
      rotate(rotations_[i], column[i], column[i + 1]);
    const double length = std::hypot(magnitude(column.back()), below);
    if (length == 0) return false;
    rotations_.push_back({column.back() / length, below / length});
    column.back() = length;
    columns_.push_back(std::move(column));
    rhs_.emplace_back();
    rotate(rotations_.back(), rhs_[rhs_.size() - 2], rhs_.back());
    return true;
  }

  double residual_norm() const { return magnitude(rhs_.back()); }

  /// The residual is `of_last` times the last one, plus `of_new` times the newest basis vector.
  struct ResidualStep {
    double of_last;
    T of_new;
  };
  ResidualStep residual_step() const {
    const auto [cosine, sine] = rotations_.back();
    return {sine * sine, conjugate(cosine) * rhs_.back()};
  }

  std::vector<T> solution() const {
    std::vector<T> y(rhs_.begin(), rhs_.end() - 1);
    for (std::size_t j = y.size(); j-- > 0;) {
      y[j] /= columns_[j][j];
      for (std::size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

 private:
  struct Rotation {
    T cosine;
    double sine;
  };

  static void rotate(const Rotation& rotation, T& upper, T& lower) {
    const T rotated = conjugate(rotation.cosine) * upper + rotation.sine * lower;
    lower = rotation.cosine * lower - rotation.sine * upper;
    upper = rotated;
  }

  std::vector<std::vector<T>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<T> rhs_;
};

/// One cycle of GMRES, preconditioned on the right. The flexible form keeps each preconditioned
/// vector, so the preconditioner may vary.
template <class Scalar, class Device>
class Gmres : public KrylovMethod<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;

  /// With `keeps_residual`, r holds the residual after each iteration.
  Gmres(const Layout& layout, int restart, bool is_flexible, bool keeps_residual)
      : restart_(restart),
        is_flexible_(is_flexible),
        keeps_residual_(keeps_residual),
        v_(layout, restart + 1),
        z_(layout, is_flexible      ? restart
                   : keeps_residual ? 2
                                    : 1) {}

  std::optional<Reason> run(const KrylovRun<Scalar, Device>& run) override {
    const double beta = run.r.norm();
    if (!(beta > 0)) return Reason::diverged_breakdown;
    v_[0].axpby(static_cast<Real<Scalar>>(1 / beta), run.r, 0);
    problem_.restart(beta);
    applied_.clear();
    std::optional<Reason> failure;
    for (int j = 0; j < restart_; ++j) {
      Vector& z = z_[is_flexible_ ? j : 0];
      Vector& w = v_[j + 1];
      run.preconditioner->apply(v_[j], z);
      run.matrix->apply(z, w);
      std::vector<Coefficient> column(static_cast<std::size_t>(j) + 1);
      const double length = orthogonalise(w, column);
      if (!std::isfinite(length))
        failure = Reason::diverged_nanorinf;
      else if (!problem_.add_column(column, length))
        failure = Reason::diverged_breakdown;
      if (failure) break;
      if (run.needs_x) update_x(run);
      if (length > 0) w.scale(static_cast<Real<Scalar>>(1 / length));
      if (keeps_residual_) {
        const auto [of_last, of_new] = problem_.residual_step();
        run.r.axpby(static_cast<Scalar>(of_new), w, static_cast<Real<Scalar>>(of_last));
      }
      if (run.should_stop(problem_.residual_norm(), keeps_residual_) || length == 0) break;
    }
    if (!run.needs_x) update_x(run);
    return failure;
  }

 private:
  using Coefficient = Wide<Scalar>;

  // Classical Gram-Schmidt needs one reduction. It is repeated if cancellation spoilt it.
  double orthogonalise(Vector& w, std::vector<Coefficient>& column) {
    auto components = column;
    for (int pass = 0;; ++pass) {
      v_.project_out(static_cast<int>(column.size()), w, components.data());
      double removed = 0;
      for (std::size_t i = 0; i < column.size(); ++i) {
        column[i] += components[i];
        removed += squared(components[i]);
      }
      const double length = w.norm();
      if (pass == 1 || length >= least_surviving_share * std::sqrt(removed)) return length;
    }
  }

  // Adds to x what the least-squares solution has gained since the last call.
  void update_x(const KrylovRun<Scalar, Device>& run) {
    const auto y = problem_.solution();
    auto change = y;
    for (std::size_t i = 0; i < applied_.size(); ++i) change[i] -= applied_[i];
    applied_ = y;
    const auto count = static_cast<int>(y.size());
    if (count == 0) return;
    if (is_flexible_) return z_.add_to(run.x, count, change.data(), run.scale);
    Vector sum = keeps_residual_ ? z_[1] : run.r;
    sum.fill(0);
    v_.add_to(sum, count, change.data(), 1);
    run.preconditioner->apply(sum, z_[0]);
    run.x.axpy(run.scale, z_[0]);
  }

  int restart_;
  bool is_flexible_;
  bool keeps_residual_;
  Basis<Scalar, Device> v_;
  Basis<Scalar, Device> z_;
  HessenbergLeastSquares<Coefficient> problem_;
  std::vector<Coefficient> applied_;
};

}  // namespace cairn::detail
