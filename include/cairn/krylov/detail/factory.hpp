#pragma once

#include <cairn/krylov/detail/bicgstab.hpp>
#include <cairn/krylov/detail/chebyshev.hpp>
#include <cairn/krylov/detail/fcg.hpp>
#include <cairn/krylov/detail/gmres.hpp>
#include <cairn/krylov/detail/minres.hpp>
#include <cairn/krylov/detail/mixed_precision_bicgstab.hpp>
#include <cairn/krylov/detail/mixed_precision_cg.hpp>
#include <cairn/krylov/detail/pipecg.hpp>
#include <cairn/krylov/detail/richardson.hpp>
#include <cairn/krylov/detail/weighted_rows.hpp>
#include <memory>

namespace cairn::detail {

template <class Scalar, class Device>
class KrylovFactory {
 public:
  /// With `scaled`, the method works on that form of the system if it can. GMRES minimises the
  /// residual times `row_weights`, if given, unless the options name a norm.
  static std::unique_ptr<KrylovMethod<Scalar, Device>> make(
      const Layout& layout, const Options::Krylov& options,
      const SinglePrecisionSystem<Scalar, Device>* scaled = nullptr,
      const DistVector<Scalar, Device>* row_weights = nullptr);
};

template <class Scalar, class Device>
std::unique_ptr<KrylovMethod<Scalar, Device>> KrylovFactory<Scalar, Device>::make(
    const Layout& layout, const Options::Krylov& options,
    const SinglePrecisionSystem<Scalar, Device>* scaled,
    const DistVector<Scalar, Device>* row_weights) {
  if constexpr (!std::is_same_v<Scalar, Single<Scalar>>) {
    if (scaled != nullptr &&
        layout.global_size() >= layout.context().thresholds().single_precision_rows &&
        (options.norm_type == NormType::both || options.norm_type == NormType::unpreconditioned)) {
      if (options.type == KrylovType::cg)
        return std::make_unique<MixedPrecisionCg<Scalar, Device>>(*scaled);
      if (options.type == KrylovType::bcgs)
        return std::make_unique<MixedPrecisionBiCgStab<Scalar, Device>>(*scaled);
    }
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
    case KrylovType::fgmres: {
      const bool is_weighted = row_weights != nullptr && options.norm_type == NormType::both;
      auto gmres = std::make_unique<Gmres<Scalar, Device>>(
          layout, larger(1, smaller(options.gmres_restart, options.max_it)),
          options.type == KrylovType::fgmres, is_weighted);
      if (!is_weighted) return gmres;
      return std::make_unique<WeightedRows<Scalar, Device>>(std::move(gmres), *row_weights);
    }
    case KrylovType::automatic:
      break;
  }
  throw Error("no Krylov method was chosen");
}

CAIRN_EXTERN(KrylovFactory, DefaultDevice)

}  // namespace cairn::detail
