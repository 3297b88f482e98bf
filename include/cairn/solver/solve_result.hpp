#pragma once

#include <cairn/krylov/reason.hpp>
#include <string>

namespace cairn {

/// How a solve ended. Equal on all ranks.
struct [[nodiscard]] SolveResult {
  Reason reason = Reason::diverged_its;
  int iterations = 0;
  /// The norm of b - A x, computed from the x that was returned, and that over the norm of b.
  double residual_norm = 0;
  double relative_residual = 0;
  /// If it did not converge: what was seen and what to try.
  std::string advice;

  bool converged() const { return is_converged(reason); }
};

/// What a Solver does with its preconditioner when the matrix's values have changed.
enum class Reuse {
  /// Keeps it as it is. Free, and good while the values stay close.
  keep,
  /// Recomputes its numbers on the old aggregates and patterns.
  refresh,
  /// Builds it anew.
  rebuild,
  /// Whichever of these costs least, by the iterations of the solves so far.
  automatic
};

}  // namespace cairn
