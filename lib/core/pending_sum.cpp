#include <cairn/core/pending_sum.hpp>

namespace cairn::detail {

PendingSum::PendingSum(const Communicator& comm, double* values, int count) {
  if (comm.size() == 1) return;
  comm.vote();
  ++comm.counts()->reductions;
  MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, comm.raw(), &request_);
}

void PendingSum::wait() { MPI_Wait(&request_, MPI_STATUS_IGNORE); }

}  // namespace cairn::detail
