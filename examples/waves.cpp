// Helmholtz's equation in a cube whose walls absorb, with a point source in the middle.
// The coordinates let Cairn precondition with the Green's function: mpiexec -n 2 example-waves
// -ksp_view

#include <cairn/cairn.hpp>
#include <numbers>
#include <vector>

namespace {

using Complex = Kokkos::complex<double>;
using cairn::GlobalIndex;

bool solve(int argc, char** argv) {
  const cairn::Context context(MPI_COMM_WORLD);
  constexpr GlobalIndex n = 31;
  constexpr double k = 0.5;  // in units of the spacing
  constexpr GlobalIndex source = n * n * n / 2;
  constexpr GlobalIndex distance = 6;

  const auto layout = cairn::Layout::even(context, n * n * n);
  cairn::HostRows<Complex> rows;
  std::vector<double> coordinates;
  std::vector<Complex> rhs;
  std::vector<Complex> listener;
  for (auto i = layout.begin(); i < layout.end(); ++i) {
    Complex diagonal = -k * k;
    for (const GlobalIndex stride : {GlobalIndex{1}, n, n * n}) {
      const GlobalIndex along = i / stride % n;
      coordinates.push_back(static_cast<double>(along));
      for (const int step : {-1, 1}) {
        const bool is_wall = along + step < 0 || along + step == n;
        diagonal += is_wall ? Complex(0, -k) : Complex(1);
        if (is_wall) continue;
        rows.columns.push_back(i + step * stride);
        rows.values.emplace_back(-1);
      }
    }
    rows.columns.push_back(i);
    rows.values.push_back(diagonal);
    rows.offsets.push_back(std::ssize(rows.columns));
    rhs.emplace_back(i == source ? 1 : 0);
    listener.emplace_back(i == source + distance ? 1 : 0);
  }

  cairn::DistCsrMatrix<Complex> a(context, rows.offsets, rows.columns, rows.values);
  a.set_coordinates(3, coordinates);
  const cairn::DistVector<Complex> b(layout, rhs);
  cairn::DistVector<Complex> x(layout);
  const cairn::SolveResult result = cairn::Solver(a, cairn::Options::parse(argc, argv)).solve(b, x);

  // In free space the wave is exp(i k r) / (4 pi r).
  const Complex heard = cairn::DistVector<Complex>(layout, listener).dot(x);
  const double error =
      Kokkos::abs(heard * (4 * std::numbers::pi * distance) - Kokkos::polar(1.0, k * distance));
  context.output() << to_string(result.reason) << " in " << result.iterations
                   << " iterations; the wave differs from that of free space by " << error << '\n';
  return result.converged() && error < 0.2;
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
