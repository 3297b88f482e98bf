#pragma once

// What the C handles hold, and the boundary that no exception crosses.

#include <cairn/cairn.h>

#include <atomic>
#include <cairn/assembly/coo_matrix.hpp>
#include <cairn/solver.hpp>
#include <variant>

namespace cairn::c {

/// Only the scalars that the library holds ready-compiled.
template <template <class> class Object>
#if defined(CAIRN_PRECOMPILE_ONLY_DOUBLE)
using ForAnyScalar = std::variant<Object<double>>;
#else
using ForAnyScalar = std::variant<Object<double>, Object<float>, Object<Kokkos::complex<double>>>;
#endif

template <class Scalar>
struct MatrixOf {
  DistCsrMatrix<Scalar> csr;
  std::optional<CooMatrix<Scalar>> coo = {};
};
template <class Scalar>
using SolverOf = Solver<Scalar>;
template <class Scalar>
using PreconditionerOf = std::shared_ptr<Preconditioner<Scalar>>;

/// Handles are counted, since Kokkos aborts if an array outlives it.
class Handle {
 public:
  explicit Handle(Context context) : context_(std::move(context)) { ++alive; }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { --alive; }

  const Context& context() const { return context_; }
  const Communicator& comm() const { return context_.comm(); }

  /// Collective. `text` may be null.
  Options read_options(Options options, const char* text) const {
    comm().collectively([&] { options.read(text != nullptr ? text : ""); });
    return options;
  }

  static inline std::atomic<int> alive = 0;

 private:
  Context context_;
};

inline constexpr const char* stopped_by_monitor = "a monitor or an interrupt stopped the solve";

/// Keeps `message` for cairn_message().
cairn_status report(cairn_status status, const char* message) noexcept;
cairn_status report_current_exception() noexcept;
/// Throws unless both MPI and Kokkos run.
void require_running();

template <class Work>
cairn_status guarded(const Work& work) noexcept {
  try {
    require_running();
    work();
    return CAIRN_SUCCESS;
  } catch (...) {
    return report_current_exception();
  }
}

template <class T>
T& non_null(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(detail::text(name, " is null"));
  return *pointer;
}

/// Collective. make() returns a new handle. After a failure, *result is null.
template <class Parent, class Made, class Make>
cairn_status create(const Parent* parent, const char* parent_name, Made** result,
                    const Make& make) {
  if (result != nullptr) *result = nullptr;
  return guarded([&] {
    non_null(parent, parent_name).comm().collectively([&] {
      non_null(result, "the place for the handle");
    });
    *result = make();
  });
}

template <class Made>
cairn_status destroy(Made** handle) {
  if (handle == nullptr || *handle == nullptr) return CAIRN_SUCCESS;
  return guarded([&] { delete std::exchange(*handle, nullptr); });
}

}  // namespace cairn::c

struct cairn_context : cairn::c::Handle {
  using Handle::Handle;
};

struct cairn_matrix : cairn::c::Handle {
  template <class Scalar>
  explicit cairn_matrix(const cairn::c::MatrixOf<Scalar>& matrix)
      : Handle(matrix.csr.context()), typed(matrix) {}

  /// Throws unless it goes with another matrix, of that scalar and context.
  template <class Scalar>
  void require_like(const cairn::Context& other, const std::string& name) const {
    if (!std::holds_alternative<cairn::c::MatrixOf<Scalar>>(typed))
      throw cairn::Error(name + " must have values of the same type as the first matrix");
    if (context() != other) throw cairn::Error(name + " must have the context of the first matrix");
  }

  cairn::c::ForAnyScalar<cairn::c::MatrixOf> typed;
};
