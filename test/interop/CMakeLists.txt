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
  add_executable(cairn-petsc-program petsc_program.cpp)
  target_compile_features(cairn-petsc-program PRIVATE cxx_std_20)
  target_link_libraries(cairn-petsc-program PRIVATE cairn::interop::PETSC MPI::MPI_CXX)
  add_dependencies(cairn-petsc-program cairnpetsc)
  test_interop(petsc_plugin cairn-petsc-program -dll_append $<TARGET_FILE:cairnpetsc> -pc_type cairn)
endif()
