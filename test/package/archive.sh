#!/bin/bash
# The source archive builds and installs, and serves its own examples.
source test/package/common.sh

cpack --config "$CAIRN_BUILD/CPackSourceConfig.cmake" -B "$work/packed"
if tar -tf "$work"/packed/cairn-*.tar.gz | grep -E '^[^/]*/(build[^/]*|\.git)/'; then
  echo "the archive holds more than the source"
  exit 1
fi
mkdir "$work/cairn"
tar -xf "$work"/packed/cairn-*.tar.gz -C "$work/cairn" --strip-components=1

cmake -S "$work/cairn" -B "$work/cairn/build" -C "$settings/copy.cmake" -DCAIRN_USE_CCACHE=ON \
  -DCAIRN_BUILD_TESTS=OFF -DCAIRN_BUILD_BENCHMARKS=OFF
cmake --build "$work/cairn/build" --target cairn-solve cairn_c
use_installed "$work/cairn/build" "$work/cairn"
