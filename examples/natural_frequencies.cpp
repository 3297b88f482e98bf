// The lowest natural frequencies of an L-shaped steel bracket that is bolted to a wall. It is made
// of cubes, with trilinear elements and a lumped mass.
// Run it with any options: mpiexec -n 2 example-natural_frequencies -eps_nev 10 -eps_view

#include <array>
#include <cairn/cairn.hpp>
#include <cairn/linalg/assembly.hpp>
#include <map>
#include <numbers>

using cairn::GlobalIndex;
using Corner = std::array<int, 3>;

constexpr double cell = 0.005;  // metres
constexpr double density = 7850;
constexpr double shear_modulus = 81e9;
constexpr double lame_modulus = 121e9;
// In cells. The upright lies on the wall at x = 0, and the arm stands out from its top.
constexpr Corner extent{24, 6, 10};
constexpr int thickness = 2;

int bit(int corner, int axis) { return corner >> axis & 1; }

// The integral over a cell of corner a's slope along i times corner b's slope along j.
double slopes(int a, int i, int b, int j) {
  double product = cell;
  for (int axis = 0; axis < 3; ++axis) {
    const double left = axis == i ? 2.0 * bit(a, axis) - 1 : 0.5;
    const double right = axis == j ? 2.0 * bit(b, axis) - 1 : 0.5;
    const bool is_mass = axis != i && axis != j;
    product *= !is_mass ? left * right : bit(a, axis) == bit(b, axis) ? 1.0 / 3 : 1.0 / 6;
  }
  return product;
}

double stiffness(int a, int i, int b, int j) {
  double sum = lame_modulus * slopes(a, i, b, j) + shear_modulus * slopes(a, j, b, i);
  for (int k = 0; k < 3 && i == j; ++k) sum += shear_modulus * slopes(a, k, b, k);
  return sum;
}

struct Mesh {
  /// The node at each corner, or -1 on the wall.
  std::vector<std::array<GlobalIndex, 8>> cells;
  std::vector<double> coordinates;
};

Mesh bracket() {
  Mesh mesh;
  std::map<Corner, GlobalIndex> nodes;
  for (int index = 0; index < extent[0] * extent[1] * extent[2]; ++index) {
    const Corner first{index / extent[2] / extent[1], index / extent[2] % extent[1],
                       index % extent[2]};
    if (first[0] >= thickness && first[2] < extent[2] - thickness) continue;
    auto& corners = mesh.cells.emplace_back();
    for (int a = 0; a < 8; ++a) {
      const Corner at{first[0] + bit(a, 0), first[1] + bit(a, 1), first[2] + bit(a, 2)};
      if (at[0] > 0 && nodes.try_emplace(at, std::ssize(nodes)).second) {
        for (const int position : at) mesh.coordinates.push_back(cell * position);
      }
      corners[a] = at[0] > 0 ? nodes[at] : -1;
    }
  }
  return mesh;
}

// Each rank takes a share of the cells. Entries with a negative index are ignored.
template <class Entry>
cairn::DistCsrMatrix<double> assemble(const cairn::Layout& layout, const Mesh& mesh,
                                      const Entry& entry) {
  std::vector<GlobalIndex> rows;
  std::vector<GlobalIndex> columns;
  std::vector<double> values;
  const auto own = cairn::Layout::even(layout.context(), std::ssize(mesh.cells));
  for (GlobalIndex c = own.begin(); c < own.end(); ++c) {
    for (int e = 0; e < 24 * 24; ++e) {
      const std::array at{e / 72, e / 24 % 3, e % 24 / 3, e % 3};
      const auto value = std::optional<double>(std::apply(entry, at));
      if (!value) continue;
      rows.push_back(3 * mesh.cells[c][at[0]] + at[1]);
      columns.push_back(3 * mesh.cells[c][at[2]] + at[3]);
      values.push_back(*value);
    }
  }
  cairn::CooMatrix<double> assembly(layout, rows, columns);
  assembly.set_values(values);
  return assembly.matrix();
}

bool solve(int argc, char** argv) {
  const cairn::Context context(MPI_COMM_WORLD);
  const Mesh mesh = bracket();
  const auto layout = cairn::Layout::even(context, std::ssize(mesh.coordinates), 3);
  auto k = assemble(layout, mesh, stiffness);
  const auto m = assemble(layout, mesh, [](int a, int i, int b, int j) {
    return a == b && i == j ? std::optional(density * cell * cell * cell / 8) : std::nullopt;
  });
  k.set_block_size(3);
  k.set_coordinates(
      3, cairn::Span<double>(mesh.coordinates.data() + layout.begin(), layout.local_size()));

  cairn::Options options;
  options.eps.nev = 6;
  options.read(argc, argv);
  const auto modes = cairn::EigenSolver(k, m, options).solve();
  const auto hertz = [](double value) { return std::sqrt(value) / (2 * std::numbers::pi); };
  for (const double value : modes.values) context.output() << hertz(value) << " Hz\n";

  // The first mode is the arm's bending, which Euler and Bernoulli's beam gives roughly.
  const double young =
      shear_modulus * (3 * lame_modulus + 2 * shear_modulus) / (lame_modulus + shear_modulus);
  const double beam = 12.36 * young * std::pow(thickness * cell, 2) /
                      (12 * density * std::pow((extent[0] - thickness) * cell, 4));
  context.output() << "A clamped beam has " << hertz(beam) << " Hz\n";
  return modes.converged() && std::abs(hertz(modes.values[0]) / hertz(beam) - 1) < 0.1;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_right = solve(argc, argv);
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
