# Settings for everything that Cairn compiles. None of them reaches a project that uses it.

add_compile_options(-Wall -Wextra -Wshadow)
if(CAIRN_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP OR Kokkos_ENABLE_SYCL)
  set(cairn_compiles_for_gpu ON)
endif()

# Installed programs find a shared Cairn wherever the prefix is moved, and its dependencies where
# they are now.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
list(APPEND CMAKE_INSTALL_RPATH $ORIGIN/${bin_to_lib})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Under CUDA, Kokkos puts its own launcher before any compiler but nvcc_wrapper, and a second
# launcher would hide the compiler from it.
if(CAIRN_USE_CCACHE AND (NOT Kokkos_ENABLE_CUDA OR CMAKE_CXX_COMPILER MATCHES nvcc_wrapper))
  find_program(CAIRN_CCACHE ccache)
  if(CAIRN_CCACHE)
    # With a base directory, copies of the source share objects, as the package tests need.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CAIRN_CCACHE})
  endif()
endif()

function(set_library_properties target)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

# Kokkos's headers take seconds for each file, and a quarter of a minute with a GPU compiler. This
# joins those of `sources` that share a folder.
function(compile_by_folder target sources)
  if(DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD)
    return()
  endif()
  # Relocatable, so that ccache can serve a copy of the source.
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
  # GCC takes the joined files for headers, in which an unnamed namespace would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  list(FILTER sources EXCLUDE REGEX "/main.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()
