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
# joins those of `sources` that share a folder and have no options of their own. CMake's unity files
# differ in place and content where Cairn is a subdirectory, so that ccache could not serve them.
function(compile_by_folder target sources)
  if(DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD)
    return()
  endif()
  set(units "")
  foreach(source IN LISTS sources)
    get_source_file_property(own_options ${source} COMPILE_OPTIONS)
    if(own_options OR source MATCHES "/main.cpp$")
      continue()
    endif()
    set_source_files_properties(${source} PROPERTIES HEADER_FILE_ONLY ON)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} unit)
    if(CAIRN_FEWEST_UNITS)
      set(unit ${target})
    endif()
    string(APPEND includes_of_${unit} "#include <${source}>\n")
    list(APPEND units ${unit})
  endforeach()
  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    set(file ${CMAKE_BINARY_DIR}/cairn-units/${unit}.cpp)
    file(CONFIGURE OUTPUT ${file} CONTENT "${includes_of_${unit}}")
    target_sources(${target} PRIVATE ${file})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  # GCC takes the joined files for headers, in which an unnamed namespace would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
