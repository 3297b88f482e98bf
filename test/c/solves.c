#include <complex.h>
#include <math.h>
#include <string.h>

#include "chain.h"

static Chain chain;
static double x[local_rows];

static void expect_solution(cairn_solver* solver, double factor) {
  cairn_result result;
  SUCCEEDS(cairn_solver_solve(solver, vector(chain.b), vector(x), &result));
  EXPECT(result.converged && result.iterations > 0 && result.relative_residual <= 1e-8);
  EXPECT(strcmp(result.reason, "CONVERGED_RTOL") == 0 && is_solution(&chain, x, factor));
}

static bool shows(cairn_solver* solver, const char* part) {
  const char* view = nullptr;
  SUCCEEDS(cairn_solver_view(solver, &view));
  return contains(view, part);
}

static void test_columns(cairn_solver* solver) {
  static double loads[3][local_rows];
  static double solutions[3][local_rows];
  for (int i = 0; i < local_rows; ++i) {
    loads[0][i] = chain.b[i];
    loads[2][i] = -3 * chain.b[i];
  }
  cairn_result results[3];
  SUCCEEDS(cairn_solver_solve_columns(solver, 3, cairn_doubles(loads[0], 3L * local_rows),
                                      cairn_doubles(solutions[0], 3L * local_rows), results));
  EXPECT(is_solution(&chain, solutions[0], 1) && results[0].iterations > 0);
  EXPECT(is_solution(&chain, solutions[1], 0) && results[1].iterations == 0);
  EXPECT(is_solution(&chain, solutions[2], -3) && results[2].converged);
}

static int stop_at_third_call(int iteration, double residual_norm, void* calls) {
  EXPECT(iteration == *(int*)calls && residual_norm > 0);
  return ++*(int*)calls == 3;
}

static int stop_at_once(void* calls) { return ++*(int*)calls; }

static void test_monitor(cairn_solver* solver) {
  int calls = 0;
  if (on_last_rank()) SUCCEEDS(cairn_solver_set_monitor(solver, stop_at_third_call, &calls));
  EXPECT(cairn_solver_solve(solver, vector(chain.b), vector(x), nullptr) == CAIRN_STOPPED);
  SUCCEEDS(cairn_solver_set_monitor(solver, nullptr, nullptr));
  if (on_last_rank()) SUCCEEDS(cairn_solver_set_interrupt(solver, stop_at_once, &calls));
  EXPECT(cairn_solver_solve(solver, vector(chain.b), vector(x), nullptr) == CAIRN_STOPPED);
  SUCCEEDS(cairn_solver_set_interrupt(solver, nullptr, nullptr));
  expect_solution(solver, 1);
  EXPECT(calls == 4 * on_last_rank());
}

static void test_guess_and_failure(const cairn_matrix* matrix) {
  cairn_solver* solver = nullptr;
  cairn_result result;
  SUCCEEDS(cairn_solver_create(matrix, "-ksp_max_it 1 -ksp_initial_guess_nonzero", &solver));
  memset(x, 0, sizeof x);
  EXPECT(cairn_solver_solve(solver, vector(chain.b), vector(x), &result) == CAIRN_NOT_CONVERGED);
  EXPECT(!result.converged && result.iterations == 1 && contains(result.reason, "DIVERGED_ITS"));
  EXPECT(strlen(result.advice) > 0 && contains(cairn_message(), result.advice));
  memcpy(x, chain.exact, sizeof x);
  SUCCEEDS(cairn_solver_solve(solver, vector(chain.b), vector(x), &result));
  EXPECT(result.iterations == 0 && is_solution(&chain, x, 1));
  SUCCEEDS(cairn_solver_destroy(&solver));
}

static void test_reuse(const cairn_context* context, cairn_solver* solver) {
  cairn_matrix* coo = nullptr;
  SUCCEEDS(cairn_matrix_from_coo(context, local_rows, cairn_int32s(chain.rows, chain.entries),
                                 cairn_int64s(chain.columns, chain.entries),
                                 cairn_doubles(chain.values, chain.entries), 0, &coo));
  for (int reuse = CAIRN_KEEP; reuse <= CAIRN_AUTOMATIC; ++reuse) {
    make_chain(&chain, 0.02 * (reuse + 1));
    SUCCEEDS(cairn_matrix_set_values(coo, cairn_doubles(chain.values, chain.entries)));
    SUCCEEDS(cairn_solver_update(solver, coo, reuse));
    expect_solution(solver, 1);
  }
  SUCCEEDS(cairn_matrix_destroy(&coo));
  expect_solution(solver, 1);
}

// The last rank gives every entry, and the first owns every row.
static void test_entries_for_other_ranks(const cairn_context* context) {
  const int32_t places[] = {1, 2, 2, -1};
  const double values[] = {2, 1, 3, 9};
  const int64_t given = 4L * on_last_rank();
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int64_t own = rank == 0 ? 2 : 0;
  cairn_matrix* matrix = nullptr;
  SUCCEEDS(cairn_matrix_from_coo(context, own, cairn_int32s(places, given),
                                 cairn_int32s(places, given), cairn_doubles(values, given), 1,
                                 &matrix));
  double y[2] = {};
  SUCCEEDS(cairn_matrix_apply(matrix, cairn_doubles((double[]){1, 10}, own),
                              cairn_doubles(own > 0 ? y : nullptr, own)));
  EXPECT(own == 0 || (y[0] == 2 && y[1] == 40));
  SUCCEEDS(cairn_matrix_destroy(&matrix));
}

static void test_hints(const cairn_context* context) {
  static double modes[4][local_rows];
  for (int i = 0; i < local_rows; ++i) modes[i % 4][i] = 1;
  cairn_matrix* matrix = matrix_of(context, &chain);
  cairn_solver* solver = nullptr;
  SUCCEEDS(cairn_matrix_set_block_size(matrix, 2));
  SUCCEEDS(cairn_matrix_set_coordinates(matrix, 2, vector(chain.exact)));
  SUCCEEDS(cairn_solver_create(matrix, "-ksp_max_it 200", &solver));
  expect_solution(solver, 1);
  EXPECT(!shows(solver, "not needed"));
  SUCCEEDS(cairn_matrix_set_near_null_space(matrix, 4, cairn_doubles(modes[0], 4L * local_rows)));
  SUCCEEDS(cairn_solver_update(solver, matrix, CAIRN_REBUILD));
  expect_solution(solver, 1);

  SUCCEEDS(cairn_matrix_set_null_space(matrix, 1, vector(modes[0])));
  SUCCEEDS(cairn_solver_update(solver, matrix, CAIRN_REBUILD));
  EXPECT(cairn_solver_solve(solver, vector(chain.b), vector(x), nullptr) == CAIRN_NOT_CONVERGED);
  double along = 0;
  for (int i = 0; i < local_rows; ++i) along += modes[0][i] * x[i];
  MPI_Allreduce(MPI_IN_PLACE, &along, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  EXPECT(fabs(along) < 1e-9);
  SUCCEEDS(cairn_solver_destroy(&solver));
  SUCCEEDS(cairn_matrix_destroy(&matrix));
}

static void test_preconditioner(const cairn_matrix* matrix) {
  cairn_preconditioner* inverse = nullptr;
  SUCCEEDS(cairn_preconditioner_create(matrix, "-pc_type lu", &inverse));
  SUCCEEDS(cairn_preconditioner_apply(inverse, vector(chain.b), vector(x)));
  EXPECT(is_solution(&chain, x, 1));
  SUCCEEDS(cairn_preconditioner_destroy(&inverse));
}

static void test_eigenpairs(const cairn_context* context) {
  static double vectors[2][local_rows];
  const cairn_array room = cairn_doubles(vectors[0], 2L * local_rows);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  make_chain(&chain, 0);
  cairn_matrix* k = matrix_of(context, &chain);
  double values[2];
  cairn_result results[2];
  SUCCEEDS(cairn_eigenpairs(k, nullptr, nullptr, 2, values, room, results));
  for (int j = 0; j < 2; ++j) {
    const double exact = 2 - 2 * cos((j + 1) * acos(-1) / (ranks * local_rows + 1));
    EXPECT(results[j].converged && fabs(values[j] / exact - 1) < 1e-7);
    SUCCEEDS(cairn_matrix_apply(k, vector(vectors[j]), vector(x)));
    EXPECT(fabs(x[700] / vectors[j][700] / exact - 1) < 1e-3);
  }
  EXPECT(cairn_eigenpairs(k, nullptr, "-eps_max_it 1", 2, values, room, results) ==
         CAIRN_NOT_CONVERGED);
  EXPECT(!results[1].converged && contains(results[1].advice, "-eps_max_it"));
  FAILS(cairn_eigenpairs(k, nullptr, "", 3, values, room, nullptr), "must have 4500 entries");
  FAILS(cairn_eigenpairs(k, nullptr, "", on_last_rank() ? 0 : 2, values, room, nullptr),
        "positive");
  FAILS(cairn_eigenpairs(k, k, "", 2, on_last_rank() ? nullptr : values, room, nullptr), "null");
  FAILS(cairn_eigenpairs(nullptr, k, "", 2, values, room, nullptr), "null");
  SUCCEEDS(cairn_matrix_destroy(&k));
}

#if !defined(CAIRN_PRECOMPILE_ONLY_DOUBLE)
static void solve_with(const cairn_context* context, cairn_array values, cairn_array b,
                       cairn_array solution) {
  cairn_matrix* matrix = nullptr;
  cairn_solver* solver = nullptr;
  SUCCEEDS(cairn_matrix_from_csr(context, cairn_int32s(chain.offsets, local_rows + 1),
                                 cairn_int64s(chain.columns, chain.entries), values, 0, &matrix));
  SUCCEEDS(cairn_solver_create(matrix, nullptr, &solver));
  SUCCEEDS(cairn_solver_solve(solver, b, solution, nullptr));
  SUCCEEDS(cairn_solver_destroy(&solver));
  SUCCEEDS(cairn_matrix_destroy(&matrix));
}

static void test_other_scalars(const cairn_context* context) {
  // Values, b and x.
  static float single[3][most_entries];
  static alignas(16) double complex turned[3][most_entries];
  make_chain(&chain, 1);
  for (int e = 0; e < chain.entries; ++e) {
    single[0][e] = (float)chain.values[e];
    turned[0][e] = I * chain.values[e];
  }
  for (int i = 0; i < local_rows; ++i) turned[1][i] = single[1][i] = (float)chain.b[i];
  solve_with(context, cairn_floats(single[0], chain.entries), cairn_floats(single[1], local_rows),
             cairn_floats(single[2], local_rows));
  solve_with(context, cairn_complexes(turned[0], chain.entries),
             cairn_complexes(turned[1], local_rows), cairn_complexes(turned[2], local_rows));
  for (int i = 0; i < local_rows; ++i) {
    EXPECT(fabs(single[2][i] - chain.exact[i]) < 0.05);
    EXPECT(cabs(I * turned[2][i] - chain.exact[i]) < 1e-5);
  }
}
#endif

void test_solves(const cairn_context* context) {
  make_chain(&chain, 0.01);
  cairn_matrix* matrix = matrix_of(context, &chain);
  cairn_solver* solver = nullptr;
  SUCCEEDS(cairn_solver_create(matrix, nullptr, &solver));
  EXPECT(shows(solver, "gamg"));
  expect_solution(solver, 1);
  if (cairn_gpu() < 0) {
    memset(x, 0, sizeof x);
    SUCCEEDS(cairn_solver_solve(solver, cairn_on_device(vector(chain.b)),
                                cairn_on_device(vector(x)), nullptr));
    EXPECT(is_solution(&chain, x, 1));
  }
  test_columns(solver);
  test_monitor(solver);
  test_guess_and_failure(matrix);
  test_preconditioner(matrix);
  SUCCEEDS(cairn_matrix_destroy(&matrix));
  test_reuse(context, solver);
  SUCCEEDS(cairn_solver_destroy(&solver));
  test_entries_for_other_ranks(context);
  test_hints(context);
  test_eigenpairs(context);
#if !defined(CAIRN_PRECOMPILE_ONLY_DOUBLE)
  test_other_scalars(context);
#endif
}
