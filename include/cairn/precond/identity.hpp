#pragma once

#include <cairn/precond/preconditioner.hpp>

namespace cairn {

/// No preconditioning.
template <class Scalar, class Device = DefaultDevice>
class Identity : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Preconditioner<Scalar, Device>::Preconditioner;

  void apply(const Vector& x, Vector& y) const override { y.copy_from(x); }
  std::string description() const override { return "none"; }
};

}  // namespace cairn
