find_package(Catch2 REQUIRED)

# What lets any test start 4 ranks on 2 cores, as root too, under MPICH or Open MPI 4 or 5.
add_library(cairn-yield MODULE support/yield_when_idle.cpp)
target_link_libraries(cairn-yield PRIVATE ${CMAKE_DL_LIBS})
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)  # mpiexec loads it too
  target_compile_options(cairn-yield PRIVATE -fno-sanitize=all)
  target_link_options(cairn-yield PRIVATE -fno-sanitize=all)
endif()
set(mpi_environment
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMP_NUM_THREADS=2 OMP_PROC_BIND=false OMP_WAIT_POLICY=passive)
set(CAIRN_TEST_ENVIRONMENT ${mpi_environment} LD_PRELOAD=$<TARGET_FILE:cairn-yield>)
set(CAIRN_TEST_ENVIRONMENT ${CAIRN_TEST_ENVIRONMENT} PARENT_SCOPE)

# One program, so that the library is linked once; each folder's tests carry its name as a tag.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/test/(support/yield_when_idle.cpp|interop/[^/]*)$")
set(filter "~[large]~[.]")  # these count iterations, on paths that smaller tests take too
if(CMAKE_CXX_FLAGS MATCHES -fsanitize OR TARGET simulated-gpu)
  list(FILTER sources EXCLUDE REGEX /other_devices.cpp$)  # it compiles the whole solver once more
endif()
add_executable(cairn-tests ${sources})
add_dependencies(cairn-tests cairn-yield)
target_include_directories(cairn-tests PRIVATE .)
target_link_libraries(cairn-tests PRIVATE cairn::cairn Catch2::Catch2 ZLIB::ZLIB)
# The tests take longer to compile than to run.
string(REPLACE -O3 -O1 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
if(NOT cairn_compiles_for_gpu)
  target_precompile_headers(cairn-tests PRIVATE
    support/catch.hpp <Kokkos_Core.hpp> <KokkosSparse_CrsMatrix.hpp> <mpi.h> <random>)
  # These compile Catch2 itself and a whole solver.
  set_source_files_properties(support/main.cpp solver/other_devices.cpp PROPERTIES
    COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
endif()
compile_by_folder(cairn-tests "${sources}")

# `name` is the number of ranks, and perhaps a suffix.
function(test_on_ranks name)
  string(REGEX MATCH "^[0-9]+" ranks ${name})
  add_test(NAME ranks_${name}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                   $<TARGET_FILE:cairn-tests> ${ARGN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(ranks_${name} PROPERTIES
    ENVIRONMENT "${CAIRN_TEST_ENVIRONMENT}" LABELS unit PROCESSORS ${ranks} TIMEOUT 900)
endfunction()

if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  # Most of the time goes into the serial parts, so two halves run side by side.
  test_on_ranks(1 "${filter}~[gamg]~[multigrid]~[composite]~[eigen]")
  test_on_ranks(1_multigrid "[gamg]${filter},[multigrid]${filter},[composite]${filter},[eigen]")
  test_on_ranks(3 "[many-ranks]~[gamg]${filter},[parallel]${filter},[sequence]")
  set_property(TEST ranks_3 APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=1)
elseif(TARGET simulated-gpu)
  # Its kernels are slow. The sequence test stands in for the folders left out.
  test_on_ranks(1 "${filter}~[gamg]~[solver]~[parallel]~[sequence]")
  test_on_ranks(3 "[product]${filter},[sequence]")
  set_property(TEST ranks_3 PROPERTY PROCESSORS 1)
else()
  # A large test runs on two ranks. Any other runs on one, and on one or more further counts.
  test_on_ranks(1 "${filter}")
  test_on_ranks(2 "~[gamg]~[solver]~[.],[large],[sequence]")
  test_on_ranks(3 "[gamg]${filter},[solver]${filter},[eigen],[sequence]")
  test_on_ranks(4 "~[gamg]~[solver]~[composite]~[eigen]${filter}")
  test_on_ranks(5 "[sequence]")
  test_on_ranks(8 "[many-ranks]")  # more ranks than rows, and 2^33 columns
endif()

# Each scripts/NAME.sh is the test NAME. It starts in the checkout, and exits with 77 to be skipped.
set(script_environment ${CAIRN_TEST_ENVIRONMENT}
    CAIRN_BUILD=${PROJECT_BINARY_DIR} MPIEXEC=${MPIEXEC_EXECUTABLE})
file(GLOB scripts CONFIGURE_DEPENDS scripts/*.sh)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME ${name} COMMAND bash ${script} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${script_environment}" LABELS script SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()

set_property(TEST reproducible APPEND PROPERTY LABELS threads)

# A test that passes if `target` builds.
function(add_build_test target)
  target_link_libraries(${target} PRIVATE cairn::cairn)
  target_compile_options(${target} PRIVATE $<$<NOT:$<BOOL:${cairn_compiles_for_gpu}>>:-O0>)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME ${target} COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target ${target})
  set_tests_properties(${target} PROPERTIES LABELS build RUN_SERIAL ON TIMEOUT 3600)
endfunction()

# Each public header compiles alone, and all of them compile as C++23.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
     ${PROJECT_SOURCE_DIR}/include/*.hpp)
list(FILTER headers EXCLUDE REGEX /detail/)
add_library(headers_alone OBJECT EXCLUDE_FROM_ALL)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT headers/${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(headers_alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/headers/${header}.cpp)
  string(APPEND all_headers "#include <${header}>\n")
endforeach()
add_build_test(headers_alone)
if(NOT cairn_compiles_for_gpu)  # most of the time would go into this one
  target_precompile_headers(headers_alone PRIVATE <Kokkos_Core.hpp>)
endif()

file(CONFIGURE OUTPUT headers/all.cpp CONTENT "${all_headers}")
add_library(headers_as_cxx23 OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/headers/all.cpp)
target_compile_features(headers_as_cxx23 PRIVATE cxx_std_23)
add_build_test(headers_as_cxx23)

# test_program(NAME LABEL "RANKS..." COMMAND...) makes the tests NAME_1, NAME_2 and so on.
function(test_program name label rank_counts)
  foreach(ranks IN LISTS rank_counts)
    add_test(NAME ${name}_${ranks}
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                     ${ARGN})
    set_tests_properties(${name}_${ranks} PROPERTIES
      ENVIRONMENT "${CAIRN_TEST_ENVIRONMENT}" LABELS ${label} PROCESSORS ${ranks} TIMEOUT 900)
  endforeach()
endfunction()

add_subdirectory(c)
if(CAIRN_BUILD_FORTRAN)
  add_subdirectory(fortran)
endif()
add_subdirectory(interop)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(package)
endif()
