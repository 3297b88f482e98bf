#!/bin/bash
# Each package that the build looks for is a dependency in the Spack recipe.
set -euo pipefail

recipe=spack/spack_repo/cairn/packages/cairn/package.py
declare -A in_spack=(
  [Catch2]=catch2 [HYPRE]=hypre [Kokkos]=kokkos [KokkosKernels]=kokkos-kernels [LAPACK]=lapack
  [MPI]=mpi [PETSC]=petsc [ZLIB]=zlib-api [nlohmann_json]=nlohmann-json
  [Python]=python [nanobind]=py-nanobind)

mapfile -t packages < <(
  grep -rhoE --include=CMakeLists.txt --include='*.cmake' --include='*.cmake.in' \
    '^ *find_(package|dependency|interop)\([A-Za-z0-9_]+' CMakeLists.txt bench examples lib test |
    sed 's/.*(//' | sort -u)
((${#packages[@]} > 0))
for package in "${packages[@]}"; do
  case $package in
    cairn | Threads) ;;  # the second is part of the C library
    CUDAToolkit) grep -E '^class .*CudaPackage' $recipe ;;  # that base class depends on CUDA
    *) grep -E "depends_on\(\"${in_spack[$package]:-$package}[\"@ ]" $recipe ;;
  esac || { echo "the build looks for $package, which the recipe lacks" && exit 1; }
done
