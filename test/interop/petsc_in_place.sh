#!/bin/bash
# CMake finds a PETSc that is laid out as a build in place, through PETSC_DIR and PETSC_ARCH.
# petsc_in_place.sh HEADERS FOLDER_OF_PETSCCONF LIBRARY [CMAKE ARGUMENTS...]
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PETSC_DIR=$work/petsc PETSC_ARCH=arch-test
arch=$PETSC_DIR/$PETSC_ARCH
mkdir -p "$PETSC_DIR/include" "$arch"/{include,lib}
ln -s "$1"/petsc* "$PETSC_DIR/include"
rm -f "$PETSC_DIR/include/petscconf.h"
ln -s "$2/petscconf.h" "$arch/include"
ln -s "$3" "$arch/lib"

cmake -S . -B "$work/build" "${@:4}" -DCAIRN_BUILD_{TESTS,EXAMPLES,BENCHMARKS}=OFF
grep "^CAIRN_PETSC_LIBRARY:FILEPATH=$arch/" "$work/build/CMakeCache.txt"
grep "$arch/include.*/plugin.cpp" "$work/build/compile_commands.json"
