// -pc_type hypre against hypre's own CG and BoomerAMG, called directly.

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <_hypre_utilities.h>

#include <numeric>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

#if defined(HYPRE_USING_GPU)
using HypreDevice = DefaultDevice;
#else
using HypreDevice = HostDevice;
#endif
constexpr bool is_on_gpu = detail::is_gpu<HypreDevice>;

int iterations_of_hypre(const Reference<double>& a, const std::vector<double>& rhs,
                        const Layout& layout, int block_size) {
  const auto& executor = layout.context().executor<HypreDevice>();
  HYPRE_SetMemoryLocation(is_on_gpu ? HYPRE_MEMORY_DEVICE : HYPRE_MEMORY_HOST);
  HYPRE_SetExecutionPolicy(is_on_gpu ? HYPRE_EXEC_DEVICE : HYPRE_EXEC_HOST);
  const auto first = static_cast<HYPRE_BigInt>(layout.begin());
  const auto last = static_cast<HYPRE_BigInt>(layout.end() - 1);
  const HYPRE_Int size = layout.local_size();
  const auto local = a.local_rows(layout);
  std::vector<HYPRE_BigInt> indices(size);
  std::iota(indices.begin(), indices.end(), first);
  std::vector<HYPRE_Int> counts(size);
  for (HYPRE_Int i = 0; i < size; ++i) counts[i] = static_cast<HYPRE_Int>(a.rows[first + i].size());
  const auto rows = executor.upload("cairn::test", indices);
  const auto lengths = executor.upload("cairn::test", counts);
  const auto columns = executor.upload(
      "cairn::test", std::vector<HYPRE_BigInt>(local.columns.begin(), local.columns.end()));
  const auto values = executor.upload("cairn::test", local.values);
  const auto entries = executor.upload("cairn::test", rhs.data() + first, size);

  HYPRE_IJMatrix ij = nullptr;
  HYPRE_ParCSRMatrix matrix = nullptr;
  HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &ij);
  HYPRE_IJMatrixSetObjectType(ij, HYPRE_PARCSR);
  HYPRE_IJMatrixInitialize(ij);
  HYPRE_IJMatrixSetValues(ij, size, lengths.data(), rows.data(), columns.data(), values.data());
  HYPRE_IJMatrixAssemble(ij);
  HYPRE_IJMatrixGetObject(ij, reinterpret_cast<void**>(&matrix));
  std::array<HYPRE_IJVector, 2> owners{};
  std::array<HYPRE_ParVector, 2> b_and_x{};
  for (const int k : {0, 1}) {
    HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, &owners[k]);
    HYPRE_IJVectorSetObjectType(owners[k], HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(owners[k]);
    if (k == 0) HYPRE_IJVectorSetValues(owners[k], size, rows.data(), entries.data());
    HYPRE_IJVectorAssemble(owners[k]);
    HYPRE_IJVectorGetObject(owners[k], reinterpret_cast<void**>(&b_and_x[k]));
  }

  HYPRE_Solver amg = nullptr;
  HYPRE_BoomerAMGCreate(&amg);
  HYPRE_BoomerAMGSetTol(amg, 0);
  HYPRE_BoomerAMGSetMaxIter(amg, 1);
  HYPRE_BoomerAMGSetNumFunctions(amg, block_size);
  if (is_on_gpu) HYPRE_BoomerAMGSetCoarsenType(amg, 8);
  if (is_on_gpu) HYPRE_BoomerAMGSetRelaxType(amg, 18);
  HYPRE_Solver cg = nullptr;
  HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &cg);
  HYPRE_ParCSRPCGSetTol(cg, 1e-8);
  HYPRE_ParCSRPCGSetTwoNorm(cg, 1);
  HYPRE_ParCSRPCGSetPrecond(cg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
#if defined(HYPRE_USING_CURAND) || defined(HYPRE_USING_ROCRAND)
  hypre_ResetDeviceRandGenerator(1234, 0);  // as in a new process
#endif
  HYPRE_ParCSRPCGSetup(cg, matrix, b_and_x[0], b_and_x[1]);
  CHECK(HYPRE_ParCSRPCGSolve(cg, matrix, b_and_x[0], b_and_x[1]) == 0);
  HYPRE_Int iterations = 0;
  HYPRE_ParCSRPCGGetNumIterations(cg, &iterations);
  HYPRE_ParCSRPCGDestroy(cg);
  HYPRE_BoomerAMGDestroy(amg);
  for (HYPRE_IJVector owner : owners) HYPRE_IJVectorDestroy(owner);
  HYPRE_IJMatrixDestroy(ij);
  return static_cast<int>(iterations);
}

}  // namespace

TEST_CASE("-pc_type hypre takes the iterations of hypre itself", "[interop]") {
  auto solid = elasticity({{12, 7, 6}, 3});
  clamp(solid.matrix, solid.unknowns_where([](Point p, int) { return p[0] == 0; }));
  for (const int block_size : {1, 3}) {
    const auto a = block_size == 1 ? laplacian({20, 19, 18}) : solid.matrix;
    const auto b = some_vector(a.size());
    const auto matrix = a.distribute(world(), block_size);
    const auto solved = solve(
        Solver(matrix, Options::parse("-pc_type hypre -ksp_norm_type unpreconditioned")), a, b);
    CAPTURE(block_size, solved.report);
    CHECK(solved.is_solved());
    CHECK(solved.iterations == iterations_of_hypre(a, b, matrix.row_layout(), block_size));
    CHECK_THAT(solved.report.preconditioner, contains(is_on_gpu ? "device" : "host"));
  }
}

TEST_CASE("hypre takes empty ranks, and is spared a zero diagonal", "[interop]") {
  auto a = laplacian({12, 12, 1}, Walls::dirichlet, {2, 1, 0});
  const auto context = world();
  const Layout layout(context, context.comm().rank() == context.comm().size() / 2 ? a.size() : 0);
  const auto set_up = [&] {
    return Solver(a.distribute(layout, layout), Options::parse("-pc_type hypre"));
  };
  CHECK(solve(set_up(), a, some_vector(a.size())).is_solved());
  a.rows[7].erase(7);
  CHECK_THAT(error_of(set_up), contains("row 7 has a zero diagonal"));
}

}  // namespace cairn::test
