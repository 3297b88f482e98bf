#pragma once

#include <mpi.h>

#include <cairn/core/communicator.hpp>
#include <cairn/core/executor.hpp>
#include <cairn/core/memory_account.hpp>
#include <iosfwd>
#include <map>
#include <memory>
#include <typeindex>

namespace cairn {

/// What Cairn's objects share: a communicator, an execution space instance and a memory account.
///
/// A Context is a handle; copies, and the objects built on it, keep the shared state alive. The
/// application initialises MPI and Kokkos first, and finalises them after the last is gone. One
/// thread at a time may use a Context and its objects.
class Context {
 public:
  /// Collective. Duplicates `comm`.
  explicit Context(MPI_Comm comm);

  /// Collective. Objects in the execution space of `instance` do all their work on that instance.
  template <class ExecutionSpace>
  Context(MPI_Comm comm, const ExecutionSpace& instance) : Context(comm) {
    state_->instances[typeid(ExecutionSpace)] = std::make_shared<ExecutionSpace>(instance);
  }

  const Communicator& comm() const { return state_->comm; }

  /// This rank's use of the execution space's memory, and its budget.
  MemoryAccount& memory() const { return *state_->memory; }

  /// Where monitors and views go: standard output unless set. Only rank 0 writes.
  std::ostream& output() const;
  void set_output(std::ostream& stream) const { state_->output = &stream; }

  template <class Device = DefaultDevice>
  const detail::Executor<Device>& executor() const {
    using Space = typename Device::execution_space;
    auto& slot = state_->executors[typeid(Device)];
    if (!slot) {
      const auto* given = static_cast<const Space*>(state_->instances[typeid(Space)].get());
      slot = std::make_shared<detail::Executor<Device>>(given ? *given : Space(), state_->memory);
    }
    return *static_cast<const detail::Executor<Device>*>(slot.get());
  }

  /// For work that has left the device. Its memory lies outside the budget.
  const detail::Executor<HostDevice>& host_executor() const { return state_->host; }

  bool operator==(const Context& other) const { return state_ == other.state_; }

 private:
  struct State {
    explicit State(MPI_Comm application_comm);

    Communicator comm;
    std::shared_ptr<MemoryAccount> memory;
    detail::Executor<HostDevice> host;
    std::map<std::type_index, std::shared_ptr<void>> instances;
    std::map<std::type_index, std::shared_ptr<void>> executors;
    std::ostream* output;
    std::ostringstream silence;
  };

  std::shared_ptr<State> state_;
};

}  // namespace cairn
