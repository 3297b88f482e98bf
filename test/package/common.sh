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

# use_installed BUILD SOURCE: installs, moves the prefix, and builds and runs SOURCE's examples.
use_installed() {
  cmake --install "$1" --prefix "$work/first" >/dev/null
  mv "$work/first" "$work/moved"
  if grep -rF -e "$work/first" -e "$2/" --include='*.cmake' "$work/moved"; then
    echo "the installed package names a folder that is gone"
    return 1
  fi
  cp -r "$2/examples" "$work/examples"
  configure_consumer "$work/examples" "$work/build-examples" -DCMAKE_PREFIX_PATH="$work/moved"
  build_and_test "$work/build-examples"
  "$work/moved/bin/cairn-solve" -problem poisson7 -n 4
}
