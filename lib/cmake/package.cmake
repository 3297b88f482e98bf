# The installed CMake package, and the source archive.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cairn)

install(TARGETS cairn cairn_c EXPORT cairnTargets)
install(DIRECTORY include/cairn TYPE INCLUDE)
install(EXPORT cairnTargets NAMESPACE cairn:: DESTINATION ${package_folder})
if(CAIRN_BUILD_FORTRAN)
  install(TARGETS cairn_fortran EXPORT cairnFortranTargets)
  install(EXPORT cairnFortranTargets NAMESPACE cairn:: DESTINATION ${package_folder})
endif()

cairn_describe_kokkos(built_kokkos)
cairn_describe_mpi(built_mpi)
cairn_mpi_sibling(built_mpi_wrapper "${MPI_CXX_COMPILER}" mpicxx)
get_target_property(library_type cairn TYPE)
configure_file(lib/cmake/cairnConfig.cmake.in package/cairnConfig.cmake @ONLY)
write_basic_package_version_file(package/cairnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/cairnConfig.cmake
              ${PROJECT_BINARY_DIR}/package/cairnConfigVersion.cmake
              lib/cmake/dependencies.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_PACKAGE_FILE_NAME cairn-${PROJECT_VERSION})
  set(CPACK_VERBATIM_VARIABLES ON)
  # The patterns see whole paths, and the checkout may itself lie in a folder named build.
  foreach(folder SOURCE BINARY)
    string(REGEX REPLACE "[][+.*?()^$|]" "\\\\\\0" ${folder}_pattern "${PROJECT_${folder}_DIR}")
  endforeach()
  set(CPACK_SOURCE_IGNORE_FILES
      "^${SOURCE_pattern}/(build[^/]*|\\.git|\\.[a-z_]*cache|compile_commands\\.json)(/|$)"
      "^${BINARY_pattern}(/|$)" /__pycache__)
  include(CPack)
endif()
