#pragma once

#include <cairn/precond/identity.hpp>
#include <cairn/precond/ilu.hpp>
#include <cairn/precond/jacobi.hpp>
#include <cairn/precond/lu.hpp>
#include <cairn/precond/point_block_jacobi.hpp>
#include <cairn/precond/sor.hpp>

namespace cairn::detail {

/// Collective, and belongs inside Communicator::collectively(). None keeps the matrix alive.
template <class Scalar, class Device>
std::shared_ptr<Preconditioner<Scalar, Device>> make_one_level_preconditioner(
    const DistCsrMatrix<Scalar, Device>& matrix, const Options::Preconditioner& options) {
  switch (options.type) {
    case PreconditionerType::none:
      return std::make_shared<Identity<Scalar, Device>>(matrix.row_layout());
    case PreconditionerType::jacobi:
      return std::make_shared<Jacobi<Scalar, Device>>(matrix);
    case PreconditionerType::pbjacobi:
      return std::make_shared<PointBlockJacobi<Scalar, Device>>(matrix);
    case PreconditionerType::sor:
      return std::make_shared<Sor<Scalar, Device>>(matrix, options);
    case PreconditionerType::ilu:
    case PreconditionerType::bjacobi:
      return std::make_shared<Ilu<Scalar, Device>>(matrix, options.factor_levels);
    case PreconditionerType::lu:
      return std::make_shared<Lu<Scalar, Device>>(matrix);
    default:
      throw Error(text(preconditioner_names[static_cast<std::size_t>(options.type)],
                       " is not a one-level preconditioner"));
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define CAIRN_DECLARE(Scalar)                                                            \
  extern template std::shared_ptr<Preconditioner<Scalar>> make_one_level_preconditioner( \
      const DistCsrMatrix<Scalar>&, const Options::Preconditioner&);
// NOLINTEND(bugprone-macro-parentheses)
CAIRN_FOR_EACH_SCALAR(CAIRN_DECLARE)
#undef CAIRN_DECLARE

}  // namespace cairn::detail
