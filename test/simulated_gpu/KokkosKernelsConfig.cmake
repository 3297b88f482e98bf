add_library(Kokkos::kokkoskernels ALIAS Kokkos::kokkos)
