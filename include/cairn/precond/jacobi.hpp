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
        diagonal_(Vector::workspace(matrix.row_layout(), "cairn::jacobi")) {
    matrix.get_diagonal(diagonal_);
  }

  void apply(const Vector& x, Vector& y) const override {
    const Scalar* diagonal = diagonal_.data();
    const Scalar* from = x.data();
    Scalar* to = y.data();
    x.executor().for_each(
        "cairn::jacobi", x.local_size(), CAIRN_LAMBDA(LocalIndex i) {
          to[i] = diagonal[i] == Scalar{} ? from[i] : from[i] / diagonal[i];
        });
  }

  std::string description() const override { return "jacobi"; }

 private:
  Vector diagonal_;
};

}  // namespace cairn
