#pragma once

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
    default:
      return make_one_level_preconditioner(matrix, options.pc);
  }
}

}  // namespace cairn::detail
