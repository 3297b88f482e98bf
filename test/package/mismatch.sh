#!/bin/bash
# A project whose Kokkos, MPI or wanted version does not fit the installed Cairn is told so by CMake.
source test/package/common.sh

cmake --install "$CAIRN_BUILD" --prefix "$work/prefix" >/dev/null

# expect_refusal MESSAGE [CMAKE ARGUMENTS...]
expect_refusal() {
  rm -rf "$work/build"
  if configure_consumer test/package/consumer "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix" \
    "${@:2}" >"$work/log" 2>&1 || ! tr -s ' \n' ' ' <"$work/log" | grep -E "$1" >/dev/null; then
    cat "$work/log"
    echo "expected a refusal that says: $1"
    return 1
  fi
}

# A stand-in for another Kokkos: the real package, with one fact changed.
kokkos=$(sed -n 's/^Kokkos_DIR:[A-Z]*=//p' "$CAIRN_BUILD/CMakeCache.txt")
other_kokkos() {
  mkdir -p "$work/kokkos"
  cp "$kokkos/KokkosConfigVersion.cmake" "$work/kokkos"
  printf 'include([==[%s]==])\n%s\n' "$kokkos/KokkosConfig.cmake" "$1" >"$work/kokkos/KokkosConfig.cmake"
}
other_kokkos 'set(Kokkos_VERSION 9.9.9)'
expect_refusal 'built with Kokkos .* uses Kokkos 9\.9\.9' -DKokkos_ROOT="$work/kokkos"
other_kokkos 'list(APPEND Kokkos_DEVICES HPX)'
expect_refusal 'built with Kokkos .* uses Kokkos .*HPX' -DKokkos_ROOT="$work/kokkos"

expect_refusal 'requested version "99"' -DWANTED_VERSION=99

other_mpi=mpicxx.openmpi
if grep -q '^CAIRN_MPI_IS_OPEN_MPI:INTERNAL=1' "$CAIRN_BUILD/CMakeCache.txt"; then
  other_mpi=mpicxx.mpich
fi
if command -v $other_mpi && $other_mpi -E -x c++ - <<<'#include <mpi.h>' >/dev/null; then
  expect_refusal 'built with .*MPI.* but this project uses .*MPI' -DMPI_CXX_COMPILER=$other_mpi
fi
