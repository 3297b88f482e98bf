#!/bin/bash
# A project takes Cairn from a git URL, as a subdirectory, and runs the examples with its own program.
source test/package/common.sh

make_repository "$work/origin"
cp -r test/package/consumer "$work/consumer"
options=(-S "$work/consumer" -C "$settings/copy.cmake" -DCAIRN_USE_CCACHE=ON
  -DCAIRN_BUILD_EXAMPLES=ON -DCAIRN_URL="file://$work/origin"
  -DCAIRN_TAG="$(git -C "$work/origin" rev-parse HEAD)")
cmake "${options[@]}" -B "$work/fetch"

# ccache has the objects only for a build folder that lies in the source, as build/ does.
clone=$work/fetch/_deps/cairn-src
cmake "${options[@]}" -B "$clone/build" -DFETCHCONTENT_SOURCE_DIR_CAIRN="$clone"
build_and_test "$clone/build"
