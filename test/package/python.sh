#!/bin/bash
# pip builds the Python package in each way that docs/python.md gives, and it passes its tests.
# Skipped unless CAIRN_PYTHON, or python3, has what test/python/requirements.txt lists.
source test/package/common.sh

python=${CAIRN_PYTHON:-python3}
if ! "$python" -c 'import mpi4py, nanobind, pytest, scikit_build_core, scipy'; then
  [[ -z ${CAIRN_PYTHON:-} ]] && exit 77 || exit 1
fi
export PYTHONDONTWRITEBYTECODE=1 PYTEST_ADDOPTS="-q -p no:cacheprovider"
# A wheel of mpi4py takes the first MPI that it finds, unless it is told.
MPI4PY_LIBMPI=$(sed -nE 's/^MPI_mpi(ch)?_LIBRARY:FILEPATH=//p' "$CAIRN_BUILD/CMakeCache.txt")
export MPI4PY_LIBMPI
if [[ $MPI4PY_LIBMPI == */libmpich.so ]]; then  # the wheel knows Debian's by another name
  ln -s "$MPI4PY_LIBMPI" "$work/libmpi.so.12"
  export LD_LIBRARY_PATH=$work${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
fi

# install_package NAME REQUIREMENT [PIP ARGUMENTS...]
# ccache has the library's objects only for a build folder that lies in the source, as build/ does.
install_package() {
  export PYTHONPATH=$work/$1
  "$python" -m pip install --quiet --no-build-isolation --no-deps --no-cache-dir \
    --target "$PYTHONPATH" -C build-dir=../../build -C cmake.args="-C$settings/copy.cmake" \
    -C cmake.define.CMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" "${@:2}"
  expect_example "$python" "$PWD/examples/python/poisson.py"
}
export TMPDIR=$work

make_repository "$work/origin"
install_package from-git "git+file://$work/origin#subdirectory=lib/python" \
  -C cmake.define.CAIRN_USE_CCACHE=ON

cpack --config "$CAIRN_BUILD/CPackSourceConfig.cmake" -B "$work/packed"
archive=$(echo "$work"/packed/cairn-*.tar.gz)
install_package from-archive "file://$archive#subdirectory=lib/python" \
  -C cmake.define.CAIRN_USE_CCACHE=ON

cmake --install "$CAIRN_BUILD" --prefix "$work/prefix" >/dev/null
cairn_ROOT=$work/prefix install_package from-installed "$work/origin/lib/python"
expect_same_bits "$python" "$PWD/test/package/bits/bits.py"
"$python" -m pytest test/python/test_one_process.py
for ranks in 1 2; do on_ranks $ranks "$python" -m pytest test/python/test_ranks.py; done
