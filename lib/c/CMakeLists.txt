add_library(cairn_c arrays.cpp eigenpairs.cpp matrix.cpp preconditioner.cpp runtime.cpp solver.cpp)
add_library(cairn::c ALIAS cairn_c)
set_library_properties(cairn_c)
set_target_properties(cairn_c PROPERTIES EXPORT_NAME c)
if(cairn_compiles_for_gpu)  # most of each file's time would go into the same headers
  set_target_properties(cairn_c PROPERTIES UNITY_BUILD ON)
endif()
target_include_directories(cairn_c
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(cairn_c PUBLIC MPI::MPI_CXX PRIVATE cairn)
