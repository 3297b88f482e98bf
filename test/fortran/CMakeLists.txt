add_executable(cairn-fortran-tests module.f90)
target_link_libraries(cairn-fortran-tests PRIVATE cairn::fortran)
test_program(fortran language "1;2" $<TARGET_FILE:cairn-fortran-tests>)

test_program(fortran_stop language 1 $<TARGET_FILE:cairn-fortran-tests> with-no-stat)
set_tests_properties(fortran_stop_1 PROPERTIES
  PASS_REGULAR_EXPRESSION "ERROR STOP Cairn: .*DIVERGED_ITS")
