#pragma once

#include <cairn/core/communicator.hpp>

namespace cairn::detail {

/// A sum over the ranks that goes on while the caller works.
class PendingSum {
 public:
  /// Collective. Starts summing `count` numbers in place. They must outlive it.
  PendingSum(const Communicator& comm, double* values, int count);
  PendingSum(const PendingSum&) = delete;
  PendingSum& operator=(const PendingSum&) = delete;
  ~PendingSum() { wait(); }

  void wait();

 private:
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace cairn::detail
