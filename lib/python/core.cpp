// cairn._core: cairn.h for flat arrays. The package around it makes such arrays.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <array>
#include <chrono>
#include <vector>

#include "calls.hpp"

namespace cairn::python {
namespace {

using Context = Owner<cairn_context, cairn_context_destroy>;
using Matrix = Owner<cairn_matrix, cairn_matrix_destroy>;
using Solver = Owner<cairn_solver, cairn_solver_destroy>;
using Preconditioner = Owner<cairn_preconditioner, cairn_preconditioner_destroy>;

/// Runs Python's signal handlers and the caller's monitor during a solve.
class Watch {
 public:
  explicit Watch(nb::handle monitor) : monitor_(monitor) {}

  static int step(int iteration, double norm, void* self) {
    auto& watch = *static_cast<Watch*>(self);
    return watch.fails([&] { watch.monitor_(iteration, norm); });
  }

  static int heed_signals(void* self) {
    auto& watch = *static_cast<Watch*>(self);
    if (Clock::now() < watch.last_look_ + interval) return 0;
    return watch.fails([] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  using Clock = std::chrono::steady_clock;
  /// A busy thread holds the GIL for 5 ms at a time, which is more than many iterations take.
  static constexpr std::chrono::milliseconds interval{50};

  template <class Work>
  int fails(const Work& work) {
    const nb::gil_scoped_acquire acquired;
    try {
      work();
    } catch (...) {
      failure_ = std::current_exception();
    }
    last_look_ = Clock::now();
    return failure_ != nullptr ? 1 : 0;
  }

  nb::handle monitor_;
  Clock::time_point last_look_ = Clock::now();
  std::exception_ptr failure_;
};

/// Calls run(results) for a status, and returns the results as tuples.
template <class Run>
nb::list with_results(int count, const Watch& watch, const Run& run) {
  std::vector<cairn_result> results(static_cast<std::size_t>(count));
  std::vector<std::string> advice;  // another thread's solve would end the library's strings
  const cairn_status status = without_gil([&] {
    const cairn_status outcome = run(results.data());
    for (const auto& each : results) advice.emplace_back(each.advice != nullptr ? each.advice : "");
    return outcome;
  });
  watch.rethrow();
  check(status);
  nb::list list;
  for (std::size_t k = 0; k < results.size(); ++k) {
    const cairn_result& each = results[k];
    list.append(nb::make_tuple(each.converged != 0, each.iterations, each.residual_norm,
                               each.relative_residual, each.reason, advice[k]));
  }
  return list;
}

nb::list solve(const Solver& solver, int count, const Input& b, const Output& x,
               nb::handle monitor) {
  Watch watch(monitor);
  const cairn_monitor step = monitor.is_none() ? nullptr : Watch::step;
  return with_results(count, watch, [&](cairn_result* results) {
    cairn_status status = cairn_solver_set_monitor(solver.handle, step, &watch);
    if (status == CAIRN_SUCCESS)
      status = cairn_solver_set_interrupt(solver.handle, Watch::heed_signals, &watch);
    if (status != CAIRN_SUCCESS) return status;
    return cairn_solver_solve_columns(solver.handle, count, described(b), described(x), results);
  });
}

nb::list eigenpairs(const Matrix& k, const Matrix* m, const std::string& options,
                    const nb::ndarray<double, nb::ndim<1>, nb::c_contig, nb::device::cpu>& values,
                    const Output& vectors) {
  const auto count = static_cast<int>(values.size());
  return with_results(count, Watch(nb::none()), [&](cairn_result* results) {
    return cairn_eigenpairs(k.handle, m != nullptr ? m->handle : nullptr, options.c_str(), count,
                            values.data(), described(vectors), results);
  });
}

std::string view(const Solver& solver) {
  std::string copy;
  call([&] {
    const char* text = "";
    const cairn_status status = cairn_solver_view(solver.handle, &text);
    copy = text;
    return status;
  });
  return copy;
}

void finalize() {
  call([] {
    for (const auto& [owner, destroy] : open_handles) destroy();
    return cairn_finalize();
  });
}

std::string mpi_library() {
  std::array<char, 1 << 14> text{};  // the longest of any MPI, as it may not be that of the header
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

template <class Object, auto Create>
void create_from_matrix(Object* self, const Matrix& matrix, const std::string& options) {
  new (self) Object(Create, matrix.handle, options.c_str());
}

template <auto Set>
void set_hint(const Matrix& matrix, int count, const Input& array) {
  call(Set, matrix.handle, count, described(array));
}

void define(nb::module_& module) {
  nb::exception<Error>(module, "Error", PyExc_ValueError).attr("__module__") = "cairn";
  module.attr("version") = cairn_version();
#if defined(OPEN_MPI)
  module.attr("is_for_open_mpi") = true;
#else
  module.attr("is_for_open_mpi") = false;
#endif
  module.def("mpi_library", mpi_library);
  module.def("initialize", [](int gpu) { call(cairn_initialize, gpu); });
  module.def("finalize", finalize);
  module.def("gpu", cairn_gpu);

  nb::class_<Context>(module, "Context")
      .def(
          "__init__",
          [](Context* self, std::optional<MPI_Fint> comm) {
            comm ? new (self) Context(cairn_context_create_fortran, *comm)
                 : new (self) Context(cairn_context_create, MPI_COMM_SELF);
          },
          nb::arg("comm").none());

  nb::class_<Matrix>(module, "Matrix")
      .def("__init__",
           [](Matrix* self, const Context& context, const Input& offsets, const Input& columns,
              const Input& values) {
             new (self) Matrix(cairn_matrix_from_csr, context.handle, described(offsets),
                               described(columns), described(values), 0);
           })
      .def("set_block_size", [](const Matrix& self,
                                int size) { call(cairn_matrix_set_block_size, self.handle, size); })
      .def("set_coordinates", set_hint<cairn_matrix_set_coordinates>)
      .def("set_discrete_gradient",
           [](const Matrix& self, const Input& offsets, const Input& columns, const Input& values,
              int dimensions, const Input& points) {
             call(cairn_matrix_set_discrete_gradient, self.handle, described(offsets),
                  described(columns), described(values), 0, dimensions, described(points));
           })
      .def("set_near_null_space", set_hint<cairn_matrix_set_near_null_space>)
      .def("set_null_space", set_hint<cairn_matrix_set_null_space>);

  module.def("eigenpairs", eigenpairs, nb::arg("k"), nb::arg("m").none(), nb::arg("options"),
             nb::arg("values").noconvert(), nb::arg("vectors").noconvert());

  nb::class_<Solver>(module, "Solver")
      .def("__init__", create_from_matrix<Solver, cairn_solver_create>)
      .def("solve", solve, nb::arg("count"), nb::arg("b"), nb::arg("x").noconvert(),
           nb::arg("monitor").none())
      .def("update",
           [](const Solver& self, const Matrix& matrix, int reuse) {
             call(cairn_solver_update, self.handle, matrix.handle, reuse);
           })
      .def("view", view);

  nb::class_<Preconditioner>(module, "Preconditioner")
      .def("__init__", create_from_matrix<Preconditioner, cairn_preconditioner_create>)
      .def(
          "apply",
          [](const Preconditioner& self, const Input& r, const Output& z) {
            call(cairn_preconditioner_apply, self.handle, described(r), described(z));
          },
          nb::arg("r"), nb::arg("z").noconvert());
}

}  // namespace
}  // namespace cairn::python

NB_MODULE(_core, module) { cairn::python::define(module); }
