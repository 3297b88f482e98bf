// Plane elasticity, assembled on the device: a bar of triangles, fixed at one end and pulled at the
// other. Each rank computes some elements, and need not know who owns their nodes.

#include <cairn/cairn.hpp>
#include <cairn/linalg/assembly.hpp>
#include <iostream>
#include <vector>

using cairn::GlobalIndex;

namespace {

constexpr int length = 200;  // in cells of side 1
constexpr int height = 20;
constexpr double stretch = 0.01;

KOKKOS_INLINE_FUNCTION GlobalIndex node_at(GlobalIndex x, GlobalIndex y) {
  return x * (height + 1) + y;
}

struct Entries {
  Kokkos::View<GlobalIndex*> rows;
  Kokkos::View<GlobalIndex*> columns;
  Kokkos::View<double*> values;
};

}  // namespace

// One (row, column, value) for each of the 6 x 6 entries of each of this rank's triangles. Young's
// modulus is 1 and Poisson's ratio 0.
Entries element_entries(const cairn::Layout& triangles) {
  const std::size_t count = std::size_t{36} * triangles.local_size();
  Entries entries{Kokkos::View<GlobalIndex*>("rows", count),
                  Kokkos::View<GlobalIndex*>("columns", count),
                  Kokkos::View<double*>("values", count)};
  const GlobalIndex first = triangles.begin();
  Kokkos::parallel_for(
      "element matrices", count, KOKKOS_LAMBDA(std::size_t e) {
        // A cell holds a triangle with its right angle at the lower left, and that one turned
        // round.
        const GlobalIndex triangle = first + static_cast<GlobalIndex>(e / 36);
        const int turned = static_cast<int>(triangle % 2);
        const GlobalIndex x = triangle / 2 / height + turned;
        const GlobalIndex y = triangle / 2 % height + turned;
        const int step = 1 - 2 * turned;
        const GlobalIndex nodes[3] = {node_at(x, y), node_at(x + step, y), node_at(x, y + step)};
        const double gradients[3][2] = {{-1, -1}, {1, 0}, {0, 1}};

        const int i = static_cast<int>(e / 6 % 6);
        const int j = static_cast<int>(e % 6);
        const double* p = gradients[i / 2];
        const double* q = gradients[j / 2];
        entries.rows(e) = 2 * nodes[i / 2] + i % 2;
        entries.columns(e) = 2 * nodes[j / 2] + j % 2;
        entries.values(e) =
            (p[j % 2] * q[i % 2] + (i % 2 == j % 2 ? p[0] * q[0] + p[1] * q[1] : 0)) / 4;
      });
  return entries;
}

bool solve(int argc, char** argv) {
  const cairn::Context context(MPI_COMM_WORLD);
  const auto layout = cairn::Layout::even(context, 2 * node_at(length + 1, 0), 2);
  const Entries entries =
      element_entries(cairn::Layout::even(context, GlobalIndex{2} * length * height));

  // The pattern is given once. set_values() can then follow as often as the values change.
  cairn::CooMatrix<double> assembly(layout, entries.rows, entries.columns);
  assembly.set_values(entries.values);
  auto& a = assembly.matrix();

  std::vector<double> coordinates;
  std::vector<double> exact;  // a uniform stretch, which also gives the values at both ends
  std::vector<GlobalIndex> fixed;
  for (GlobalIndex row = layout.begin(); row < layout.end(); ++row) {
    const GlobalIndex x = row / 2 / (height + 1);
    const bool is_along = row % 2 == 0;
    coordinates.push_back(static_cast<double>(is_along ? x : row / 2 % (height + 1)));
    exact.push_back(is_along ? stretch * coordinates.back() : 0);
    if (x == 0 || x == length) fixed.push_back(row);
  }
  cairn::DistVector<double> expected(layout, exact);
  cairn::DistVector<double> b(layout);
  cairn::DirichletRows<double>(layout, fixed).impose_symmetrically(a, expected, b);

  // From these two, GAMG learns the rigid-body modes.
  a.set_block_size(2);
  a.set_coordinates(2, coordinates);

  cairn::DistVector<double> u(layout);
  const cairn::Solver solver(a, cairn::Options::parse(argc, argv));
  const cairn::SolveResult result = solver.solve(b, u);

  u.axpy(-1, expected);
  const double error = u.norm() / expected.norm();
  context.output() << solver << result.iterations << " iterations, relative error " << error
                   << '\n';
  return result.converged() && error < 1e-5;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_right = solve(argc, argv);
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
