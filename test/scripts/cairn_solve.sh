#!/bin/bash
# cairn-solve's exit statuses, its report and its files, on 1 and 3 ranks.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# expect STATUS TEXT ARGUMENTS...: the run ends with that status and prints that text.
expect() {
  local wanted=$1 text=$2 status=0
  shift 2
  timeout 120 "$MPIEXEC" -n "$ranks" "$CAIRN_BUILD/bin/cairn-solve" "$@" >"$work/out" 2>&1 || status=$?
  if ((status != wanted)) || ! grep -qF -- "$text" "$work/out"; then
    echo "on $ranks ranks, '$*' should end with status $wanted and print '$text'; it gave $status and:"
    cat "$work/out"
    exit 1
  fi
}

banner='%%MatrixMarket matrix'
printf '%s coordinate real symmetric\n2 2 3\n1 1 2\n2 1 -1\n2 2 2\n' "$banner" >"$work/a.mtx"
printf '%s coordinate complex general\n2 2 2\n1 1 0 2\n2 2 4 0\n' "$banner" >"$work/complex.mtx"
printf '%s coordinate real general\n2 3 1\n1 1 2\n' "$banner" >"$work/oblong.mtx"
printf '%s coordinate real general\n2 2 2\n1 1 2\n3 1 2\n' "$banner" >"$work/bad.mtx"
printf '%s array real general\n2 1\n1\n4\n' "$banner" >"$work/b.mtx"
printf '%s array real general\n3 1\n1\n4\n5\n' "$banner" >"$work/long.mtx"
printf '%s array real general\n2 2\n1\n4\n3\n6\n' "$banner" >"$work/loads.mtx"
printf '%s coordinate real general\n2 2 2\n1 1 4\n2 2 4\n' "$banner" >"$work/mass.mtx"
ln -s a.mtx "$work/link"
printf '# a comment\n-ksp_type gmres\n' >"$work/options"

for ranks in 1 3; do
  expect 0 CONVERGED -f "$work/a.mtx" -rhs "$work/b.mtx" -o "$work/x.mtx"
  awk 'NR > 2 { error += ($1 - (NR - 1)) ^ 2 } END { exit !(NR == 4 && error < 1e-15) }' "$work/x.mtx"
  if grep -qx CAIRN_PRECOMPILE_ONLY_DOUBLE:BOOL=ON "$CAIRN_BUILD/CMakeCache.txt"; then
    expect 2 "is complex" -f "$work/complex.mtx"
  else
    expect 0 CONVERGED -f "$work/complex.mtx"
  fi
  expect 0 'type: gmres' -problem jumps -n 12 -options_file "$work/options" -ksp_view -repeat 2 \
    -json "$work/report.json"
  for field in '"converged": true' '"reason": "CONVERGED_RTOL"' iterations relative_residual \
    setup_seconds solve_seconds peak_bytes held_bytes "\"ranks\": $ranks" backend '"rows": 1728' \
    nonzeros '"product": "device"'; do
    grep -qF -- "$field" "$work/report.json" || { echo "the report lacks $field" && exit 1; }
  done
  expect 0 solve/cycle -problem poisson7 -n 12 -log_view -json "$work/report.json"
  grep -qF '"phase": "setup/coarsen"' "$work/report.json"
  expect 1 DIVERGED_ITS -problem poisson7 -n 12 -ksp_max_it 2
  expect 2 'bad.mtx' -f "$work/bad.mtx"
  expect 2 'missing.mtx' -f "$work/missing.mtx"
  expect 2 'not square' -f "$work/oblong.mtx"
  expect 2 'long.mtx' -f "$work/a.mtx" -rhs "$work/long.mtx"
  expect 2 'unknown option -ksp_rtoll' -f "$work/a.mtx" -ksp_rtoll 1e-3
  expect 2 'nowhere' -f "$work/a.mtx" -o "$work/nowhere/x.mtx"
  expect 3 'bytes are needed' -problem poisson27 -n 16 -memory_budget 500K

  # Outputs are checked before the solve, which here would run out of memory.
  for output in -o -json; do
    expect 2 'nowhere' -problem poisson27 -n 16 -memory_budget 500K $output "$work/nowhere/x"
    for input in a.mtx ./b.mtx link options; do
      expect 2 'would replace the input' -f "$work/a.mtx" -rhs "$work/b.mtx" \
        -options_file "$work/options" $output "$work/$input"
    done
  done
  expect 2 'the same file' -f "$work/a.mtx" -o "$work/both" -json "$work/both"
  expect 0 CONVERGED -f "$work/a.mtx" -rhs "$work/b.mtx" -o "$work/x.bin"
  cat "$work/x.bin" "$work/x.bin" >"$work/two.bin"
  expect 2 'holds 2 vectors' -f "$work/a.mtx" -coordinates "$work/two.bin"
  expect 0 'Column 2: CONVERGED' -f "$work/a.mtx" -rhs "$work/two.bin" -o "$work/x.bin"
  expect 0 'Column 2: CONVERGED' -f "$work/a.mtx" -rhs "$work/x.bin"
  expect 0 'Column 2: CONVERGED' -f "$work/a.mtx" -rhs "$work/loads.mtx" -o "$work/x.mtx"
  awk 'NR > 2 { error += ($1 - (NR - 1)) ^ 2 } END { exit !(NR == 6 && error < 1e-14) }' "$work/x.mtx"
  expect 0 'Eigenvalue 2: 3,' -f "$work/a.mtx" -eps_nev 2 -o "$work/x.mtx" -json "$work/report.json"
  grep -qF eigenvalues "$work/report.json" && grep -qx '2 2' "$work/x.mtx" || exit 1
  expect 0 'Eigenvalue 1: 0.25,' -f "$work/a.mtx" -mass "$work/mass.mtx"
  expect 1 'raise -eps_max_it' -problem poisson7 -n 12 -eps_nev 3 -eps_max_it 2
  expect 2 'only 2 rows' -f "$work/a.mtx" -eps_nev 3
  expect 2 'expected 1728 rows' -problem poisson7 -n 12 -mass "$work/mass.mtx"
  expect 2 'needs a Hermitian K' -problem convection -n 8 -eps_nev 2
done

if "$CAIRN_BUILD/bin/cairn-solve" -f "$work/a.mtx" >/dev/full 2>"$work/out" ||
  ! grep -q 'cannot write to standard output' "$work/out"; then
  echo "a run that cannot print its result should fail, and say why"
  exit 1
fi

# The reference page is the program's own table.
"$MPIEXEC" -n 1 "$CAIRN_BUILD/bin/cairn-solve" -help_markdown >"$work/table"
diff <(sed -n '/^## cairn-solve/,$p' docs/options.md) <(sed -n '/^## cairn-solve/,$p' "$work/table")
