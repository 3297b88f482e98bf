#include <cairn/core/detail/scoped_value.hpp>

#include "arrays.hpp"
#include "handles.hpp"

struct cairn_solver : cairn::c::Handle {
  template <class Scalar>
  explicit cairn_solver(const cairn::Solver<Scalar>& solver)
      : Handle(solver.context()), typed(solver) {}

  cairn::c::ForAnyScalar<cairn::c::SolverOf> typed;
  bool is_solving = false;
  /// These own the strings that the caller was given.
  std::vector<cairn::SolveResult> results;
  std::string view;
};

namespace cairn::c {
namespace {

void require_idle(const cairn_solver& solver) {
  if (solver.is_solving) throw Error("a monitor may not use the solver that calls it");
}

template <class Scalar>
std::vector<SolveResult> solve(const Solver<Scalar>& solver, int count, const cairn_array& b,
                               const cairn_array& x) {
  const Layout& layout = solver.row_layout();
  auto [loads, solutions] = layout.comm().collectively([&] {
    const Columns<Scalar> from(layout, count, b, "b");
    const Columns<Scalar> to(layout, count, x, "x");
    if (count == 0) throw Error("a solve needs at least one right-hand side");
    from.require_apart(to);
    return std::pair(from.borrow_all(), to.borrow_all());
  });
  auto columns = detail::as_columns(solutions);
  const auto results = solver.solve(detail::as_columns(loads), columns);
  for (const auto& solution : solutions) solution.give_back();
  return results;
}

template <class Scalar>
void update(Solver<Scalar>& solver, const cairn_matrix* matrix, int reuse) {
  static constexpr std::array kinds{Reuse::keep, Reuse::refresh, Reuse::rebuild, Reuse::automatic};
  solver.context().comm().collectively([&] {
    non_null(matrix, "the matrix").require_like<Scalar>(solver.context(), "the new matrix");
    if (reuse < 0 || reuse >= static_cast<int>(kinds.size()))
      throw Error(detail::text(reuse, " is no kind of reuse"));
  });
  solver.update(std::get<MatrixOf<Scalar>>(matrix->typed).csr,
                kinds[static_cast<std::size_t>(reuse)]);
}

}  // namespace
}  // namespace cairn::c

namespace c = cairn::c;

cairn_status cairn_solver_create(const cairn_matrix* matrix, const char* options,
                                 cairn_solver** solver) {
  return c::create(matrix, "the matrix", solver, [&] {
    const cairn::Options parsed = matrix->read_options({}, options);
    return std::visit(
        [&](const auto& typed) { return new cairn_solver(cairn::Solver(typed.csr, parsed)); },
        matrix->typed);
  });
}

cairn_status cairn_solver_solve(cairn_solver* solver, cairn_array b, cairn_array x,
                                cairn_result* result) {
  return cairn_solver_solve_columns(solver, 1, b, x, result);
}

cairn_status cairn_solver_solve_columns(cairn_solver* solver, int count, cairn_array b,
                                        cairn_array x, cairn_result* results) {
  std::string failure;
  const cairn_status status = c::guarded([&] {
    c::require_idle(c::non_null(solver, "the solver"));
    const cairn::detail::ScopedValue solving(solver->is_solving, true);
    solver->results =
        std::visit([&](const auto& typed) { return c::solve(typed, count, b, x); }, solver->typed);
    for (const cairn::SolveResult& each : solver->results) {
      if (results != nullptr) {
        *results++ = {each.converged() ? 1 : 0, each.iterations,        each.residual_norm,
                      each.relative_residual,   to_string(each.reason), each.advice.c_str()};
      }
      if (!each.converged() && failure.empty())
        failure = cairn::detail::reason_line(each) + ": " + each.advice;
    }
  });
  return failure.empty() ? status : c::report(CAIRN_NOT_CONVERGED, failure.c_str());
}

cairn_status cairn_solver_update(cairn_solver* solver, const cairn_matrix* matrix, int reuse) {
  return c::guarded([&] {
    c::require_idle(c::non_null(solver, "the solver"));
    std::visit([&](auto& typed) { c::update(typed, matrix, reuse); }, solver->typed);
  });
}

cairn_status cairn_solver_set_monitor(cairn_solver* solver, cairn_monitor monitor, void* data) {
  return c::guarded([&] {
    c::require_idle(c::non_null(solver, "the solver"));
    const cairn::Monitor call = [=](int iteration, double norm) {
      if (monitor(iteration, norm, data) != 0) throw cairn::Error(c::stopped_by_monitor);
    };
    const auto replace = [&](auto& typed) {
      typed.clear_monitors();
      if (monitor != nullptr) typed.add_monitor(call);
    };
    std::visit(replace, solver->typed);
  });
}

cairn_status cairn_solver_set_interrupt(cairn_solver* solver, cairn_interrupt interrupt,
                                        void* data) {
  return c::guarded([&] {
    c::require_idle(c::non_null(solver, "the solver"));
    const std::function<void()> call = [=] {
      if (interrupt(data) != 0) throw cairn::Error(c::stopped_by_monitor);
    };
    std::visit([&](auto& typed) { typed.set_interrupt(interrupt != nullptr ? call : nullptr); },
               solver->typed);
  });
}

cairn_status cairn_solver_view(cairn_solver* solver, const char** text) {
  return c::guarded([&] {
    std::visit([&](const auto& typed) { solver->view = cairn::detail::text(typed); },
               c::non_null(solver, "the solver").typed);
    c::non_null(text, "the place for the text") = solver->view.c_str();
  });
}

cairn_status cairn_solver_destroy(cairn_solver** solver) {
  if (solver != nullptr && *solver != nullptr && (*solver)->is_solving)
    return c::guarded([&] { c::require_idle(**solver); });
  return c::destroy(solver);
}
