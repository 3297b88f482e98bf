#!/bin/bash
# Builds cairn-solve into build/ and solves an elasticity problem on 2 ranks. Arguments go to CMake.
# lib/setup.sh says how to choose Kokkos and MPI.
set -euo pipefail
cd "$(dirname "$0")/.."
source lib/setup.sh

install_dependencies
configure default build "$@"
cmake --build build --target cairn-solve

# Open MPI would refuse to start in a container: as root, or with fewer cores than ranks.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-1} OMP_PROC_BIND=${OMP_PROC_BIND:-false}
mpiexec=$(sed -n 's/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' build/CMakeCache.txt)
set -x
"$mpiexec" -n 2 build/bin/cairn-solve -problem elasticity -n 20 \
  -ksp_view -ksp_monitor -ksp_converged_reason
