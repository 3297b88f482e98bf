# PETSc and hypre are optional peers, found through CMAKE_PREFIX_PATH. A peer must have been built
# with the MPI that Cairn uses; PETSc's header checks that, and one that does not compile is left out.
include(CheckIncludeFileCXX)

function(find_peer peer header library)
  find_path(${peer}_INCLUDE_DIR ${header})
  find_library(${peer}_LIBRARY ${library})
  if(${peer}_INCLUDE_DIR AND ${peer}_LIBRARY)
    set(CMAKE_REQUIRED_INCLUDES ${${peer}_INCLUDE_DIR})
    set(CMAKE_REQUIRED_LIBRARIES ${${peer}_LIBRARY} MPI::MPI_CXX)
    check_include_file_cxx(${header} CAIRN_WITH_${peer})
  endif()
  add_library(cairn::peer::${peer} INTERFACE IMPORTED)
  if(CAIRN_WITH_${peer})
    target_include_directories(cairn::peer::${peer} INTERFACE ${${peer}_INCLUDE_DIR})
    target_link_libraries(cairn::peer::${peer} INTERFACE ${${peer}_LIBRARY})
    target_compile_definitions(cairn::peer::${peer} INTERFACE CAIRN_WITH_${peer})
  endif()
endfunction()

find_peer(PETSC petscsys.h petsc)
find_peer(HYPRE HYPRE.h HYPRE)

# add_benchmark(NAME SOURCE... [PEERS PETSC HYPRE]) builds bin/bench-NAME. Each peer that was found
# is linked, with the macro CAIRN_WITH_PETSC or CAIRN_WITH_HYPRE defined.
function(add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" PEERS)
  list(TRANSFORM given_PEERS PREPEND cairn::peer::)
  add_executable(bench-${name} ${given_UNPARSED_ARGUMENTS})
  target_link_libraries(bench-${name} PRIVATE cairn::cairn ${given_PEERS})
endfunction()

add_benchmark(files files.cpp)
add_benchmark(ranks ranks.cpp)

find_package(nlohmann_json 3.9 REQUIRED)
add_benchmark(suite suite/main.cpp suite/petsc_peer.cpp suite/hypre_peer.cpp suite/further.cpp
              ../test/support/models.cpp PEERS PETSC HYPRE)
target_include_directories(bench-suite PRIVATE ../test)
target_link_libraries(bench-suite PRIVATE nlohmann_json::nlohmann_json)
add_benchmark(assembly assembly.cpp PEERS PETSC)

find_package(Threads REQUIRED)
add_benchmark(products products/main.cpp products/kernels.cpp)
target_link_libraries(bench-products PRIVATE Threads::Threads)

add_benchmark(methods methods/main.cpp PEERS PETSC)
if(CAIRN_BUILD_TESTS AND CAIRN_WITH_PETSC)
  test_interop(petsc_histories bench-methods -histories)
endif()
