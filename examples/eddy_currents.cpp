// curl curl E + sigma E = f on the edges of a square grid, with a conductor in the middle.
// The discrete gradient lets Cairn use auxiliary spaces: mpiexec -n 2 example-eddy_currents
// -ksp_view

#include <cairn/cairn.hpp>
#include <cairn/linalg/assembly.hpp>
#include <vector>

namespace {

using cairn::GlobalIndex;

constexpr GlobalIndex n = 100;  // vertices along a side
constexpr GlobalIndex edges_each_way = n * (n - 1);

// The edges that leave the vertex (x, y) to the right, and upward.
GlobalIndex across(GlobalIndex x, GlobalIndex y) { return 2 * (y * (n - 1) + x); }
GlobalIndex up(GlobalIndex x, GlobalIndex y) { return 2 * (x * (n - 1) + y) + 1; }

cairn::DistCsrMatrix<double> discrete_gradient(const cairn::Layout& edges,
                                               const cairn::Layout& vertices) {
  cairn::HostRows<double> rows;
  for (auto edge = edges.begin(); edge < edges.end(); ++edge) {
    const GlobalIndex along = edge / 2 % (n - 1);
    const GlobalIndex line = edge / 2 / (n - 1);
    const GlobalIndex tail = edge % 2 == 0 ? line * n + along : along * n + line;
    rows.columns.insert(rows.columns.end(), {tail, tail + (edge % 2 == 0 ? 1 : n)});
    rows.values.insert(rows.values.end(), {-1, 1});
    rows.offsets.push_back(std::ssize(rows.columns));
  }
  return {edges, vertices, rows.offsets, rows.columns, rows.values};
}

cairn::DistCsrMatrix<double> curl_curl_plus_mass(const cairn::Layout& edges) {
  cairn::MatrixBuilder<double> builder(edges);
  const auto cells = cairn::Layout::even(edges.context(), (n - 1) * (n - 1));
  for (auto cell = cells.begin(); cell < cells.end(); ++cell) {
    const GlobalIndex x = cell % (n - 1);
    const GlobalIndex y = cell / (n - 1);
    const double sigma = std::max(std::abs(x - n / 2), std::abs(y - n / 2)) < n / 4 ? 1 : 1e-6;
    // The curl adds the first two edges, and subtracts the others.
    const std::vector around{across(x, y), up(x + 1, y), across(x, y + 1), up(x, y)};
    std::vector<double> element;
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < 4; ++j)
        element.push_back((i / 2 == j / 2 ? 1 : -1) + (i == j ? sigma / 2 : 0));
    }
    builder.set_values(around, around, element, cairn::InsertMode::add);
  }
  return builder.assemble();
}

bool solve(int argc, char** argv) {
  const cairn::Context context(MPI_COMM_WORLD);
  const auto edges = cairn::Layout::even(context, 2 * edges_each_way);
  const auto vertices = cairn::Layout::even(context, n * n);
  std::vector<double> coordinates;
  for (auto vertex = vertices.begin(); vertex < vertices.end(); ++vertex) {
    for (const GlobalIndex along : {vertex % n, vertex / n})
      coordinates.push_back(static_cast<double>(along));
  }
  auto a = curl_curl_plus_mass(edges);
  a.set_discrete_gradient(discrete_gradient(edges, vertices), 2, coordinates);

  std::vector<double> field;
  for (auto edge = edges.begin(); edge < edges.end(); ++edge)
    field.push_back(std::sin(static_cast<double>(edge)));
  const cairn::DistVector<double> known(edges, field);
  cairn::DistVector<double> b(edges);
  cairn::DistVector<double> x(edges);
  a.apply(known, b);
  const cairn::SolveResult result = cairn::Solver(a, cairn::Options::parse(argc, argv)).solve(b, x);

  x.axpy(-1, known);
  const double error = x.norm() / known.norm();
  context.output() << to_string(result.reason) << " in " << result.iterations
                   << " iterations; the error is " << error << '\n';
  return result.converged() && error < 1e-3;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool is_right = solve(argc, argv);
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
