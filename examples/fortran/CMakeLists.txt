#   cmake -S examples/fortran -B build-fortran -DCMAKE_PREFIX_PATH=/where/cairn/is
cmake_minimum_required(VERSION 4.4)
project(cairn_fortran_example LANGUAGES Fortran)

find_package(cairn REQUIRED COMPONENTS Fortran)
add_executable(poisson poisson.f90)
target_link_libraries(poisson PRIVATE cairn::fortran)
