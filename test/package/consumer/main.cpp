// Passes if the launcher connects two ranks, and the library has the version that CMake reported.

#include <cairn/core/context.hpp>
#include <cairn/core/version.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const int ranks = cairn::Context(MPI_COMM_WORLD).comm().size();
  Kokkos::finalize();
  MPI_Finalize();
  return ranks == 2 && argc == 2 && cairn::version() == argv[1] ? 0 : 1;
}
