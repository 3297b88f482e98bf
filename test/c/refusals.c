// Where it can, only the last rank makes the mistake. All ranks must hear of it.

#include <math.h>

#include "chain.h"

static Chain chain;
static double x[local_rows + 1];

typedef enum { shorter, negative, null, misaligned, of_floats, of_no_type, nowhere } Fault;

static cairn_array spoilt(cairn_array array, Fault fault) {
  if (!on_last_rank()) return array;
  if (fault == shorter) --array.size;
  if (fault == negative) array.size = -1;
  if (fault == null) array.data = nullptr;
  if (fault == misaligned) array.data = (const char*)array.data + 1;
  if (fault == of_floats) array.type = CAIRN_FLOAT;
  if (fault == of_no_type) array.type = 99;
  if (fault == nowhere) array.memory = 99;
  return array;
}

static void refuse_matrices(const cairn_context* context) {
  const cairn_array offsets = cairn_int32s(chain.offsets, local_rows + 1);
  const cairn_array rows = cairn_int32s(chain.rows, chain.entries);
  const cairn_array columns = cairn_int64s(chain.columns, chain.entries);
  const cairn_array values = cairn_doubles(chain.values, chain.entries);
  cairn_matrix* a = (cairn_matrix*)x;
  FAILS(cairn_matrix_from_csr(nullptr, offsets, columns, values, 0, &a), "the context is null");
  EXPECT(a == nullptr);
  FAILS(cairn_matrix_from_csr(context, offsets, columns, values, 0, on_last_rank() ? nullptr : &a),
        "is null");
  FAILS(cairn_matrix_from_csr(context, offsets, columns, values, 2, &a), "0 or 1");
  FAILS(cairn_matrix_from_csr(context, offsets, columns, values, 1, &a), "one of them is 0");
  FAILS(cairn_matrix_from_csr(context, offsets, columns, columns, 0, &a), "must be doubles");
  FAILS(cairn_matrix_from_coo(context, -on_last_rank(), rows, columns, values, 0, &a), "own -1");
  FAILS(cairn_matrix_from_coo(context, local_rows - 1, rows, columns, values, 0, &a), "outside");
  for (Fault fault = shorter; fault <= nowhere; ++fault) {
    FAILS(cairn_matrix_from_csr(context, spoilt(offsets, fault), columns, values, 0, &a), "");
    FAILS(cairn_matrix_from_csr(context, offsets, spoilt(columns, fault), values, 0, &a), "");
    FAILS(cairn_matrix_from_coo(context, local_rows, spoilt(rows, fault), columns, values, 0, &a),
          "");
    if (fault == of_floats) continue;  // on one rank alone that is a matrix of floats
    FAILS(cairn_matrix_from_csr(context, offsets, columns, spoilt(values, fault), 0, &a), "values");
    FAILS(cairn_matrix_from_coo(context, local_rows, rows, columns, spoilt(values, fault), 0, &a),
          "values");
  }
  const int64_t wrong_columns[] = {-1, INT64_MAX, INT64_MIN};
  for (int k = 0; k < 3; ++k) {
    if (on_last_rank()) chain.columns[5] = wrong_columns[k];
    FAILS(cairn_matrix_from_csr(context, offsets, columns, values, 0, &a), "a column outside");
  }
  EXPECT(a == nullptr);
  make_chain(&chain, 0.01);
}

static void refuse_hints(cairn_matrix* a) {
  FAILS(cairn_matrix_set_values(a, cairn_doubles(chain.values, chain.entries)), "COO");
  FAILS(cairn_matrix_set_block_size(a, 0), "block size");
  FAILS(cairn_matrix_set_block_size(a, on_last_rank() ? 7 : 2), "block size");
  FAILS(cairn_matrix_set_coordinates(a, 4, vector(x)), "dimensions");
  FAILS(cairn_matrix_set_near_null_space(a, 1 + on_last_rank(), vector(x)), "vectors");
  FAILS(cairn_matrix_set_null_space(a, -1, vector(x)), "negative");
  for (Fault fault = shorter; fault <= nowhere; ++fault) {
    FAILS(cairn_matrix_set_coordinates(a, 1, spoilt(vector(x), fault)), "coordinates");
    FAILS(cairn_matrix_set_null_space(a, 1, spoilt(vector(x), fault)), "the vectors");
    FAILS(cairn_matrix_apply(a, vector(chain.b), spoilt(vector(x), fault)), "the output");
  }
}

static int misuse_solver(int, double, void* data) {
  cairn_solver* solver = data;
  FAILS(cairn_solver_solve(solver, vector(chain.b), vector(x), nullptr), "a monitor may not");
  FAILS(cairn_solver_destroy(&solver), "a monitor may not");
  return 0;
}

static void refuse_solves(const cairn_matrix* a) {
  cairn_solver* solver = nullptr;
  const cairn_array b = vector(chain.b);
  FAILS(cairn_solver_create(a, on_last_rank() ? "-ksp_rtoll 1" : "", &solver), "-ksp_rtol");
  FAILS(cairn_solver_create(a, "-ksp_max_it many", &solver), "many");
  SUCCEEDS(cairn_solver_create(a, "", &solver));
  for (Fault fault = shorter; fault <= nowhere; ++fault) {
    FAILS(cairn_solver_solve(solver, spoilt(b, fault), vector(x), nullptr), "b ");
    FAILS(cairn_solver_solve(solver, b, spoilt(vector(x), fault), nullptr), "x ");
  }
  FAILS(cairn_solver_solve(solver, on_last_rank() ? vector(x + 1) : b, vector(x), nullptr),
        "share no memory");
  FAILS(cairn_solver_solve_columns(solver, 1 + on_last_rank(), b, vector(x), nullptr), "");
  FAILS(cairn_solver_solve_columns(solver, 0, cairn_doubles(x, 0), cairn_doubles(x, 0), nullptr),
        "at least one");
  FAILS(cairn_solver_update(solver, on_last_rank() ? nullptr : a, CAIRN_KEEP), "is null");
  FAILS(cairn_solver_update(solver, a, on_last_rank() ? 99 : CAIRN_KEEP), "99");
  FAILS(cairn_solver_view(solver, nullptr), "is null");

  SUCCEEDS(cairn_solver_set_monitor(solver, misuse_solver, solver));
  SUCCEEDS(cairn_solver_solve(solver, b, vector(x), nullptr));
  EXPECT(is_solution(&chain, x, 1));
  SUCCEEDS(cairn_solver_destroy(&solver));
}

static void refuse_null_handles() {
  cairn_solver* solver = nullptr;
  cairn_preconditioner* inverse = nullptr;
  const char* text = nullptr;
  const cairn_array b = vector(chain.b);
  FAILS(cairn_matrix_set_block_size(nullptr, 1), "the matrix is null");
  FAILS(cairn_matrix_apply(nullptr, b, vector(x)), "the matrix is null");
  FAILS(cairn_solver_create(nullptr, "", &solver), "the matrix is null");
  FAILS(cairn_preconditioner_create(nullptr, "", &inverse), "the matrix is null");
  FAILS(cairn_solver_solve(nullptr, b, vector(x), nullptr), "the solver is null");
  FAILS(cairn_solver_update(nullptr, nullptr, CAIRN_KEEP), "the solver is null");
  FAILS(cairn_solver_set_monitor(nullptr, nullptr, nullptr), "the solver is null");
  FAILS(cairn_solver_view(nullptr, &text), "the solver is null");
  FAILS(cairn_preconditioner_apply(nullptr, b, vector(x)), "the preconditioner is null");
  SUCCEEDS(cairn_solver_destroy(nullptr));
}

void test_refusals(const cairn_context* context) {
  make_chain(&chain, 0.01);
  refuse_null_handles();
  refuse_matrices(context);
  cairn_matrix* a = matrix_of(context, &chain);
  refuse_hints(a);
  refuse_solves(a);

  cairn_solver* solver = nullptr;
  cairn_preconditioner* inverse = nullptr;
  EXPECT(cairn_solver_create(a, "-memory_budget 1K", &solver) == CAIRN_OUT_OF_MEMORY);
  EXPECT(cairn_preconditioner_create(a, "-memory_budget 1K", &inverse) == CAIRN_OUT_OF_MEMORY);
  SUCCEEDS(cairn_matrix_destroy(&a));

  if (on_last_rank()) chain.values[0] = NAN;
  a = matrix_of(context, &chain);
  FAILS(cairn_preconditioner_create(a, "", &inverse), "NaN");
  SUCCEEDS(cairn_matrix_destroy(&a));
}
