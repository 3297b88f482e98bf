#pragma once

// PETSc's GAMG, and hypre's BoomerAMG through PETSc.

#include "run.hpp"

namespace cairn::bench {

enum class Peer { gamg, hypre };

/// With `tuned`, a peer runs at each of a few good settings, and its fastest counts.
enum class Tuning { defaults, tuned };

/// Collective. Unset if this build lacks the peer.
std::optional<Run> run_peer(Peer peer, const LinearSystem<>& system, bool is_symmetric,
                            Tuning tuning, int runs);

/// Collective. Call once after the last run_peer(), before MPI ends.
void finalize_peers();

}  // namespace cairn::bench
