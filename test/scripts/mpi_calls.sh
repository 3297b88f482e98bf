#!/bin/bash
# The library calls MPI only in core/ and parallel/. The bindings start it, and convert its handles.
set -euo pipefail

calls=$(grep -rnE --include='*.[ch]pp' '\bP?MPI_[A-Z][a-z_0-9]+ *\(' include lib)
if grep -vE '^(include/cairn|lib)/(core|parallel|c|python)/' <<<"$calls"; then
  echo "these MPI calls belong in core/ or parallel/"
  exit 1
fi
echo "$(wc -l <<<"$calls") calls checked"
