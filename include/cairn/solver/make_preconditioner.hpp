#pragma once

#include <cairn/composite/detail/ams.hpp>
#include <cairn/composite/detail/green.hpp>
#include <cairn/composite/detail/relaxed_split.hpp>
#include <cairn/composite/detail/schur_split.hpp>
#include <cairn/composite/detail/schwarz.hpp>
#include <cairn/composite/detail/shifted_laplacian.hpp>
#include <cairn/gamg/gamg.hpp>
#include <cairn/precond/detail/hypre.hpp>

namespace cairn {

/// Collective. The preconditioner that -pc_type names, to apply alone or inside one of your own.
template <class Scalar, class Device>
std::shared_ptr<Preconditioner<Scalar, Device>> make_preconditioner(
    const DistCsrMatrix<Scalar, Device>& matrix, const Options& options) {
  using Type = PreconditionerType;
  const Communicator& comm = matrix.context().comm();
  if (!matrix.has_facts()) detail::validate_on_all_ranks(comm, options);
  return comm.collectively([&]() -> detail::PreconditionerPtr<Scalar, Device> {
    const std::string& type = options.pc.type;
    if (type == Type::ams || (type == Type::automatic && matrix.edge_mesh()))
      return detail::make<detail::Ams<Scalar, Device>>(matrix, options);
    if (type == Type::automatic || type == Type::gamg)
      return detail::make<Gamg<Scalar, Device>>(matrix, options);
    if (type == Type::schwarz)
      return detail::make<detail::Schwarz<Scalar, Device>>(matrix, options);
    if (type == Type::shifted_laplacian)
      return detail::make<detail::ShiftedLaplacian<Scalar, Device>>(matrix, options);
    if (type == Type::hypre) return detail::make_boomeramg(matrix, options);
    if (type == Type::green) return detail::make<detail::Green<Scalar, Device>>(matrix, options);
    const auto itself = make_preconditioner<Scalar, Device>;
    if (type == Type::fieldsplit && options.fieldsplit.type == SplitType::schur)
      return std::make_shared<detail::SchurSplit<Scalar, Device>>(matrix, options, itself);
    if (type == Type::fieldsplit)
      return std::make_shared<detail::RelaxedSplit<Scalar, Device>>(matrix, options, itself);
    return detail::Registry<Scalar, Device>::make_by_name(matrix, options);
  });
}

}  // namespace cairn
