// A first solve: -u'' = 1 on (0, 1) with u = 0 at both ends, by finite differences.
// Run it on any number of ranks, with any options: mpiexec -n 2 poisson "-ksp_view -ksp_monitor"

#include <cairn/cairn.h>
#include <stdio.h>
#include <stdlib.h>

enum { rows = 500 };  // on each rank

static void check(cairn_status status) {
  if (status == CAIRN_SUCCESS) return;
  fprintf(stderr, "%s\n", cairn_message());
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  check(cairn_initialize(CAIRN_ANY_GPU));  // starts MPI too, unless the program has
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  // Each rank makes its own rows, with global column indices.
  const int n = rows * ranks;
  const double h = 1.0 / (n + 1);
  int32_t offsets[rows + 1] = {0};
  int32_t columns[3 * rows];
  double values[3 * rows];
  double b[rows];
  double x[rows];
  int entries = 0;
  for (int k = 0; k < rows; ++k) {
    const int i = rank * rows + k;
    for (int j = i - 1; j <= i + 1; ++j) {
      if (j < 0 || j == n) continue;
      columns[entries] = j;
      values[entries++] = i == j ? 2 : -1;
    }
    offsets[k + 1] = entries;
    b[k] = h * h;
  }

  cairn_context* context;
  cairn_matrix* a;
  cairn_solver* solver;
  cairn_result result;
  check(cairn_context_create(MPI_COMM_WORLD, &context));
  check(cairn_matrix_from_csr(context, cairn_int32s(offsets, rows + 1),
                              cairn_int32s(columns, entries), cairn_doubles(values, entries), 0,
                              &a));
  check(cairn_solver_create(a, argc > 1 ? argv[1] : "", &solver));
  check(cairn_solver_solve(solver, cairn_doubles(b, rows), cairn_doubles(x, rows), &result));

  // The exact solution is t (1 - t) / 2, whose integral is 1 / 12.
  double integral = 0;
  for (int k = 0; k < rows; ++k) integral += h * x[k];
  MPI_Allreduce(MPI_IN_PLACE, &integral, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("%s in %d iterations; the integral of u is %.5f\n", result.reason, result.iterations,
           integral);
  }

  check(cairn_solver_destroy(&solver));
  check(cairn_matrix_destroy(&a));
  check(cairn_context_destroy(&context));
  check(cairn_finalize());
}
