// Starting and ending, messages and contexts.

#include <cairn/core/version.hpp>
#include <interop/guest.hpp>

#include "handles.hpp"

namespace cairn::c {
namespace {

// An array, so that a shortage of memory can be reported too.
thread_local std::array<char, 4096> last_message{};

bool has_started_mpi = false;
bool has_started_kokkos = false;
bool has_ended_kokkos = false;

bool mpi_says(int (*question)(int*)) {
  int answer = 0;
  question(&answer);
  return answer != 0;
}

void require_not_ended() {
  bool has_ended = has_ended_kokkos || mpi_says(MPI_Finalized);
#if KOKKOS_VERSION >= 30700
  has_ended = has_ended || Kokkos::is_finalized();
#endif
  if (has_ended) throw Error("MPI or Kokkos has been finalised, and cannot start again");
}

}  // namespace

cairn_status report(cairn_status status, const char* message) noexcept {
  std::snprintf(last_message.data(), last_message.size(), "%s", message);
  return status;
}

cairn_status report_current_exception() noexcept {
  try {
    throw;
  } catch (const OutOfMemory& error) {
    return report(CAIRN_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return report(CAIRN_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    // Only the text of an exception reaches the other ranks.
    const bool is_stopped = std::string_view(error.what()) == stopped_by_monitor;
    return report(is_stopped ? CAIRN_STOPPED : CAIRN_ERROR, error.what());
  } catch (...) {
    return report(CAIRN_ERROR, "unknown exception");
  }
}

void require_running() {
  require_not_ended();
  if (!mpi_says(MPI_Initialized) || !Kokkos::is_initialized())
    throw Error("MPI and Kokkos must be running: call cairn_initialize first");
}

}  // namespace cairn::c

namespace c = cairn::c;

const char* cairn_message() { return c::last_message.data(); }

const char* cairn_version() {
  static const std::string version = cairn::version();
  return version.c_str();
}

cairn_status cairn_initialize(int gpu) {
  try {
    c::require_not_ended();
    if (!c::mpi_says(MPI_Initialized)) {
      int provided = 0;
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
      c::has_started_mpi = true;
    }
    if (!Kokkos::is_initialized()) {
      cairn::detail::start_kokkos(gpu);
      c::has_started_kokkos = true;
    }
    return CAIRN_SUCCESS;
  } catch (...) {
    return c::report_current_exception();
  }
}

cairn_status cairn_finalize() {
  try {
    if (const int alive = c::Handle::alive; alive > 0)
      throw cairn::Error(cairn::detail::text("destroy all handles first; ", alive, " are left"));
    if (std::exchange(c::has_started_kokkos, false) && Kokkos::is_initialized()) {
      Kokkos::finalize();
      c::has_ended_kokkos = true;
    }
    if (std::exchange(c::has_started_mpi, false) && !c::mpi_says(MPI_Finalized)) MPI_Finalize();
    return CAIRN_SUCCESS;
  } catch (...) {
    return c::report_current_exception();
  }
}

int cairn_gpu() { return cairn::detail::kokkos_gpu(); }

cairn_status cairn_context_create(MPI_Comm comm, cairn_context** context) {
  if (context != nullptr) *context = nullptr;
  std::optional<cairn_context> parent;
  const cairn_status status = c::guarded([&] { parent.emplace(cairn::Context(comm)); });
  if (status != CAIRN_SUCCESS) return status;
  return c::create(&*parent, "", context, [&] { return new cairn_context(parent->context()); });
}

cairn_status cairn_context_create_fortran(MPI_Fint comm, cairn_context** context) {
  // Open MPI aborts if it is asked to convert while it does not run.
  const bool runs = c::guarded([] {}) == CAIRN_SUCCESS;
  return cairn_context_create(runs ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, context);
}

cairn_status cairn_context_destroy(cairn_context** context) { return c::destroy(context); }
