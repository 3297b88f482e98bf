// A time-dependent nonlinear problem: heat flow in an insulated plate whose conductivity is
// 1 + 10 u^2. Each implicit step makes a few Picard iterations, and all share one setup.

#include <cairn/cairn.hpp>
#include <cairn/linalg/assembly.hpp>
#include <iostream>
#include <vector>

using cairn::GlobalIndex;
using Vector = cairn::DistVector<double>;

namespace {

constexpr GlobalIndex n = 64;  // cells along each side
constexpr double time_step = 2;

// The pattern of one rank's faces, and where each face's two temperatures are in a ghosted vector.
struct Faces {
  std::vector<GlobalIndex> rows;
  std::vector<GlobalIndex> columns;
  std::vector<GlobalIndex> ghosts;
  Kokkos::View<int* [2]> cells;
};

// A rank takes the faces to the right of and above its own cells.
Faces list_faces(const cairn::Layout& layout) {
  Faces faces;
  for (GlobalIndex j = layout.end(); j < std::min(layout.end() + n, n * n); ++j)
    faces.ghosts.push_back(j);
  for (GlobalIndex i = layout.begin(); i < layout.end(); ++i) {
    for (const GlobalIndex j : {i % n < n - 1 ? i + 1 : n * n, i + n}) {
      if (j >= n * n) continue;
      faces.rows.insert(faces.rows.end(), {i, j, i, j});
      faces.columns.insert(faces.columns.end(), {i, j, j, i});
    }
  }
  faces.cells = Kokkos::View<int* [2]>("cells", faces.rows.size() / 4);
  const auto cells = Kokkos::create_mirror_view(faces.cells);
  for (std::size_t e = 0; e < cells.size(); ++e) {
    cells(e / 2, e % 2) = static_cast<int>(faces.rows[e / 2 * 4 + e % 2] - layout.begin());
  }
  Kokkos::deep_copy(faces.cells, cells);

  // The time derivative adds one to each diagonal entry.
  for (GlobalIndex i = layout.begin(); i < layout.end(); ++i) {
    faces.rows.push_back(i);
    faces.columns.push_back(i);
  }
  return faces;
}

}  // namespace

void compute_fluxes(const Kokkos::View<int* [2]>& cells, const Kokkos::View<const double*>& u,
                    const Kokkos::View<double*>& values) {
  Kokkos::parallel_for(
      "fluxes", 4 * cells.extent(0), KOKKOS_LAMBDA(std::size_t e) {
        const double mean = (u(cells(e / 4, 0)) + u(cells(e / 4, 1))) / 2;
        values(e) = (e % 4 < 2 ? 1 : -1) * time_step * (1 + 10 * mean * mean);
      });
}

bool simulate(int argc, char** argv) {
  const cairn::Context context(MPI_COMM_WORLD);
  const auto layout = cairn::Layout::even(context, n * n);
  const Faces faces = list_faces(layout);
  cairn::GhostedVector<double> temperature(layout, faces.ghosts);
  Vector u = temperature.vector();  // a handle on the same entries

  std::vector<double> start;
  for (GlobalIndex i = layout.begin(); i < layout.end(); ++i)
    start.push_back(i % n < 16 && i / n < 16 ? 2 : 0);
  Vector before(layout, start);
  u.copy_from(before);
  Vector ones(layout);
  ones.fill(1);
  const double heat = ones.dot(u);

  cairn::CooMatrix<double> assembly(layout, faces.rows, faces.columns);
  const Kokkos::View<double*> values("values", faces.rows.size());
  Kokkos::deep_copy(values, 1.0);
  const auto assemble = [&] {
    temperature.update_ghosts();
    compute_fluxes(faces.cells, temperature.local_view(), values);
    assembly.set_values(values);
  };

  auto options = cairn::Options::parse(argc, argv);
  options.ksp.initial_guess_nonzero = true;
  options.ksp.error_if_not_converged = true;
  options.gamg.keeps_patterns = true;  // so that the first refresh is already quick
  assemble();
  cairn::Solver solver(assembly.matrix(), options);

  for (int step = 1; step <= 20; ++step) {
    before.copy_from(u);
    int iterations = 0;
    for (int picard = 0; picard < 3; ++picard) {
      assemble();
      // Within a step the matrix changes little; over ten steps the front moves far.
      const auto new_step = step % 10 == 0 ? cairn::Reuse::rebuild : cairn::Reuse::refresh;
      solver.update(picard == 0 ? new_step : cairn::Reuse::keep);
      iterations += solver.solve(before, u).iterations;
    }
    context.output() << "step " << step << ": " << iterations << " iterations\n";
  }
  return std::abs(ones.dot(u) / heat - 1) < 1e-6;  // no heat has left
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_right = simulate(argc, argv);
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
