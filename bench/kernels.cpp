// bench-kernels: times Cairn's own kernels beside those of Kokkos Kernels on one rank, and prints a
// Markdown table. bench-products does the same for SpGEMM and CSR SpMV.
//
//   bench-kernels [-only poisson7:128,tets:96] [-runs 3]

#include <KokkosGraph_MIS2.hpp>
#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_gauss_seidel.hpp>
#include <KokkosSparse_spmv.hpp>
#include <cairn/cairn.hpp>
#include <cairn/gallery/gallery.hpp>
#include <cairn/multigrid/detail/block_form.hpp>

#include "harness.hpp"

#if KOKKOS_VERSION >= 40000
#include <KokkosSparse_SortCrs.hpp>
#include <KokkosSparse_Utils.hpp>
#else
#include <KokkosKernels_SparseUtils.hpp>
#endif

namespace cairn::bench {
namespace {

#if KOKKOS_VERSION >= 40000
namespace graph = KokkosGraph;
using KokkosSparse::sort_crs_matrix;
using KokkosSparse::Impl::transpose_matrix;
#else
namespace graph = KokkosGraph::Experimental;
using KokkosKernels::Impl::sort_crs_matrix;
using KokkosKernels::Impl::transpose_matrix;
#endif
#if KOKKOS_VERSION >= 40700
namespace sweeps = KokkosSparse;
#else
namespace sweeps = KokkosSparse::Experimental;
#endif

using Space = DefaultDevice::execution_space;
using Memory = DefaultDevice::memory_space;
template <class Scalar>
using KernelsMatrix = KokkosSparse::CrsMatrix<Scalar, int, DefaultDevice, void, std::size_t>;

template <class Scalar>
KernelsMatrix<Scalar> copy_for_kernels(const DistCsrMatrix<double>& a) {
  const auto block = a.owned_block();
  const Kokkos::View<std::size_t*, DefaultDevice> offsets("offsets", block.graph.row_map.size());
  const Kokkos::View<Scalar*, DefaultDevice> values("values", block.values.size());
  Kokkos::deep_copy(offsets, block.graph.row_map);
  Kokkos::deep_copy(values, block.values);
  return {"a",    block.numRows(), block.numCols(),    values.size(),
          values, offsets,         block.graph.entries};
}

void compare(Table& table, const Context& context, const ProblemSize& size, int runs) {
  const auto system = gallery::make(context, size.name, size.n);
  const auto& a = system.matrix.split();
  const auto& executor = context.executor();
  const auto theirs = copy_for_kernels<double>(system.matrix);
  const auto row = [&](const char* kernel, const auto& own, const auto& other) {
    const double own_seconds = best_seconds(context, runs, own);
    const double other_seconds = best_seconds(context, runs, other);
    table.add("Problem", detail::text(size.name, ":", size.n));
    table.add("Kernel", kernel);
    table.add("Cairn, ms", milliseconds(own_seconds));
    table.add("Kokkos Kernels, ms", milliseconds(other_seconds));
    table.add("Theirs / Cairn", rounded(other_seconds / own_seconds));
    table.end_row();
  };

  const detail::Factor<double> none;
  const detail::SlicedOperator<float, DefaultDevice> sliced(
      detail::in_blocks<DefaultDevice>(a, system.matrix.block_size()), none, none);
  const auto single = copy_for_kernels<float>(system.matrix);
  const DistVector<float> x(a.rows);
  DistVector<float> y(a.rows);
  row(
      "Sliced SpMV in single precision", [&] { sliced.apply(x, y); },
      [&] { KokkosSparse::spmv("N", 1.0F, single, x.view(), 0.0F, y.view()); });

  row(
      "Transpose with sorted rows",
      [&] { detail::transposed(executor, a.owned, detail::Flip::transpose); },
      [&] { sort_crs_matrix(transpose_matrix(theirs)); });

  const detail::StrongGraph strong{
      {a.owned, a.ghost},
      a.rows,
      a.halo,
      executor.filled<std::uint8_t>("strength", a.entries(), detail::Strength::mutual + 1)};
  const auto parents = executor.allocate<LocalIndex>("parents", a.row_count());
  row(
      "MIS-2", [&] { detail::Mis2<DefaultDevice>(strong, 2).run(parents.ptr()); },
      [&] { graph::graph_d2_mis<DefaultDevice>(theirs.graph.row_map, theirs.graph.entries); });

  const Options options = Options::parse("-pc_sor_ordering multicolor");
  const int rows = theirs.numRows();
  std::optional<Sor<double>> sor;
  KokkosKernels::Experimental::KokkosKernelsHandle<std::size_t, int, double, Space, Memory, Memory>
      handle;
  const auto set_up_theirs = [&] {
    handle.create_gs_handle(KokkosSparse::GS_DEFAULT);
    sweeps::gauss_seidel_symbolic(&handle, rows, rows, theirs.graph.row_map, theirs.graph.entries,
                                  false);
    sweeps::gauss_seidel_numeric(&handle, rows, rows, theirs.graph.row_map, theirs.graph.entries,
                                 theirs.values, false);
  };
  row(
      "Multicolour Gauss-Seidel, setup", [&] { sor.emplace(system.matrix, options); },
      set_up_theirs);
  DistVector<double> z(a.rows);
  const auto sweep_theirs = [&] {
    sweeps::symmetric_gauss_seidel_apply(&handle, rows, rows, theirs.graph.row_map,
                                         theirs.graph.entries, theirs.values, z.view(),
                                         system.rhs.view(), true, true, 1.0, 1);
  };
  row(
      "Multicolour Gauss-Seidel, symmetric sweep", [&] { sor->apply(system.rhs, z); },
      sweep_theirs);
}

void time_sweeps(Table& table, const Context& context, const ProblemSize& size, int runs) {
  const auto system = gallery::make(context, size.name, size.n);
  DistVector<double> z(system.rhs.layout());
  const double product = best_seconds(context, runs, [&] { system.matrix.apply(system.rhs, z); });
  for (const char* method :
       {"sor -pc_sor_ordering multicolor", "dilu", "ilu -pc_factor_sweeps 5"}) {
    const Options options = Options::parse(detail::text("-pc_type ", method));
    std::shared_ptr<Preconditioner<double>> m;
    const double setup =
        best_seconds(context, runs, [&] { m = make_preconditioner(system.matrix, options); });
    table.add("Problem", detail::text(size.name, ":", size.n));
    table.add("-pc_type", method);
    table.add("Setup, in products", rounded(setup / product));
    table.add("Application",
              rounded(best_seconds(context, runs, [&] { m->apply(system.rhs, z); }) / product));
    table.end_row();
  }
}

// Random points in a cube, on a grid with an eighth as many.
void time_fast_sum(Table& table, const Context& context, int count, int runs) {
  std::vector<double> points(std::size_t{3} * count);
  for (Offset e = 0; e < std::ssize(points); ++e) points[e] = detail::noise(e, 0);
  const detail::FastSum sum(context, points, 3, 1, 4 / std::cbrt(count), count);
  const double seconds = best_seconds(context, runs, [&] {
    sum.executor().fill(sum.values().ptr(), count, detail::FastSum::Complex(1));
    sum.run();
  });
  table.add("Points of a fast sum", detail::text(count));
  table.add("ms", milliseconds(seconds));
  table.add("ns a point", rounded(1e9 * seconds / count));
  table.end_row();
}

int run(int argc, char** argv) {
  const Context context(MPI_COMM_WORLD);
  std::string only = "poisson7:128,tets:96,elasticity:40";
  int runs = 3;
  OptionTable options;
  options.add("-only", only, "Gallery problems as NAME:N,...");
  options.add("-runs", runs, "The best of this many runs counts.");
  if (!parse_or_help(context, options, argc, argv)) return 0;
  if (context.comm().size() > 1) throw Error("bench-kernels runs on one rank");

  Table table(context.output());
  for (const auto& size : parse_sizes(only)) compare(table, context, size, runs);
  context.output() << '\n';
  Table sweep_table(context.output());
  for (const auto& size : parse_sizes(only)) time_sweeps(sweep_table, context, size, runs);
  if (!detail::Fft::is_available()) return 0;
  context.output() << '\n';
  Table sum_table(context.output());
  for (const int count : {30'000, 300'000, 3'000'000})
    time_fast_sum(sum_table, context, count, runs);
  return 0;
}

}  // namespace
}  // namespace cairn::bench

int main(int argc, char** argv) { return cairn::bench::run_program(argc, argv, cairn::bench::run); }
