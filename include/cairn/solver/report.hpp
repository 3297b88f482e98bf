#pragma once

#include <cairn/core/log_report.hpp>
#include <cairn/precond/preconditioner.hpp>
#include <cairn/solver/solve_result.hpp>
#include <iosfwd>

namespace cairn {

/// What a Solver has chosen and built. Equal on all ranks; printing it gives -ksp_view.
struct SolverReport {
  std::string method;
  /// Whether it takes its steps on the cycle's copy of A.
  bool steps_in_single_precision = false;
  std::string preconditioner;
  std::string backend;
  int ranks = 1;
  std::vector<LevelReport> levels;
  /// The most that any rank's Context held when setup ended, and at any time before.
  std::int64_t held_bytes = 0;
  std::int64_t peak_bytes = 0;
  /// Remarks on options, and each change of method with its cause.
  std::vector<std::string> notes;
  /// How halos travel between GPUs, and why. Empty on one rank and on CPUs.
  std::string halos;
  /// With -log_view: all of this Solver's work, up to the end of its last solve.
  LogReport log;
};

std::ostream& operator<<(std::ostream& out, const SolverReport& report);

namespace detail {

/// Collective.
void note_ranks_and_memory(SolverReport& report, const Context& context);

// The lines that PETSc prints, which scripts parse.
void print_residual(std::ostream& out, int iteration, double norm);
void print_true_residual(std::ostream& out, int iteration, double norm, double true_norm,
                         double b_norm);
std::string reason_line(const SolveResult& result);

}  // namespace detail
}  // namespace cairn
