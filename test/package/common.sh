# shellcheck shell=bash
# Shared by the package tests, which start in the checkout and work in a folder outside it.
set -euo pipefail

work=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$work"' EXIT
settings=$CAIRN_BUILD/test/package
export CCACHE_BASEDIR=$work

# configure_consumer SOURCE BUILD [CMAKE ARGUMENTS...]
configure_consumer() {
  cmake -S "$1" -B "$2" -C "$settings/consumer.cmake" \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" "${@:3}"
}

build_and_test() {
  cmake --build "$1"
  ctest --test-dir "$1" --output-on-failure --no-tests=error
}

# use_installed BUILD SOURCE: installs, moves the prefix, and builds and runs some examples.
use_installed() {
  cmake --install "$1" --prefix "$work/first" >/dev/null
  mv "$work/first" "$work/moved"
  if grep -rF -e "$work/first" -e "$2/" --include='*.cmake' "$work/moved"; then
    echo "the installed package names a folder that is gone"
    return 1
  fi
  mkdir "$work/examples"
  cp -r "$2"/examples/{CMakeLists.txt,poisson.cpp,own_preconditioner.cpp,stokes.hpp,solve} \
    "$work/examples"
  # The build itself has optimised them, which takes far longer than they run.
  configure_consumer "$work/examples" "$work/build-examples" -DCMAKE_PREFIX_PATH="$work/moved" \
    -DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG
  build_and_test "$work/build-examples"
  "$work/moved/bin/cairn-solve" -problem poisson7 -n 4
}

# make_repository FOLDER: a repository of the files as they are now, committed or not.
make_repository() {
  git init -q "$1"
  cp -r CMakeLists.txt include lib examples "$1"
  git -C "$1" add .
  git -C "$1" -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
    commit -qm snapshot
}

# on_ranks COUNT COMMAND...
on_ranks() { "$MPIEXEC" -n "$@"; }

# expect_example COMMAND...: each language's first example integrates the same solution.
expect_example() { on_ranks 2 "$@" | grep 'CONVERGED_RTOL in .* is 0\.08333$'; }

# expect_same_bits COMMAND...: it repeats the solve of bits/reference.cpp.
expect_same_bits() (
  cd "$work"
  for ranks in 1 2; do
    on_ranks $ranks "$CAIRN_BUILD/bin/cairn-reference-bits"
    on_ranks $ranks "$@"
  done
)
