/* Cairn for C99 and later. docs/c.md is the manual.
 *
 * A call that takes a handle is collective unless it says otherwise, and returns the same status on
 * all ranks. If that handle is null it knows no other ranks, and fails on this one alone. */
#ifndef CAIRN_CAIRN_H
#define CAIRN_CAIRN_H

#include <mpi.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int cairn_status;
enum {
  CAIRN_SUCCESS = 0,
  /** Misuse or bad input. */
  CAIRN_ERROR = 1,
  CAIRN_OUT_OF_MEMORY = 2,
  /** The solve ended and its results are written, but it missed the tolerance. */
  CAIRN_NOT_CONVERGED = 3,
  /** A monitor or an interrupt ended the solve. */
  CAIRN_STOPPED = 4
};

/** What this thread's last call that did not succeed had to say. */
const char* cairn_message(void);
const char* cairn_version(void);

/* Arrays */

/** CAIRN_COMPLEX is a pair of doubles. */
enum { CAIRN_INT32 = 1, CAIRN_INT64, CAIRN_FLOAT, CAIRN_DOUBLE, CAIRN_COMPLEX };
/** Without a GPU, the device is the host. */
enum { CAIRN_HOST, CAIRN_DEVICE };

/** The caller's contiguous array, borrowed for one call. Only outputs are written to. */
typedef struct cairn_array {
  const void* data;
  int64_t size;
  int type;
  int memory;
} cairn_array;

/* These describe arrays in host memory. */
cairn_array cairn_int32s(const int32_t* data, int64_t size);
cairn_array cairn_int64s(const int64_t* data, int64_t size);
cairn_array cairn_floats(const float* data, int64_t size);
cairn_array cairn_doubles(const double* data, int64_t size);
cairn_array cairn_complexes(const void* data, int64_t size);
cairn_array cairn_on_device(cairn_array array);

/* Starting and ending */

enum { CAIRN_ANY_GPU = -1 };

/** Starts MPI and Kokkos, unless they run. `gpu` is for Kokkos to run on, if it starts now. */
cairn_status cairn_initialize(int gpu);
/** Ends what cairn_initialize() started, for good. All handles must have been destroyed. */
cairn_status cairn_finalize(void);
/** The number of the GPU that Kokkos runs on, or -1. */
int cairn_gpu(void);

/* Handles. They may be destroyed in any order; that sets them to null, and a null one is left. */

typedef struct cairn_context cairn_context;
typedef struct cairn_matrix cairn_matrix;
typedef struct cairn_solver cairn_solver;
typedef struct cairn_preconditioner cairn_preconditioner;

/** Duplicates `comm`. One thread at a time may use a context and what is made from it. */
cairn_status cairn_context_create(MPI_Comm comm, cairn_context** context);
cairn_status cairn_context_create_fortran(MPI_Fint comm, cairn_context** context);
cairn_status cairn_context_destroy(cairn_context** context);

/* Square matrices. Ranks own consecutive rows. Indices are global, and count from `base`: 0 or 1.
 * The type of the values is that of all vectors that go with the matrix. */

/** From a copy of this rank's rows. Columns may come in any order, and repeats are summed. */
cairn_status cairn_matrix_from_csr(const cairn_context* context, cairn_array offsets,
                                   cairn_array columns, cairn_array values, int base,
                                   cairn_matrix** matrix);
/** Entries may lie in any rank's rows, and repeats are summed. A negative index drops its entry. */
cairn_status cairn_matrix_from_coo(const cairn_context* context, int64_t local_rows,
                                   cairn_array rows, cairn_array columns, cairn_array values,
                                   int base, cairn_matrix** matrix);
/** New values for a matrix from COO form, in the order of its indices. */
cairn_status cairn_matrix_set_values(cairn_matrix* matrix, cairn_array values);
/** y = A x. */
cairn_status cairn_matrix_apply(const cairn_matrix* matrix, cairn_array x, cairn_array y);
cairn_status cairn_matrix_destroy(cairn_matrix** matrix);

/* Hints, which are copied. `count` vectors lie one after another in their array. */

cairn_status cairn_matrix_set_block_size(cairn_matrix* matrix, int block_size);
/** Doubles: x, y and z of the first node, then of the next. */
cairn_status cairn_matrix_set_coordinates(cairn_matrix* matrix, int dimensions,
                                          cairn_array coordinates);
/** For edge elements: this rank's rows of G in CSR form, with values of the matrix's type, and the
 * positions of its vertices. Ranks own consecutive vertices, which are G's columns. */
cairn_status cairn_matrix_set_discrete_gradient(cairn_matrix* matrix, cairn_array offsets,
                                                cairn_array columns, cairn_array values, int base,
                                                int dimensions, cairn_array coordinates);
cairn_status cairn_matrix_set_near_null_space(cairn_matrix* matrix, int count, cairn_array vectors);
cairn_status cairn_matrix_set_null_space(cairn_matrix* matrix, int count, cairn_array vectors);

/* Solvers */

/** The strings last until the solver's next solve, or its end. */
typedef struct cairn_result {
  int converged;
  int iterations;
  double residual_norm;
  double relative_residual;
  /** Such as "CONVERGED_RTOL". */
  const char* reason;
  /** If it did not converge: what was seen and what to try. */
  const char* advice;
} cairn_result;

enum { CAIRN_KEEP, CAIRN_REFRESH, CAIRN_REBUILD, CAIRN_AUTOMATIC };

/** Returns 0 to go on. Anything else, on any rank, ends the solve on all. */
typedef int (*cairn_monitor)(int iteration, double residual_norm, void* data);
/** The same, told nothing. It does not slow a solve, or keep columns from going in step. */
typedef int (*cairn_interrupt)(void* data);

/** The setup. `options` is null, or such as "-ksp_rtol 1e-6 -ksp_monitor". */
cairn_status cairn_solver_create(const cairn_matrix* matrix, const char* options,
                                 cairn_solver** solver);
/** Writes x. `result` may be null. */
cairn_status cairn_solver_solve(cairn_solver* solver, cairn_array b, cairn_array x,
                                cairn_result* result);
/** The same for `count` vectors, which lie one after another. Each has its own result. */
cairn_status cairn_solver_solve_columns(cairn_solver* solver, int count, cairn_array b,
                                        cairn_array x, cairn_result* results);
/** Takes up a new matrix, or new values of the old. `reuse` is for the preconditioner. */
cairn_status cairn_solver_update(cairn_solver* solver, const cairn_matrix* matrix, int reuse);
/** Not collective. A null function takes the old one away. */
cairn_status cairn_solver_set_monitor(cairn_solver* solver, cairn_monitor monitor, void* data);
cairn_status cairn_solver_set_interrupt(cairn_solver* solver, cairn_interrupt interrupt,
                                        void* data);
/** Not collective. The text of -ksp_view, which lasts until this is called again. */
cairn_status cairn_solver_view(cairn_solver* solver, const char** text);
cairn_status cairn_solver_destroy(cairn_solver** solver);

/**
 * The `count` lowest eigenpairs of K x = lambda M x, in rising order. A null `m` is the identity.
 * `values` lies on the host. `results` is null or has room for one for each pair, whose strings
 * last until this thread's next call.
 */
cairn_status cairn_eigenpairs(const cairn_matrix* k, const cairn_matrix* m, const char* options,
                              int count, double* values, cairn_array vectors,
                              cairn_result* results);

/* The preconditioner alone, for a Krylov method of your own */

cairn_status cairn_preconditioner_create(const cairn_matrix* matrix, const char* options,
                                         cairn_preconditioner** preconditioner);
/** z = M r. */
cairn_status cairn_preconditioner_apply(const cairn_preconditioner* preconditioner, cairn_array r,
                                        cairn_array z);
cairn_status cairn_preconditioner_destroy(cairn_preconditioner** preconditioner);

#ifdef __cplusplus
}
#endif

#endif
