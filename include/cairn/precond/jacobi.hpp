#pragma once

#include <cairn/precond/preconditioner.hpp>

namespace cairn {

/// Divides by the diagonal. As in PETSc, a zero on it counts as one.
template <class Scalar, class Device = DefaultDevice>
class Jacobi : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;

  explicit Jacobi(const DistCsrMatrix<Scalar, Device>& matrix)
      : Preconditioner<Scalar, Device>(matrix.row_layout()),
        inverse_(Vector::workspace(matrix.row_layout(), "cairn::jacobi")) {
    Jacobi::refresh(matrix);
  }

  bool refresh(const DistCsrMatrix<Scalar, Device>& matrix) override {
    matrix.get_diagonal(inverse_);
    detail::Ptr<Scalar> inverse = inverse_.ptr();
    inverse_.executor().for_each(
        "cairn::jacobi::invert", inverse_.local_size(), CAIRN_LAMBDA(LocalIndex i) {
          inverse[i] = inverse[i] == Scalar{} ? Scalar(1) : Scalar(1) / inverse[i];
        });
    return true;
  }

  void apply(const Vector& x, Vector& y) const override {
    detail::Ptr<const Scalar> inverse = inverse_.ptr();
    detail::Ptr<const Scalar> from = x.ptr();
    detail::Ptr<Scalar> to = y.ptr();
    x.executor().for_each(
        "cairn::jacobi", x.local_size(),
        CAIRN_LAMBDA(LocalIndex i) { to[i] = inverse[i] * from[i]; });
  }

  Scalar apply_and_dot(const Vector& x, Vector& y) const override {
    using Number = detail::Wide<Scalar>;
    detail::Ptr<const Scalar> inverse = inverse_.ptr();
    detail::Ptr<const Scalar> from = x.ptr();
    detail::Ptr<Scalar> to = y.ptr();
    auto dot = x.executor().template sum<Number>(
        "cairn::jacobi", x.local_size(), CAIRN_LAMBDA(LocalIndex i, Number & sum) {
          const Scalar value = inverse[i] * from[i];
          sum += detail::conjugate(Number(from[i])) * Number(value);
          to[i] = value;
        });
    detail::sum_over_ranks(x.layout().comm(), &dot, 1);
    return static_cast<Scalar>(dot);
  }

  std::string description() const override { return "jacobi"; }

 private:
  Vector inverse_;
};

}  // namespace cairn
