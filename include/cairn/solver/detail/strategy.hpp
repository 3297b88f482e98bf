#pragma once

#include <cairn/core/options.hpp>
#include <cairn/linalg/detail/matrix_facts.hpp>
#include <cairn/solver/solve_result.hpp>
#include <vector>

namespace cairn::detail {

/// Options with every automatic choice made.
struct Strategy {
  Options options;
  /// See Progress::begin_method().
  int patience = 0;
};

/// What to try, in order. A method that the user has named is never replaced.
std::vector<Strategy> plan_strategies(const Options& options, const MatrixFacts& facts,
                                      bool is_symmetry_known, bool builds_preconditioner);

/// What was seen in a solve that did not converge, and what to try.
std::string advise(const SolveResult& result, const Strategy& strategy, const MatrixFacts& facts,
                   bool has_stalled);

}  // namespace cairn::detail
