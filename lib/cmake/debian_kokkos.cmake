# Debian builds Kokkos as part of Trilinos. Its target names an include folder that does not exist,
# and Kokkos Kernels has no target of the usual name.
if(TARGET trilinos_kokkoskernels AND NOT TARGET Kokkos::kokkoskernels)
  get_filename_component(cairn_trilinos_headers "${KokkosKernels_INCLUDE_DIRS}" ABSOLUTE)
  set_property(TARGET Kokkos::kokkos PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${cairn_trilinos_headers}")
  add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
  target_link_libraries(Kokkos::kokkoskernels INTERFACE trilinos_kokkoskernels Kokkos::kokkos)
endif()
