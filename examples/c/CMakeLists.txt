#   cmake -S examples/c -B build-c -DCMAKE_PREFIX_PATH=/where/cairn/is
cmake_minimum_required(VERSION 4.4)
project(cairn_c_example LANGUAGES C)

find_package(cairn REQUIRED)
add_executable(poisson poisson.c)
target_link_libraries(poisson PRIVATE cairn::c)
