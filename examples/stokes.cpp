// Variable-viscosity Stokes flow with the field split, on a mesh and three refinements of it.
// Run it with any options: mpiexec -n 2 example-stokes -n 64 -contrast 1e6 -ksp_view

#include "stokes.hpp"

#include <iostream>

namespace {

bool solve(int argc, char** argv) {
  const cairn::Context context(MPI_COMM_WORLD);
  int coarsest = 16;
  double contrast = 1e4;
  // The pressures' diagonal is only a stabilisation, and no scale for their residual. With a
  // V-cycle the velocities' solve would weaken a little with each level.
  auto options = cairn::Options::parse(
      "-pc_type fieldsplit -ksp_norm_type unpreconditioned -pc_mg_cycle_type w "
      "-mg_levels_ksp_max_it 2");
  cairn::OptionTable table;
  table.add("-n", coarsest, "Cells along a side of the coarsest mesh.");
  table.add("-contrast", contrast, "The disc's viscosity over the fluid's.");
  declare_options(table, options);
  table.parse(argc, argv);

  // The split finds the pressures by their diagonal. GAMG gets the velocities' rigid-body modes
  // from the block size and the coordinates.
  std::vector<int> iterations;
  for (const int refinement : {1, 2, 4, 8}) {
    const auto [a, b] = stokes::assemble(context, refinement * coarsest, contrast);
    cairn::DistVector<double> x(a.row_layout());
    const cairn::SolveResult result = cairn::Solver(a, options).solve(b, x);
    context.output() << "n = " << refinement * coarsest << ": " << to_string(result.reason)
                     << " in " << result.iterations << " iterations; power " << b.dot(x) << '\n';
    if (!result.converged()) return false;
    iterations.push_back(result.iterations);
  }
  return iterations.back() <= 1.5 * iterations.front();
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_scalable = solve(argc, argv);
  Kokkos::finalize();
  MPI_Finalize();
  return is_scalable ? 0 : 1;
}
