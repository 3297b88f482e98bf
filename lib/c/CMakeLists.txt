add_library(cairn_c arrays.cpp eigenpairs.cpp matrix.cpp preconditioner.cpp runtime.cpp solver.cpp)
add_library(cairn::c ALIAS cairn_c)
set_library_properties(cairn_c)
set_target_properties(cairn_c PROPERTIES EXPORT_NAME c)
get_target_property(sources cairn_c SOURCES)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
compile_by_folder(cairn_c "${sources}")
target_include_directories(cairn_c
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(cairn_c PUBLIC MPI::MPI_CXX PRIVATE cairn)
