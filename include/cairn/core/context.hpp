#pragma once

#include <mpi.h>

#include <cairn/core/communicator.hpp>
#include <cairn/core/executor.hpp>
#include <cairn/core/memory_account.hpp>
#include <cairn/core/transport.hpp>
#include <iosfwd>
#include <map>
#include <memory>
#include <typeindex>

namespace cairn {
namespace detail {
class Log;
}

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

  const Communicator& comm() const { return *comm_; }

  /// This rank's use of the execution space's memory, and its budget.
  MemoryAccount& memory() const { return *place().memory; }

  /// Where monitors and views go: standard output unless set. Only rank 0 writes.
  std::ostream& output() const;
  void set_output(std::ostream& stream) const { state_->output = &stream; }

  template <class Device = DefaultDevice>
  const detail::Executor<Device>& executor() const {
    using Space = typename Device::execution_space;
    auto& slot = place().executors[typeid(Device)];
    if (!slot) {
      const auto* given = static_cast<const Space*>(state_->instances[typeid(Space)].get());
      slot = std::make_shared<detail::Executor<Device>>(given ? *given : Space(), place().memory,
                                                        state_->thresholds, comm_->counts());
    }
    return *static_cast<const detail::Executor<Device>*>(slot.get());
  }

  /// For work that has left the device. Its memory lies outside the budget.
  const detail::Executor<HostDevice>& host_executor() const { return state_->host; }

  /// Collective. This context on every `stride`-th rank, with the same memory. Empty on the others.
  std::optional<Context> every(int stride) const;

  /// This context for objects that stay on the host. Their memory lies outside the budget.
  Context on_host() const;
  bool is_on_host() const { return is_on_host_; }

  /// The log that phases are recorded in at this moment, if any.
  detail::Log*& log() const { return state_->log; }
  detail::Thresholds& thresholds() const { return *state_->thresholds; }
  detail::Transport& transport() const { return state_->transport; }

  bool operator==(const Context& other) const {
    return comm_ == other.comm_ && is_on_host_ == other.is_on_host_;
  }

 private:
  struct Place {
    std::shared_ptr<MemoryAccount> memory = std::make_shared<MemoryAccount>();
    std::map<std::type_index, std::shared_ptr<void>> executors;
  };

  struct State {
    State();

    std::shared_ptr<detail::Thresholds> thresholds = std::make_shared<detail::Thresholds>();
    Place usual;
    Place on_host;
    detail::Executor<HostDevice> host;
    std::map<std::type_index, std::shared_ptr<void>> instances;
    detail::Log* log = nullptr;
    detail::Transport transport;
    std::ostream* output;
    std::ostringstream silence;
  };

  Place& place() const { return is_on_host_ ? state_->on_host : state_->usual; }

  std::shared_ptr<const Communicator> comm_;
  std::shared_ptr<State> state_;
  bool is_on_host_ = false;
};

}  // namespace cairn
