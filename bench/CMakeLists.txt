# add_benchmark(NAME SOURCE... [PEERS PETSC HYPRE]) builds bin/bench-NAME. Each peer that was found
# is linked, with the macro CAIRN_WITH_PETSC or CAIRN_WITH_HYPRE defined.
function(add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" PEERS)
  list(TRANSFORM given_PEERS PREPEND cairn::interop::)
  add_executable(bench-${name} ${given_UNPARSED_ARGUMENTS})
  target_link_libraries(bench-${name} PRIVATE cairn::cairn ${given_PEERS})
endfunction()

# Kokkos Kernels 3.4 has errors in templates that nothing instantiates.
if(Kokkos_VERSION VERSION_LESS 4 AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(kernels.cpp products/kernels.cpp
                              PROPERTIES COMPILE_OPTIONS -Wno-template-body)
endif()

add_benchmark(files files.cpp)
add_benchmark(ranks ranks.cpp)
add_benchmark(kernels kernels.cpp)

find_package(nlohmann_json 3.9 REQUIRED)
add_library(bench-models OBJECT ../test/support/models.cpp)
target_include_directories(bench-models PUBLIC ../test)
target_link_libraries(bench-models PRIVATE cairn::cairn)
add_library(bench-hypre OBJECT suite/hypre_peer.cpp)
target_link_libraries(bench-hypre PUBLIC cairn::cairn cairn::interop::HYPRE)
add_benchmark(suite suite/main.cpp suite/petsc_peer.cpp suite/amgcl_peer.cpp suite/further.cpp
              PEERS PETSC)
target_link_libraries(bench-suite PRIVATE bench-models bench-hypre nlohmann_json::nlohmann_json)
find_path(CAIRN_AMGCL_INCLUDE_DIR amgcl/amg.hpp)
if(CAIRN_AMGCL_INCLUDE_DIR AND NOT cairn_compiles_for_gpu)
  target_include_directories(bench-suite SYSTEM PRIVATE ${CAIRN_AMGCL_INCLUDE_DIR})
  target_compile_definitions(bench-suite PRIVATE CAIRN_WITH_AMGCL AMGCL_NO_BOOST)
endif()
add_benchmark(many-solves many_solves/main.cpp)
target_link_libraries(bench-many-solves PRIVATE bench-models bench-hypre)
add_benchmark(assembly assembly.cpp PEERS PETSC)

find_package(Threads REQUIRED)
add_benchmark(products products/main.cpp products/kernels.cpp)
target_link_libraries(bench-products PRIVATE Threads::Threads)

add_benchmark(methods methods/main.cpp PEERS PETSC)
if(CAIRN_BUILD_TESTS AND cairn_has_PETSC)
  test_interop(petsc_histories bench-methods -histories)
endif()
