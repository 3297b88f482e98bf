#pragma once

#include <cairn/krylov/bicgstab.hpp>
#include <cairn/krylov/cg.hpp>
#include <cairn/krylov/gmres.hpp>
#include <cairn/krylov/pipecg.hpp>
#include <memory>

namespace cairn::detail {

template <class Scalar, class Device>
std::unique_ptr<KrylovMethod<Scalar, Device>> make_krylov_method(const Layout& layout,
                                                                 const Options::Krylov& options) {
  switch (options.type) {
    case KrylovType::cg:
      return std::make_unique<Cg<Scalar, Device>>(layout);
    case KrylovType::pipecg:
      return std::make_unique<PipeCg<Scalar, Device>>(layout);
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
      const Layout&, const Options::Krylov&);
CAIRN_FOR_EACH_SCALAR(CAIRN_DECLARE)
#undef CAIRN_DECLARE

}  // namespace cairn::detail
