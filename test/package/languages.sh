#!/bin/bash
# Projects that enable only C or only Fortran use the installed package, and get C++'s bits.
source test/package/common.sh

cmake --install "$CAIRN_BUILD" --prefix "$work/first" >/dev/null
mv "$work/first" "$work/prefix"

# check_language FOLDER ENDING: the example's own project builds both programs.
check_language() {
  local project=$work/$1
  cp -r "examples/$1" "$project"
  cp "test/package/bits/bits.$2" "$project"
  cat >>"$project/CMakeLists.txt" <<END
add_executable(bits bits.$2)
target_link_libraries(bits PRIVATE cairn::$1)
END
  CFLAGS="-std=c23 -Wall -Wextra -Werror" FFLAGS="-std=f2018 -Wall -Wextra -Werror" \
    cmake -S "$project" -B "$project/build" -C "$settings/languages.cmake" \
    -DCMAKE_PREFIX_PATH="$work/prefix" --no-warn-unused-cli
  cmake --build "$project/build"
  expect_example "$project/build/poisson"
  expect_same_bits "$project/build/bits"
}

check_language c c
if [[ -d $CAIRN_BUILD/lib/fortran ]]; then check_language fortran f90; fi
