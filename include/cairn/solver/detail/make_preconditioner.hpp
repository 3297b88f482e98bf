#pragma once

#include <cairn/composite/field_split.hpp>
#include <cairn/composite/schwarz.hpp>
#include <cairn/core/options.hpp>
#include <cairn/gamg/gamg.hpp>
#include <cairn/linalg/detail/matrix_facts.hpp>
#include <cairn/precond/factory.hpp>
#include <cairn/precond/hypre.hpp>

namespace cairn::detail {

/// Collective.
template <class Scalar, class Device>
std::shared_ptr<Preconditioner<Scalar, Device>> make_preconditioner(
    const DistCsrMatrix<Scalar, Device>& matrix, const Options& options, const MatrixFacts& facts) {
  switch (options.pc.type) {
    case PreconditionerType::automatic:
    case PreconditionerType::gamg:
      return make_gamg(matrix, options, facts);
    case PreconditionerType::hypre:
      return make_boomeramg(matrix, options.hypre);
    case PreconditionerType::schwarz:
      return std::make_shared<Schwarz<Scalar, Device>>(matrix, options, facts);
    case PreconditionerType::fieldsplit:
      return std::make_shared<FieldSplit<Scalar, Device>>(
          matrix, options,
          [&](const DistCsrMatrix<Scalar, Device>& block, const Options::Preconditioner& pc) {
            Options inner = options;
            inner.pc = pc;
            return make_preconditioner(block, inner, examine<Device>(block.split()).facts);
          });
    default:
      return make_one_level_preconditioner(matrix, options.pc);
  }
}

}  // namespace cairn::detail
