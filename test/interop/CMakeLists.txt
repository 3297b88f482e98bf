# Programs of their own, so that the target cairn-interop-tests need not build the other tests.
add_custom_target(cairn-interop-tests)

function(test_interop name target)
  add_dependencies(cairn-interop-tests ${target} cairn-yield)
  test_program(${name} interop "1;3" $<TARGET_FILE:${target}> ${ARGN})
endfunction()

if(cairn_has_HYPRE)
  add_executable(cairn-hypre-tests hypre.cpp ../support/main.cpp ../support/models.cpp)
  target_include_directories(cairn-hypre-tests PRIVATE ..)
  target_link_libraries(cairn-hypre-tests PRIVATE cairn::cairn cairn::interop::HYPRE Catch2::Catch2)
  test_interop(hypre cairn-hypre-tests)
endif()

if(cairn_has_PETSC)
  set(load -dll_append $<TARGET_FILE:cairnpetsc>)
  foreach(kind pc ksp)
    set(program cairn-petsc-${kind})
    add_executable(${program} petsc_${kind}.cpp)
    target_compile_features(${program} PRIVATE cxx_std_20)
    target_link_libraries(${program} PRIVATE cairn::interop::PETSC MPI::MPI_CXX)
    add_dependencies(${program} cairnpetsc)
    test_interop(petsc_${kind} ${program} ${load} -${kind}_type cairn)

    test_program(petsc_${kind}_output interop 1 $<TARGET_FILE:${program}> ${load}
                 -${kind}_type cairn -once -help -cairn_log_view)
    set_tests_properties(petsc_${kind}_output_1 PROPERTIES
      PASS_REGULAR_EXPRESSION "\n  -cairn_pc_gamg_threshold X.*\n  solve/cycle")
  endforeach()

  add_test(NAME petsc_in_place
           COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/petsc_in_place.sh ${CAIRN_PETSC_INCLUDE_DIR}
                   ${CAIRN_PETSC_CONFIGURATION_DIR} ${CAIRN_PETSC_LIBRARY}
                   -C ${PROJECT_BINARY_DIR}/test/package/copy.cmake
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(petsc_in_place PROPERTIES LABELS interop)
endif()
