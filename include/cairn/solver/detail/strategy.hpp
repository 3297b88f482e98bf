#pragma once

#include <cairn/core/options.hpp>
#include <cairn/linalg/detail/matrix_facts.hpp>
#include <cairn/solver/detail/diagnosis.hpp>
#include <cairn/solver/solve_result.hpp>
#include <vector>

namespace cairn::detail {

/// Options with every automatic choice made, and when to use them.
struct Strategy {
  enum class When {
    always,
    /// For LU, if it costs less than iterating on.
    if_cheap,
    /// Not after a mere stall, which this method would only prolong.
    after_breakdown
  };

  Options options;
  /// It has stalled if this many iterations gain less than a digit. With zero it never does.
  int patience = 0;
  When when = When::always;

  bool is_cg() const {
    const KrylovType type = options.ksp.type;
    return type == KrylovType::cg || type == KrylovType::pipecg || type == KrylovType::fcg;
  }
};

/// What to try, in order. A method that the user has named is never replaced. `is_hermitian` covers
/// the operator and the preconditioner's matrix.
std::vector<Strategy> plan_strategies(const Options& options, bool is_hermitian,
                                      bool builds_preconditioner);

/// What was seen in a solve that did not converge, and what to try.
std::string advise(const SolveResult& result, const Strategy& strategy, const MatrixFacts& facts,
                   Diagnosis diagnosis, bool has_stalled);

}  // namespace cairn::detail
