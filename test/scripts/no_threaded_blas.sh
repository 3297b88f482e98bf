#!/bin/bash
# Multigrid's setup calls nothing that a BLAS would spread over threads of its own. Only SuperLU does, and
# from LAPACK come only eigenvalue routines: a tridiagonal one, and dense ones for first guesses and LOBPCG.
set -euo pipefail

needed=$(find "$CAIRN_BUILD/lib" -maxdepth 1 -name 'libcairn.*' -exec nm --undefined-only {} +)
grep -q ' dgstrf' <<<"$needed"
if grep -E ' [sdcz](ge|po|sy|he|tr)[a-z0-9]+_$' <<<"$needed" | grep -vE ' (dsyev|zheev)_$'; then
  echo "the library calls these dense routines"
  exit 1
fi
