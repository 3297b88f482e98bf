#!/bin/bash
# The ranks that a test starts under MPICH call support/yield_when_idle.cpp in place of UCX.
set -euo pipefail

program=$CAIRN_BUILD/bin/cairn-tests
libraries=$(ldd "$program")
if [[ $libraries != *libmpich* || $libraries != *libucp* ]]; then
  echo "skipped: this MPI is not MPICH over UCX"
  exit 77
fi
bindings=$("$MPIEXEC" -n 1 env LD_DEBUG=bindings "$program" --list-tags 2>&1 || true)
grep "libmpich.* to .*cairn-yield.*ucp_worker_progress" <<<"$bindings"
