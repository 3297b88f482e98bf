// Times every way to assemble, beside PETSc if the build found it.
//
//   mpiexec -n 2 bench-assembly [N...]      meshes of N x N x N elements; 4 and 32 by default

#include <cmath>
#include <cstdio>
#include <optional>
#include <string>

#include "assembly/mesh.hpp"
#include "assembly/route.hpp"
#if defined(CAIRN_WITH_PETSC)
#include "assembly/petsc.hpp"
#endif

namespace cairn::bench {
namespace {

using Matrix = DistCsrMatrix<double>;
using Vector = DistVector<double>;

const std::map<Route, const char*>& route_names() {
  static const std::map<Route, const char*> names{
      {Route::blocks_first, "matrix, element blocks, first"},
      {Route::blocks_again, "matrix, element blocks, again"},
      {Route::entries_first, "matrix, single entries, first"},
      {Route::entries_again, "matrix, single entries, again"},
      {Route::coo_pattern, "matrix, COO pattern"},
      {Route::coo_values, "matrix, COO values"},
      {Route::csr_arrays, "matrix, CSR arrays"},
      {Route::dirichlet, "matrix, symmetric Dirichlet"},
      {Route::vector_blocks, "vector, element blocks"},
      {Route::vector_entries, "vector, single entries"},
      {Route::vector_coo_pattern, "vector, COO pattern"},
      {Route::vector_coo_values, "vector, COO values"}};
  return names;
}

double norm_of(const Matrix& matrix) {
  Vector ones(matrix.column_layout());
  Vector sums(matrix.row_layout());
  ones.fill(1);
  matrix.apply(ones, sums);
  return sums.norm();
}

template <class SetValues>
std::pair<Result, Result> time_builder(const Mesh& mesh, const SetValues& set_values) {
  const auto& context = mesh.unknowns.context();
  std::optional<MatrixBuilder<double>> builder;
  std::optional<Matrix> matrix;
  const auto build = [&] {
    matrix.reset();
    set_values(builder.emplace(mesh.unknowns));
    matrix = builder->assemble();
  };
  const Result first{best_time(context, build), norm_of(*matrix)};
  const auto rebuild = [&] {
    zero_entries(*matrix);
    set_values(*builder);
    builder->assemble_into(*matrix);
  };
  return {first, {best_time(context, rebuild), norm_of(*matrix)}};
}

void time_builders(const Mesh& mesh, Results& results) {
  std::tie(results[Route::blocks_first], results[Route::blocks_again]) =
      time_builder(mesh, [&](MatrixBuilder<double>& builder) {
        mesh.for_each_element<int>([&](const auto& indices, const auto& values) {
          builder.set_values(indices, indices, values, InsertMode::add);
        });
      });
  std::tie(results[Route::entries_first], results[Route::entries_again]) =
      time_builder(mesh, [&](MatrixBuilder<double>& builder) {
        mesh.for_each_stencil_entry(
            [&](int i, int j, double value) { builder.set_value(i, j, value, InsertMode::add); });
      });
}

/// Returns this rank's rows of the matrix.
HostRows<double> time_coo(const Mesh& mesh, Results& results) {
  const auto& context = mesh.unknowns.context();
  const CooArrays arrays = coo_arrays(mesh, element_values);
  std::optional<CooMatrix<double>> coo;
  results[Route::coo_pattern] = {
      best_time(context, [&] { coo.emplace(mesh.unknowns, arrays.rows, arrays.columns); }),
      norm_of(coo->matrix())};
  results[Route::coo_values] = {best_time(context, [&] { coo->set_values(arrays.values); }),
                                norm_of(coo->matrix())};
  return coo->matrix().to_host();
}

void time_csr_and_dirichlet(const Mesh& mesh, const HostRows<double>& csr, Results& results) {
  const auto& layout = mesh.unknowns;
  const std::vector<int> columns(csr.columns.begin(), csr.columns.end());
  std::optional<Matrix> matrix;
  const auto build = [&] { matrix.emplace(layout, layout, csr.offsets, columns, csr.values); };
  results[Route::csr_arrays] = {best_time(layout.context(), build), norm_of(*matrix)};

  const auto face = face_unknowns(mesh);
  const Vector x(layout);
  Vector b(layout);
  const auto impose = [&] {
    DirichletRows<double>(layout, face).impose_symmetrically(*matrix, x, b);
  };
  results[Route::dirichlet] = {best_time(layout.context(), impose), norm_of(*matrix)};
}

void time_vectors(const Mesh& mesh, Results& results) {
  Vector vector(mesh.unknowns);
  VectorBuilder<double> builder(mesh.unknowns);
  const auto time = [&](Route route, const std::function<void()>& work) {
    results[route] = {best_time(mesh.unknowns.context(), work), vector.norm()};
  };
  const auto time_elements = [&](Route route, const auto& set_values) {
    time(route, [&] {
      vector.fill(0);
      mesh.for_each_element<int>(set_values);
      builder.assemble_into(vector);
    });
  };
  time_elements(Route::vector_blocks, [&](const auto& indices, const auto& values) {
    builder.set_values(indices, {values.data(), indices.size()}, InsertMode::add);
  });
  time_elements(Route::vector_entries, [&](const auto& indices, const auto& values) {
    for (int k = 0; k < element_size; ++k)
      builder.set_value(indices[k], values[k], InsertMode::add);
  });

  const CooArrays arrays = coo_arrays(mesh, element_size);
  std::optional<CooVector<double>> coo;
  time(Route::vector_coo_pattern, [&] { coo.emplace(mesh.unknowns, arrays.columns); });
  time(Route::vector_coo_values, [&] { coo->set_values(vector, arrays.values); });
}

void triad(const Vector& a, const Vector& b, const Vector& c) {
  double* to = a.data();
  const double* left = b.data();
  const double* right = c.data();
  a.executor().for_each(
      "bench::triad", a.local_size(), KOKKOS_LAMBDA(Offset i) { to[i] = left[i] + 3 * right[i]; });
}

/// Bytes a second over all ranks, with arrays far larger than any cache.
double memory_bandwidth(const Context& context) {
  const Layout layout = Layout::even(context, GlobalIndex{1} << 27);
  const std::array<Vector, 3> v{Vector(layout), Vector(layout), Vector(layout)};
  const double bytes = 3.0 * sizeof(double) * static_cast<double>(layout.global_size());
  return bytes / best_time(context, [&] { triad(v[0], v[1], v[2]); });
}

/// Returns whether the peer's results, if there are any, equal Cairn's.
bool print_table(const Results& ours, const Results& peer) {
  constexpr double tolerance = 1e-10;
  bool agree = true;
  std::printf("  %-32s%12s%s\n", "route", "Cairn, ms", peer.empty() ? "" : "   PETSc, ms   ratio");
  for (const auto& [route, own] : ours) {
    std::printf("  %-32s%12.5f", route_names().at(route), 1e3 * own.seconds);
    if (!peer.empty()) {
      const Result& other = peer.at(route);
      const bool is_same = std::abs(own.norm - other.norm) <= tolerance * other.norm;
      std::printf("%12.5f%8.2f%s", 1e3 * other.seconds, own.seconds / other.seconds,
                  is_same ? "" : "  results differ");
      agree = agree && is_same;
    }
    std::printf("\n");
  }
  return agree;
}

bool run(const Context& context, int n, double bandwidth) {
  // The largest whose COO values one rank can take.
  constexpr int largest = 155;
  if (n < 1 || n > largest) throw Error(detail::text("a size must lie from 1 to ", largest));
  const Mesh mesh(context, n);
  Results ours;
  Results peer;
  const auto csr = time_coo(mesh, ours);
  time_builders(mesh, ours);
  time_csr_and_dirichlet(mesh, csr, ours);
  time_vectors(mesh, ours);
#if defined(CAIRN_WITH_PETSC)
  peer = petsc::time_routes(mesh, csr);
#endif

  const double entries = context.comm().sum(static_cast<double>(csr.values.size()));
  const double values = static_cast<double>(mesh.elements.global_size()) * element_values;
  if (context.comm().rank() != 0) return true;
  std::printf("\nn = %d: %.0f element values into %.0f entries\n", n, values, entries);
  const bool agree = print_table(ours, peer);
  const double rate = (values + entries) / ours.at(Route::coo_values).seconds;
  const double all = rate * (sizeof(double) + sizeof(LocalIndex));
  const double useful = rate * sizeof(double);
  std::printf(
      "  COO values: %.0f GB/s, %.0f%% of the triad; without the indices %.0f GB/s, %.0f%%\n",
      all / 1e9, 100 * all / bandwidth, useful / 1e9, 100 * useful / bandwidth);
  return agree;
}

int run_all(std::vector<std::string> sizes) {
  if (sizes.empty()) sizes = {"4", "32"};
  const Context context(MPI_COMM_WORLD);
  const double bandwidth = memory_bandwidth(context);
  context.output() << Kokkos::DefaultExecutionSpace::name() << ", " << context.comm().size()
                   << " ranks; triad: " << std::lround(bandwidth / 1e9) << " GB/s\n";
  bool agree = true;
  for (const auto& size : sizes) agree = run(context, std::stoi(size), bandwidth) && agree;
  return agree ? 0 : 1;
}

}  // namespace
}  // namespace cairn::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  int status = 2;
  try {
    status = cairn::bench::run_all({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench-assembly: %s\nusage: bench-assembly [N...]\n", error.what());
  }
  Kokkos::finalize();
  MPI_Finalize();
  return status;
}
