#include "chain.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int ask_world(int (*question)(MPI_Comm, int*)) {
  int answer = 0;
  question(MPI_COMM_WORLD, &answer);
  return answer;
}

int on_last_rank() { return ask_world(MPI_Comm_rank) == ask_world(MPI_Comm_size) - 1; }

void make_chain(Chain* chain, double shift) {
  const int first = ask_world(MPI_Comm_rank) * local_rows;
  const int size = ask_world(MPI_Comm_size) * local_rows;
  *chain = (Chain){};
  for (int i = 0; i < local_rows; ++i) {
    const int row = first + i;
    chain->exact[i] = sin(row);
    for (int column = row - 1; column <= row + 1; ++column) {
      if (column < 0 || column == size) continue;
      const double value = column == row ? 2 + shift : -1;
      chain->rows[chain->entries] = row;
      chain->columns[chain->entries] = column;
      chain->values[chain->entries++] = value;
      chain->b[i] += value * sin(column);
    }
    chain->offsets[i + 1] = chain->entries;
  }
}

cairn_matrix* matrix_of(const cairn_context* context, const Chain* chain) {
  cairn_matrix* matrix = nullptr;
  SUCCEEDS(cairn_matrix_from_csr(context, cairn_int32s(chain->offsets, local_rows + 1),
                                 cairn_int64s(chain->columns, chain->entries),
                                 cairn_doubles(chain->values, chain->entries), 0, &matrix));
  return matrix;
}

cairn_array vector(const double* entries) { return cairn_doubles(entries, local_rows); }

bool is_solution(const Chain* chain, const double* x, double factor) {
  for (int i = 0; i < local_rows; ++i) {
    if (!(fabs(x[i] - factor * chain->exact[i]) < 1e-5)) return false;
  }
  return true;
}

bool contains(const char* text, const char* part) { return strstr(text, part) != nullptr; }

void expect(bool holds, const char* condition, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s\nThe last message: %s\n", file, line, condition, cairn_message());
  abort();
}
