#pragma once

#include <cairn/linalg/detail/panel.hpp>
#include <cairn/linalg/detail/scaled_system.hpp>

namespace cairn::detail {

/// A preconditioner for panels that works on a ScaledSystem. Its stages lie open, so that a method
/// can scale on its own passes over the vectors. It is valid until the next setup.
template <class Scalar, class Device>
struct PanelPreconditioner {
  using Low = Pack<Single<Scalar>>;

  const SinglePrecisionSystem<Scalar, Device>* system;
  /// For the scaled residuals.
  Ptr<Low> residual;
  /// Collective. Returns where the scaled result is.
  std::function<Ptr<const Low>()> run;

  void take_residual(Ptr<const Pack<Scalar>> r) const {
    system->template take_residual<Pack<Scalar>, Low>(r, residual);
  }

  /// Collective. All stages, as a PanelMap.
  void operator()(Ptr<const Pack<Scalar>> r, Ptr<Pack<Scalar>> z) const {
    take_residual(r);
    system->template give_solution<Low, Pack<Scalar>>(run(), z);
  }
};

}  // namespace cairn::detail
