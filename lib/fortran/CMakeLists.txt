add_library(cairn_fortran c_interface.f90 arrays.f90 cairn.f90)
add_library(cairn::fortran ALIAS cairn_fortran)
set_library_properties(cairn_fortran)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set(installed_modules ${CMAKE_INSTALL_INCLUDEDIR}/cairn/fortran)
set_target_properties(cairn_fortran PROPERTIES
  EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${modules})
target_compile_options(cairn_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-std=f2018>)
target_include_directories(cairn_fortran PUBLIC
  $<BUILD_INTERFACE:${modules}> $<INSTALL_INTERFACE:${installed_modules}>)
target_link_libraries(cairn_fortran PUBLIC MPI::MPI_Fortran PRIVATE cairn_c)
install(DIRECTORY ${modules}/ DESTINATION ${installed_modules})
