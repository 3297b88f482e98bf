// A solve under a memory budget. On a GPU no budget is needed to fit in what is free; set one to
// keep room for the rest of the application.

#include <cairn/cairn.hpp>
#include <cairn/gallery/gallery.hpp>
#include <iostream>

namespace {

bool solve() {
  const cairn::Context context(MPI_COMM_WORLD);
  const auto [a, b] = cairn::gallery::make(context, "elasticity", 14);
  cairn::DistVector<double> x(a.row_layout());

  // What the finished solver holds, with A, b and x, is all that its setup needs.
  const std::int64_t held = cairn::Solver(a).report().held_bytes;
  context.memory().reset_peak();
  cairn::Options options;
  options.memory_budget = cairn::Bytes{held};
  {
    const cairn::Solver solver(a, options);
    context.output() << solver;  // shows the path that each level's product took
    if (!solver.solve(b, x).converged() || solver.report().peak_bytes > held) return false;
  }

  // With less, every rank gets the same exception, and A, b and x are untouched.
  options.memory_budget = cairn::Bytes{held * 9 / 10};
  try {
    const cairn::Solver solver(a, options);
  } catch (const cairn::OutOfMemory& error) {
    context.output() << "With 10% less: " << error.what() << '\n';
    return true;
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_right = solve();
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
