#!/bin/bash
# Builds everything into build/ and runs the tests, on 1 to 4 ranks. Arguments go to CMake.
# lib/setup.sh says how to choose Kokkos and MPI.
set -euo pipefail
cd "$(dirname "$0")/.."
source lib/setup.sh

install_dependencies
configure default build "$@"
cmake --build build
ctest --preset default --parallel "$CMAKE_BUILD_PARALLEL_LEVEL"
