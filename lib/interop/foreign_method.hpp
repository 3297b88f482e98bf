#pragma once

// Cairn's preconditioner under another library's Krylov method.

#include <cairn/solver/make_preconditioner.hpp>

namespace cairn::detail {

/// A method such as GMRES preconditioned on the left trusts M to be linear to rounding.
inline Options options_for_foreign_method() {
  Options options;
  options.gamg.precision = CyclePrecision::full;
  return options;
}

/// Collective. make_preconditioner(), with what a Solver would have done before it.
template <class Scalar>
std::shared_ptr<Preconditioner<Scalar>> make_for_foreign_method(const DistCsrMatrix<Scalar>& matrix,
                                                                const Options& options) {
  const Context& context = matrix.context();
  validate_on_all_ranks(context.comm(), options);
  const MatrixFacts facts = matrix.facts();
  if (!facts.is_finite) throw Error("the matrix holds NaN or Inf");
  const std::int64_t old_budget = context.memory().budget();
  if (options.memory_budget) context.memory().set_budget(options.memory_budget->count);
  try {
    return make_preconditioner(matrix.with_facts(facts), options);
  } catch (...) {
    context.memory().set_budget(old_budget);
    throw;
  }
}

}  // namespace cairn::detail
