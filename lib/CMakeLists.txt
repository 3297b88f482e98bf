file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(cairn ${sources})
add_library(cairn::cairn ALIAS cairn)
set_target_properties(cairn PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(cairn PUBLIC cxx_std_17)
target_include_directories(cairn PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(cairn
  PUBLIC Kokkos::kokkos Kokkos::kokkoskernels MPI::MPI_CXX
  PRIVATE LAPACK::LAPACK ZLIB::ZLIB)
if(CAIRN_PRECOMPILE_ONLY_DOUBLE)
  target_compile_definitions(cairn PUBLIC CAIRN_PRECOMPILE_ONLY_DOUBLE)
endif()
if(cairn_compiles_for_gpu)
  list(FILTER sources INCLUDE REGEX "/lib/(core|parallel|solver|io|gallery)/[^/]*$")
  compile_by_folder(cairn "${sources}")
endif()
