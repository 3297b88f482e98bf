// Tests the C interface in a program that starts neither MPI nor Kokkos.

#include "chain.h"

int main() {
  cairn_context* context = nullptr;
  FAILS(cairn_context_create(MPI_COMM_WORLD, &context), "call cairn_initialize");
  SUCCEEDS(cairn_initialize(CAIRN_ANY_GPU));
  SUCCEEDS(cairn_initialize(CAIRN_ANY_GPU));
  EXPECT(contains(cairn_version(), "."));
  FAILS(cairn_context_create(MPI_COMM_NULL, &context), "MPI_COMM_NULL");
  FAILS(cairn_context_create(MPI_COMM_WORLD, on_last_rank() ? nullptr : &context), "is null");
  SUCCEEDS(cairn_context_create(MPI_COMM_WORLD, &context));

  test_solves(context);
  test_refusals(context);

  FAILS(cairn_finalize(), "1 are left");
  SUCCEEDS(cairn_context_destroy(&context));
  EXPECT(context == nullptr);
  SUCCEEDS(cairn_context_destroy(&context));
  SUCCEEDS(cairn_finalize());
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  EXPECT(has_ended);
  FAILS(cairn_initialize(CAIRN_ANY_GPU), "cannot start again");
  FAILS(cairn_context_create_fortran(0, &context), "finalised");
  SUCCEEDS(cairn_finalize());
}
