#pragma once

#include <cairn/gamg/gamg.hpp>
#include <cairn/linalg/detail/entrywise.hpp>

namespace cairn::detail {

/// For Helmholtz's K - k^2 M: GAMG on the same matrix with waves that decay. A row's sum gives its
/// lumped k^2 M, so it needs no other data. A real matrix cannot damp them, and takes K + k^2 M.
template <class Scalar, class Device>
class ShiftedLaplacian : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  /// Collective, and belongs inside Communicator::collectively().
  ShiftedLaplacian(const Matrix& matrix, const Options& options)
      : Preconditioner<Scalar, Device>(matrix), options_(options) {
    options_.pc.type = PreconditionerType::gamg;
    ShiftedLaplacian::take_values(matrix);
  }

  void apply(const Vector& r, Vector& z) const override {
    this->require_operands(r, z);
    cycle_->apply(r, z);
  }
  std::string description() const override {
    return "shifted_laplacian (" + cycle_->description() + ")";
  }
  std::vector<LevelReport> levels() const override { return cycle_->levels(); }
  bool keeps_symmetry() const override { return !is_complex<Scalar> && cycle_->keeps_symmetry(); }

  /// It holds kernels, which CUDA allows only in public members.
  Matrix shifted(const Matrix& matrix) const;

 private:
  bool take_values(const Matrix& matrix) override {
    refresh_or_build(cycle_, shifted(matrix), options_);
    return true;
  }

  Options options_;
  std::optional<Gamg<Scalar, Device>> cycle_;
};

template <class Scalar, class Device>
auto ShiftedLaplacian<Scalar, Device>::shifted(const Matrix& matrix) const -> Matrix {
  auto ones = Vector::workspace(matrix.row_layout(), "cairn::shift");
  auto sums = Vector::workspace(matrix.row_layout(), "cairn::shift");
  ones.fill(1);
  matrix.apply(ones, sums);
  Ptr<const Scalar> sum = sums.ptr();
  // The damping takes the sign of that which the walls or the medium have already.
  Scalar damping{};
  if constexpr (is_complex<Scalar>)
    damping = Scalar(0, std::copysign(wave_damping, ones.dot(sums).imag()));
  return entrywise<Device>(
      matrix.split(), CAIRN_LAMBDA(LocalIndex i, LocalIndex j, Scalar value) {
        if (i != j) return value;
        const Real<Scalar> sign = phase(real_part(value));
        const Real<Scalar> mass = larger<Real<Scalar>>(0, -sign * real_part(sum[i]));
        return value + mass * (damping != Scalar{} ? damping : Scalar(2 * sign));
      });
}

CAIRN_EXTERN(ShiftedLaplacian, DefaultDevice)

}  // namespace cairn::detail
