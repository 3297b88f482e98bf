# PETSc and hypre are optional. They are looked for only under CMAKE_PREFIX_PATH, since they must
# have been built with the MPI that Cairn uses and a system's own may not have been. A PETSc that
# was built in place is found through PETSC_DIR and PETSC_ARCH, in the environment or the cache.
#
# Each gives the target cairn::interop::NAME. If the peer was found, that links it and defines
# CAIRN_WITH_NAME, and the variable cairn_has_NAME is true.
include(CheckCXXSourceCompiles)

# `condition` is a constant expression that the peer's build must meet.
function(find_interop peer header library condition)
  add_library(cairn::interop::${peer} INTERFACE IMPORTED)
  set(cairn_has_${peer} OFF PARENT_SCOPE)
  if(NOT CAIRN_USE_${peer})
    return()
  endif()
  set(only NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH)
  find_path(CAIRN_${peer}_INCLUDE_DIR ${header} ${only})
  find_library(CAIRN_${peer}_LIBRARY ${library} ${only})
  if(NOT CAIRN_${peer}_INCLUDE_DIR OR NOT CAIRN_${peer}_LIBRARY)
    return()
  endif()

  set(libraries ${CAIRN_${peer}_LIBRARY})
  set(folders ${CAIRN_${peer}_INCLUDE_DIR})
  if(peer STREQUAL PETSC)  # one that was built in place keeps this header apart
    find_path(CAIRN_PETSC_CONFIGURATION_DIR petscconf.h HINTS ${CAIRN_PETSC_INCLUDE_DIR} ${only}
              REQUIRED)
    list(APPEND folders ${CAIRN_PETSC_CONFIGURATION_DIR})
  elseif(peer STREQUAL HYPRE)
    file(STRINGS ${CAIRN_HYPRE_INCLUDE_DIR}/HYPRE_config.h parts REGEX "^#define HYPRE_USING_")
    if(parts MATCHES "HYPRE_USING_CUDA ")
      find_package(CUDAToolkit REQUIRED)
      list(APPEND folders ${CUDAToolkit_INCLUDE_DIRS})
      foreach(part cusparse curand cublas cusolver)
        string(TOUPPER "HYPRE_USING_${part} " macro)
        if(parts MATCHES "${macro}")
          list(APPEND libraries ${CUDA_${part}_LIBRARY})
        endif()
      endforeach()
      list(APPEND libraries ${CUDA_cudart_LIBRARY})
    endif()
  endif()

  set(CMAKE_REQUIRED_INCLUDES ${folders})
  set(CMAKE_REQUIRED_LIBRARIES ${libraries} MPI::MPI_CXX)
  check_cxx_source_compiles("#include <type_traits>
    #include <${header}>
    static_assert(${condition}, \"\");
    int main() {}" CAIRN_${peer}_IS_USABLE)
  if(NOT CAIRN_${peer}_IS_USABLE)
    message(WARNING "${CAIRN_${peer}_LIBRARY} is left out: it needs Cairn's MPI, and ${condition}")
    return()
  endif()
  target_include_directories(cairn::interop::${peer} INTERFACE ${folders})
  target_link_libraries(cairn::interop::${peer} INTERFACE ${libraries})
  target_compile_definitions(cairn::interop::${peer} INTERFACE CAIRN_WITH_${peer})
  set(cairn_has_${peer} ON PARENT_SCOPE)
endfunction()

block(PROPAGATE cairn_has_PETSC)
  foreach(name PETSC_DIR PETSC_ARCH)
    if(NOT DEFINED ${name})
      set(${name} "$ENV{${name}}")
    endif()
  endforeach()
  if(PETSC_DIR)
    list(PREPEND CMAKE_PREFIX_PATH "${PETSC_DIR}/${PETSC_ARCH}" "${PETSC_DIR}")
  endif()
  find_interop(PETSC petscsys.h petsc
               "PETSC_VERSION_GE(3, 19, 0) && std::is_same<PetscScalar, double>::value")
endblock()
find_interop(HYPRE HYPRE_utilities.h HYPRE
          "HYPRE_RELEASE_NUMBER >= 22900 && std::is_same<HYPRE_Complex, double>::value")
