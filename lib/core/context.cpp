#include <cairn/core/context.hpp>
#include <iostream>

namespace cairn {

Context::State::State(MPI_Comm application_comm)
    : comm(application_comm),
      memory(std::make_shared<MemoryAccount>()),
      host(Kokkos::DefaultHostExecutionSpace(), std::make_shared<MemoryAccount>()),
      output(&std::cout) {
  silence.setstate(std::ios::badbit);
}

Context::Context(MPI_Comm comm) {
  if (!Kokkos::is_initialized()) throw Error("initialise Kokkos before making a cairn::Context");
  state_ = std::make_shared<State>(comm);
}

std::ostream& Context::output() const {
  return comm().rank() == 0 ? *state_->output : state_->silence;
}

}  // namespace cairn
