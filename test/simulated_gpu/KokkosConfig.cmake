# Stands in for Kokkos with CUDA. kokkos/device.hpp says what it simulates.
set(Kokkos_VERSION 4.7.1)
set(Kokkos_DEVICES SIMULATED)
find_path(KISSFFT_INCLUDE_DIR kissfft.hh PATH_SUFFIXES kissfft REQUIRED)

add_library(simulated-gpu STATIC
  ${CMAKE_CURRENT_LIST_DIR}/kokkos/device.cpp ${CMAKE_CURRENT_LIST_DIR}/kokkos/teams.cpp
  ${CMAKE_CURRENT_LIST_DIR}/kokkos/cufft.cpp)
target_compile_features(simulated-gpu PUBLIC cxx_std_20)
target_compile_options(simulated-gpu PRIVATE -O2 -fcf-protection=none -Wall -Wextra -Wshadow)
target_include_directories(simulated-gpu SYSTEM
  PUBLIC ${CMAKE_CURRENT_LIST_DIR}/kokkos PRIVATE ${KISSFFT_INCLUDE_DIR})

add_library(Kokkos::kokkos INTERFACE IMPORTED)
target_link_libraries(Kokkos::kokkos INTERFACE simulated-gpu)
target_compile_options(Kokkos::kokkos INTERFACE -Wno-unknown-pragmas)
# On so small a GPU, small tests reach the kernels for large problems too.
set(CAIRN_GPU_THREADS 1024 CACHE STRING "The threads that fill the simulated GPU")
target_compile_definitions(Kokkos::kokkos INTERFACE
  CAIRN_GPU_THREADS=${CAIRN_GPU_THREADS} CATCH_CONFIG_NO_POSIX_SIGNALS)
