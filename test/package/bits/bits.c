// Passes if it gets the bits that reference.cpp left.

#include <cairn/cairn.h>
#include <stdio.h>
#include <string.h>

enum { room = 1 << 17 };
static union {
  int64_t integers[room];
  double reals[room];
} file;
static double x[room];

int main() {
  int rank = 0;
  char name[32];
  if (cairn_initialize(CAIRN_ANY_GPU) != CAIRN_SUCCESS) return 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  snprintf(name, sizeof name, "bits.%d", rank);
  FILE* in = fopen(name, "rb");
  if (in == nullptr || fread(&file, 8, room, in) == 0 || fclose(in) != 0) return 1;
  const int64_t rows = file.integers[0];
  const int64_t entries = file.integers[2];
  const int64_t* offsets = file.integers + 3;
  const double* values = file.reals + 4 + rows + entries;
  const double* b = values + entries;

  cairn_context* context;
  cairn_matrix* a;
  cairn_solver* solver;
  return cairn_context_create(MPI_COMM_WORLD, &context) ||
         cairn_matrix_from_csr(context, cairn_int64s(offsets, rows + 1),
                               cairn_int64s(offsets + rows + 1, entries),
                               cairn_doubles(values, entries), 0, &a) ||
         cairn_solver_create(a, nullptr, &solver) ||
         cairn_solver_solve(solver, cairn_doubles(b, rows), cairn_doubles(x, rows), nullptr) ||
         cairn_solver_destroy(&solver) || cairn_matrix_destroy(&a) ||
         cairn_context_destroy(&context) || cairn_finalize() ||
         memcmp(x, b + rows, (size_t)rows * sizeof(double)) != 0;
}
