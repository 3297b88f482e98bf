# Each script uses Cairn from outside the checkout, in one of the ways that docs/install.md gives.

# What a project that uses this build of Cairn must share with it.
set(consumer_settings CMAKE_BUILD_TYPE CMAKE_CXX_COMPILER CMAKE_CXX_FLAGS CMAKE_CXX_STANDARD
                      CAIRN_TEST_ENVIRONMENT)
# What a copy of the source needs to compile as this one did, so that ccache has its objects.
set(copy_settings ${consumer_settings} Kokkos_DIR KokkosKernels_DIR MPI_CXX_COMPILER
                  MPIEXEC_EXECUTABLE BUILD_SHARED_LIBS CAIRN_PRECOMPILE_ONLY_DOUBLE
                  CAIRN_WARNINGS_AS_ERRORS CAIRN_FEWEST_UNITS)
# A project in another language finds the C++ compiler through the package.
set(languages_settings CMAKE_C_COMPILER CMAKE_Fortran_COMPILER CMAKE_CXX_FLAGS)
foreach(kind consumer copy languages)
  set(content "")
  foreach(name IN LISTS ${kind}_settings)
    if(NOT "${${name}}" STREQUAL "")
      string(APPEND content "set(${name} [==[${${name}}]==] CACHE STRING \"\")\n")
    endif()
  endforeach()
  file(GENERATE OUTPUT ${kind}.cmake CONTENT "${content}")
endforeach()

if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)  # where no package test is run
  add_executable(cairn-reference-bits bits/reference.cpp)
  target_link_libraries(cairn-reference-bits PRIVATE cairn::cairn)
endif()

set(environment ${mpi_environment} CAIRN_BUILD=${PROJECT_BINARY_DIR}
                CMAKE_GENERATOR=${CMAKE_GENERATOR} MPIEXEC=${MPIEXEC_EXECUTABLE})
foreach(name installed archive git_url mismatch languages python)
  add_test(NAME package_${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(package_${name} PROPERTIES
    ENVIRONMENT "${environment}"
    LABELS package RUN_SERIAL ON SKIP_RETURN_CODE 77 TIMEOUT 3600)
endforeach()
# These keep only one core busy for most of their time.
set_tests_properties(package_languages package_python PROPERTIES RUN_SERIAL OFF)
