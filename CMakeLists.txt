cmake_minimum_required(VERSION 4.4)

file(STRINGS include/cairn/core/version.hpp version_lines REGEX "define CAIRN_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers . version)
project(cairn VERSION ${version} LANGUAGES CXX
        DESCRIPTION "Algebraic multigrid and Krylov solvers on Kokkos and MPI")

option(CAIRN_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CAIRN_BUILD_EXAMPLES "Build the examples and cairn-solve" ${PROJECT_IS_TOP_LEVEL})
option(CAIRN_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(CAIRN_BUILD_FORTRAN "Build the Fortran module" OFF)
option(CAIRN_USE_HYPRE "Offer -pc_type hypre, if hypre is under CMAKE_PREFIX_PATH" ON)
option(CAIRN_USE_PETSC "Build the PETSc plug-in, if PETSc is under CMAKE_PREFIX_PATH" ON)
option(CAIRN_PRECOMPILE_ONLY_DOUBLE "Leave float and complex to be compiled where they are used" OFF)
option(CAIRN_CHECKED "Check the bounds of each array access in kernels, and poison fresh memory" OFF)
option(CAIRN_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
option(CAIRN_FEWEST_UNITS "Compile each target as one unit, which is quicker on two cores" OFF)
option(CAIRN_USE_CCACHE "Compile through ccache, if it is installed" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
else()
  set(cairn_VERSION ${PROJECT_VERSION} CACHE INTERNAL "")  # as find_package sets it
endif()

set(CMAKE_CXX_EXTENSIONS OFF)  # Kokkos requires it
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are none, and the scan defeats ccache
include(GNUInstallDirs)
include(lib/cmake/dependencies.cmake)
find_package(LAPACK REQUIRED)
find_library(SUPERLU_LIBRARY superlu REQUIRED)
find_path(SUPERLU_INCLUDE_DIR slu_ddefs.h PATH_SUFFIXES superlu SuperLU REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Kokkos REQUIRED)
find_package(KokkosKernels REQUIRED)
# nvcc takes no host compiler after GCC 15, and no standard after C++20.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16
   AND NOT Kokkos_ENABLE_CUDA)
  message(FATAL_ERROR "Cairn needs GCC 16, but ${CMAKE_CXX_COMPILER} is GCC "
                      "${CMAKE_CXX_COMPILER_VERSION}. Name a newer one in CXX.")
endif()
cairn_mend_debian_kokkos()
cairn_find_mpi(REQUIRED)
if(CAIRN_BUILD_FORTRAN)
  enable_language(Fortran)
  cairn_name_mpi_wrappers()
  find_package(MPI REQUIRED COMPONENTS Fortran)
endif()
include(lib/cmake/interop.cmake)
include(lib/cmake/compile_settings.cmake)

add_subdirectory(lib)
include(lib/cmake/package.cmake)

if(CAIRN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
if(CAIRN_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(CAIRN_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
