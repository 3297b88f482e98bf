#!/bin/bash
# Separate runs give the same bits for one thread count and rank count, and the same first coarse
# level and like iterations for any thread count. For the full trial set N=100 RUNS=20.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# figure NAME K FILE: the K-th figure of that name in a report.
figure() { sed -n "s/.*\"$1\": \([0-9]*\).*/\1/p" "$3" | sed -n "$2p"; }

for ranks in 1 2; do
  for threads in 1 2 5; do
    report=$work/$threads.json
    for ((run = 0; run < ${RUNS:-2}; ++run)); do
      OMP_NUM_THREADS=$threads "$MPIEXEC" -n $ranks "$CAIRN_BUILD/bin/cairn-solve" -problem jumps \
        -n "${N:-24}" -o "$work/x$run" -json "$report"
      cmp "$work/x0" "$work/x$run"
    done
    (($(figure rows 2 "$report") == $(figure rows 2 "$work/1.json")))
    more=$(($(figure iterations 1 "$report") - $(figure iterations 1 "$work/1.json")))
    ((more * more <= 1))
  done
done
