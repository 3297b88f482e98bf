#pragma once

#include <cairn/linalg/detail/sliced_operator.hpp>
#include <cairn/multigrid/detail/scaling.hpp>

namespace cairn::detail {

/// l1-Jacobi steps and residuals, to go around corrections from other spaces. It has a copy of the
/// matrix, and so stays as it is when the caller's values change. All calls are collective.
template <class Scalar, class Device>
class OuterSmoother {
 public:
  using Vector = DistVector<Scalar, Device>;

  explicit OuterSmoother(const SplitMatrix<Scalar>& matrix);

  /// The step from z = 0.
  void begin(const Vector& r, Vector& z) const { step(r, z, true); }
  void end(const Vector& r, Vector& z) const { step(residual(r, z), z, false); }

  /// r - A z, valid until the next call.
  const Vector& residual(const Vector& r, const Vector& z) const;

  /// It holds a kernel, which CUDA allows only in public members.
  void step(const Vector& r, Vector& z, bool is_first) const;

 private:
  Array<Scalar> left_;
  SlicedProduct<Scalar, Device> a_;
  Vector residual_;
};

template <class Scalar, class Device>
OuterSmoother<Scalar, Device>::OuterSmoother(const SplitMatrix<Scalar>& matrix)
    : left_(scale_level<Device>(matrix, {}).left),
      a_(matrix, Factor<Scalar>{}, Factor<Scalar>{}),
      residual_(Vector::workspace(matrix.rows, "cairn::outer_smoother")) {}

template <class Scalar, class Device>
auto OuterSmoother<Scalar, Device>::residual(const Vector& r, const Vector& z) const
    -> const Vector& {
  a_.update({-1, z.ptr()}, {1, r.ptr()}, {}, residual_.ptr());
  return residual_;
}

template <class Scalar, class Device>
void OuterSmoother<Scalar, Device>::step(const Vector& r, Vector& z, bool is_first) const {
  Ptr<const Scalar> left = left_.ptr();
  Ptr<const Scalar> from = r.ptr();
  Ptr<Scalar> to = z.ptr();
  const Real<Scalar> weight = jacobi_weight;
  z.for_each(
      "cairn::outer_smoother", CAIRN_LAMBDA(LocalIndex i) {
        to[i] = weight * magnitude(left[i]) * left[i] * from[i] + (is_first ? Scalar{} : to[i]);
      });
}

CAIRN_EXTERN(OuterSmoother, DefaultDevice)

}  // namespace cairn::detail
