#!/bin/bash
# This build is installed and moved, and serves the examples and a project of its own.
source test/package/common.sh

use_installed "$CAIRN_BUILD" "$PWD"
cp -r test/package/consumer "$work/consumer"
configure_consumer "$work/consumer" "$work/build" -DCMAKE_PREFIX_PATH="$work/moved"
build_and_test "$work/build"
