file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/lib/(c|python|interop/petsc)/[^/]*$")
add_library(cairn ${sources})
add_library(cairn::cairn ALIAS cairn)
set_library_properties(cairn)
target_compile_features(cairn PUBLIC cxx_std_20)
target_include_directories(cairn PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(cairn
  PUBLIC Kokkos::kokkos Kokkos::kokkoskernels MPI::MPI_CXX
  PRIVATE ${SUPERLU_LIBRARY} LAPACK::LAPACK ZLIB::ZLIB)
target_include_directories(cairn SYSTEM PRIVATE ${SUPERLU_INCLUDE_DIR})
if(CAIRN_PRECOMPILE_ONLY_DOUBLE)
  target_compile_definitions(cairn PUBLIC CAIRN_PRECOMPILE_ONLY_DOUBLE)
endif()
if(CAIRN_CHECKED)
  if(cairn_compiles_for_gpu)
    message(FATAL_ERROR "CAIRN_CHECKED is for CPU back ends. On a GPU, use its own memory checker.")
  endif()
  target_compile_definitions(cairn PUBLIC CAIRN_CHECKED)
endif()
list(FILTER sources EXCLUDE REGEX "/(sparse_lu|elimination_order|hypre|fft).cpp$")  # their macros
if(cairn_compiles_for_gpu)  # these take minutes each
  list(FILTER sources EXCLUDE REGEX "/lib/(multigrid|gamg|linalg)/[^/]*$")
endif()
compile_by_folder(cairn "${sources}")

if(Kokkos_ENABLE_CUDA)
  # By path, as for hypre below.
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(cairn PRIVATE ${CUDA_cufft_LIBRARY})
  target_include_directories(cairn SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
else()
  find_path(KISSFFT_INCLUDE_DIR kissfft.hh PATH_SUFFIXES kissfft)
  if(KISSFFT_INCLUDE_DIR)
    target_include_directories(cairn SYSTEM PRIVATE ${KISSFFT_INCLUDE_DIR})
    set_source_files_properties(device/fft.cpp PROPERTIES COMPILE_DEFINITIONS CAIRN_WITH_KISSFFT)
  endif()
endif()

add_subdirectory(c)
if(CAIRN_BUILD_FORTRAN)
  add_subdirectory(fortran)
endif()

if(cairn_has_HYPRE)
  # By path, so that the installed package need not find hypre again.
  get_target_property(hypre_libraries cairn::interop::HYPRE INTERFACE_LINK_LIBRARIES)
  get_target_property(hypre_folders cairn::interop::HYPRE INTERFACE_INCLUDE_DIRECTORIES)
  target_link_libraries(cairn PRIVATE ${hypre_libraries})
  target_include_directories(cairn SYSTEM PRIVATE ${hypre_folders})
  set_source_files_properties(interop/hypre.cpp PROPERTIES COMPILE_DEFINITIONS CAIRN_WITH_HYPRE)
endif()

if(cairn_has_PETSC)
  add_library(cairnpetsc MODULE interop/petsc/plugin.cpp)
  target_include_directories(cairnpetsc PRIVATE .)
  target_link_libraries(cairnpetsc PRIVATE cairn cairn::interop::PETSC)
  # PETSc unloads its plug-ins at the end, while OpenMP's threads or a GPU's runtime still use them.
  target_link_options(cairnpetsc PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-z,nodelete>)
  set_target_properties(cairnpetsc PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS cairnpetsc LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
