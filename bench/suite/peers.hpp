#pragma once

// The peers. Each call is collective, and returns nothing if this build lacks its peer.

#include "case.hpp"
#include "run.hpp"

namespace cairn::bench {

/// With `tuned`, GAMG runs at each of a few good settings, and its fastest counts.
enum class PetscPeer { gamg, tuned_gamg, hypre };

std::optional<Run> run_petsc(PetscPeer peer, const LinearSystem<>& system, bool is_symmetric,
                             int runs);

std::optional<Run> run_tuned_hypre(const Case& problem, const LinearSystem<>& system,
                                   bool is_symmetric, int runs);

/// On OpenMP's threads, and only on one rank.
std::optional<Run> run_tuned_amgcl(const LinearSystem<>& system, bool is_symmetric, int runs);

/// Solves the steps of a run in turn, each from the solution of the one before.
using StepSolver = std::function<Run(const LinearSystem<>&)>;

/// CG under a BoomerAMG that is set up at every `interval`th step. Empty without hypre.
StepSolver hypre_for_steps(int interval);

/// The `count` lowest eigenvalues by hypre's LOBPCG under BoomerAMG, each with a residual of
/// `relative_tolerance` times its size.
struct PeerModes {
  Run run;
  std::vector<double> values;
};
std::optional<PeerModes> hypre_modes(const DistCsrMatrix<double>& matrix, int count,
                                     double relative_tolerance);

/// Call once after the last run_petsc(), before MPI ends.
void finalize_petsc();

/// The fastest of run_once(setting) that solves the system.
template <class Setting, class RunOnce>
std::optional<Run> best_setting(const std::vector<Setting>& settings, int runs,
                                const RunOnce& run_once) {
  std::optional<Run> best;
  for (const auto& setting : settings) {
    const Run run = best_run(runs, [&] { return run_once(setting); });
    const bool is_better =
        !best || (run.is_solved() && (!best->is_solved() || run.seconds() < best->seconds()));
    if (is_better) best = run;
  }
  return best;
}

}  // namespace cairn::bench
