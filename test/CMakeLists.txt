find_package(Catch2 REQUIRED)

# One program, so that the library is linked once; each folder's tests carry its name as a tag.
set(folders core parallel linalg product krylov precond gamg solver io gallery)
list(TRANSFORM folders APPEND /*.cpp OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS support/*.cpp ${patterns})
add_executable(cairn-tests ${sources})
target_include_directories(cairn-tests PRIVATE .)
target_link_libraries(cairn-tests PRIVATE cairn::cairn Catch2::Catch2 ${CMAKE_DL_LIBS})
set_target_properties(cairn-tests PROPERTIES ENABLE_EXPORTS ON)
cairn_warnings(cairn-tests)

foreach(ranks 1 2 3 4)
  add_test(NAME ranks_${ranks}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                   $<TARGET_FILE:cairn-tests>)
endforeach()
