#!/bin/bash
# Each CAIRN_ option that the Spack recipe passes is one that the build declares.
set -euo pipefail

options=$(grep -oE '"CAIRN_[A-Z_]+"' spack/spack_repo/cairn/packages/cairn/package.py | tr -d '"')
for option in $options; do
  grep "^option($option " CMakeLists.txt || { echo "$option is not an option" && exit 1; }
done
