#pragma once

#include <cairn/krylov/bicgstab.hpp>
#include <cairn/krylov/cg.hpp>
#include <cairn/krylov/chebyshev.hpp>
#include <cairn/krylov/fcg.hpp>
#include <cairn/krylov/gmres.hpp>
#include <cairn/krylov/minres.hpp>
#include <cairn/krylov/narrow_cg.hpp>
#include <cairn/krylov/pipecg.hpp>
#include <cairn/krylov/richardson.hpp>
#include <memory>

namespace cairn::detail {

/// With `narrow`, the method works on that form of the system if it can.
template <class Scalar, class Device>
std::unique_ptr<KrylovMethod<Scalar, Device>> make_krylov_method(
    const Layout& layout, const Options::Krylov& options,
    const std::optional<NarrowSystem<Scalar, Device>>& narrow = {}) {
  if constexpr (!std::is_same_v<Scalar, Narrow<Scalar>>) {
    if (narrow && NarrowCg<Scalar, Device>::suits(layout, options))
      return std::make_unique<NarrowCg<Scalar, Device>>(*narrow);
  }
  switch (options.type) {
    case KrylovType::cg:
      return std::make_unique<Cg<Scalar, Device>>(layout);
    case KrylovType::pipecg:
      return std::make_unique<PipeCg<Scalar, Device>>(layout);
    case KrylovType::fcg:
      return std::make_unique<Fcg<Scalar, Device>>(
          layout, larger(1, smaller(options.fcg_mmax, options.max_it)));
    case KrylovType::minres:
      return std::make_unique<Minres<Scalar, Device>>(layout);
    case KrylovType::richardson:
      return std::make_unique<Richardson<Scalar, Device>>(layout, options.richardson_scale);
    case KrylovType::preonly:
      return std::make_unique<Richardson<Scalar, Device>>(layout, 1);
    case KrylovType::chebyshev:
      return std::make_unique<Chebyshev<Scalar, Device>>(layout, options);
    case KrylovType::bcgs:
      return std::make_unique<BiCgStab<Scalar, Device>>(layout);
    case KrylovType::gmres:
    case KrylovType::fgmres:
      return std::make_unique<Gmres<Scalar, Device>>(
          layout, larger(1, smaller(options.gmres_restart, options.max_it)),
          options.type == KrylovType::fgmres);
    case KrylovType::automatic:
      break;
  }
  throw Error("no Krylov method was chosen");
}

#define CAIRN_DECLARE(Scalar)                                                              \
  extern template std::unique_ptr<KrylovMethod<Scalar, DefaultDevice>> make_krylov_method( \
      const Layout&, const Options::Krylov&,                                               \
      const std::optional<NarrowSystem<Scalar, DefaultDevice>>&);
CAIRN_FOR_EACH_SCALAR(CAIRN_DECLARE)
#undef CAIRN_DECLARE

}  // namespace cairn::detail
