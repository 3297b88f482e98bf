#pragma once

#include <cairn/core/options.hpp>
#include <cairn/gamg/gamg.hpp>
#include <cairn/linalg/detail/matrix_facts.hpp>
#include <cairn/precond/identity.hpp>
#include <cairn/precond/jacobi.hpp>
#include <cairn/precond/lu.hpp>

namespace cairn::detail {

/// Collective.
template <class Scalar, class Device>
std::shared_ptr<Preconditioner<Scalar, Device>> make_preconditioner(
    const DistCsrMatrix<Scalar, Device>& matrix, const Options& options, const MatrixFacts& facts) {
  switch (options.pc.type) {
    case PreconditionerType::automatic:
    case PreconditionerType::gamg:
      return make_gamg(matrix, options, facts);
    case PreconditionerType::lu:
      return std::make_shared<Lu<Scalar, Device>>(matrix);
    case PreconditionerType::jacobi:
      return std::make_shared<Jacobi<Scalar, Device>>(matrix);
    case PreconditionerType::none:
      break;
  }
  return std::make_shared<Identity<Scalar, Device>>(matrix.row_layout());
}

}  // namespace cairn::detail
