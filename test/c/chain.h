#pragma once

// What the C tests share: a chain of springs whose solution is known, and their assertions.

#include <cairn/cairn.h>

#define EXPECT(condition) expect((condition), #condition, __FILE__, __LINE__)
#define SUCCEEDS(call) EXPECT((call) == CAIRN_SUCCESS)
#define FAILS(call, part) EXPECT((call) == CAIRN_ERROR && contains(cairn_message(), part))

enum { local_rows = 1500, most_entries = 3 * local_rows };

/// This rank's rows of -1, 2 + shift, -1, and b = A exact.
typedef struct {
  int entries;
  int32_t offsets[local_rows + 1];
  int32_t rows[most_entries];
  int64_t columns[most_entries];
  double values[most_entries];
  double exact[local_rows];
  double b[local_rows];
} Chain;

/// 1 on the last rank, and 0 on the others.
int on_last_rank();
void make_chain(Chain* chain, double shift);
cairn_matrix* matrix_of(const cairn_context* context, const Chain* chain);
cairn_array vector(const double* entries);
/// Whether x is `factor` times the exact solution.
bool is_solution(const Chain* chain, const double* x, double factor);
bool contains(const char* text, const char* part);
void expect(bool holds, const char* condition, const char* file, int line);

void test_solves(const cairn_context* context);
void test_refusals(const cairn_context* context);
