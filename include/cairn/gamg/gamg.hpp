#pragma once

#include <cairn/gamg/detail/hierarchy.hpp>

namespace cairn {
namespace detail {

/// Smoothed-aggregation multigrid with its cycle in precision T.
template <class T, class Scalar, class Device>
class Gamg : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;

  Gamg(const DistCsrMatrix<Scalar, Device>& matrix, const Coarsening<Scalar, Device>& coarsening)
      : Preconditioner<Scalar, Device>(matrix.row_layout()) {
    auto hierarchy = build_hierarchy<T>(matrix, coarsening);
    cycle_.emplace(matrix.context(), std::move(hierarchy.levels), coarsening.options.cycle_type);
    reports_ = hierarchy.reports;
    scale_ = hierarchy.finest_scale;
  }

  void apply(const Vector& r, Vector& z) const override {
    const Addend<T> x = run_cycle(r);
    const Scalar* scale = scale_.data();
    Scalar* result = z.data();
    r.executor().for_each(
        "cairn::gamg::scale_out", r.local_size(), CAIRN_LAMBDA(LocalIndex i) {
          result[i] = magnitude(scale[i]) * Scalar(x.weight * x.values[i]);
        });
  }

  Scalar apply_and_dot(const Vector& r, Vector& z) const override {
    using Number = Wide<Scalar>;
    const Addend<T> x = run_cycle(r);
    const Scalar* scale = scale_.data();
    const Scalar* residual = r.data();
    Scalar* result = z.data();
    auto dot = r.executor().template sum<Number>(
        "cairn::gamg::scale_out", r.local_size(), CAIRN_LAMBDA(LocalIndex i, Number & sum) {
          const Scalar value = magnitude(scale[i]) * Scalar(x.weight * x.values[i]);
          sum += conjugate(Number(residual[i])) * Number(value);
          result[i] = value;
        });
    sum_over_ranks(this->context().comm(), &dot, 1);
    return static_cast<Scalar>(dot);
  }

  std::string description() const override { return "gamg"; }
  std::vector<LevelReport> levels() const override { return reports_; }

  Addend<T> run_cycle(const Vector& r) const {
    const Scalar* scale = scale_.data();
    const Scalar* residual = r.data();
    T* b = cycle_->rhs();
    r.executor().for_each(
        "cairn::gamg::scale_in", r.local_size(),
        CAIRN_LAMBDA(LocalIndex i) { b[i] = static_cast<T>(scale[i] * residual[i]); });
    return cycle_->run();
  }

 private:
  std::optional<Cycle<T, Device>> cycle_;
  std::vector<LevelReport> reports_;
  Array<Scalar> scale_;
};

template <class Scalar, class Device>
std::unique_ptr<Preconditioner<Scalar, Device>> make_gamg(
    const DistCsrMatrix<Scalar, Device>& matrix, const Options& options, bool is_hermitian) {
  const Coarsening<Scalar, Device> coarsening{options.gamg, options.product_policy, is_hermitian};
  if (options.gamg.precision == CyclePrecision::full) {
    return std::make_unique<Gamg<Scalar, Scalar, Device>>(matrix, coarsening);
  }
  return std::make_unique<Gamg<Narrow<Scalar>, Scalar, Device>>(matrix, coarsening);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define CAIRN_DECLARE(Scalar)                                                                     \
  extern template std::unique_ptr<Preconditioner<Scalar>> make_gamg(const DistCsrMatrix<Scalar>&, \
                                                                    const Options&, bool);
// NOLINTEND(bugprone-macro-parentheses)
CAIRN_FOR_EACH_SCALAR(CAIRN_DECLARE)
#undef CAIRN_DECLARE

}  // namespace detail
}  // namespace cairn
