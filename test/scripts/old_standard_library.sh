#!/bin/bash
# CMake says so if the standard library is too old.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# As in GCC 8 to 10, there is nothing for floating-point numbers.
echo 'namespace std { void from_chars(const char*, const char*, int&); }' >"$work/charconv"
if cmake -S . -B "$work/build" -DCMAKE_CXX_FLAGS="-I$work" >"$work/log" 2>&1 ||
  ! tr -s ' \n' ' ' <"$work/log" | grep 'standard library of .* is too old' >/dev/null; then
  cat "$work/log"
  exit 1
fi
