#pragma once

#include <cairn/krylov/detail/factory.hpp>
#include <cairn/precond/registry.hpp>

namespace cairn::detail {

/// A Krylov method as a preconditioner. It trusts its own residual, since the outer method checks
/// the true one. That method must be flexible.
template <class Scalar, class Device>
class InnerSolve : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Map = std::shared_ptr<const Operator<Scalar, Device>>;

  /// Collective. It solves with `a`, which has the layout of `like`.
  InnerSolve(const DistCsrMatrix<Scalar, Device>& like, Map a, PreconditionerPtr<Scalar, Device> m,
             Options::Krylov options)
      : Preconditioner<Scalar, Device>(like),
        a_(std::move(a)),
        m_(std::move(m)),
        options_(std::move(options)),
        r_(Vector::workspace(like.row_layout(), "cairn::inner_solve")) {
    if (options_.type == KrylovType::automatic) options_.type = KrylovType::fgmres;
    method_ = KrylovFactory<Scalar, Device>::make(like.row_layout(), options_);
  }

  void apply(const Vector& b, Vector& x) const override {
    x.fill(0);
    const auto size = static_cast<Real<Scalar>>(b.norm());
    r_.copy_from(b);
    int iterations = 0;
    bool is_done = !(size > 0);
    const auto should_stop = [&](double norm, bool /*is_r_current*/) {
      return is_done = ++iterations >= options_.max_it || !(norm > *options_.rtol);
    };
    while (!is_done) {
      const int before = iterations;
      r_.scale(1 / size);
      const auto breakdown = method_->run(
          {a_.get(), m_.get(), r_, x, size, NormType::unpreconditioned, false, should_stop});
      if (is_done || breakdown || iterations == before) break;
      a_->residual(b, x, r_);
    }
  }

  std::string description() const override {
    return text(krylov_names[static_cast<std::size_t>(options_.type)], " to ", *options_.rtol,
                " with ", m_->description());
  }

  std::vector<LevelReport> levels() const override { return m_->levels(); }
  bool keeps_symmetry() const override { return false; }

 private:
  Map a_;
  PreconditionerPtr<Scalar, Device> m_;
  Options::Krylov options_;
  std::unique_ptr<KrylovMethod<Scalar, Device>> method_;
  mutable Vector r_;
};

}  // namespace cairn::detail
