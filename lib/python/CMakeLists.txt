# What pip builds. The library is built along with it, unless cairn_ROOT names an installed one.
cmake_minimum_required(VERSION 4.4)
project(cairn_python LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)  # Kokkos requires it
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(DEFINED cairn_ROOT OR DEFINED ENV{cairn_ROOT})
  find_package(cairn ${SKBUILD_PROJECT_VERSION} EXACT REQUIRED)
else()
  set(BUILD_SHARED_LIBS OFF)  # the wheel holds only the module
  add_subdirectory(../.. library EXCLUDE_FROM_ALL)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind 3.1 CONFIG REQUIRED)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS core.cpp)
target_compile_features(_core PRIVATE cxx_std_20)
target_compile_options(_core PRIVATE
  -Wall -Wextra -Wshadow $<$<BOOL:${CAIRN_WARNINGS_AS_ERRORS}>:-Werror>)
target_link_libraries(_core PRIVATE cairn::c)
set_target_properties(_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core LIBRARY DESTINATION cairn)
