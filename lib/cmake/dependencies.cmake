# How Cairn finds Kokkos and MPI. The build and the installed package both use it.

# Debian builds Kokkos as part of Trilinos. Its target names an include folder that does not exist,
# and Kokkos Kernels has no target of the usual name.
function(cairn_mend_debian_kokkos)
  if(TARGET trilinos_kokkoskernels AND NOT TARGET Kokkos::kokkoskernels)
    get_filename_component(headers "${KokkosKernels_INCLUDE_DIRS}" ABSOLUTE)
    set_property(TARGET Kokkos::kokkos PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${headers}")
    add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
    target_link_libraries(Kokkos::kokkoskernels INTERFACE trilinos_kokkoskernels Kokkos::kokkos)
  endif()
endfunction()

# What must agree between Cairn's library and its user, such as "4.7.1 (CUDA, SERIAL)".
function(cairn_describe_kokkos result)
  set(devices ${Kokkos_DEVICES})
  list(SORT devices)
  list(JOIN devices ", " devices)
  set(${result} "${Kokkos_VERSION} (${devices})" PARENT_SCOPE)
endfunction()

# The same for MPI, whose two families have different types for their handles.
function(cairn_describe_mpi result)
  include(CheckCXXSymbolExists)
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_symbol_exists(OPEN_MPI mpi.h CAIRN_MPI_IS_OPEN_MPI)
  if(CAIRN_MPI_IS_OPEN_MPI)
    set(${result} "Open MPI" PARENT_SCOPE)
  else()
    set(${result} "MPICH or one like it" PARENT_SCOPE)
  endif()
endfunction()

# Sets `result` to the program `name` of the MPI that `program` belongs to, or to a false value.
# Debian keeps several in one folder, as mpicxx.mpich and the like, and links mpicxx to one of them.
function(cairn_mpi_sibling result program name)
  get_filename_component(program "${program}" PROGRAM)
  set(${result} "" PARENT_SCOPE)
  while(program)
    get_filename_component(folder "${program}" DIRECTORY)
    string(REGEX MATCH "\\.(mpich|openmpi)$" suffix "${program}")
    if(EXISTS "${folder}/${name}${suffix}")
      set(${result} "${folder}/${name}${suffix}" PARENT_SCOPE)
    endif()
    if(suffix OR NOT IS_SYMLINK "${program}")
      break()
    endif()
    file(READ_SYMLINK "${program}" target)
    get_filename_component(program "${target}" ABSOLUTE BASE_DIR "${folder}")
  endwhile()
endfunction()

# find_package(MPI), with a compiler wrapper and a launcher that belong together. FindMPI looks for
# each on its own, and a launcher of the wrong MPI silently starts unconnected single ranks.
macro(cairn_find_mpi)
  set(cairn_given_launcher "${MPIEXEC_EXECUTABLE}")
  if(cairn_given_launcher AND NOT MPI_CXX_COMPILER)
    cairn_mpi_sibling(cairn_wrapper "${MPIEXEC_EXECUTABLE}" mpicxx)
    if(cairn_wrapper)
      set(MPI_CXX_COMPILER "${cairn_wrapper}" CACHE FILEPATH "MPI compiler for CXX")
    endif()
  endif()
  option(MPI_CXX_SKIP_MPICXX "Leave out MPI's deprecated C++ bindings" ON)
  find_package(MPI ${ARGN} COMPONENTS CXX)
  if(MPI_CXX_COMPILER AND NOT cairn_given_launcher)
    cairn_mpi_sibling(cairn_launcher "${MPI_CXX_COMPILER}" mpiexec)
    if(cairn_launcher)
      set(MPIEXEC_EXECUTABLE "${cairn_launcher}" CACHE FILEPATH "Starts MPI programs" FORCE)
    endif()
  endif()
endmacro()

# Gives C and Fortran the MPI that C++ has, unless the project has chosen theirs.
function(cairn_name_mpi_wrappers)
  set(languages C Fortran)
  set(names mpicc mpifort)
  foreach(language name IN ZIP_LISTS languages names)
    cairn_mpi_sibling(wrapper "${MPI_CXX_COMPILER}" ${name})
    if(wrapper)
      set(MPI_${language}_COMPILER "${wrapper}" CACHE FILEPATH "MPI compiler for ${language}")
    endif()
  endforeach()
endfunction()
