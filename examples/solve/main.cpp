// cairn-solve: solves a system from a file or from the gallery, through the public API alone.

#include <cairn/cairn.hpp>
#include <cairn/io/io.hpp>
#include <iostream>

#include "inputs.hpp"
#include "outcome.hpp"
#include "request.hpp"

namespace {

enum ExitStatus { converged, not_converged, bad_input, out_of_memory };

/// Times the setup, and then solve(solver), which returns the Outcome.
template <class SetUp, class Solve>
Outcome timed(const cairn::Communicator& comm, const SetUp& set_up, const Solve& solve) {
  Kokkos::fence();
  comm.barrier();
  const Kokkos::Timer timer;
  const auto solver = set_up();
  Kokkos::fence();
  const double setup_seconds = comm.max(timer.seconds());
  Outcome outcome = solve(solver);
  outcome.first_seconds = comm.max(timer.seconds());
  outcome.setup_seconds = setup_seconds;
  outcome.solve_seconds = outcome.first_seconds - setup_seconds;
  return outcome;
}

template <class Scalar>
using Columns = std::optional<cairn::DistMultiVector<Scalar>>;

template <class Scalar>
Outcome solve_system(const Inputs<Scalar>& inputs, cairn::Options options, Columns<Scalar>& x) {
  options.ksp.error_if_not_converged = false;  // the exit status tells
  x.emplace(inputs.matrix.row_layout(), inputs.rhs->columns());
  return timed(
      x->layout().comm(), [&] { return cairn::Solver(inputs.matrix, options); },
      [&](const auto& solver) { return Outcome{solver.solve(*inputs.rhs, *x), solver.report()}; });
}

template <class Scalar>
Outcome find_modes(const Inputs<Scalar>& inputs, const cairn::Options& options,
                   Columns<Scalar>& x) {
  x.reset();
  const auto set_up = [&] {
    return inputs.mass ? cairn::EigenSolver(inputs.matrix, *inputs.mass, options)
                       : cairn::EigenSolver(inputs.matrix, options);
  };
  return timed(inputs.matrix.context().comm(), set_up, [&](const auto& solver) {
    const auto modes = solver.solve();
    const double worst = std::ranges::max(modes.residuals);
    x = modes.vectors;
    return Outcome{.results = {{modes.reason, modes.iterations, worst, worst, modes.advice}},
                   .report = solver.report(),
                   .eigenvalues = modes.values,
                   .eigen_residuals = modes.residuals};
  });
}

template <class Scalar>
ExitStatus solve(const cairn::Context& context, const Request& request) {
  const auto inputs = load_inputs<Scalar>(context, request);
  const cairn::Options& options = request.options;
  Columns<Scalar> x;
  const auto run_once = [&] {
    return request.is_eigenproblem ? find_modes(inputs, options, x)
                                   : solve_system(inputs, options, x);
  };
  Outcome best = run_once();
  for (int run = 1; run < request.repeat; ++run) {
    Outcome next = run_once();
    next.first_seconds = best.first_seconds;
    if (next.seconds() < best.seconds()) best = next;
  }

  if (!(request.is_eigenproblem ? options.eps.view : options.ksp.view)) {
    for (const auto& note : best.report.notes) context.output() << "Note: " << note << '\n';
  }
  context.output() << to_summary(best) << std::flush;
  const cairn::SolveResult worst = best.worst();
  if (!worst.converged() && (request.is_eigenproblem || !options.ksp.converged_reason))
    context.output() << "  " << worst.advice << std::endl;
  if (!request.solution_file.empty()) cairn::io::write(request.solution_file, *x);
  if (!request.json_file.empty()) cairn::io::write_text(context, request.json_file, to_json(best));
  return worst.converged() ? converged : not_converged;
}

ExitStatus run(const cairn::Context& context, int argc, const char* const* argv) {
  const Request request = context.comm().collectively([&] { return read_request(argc, argv); });
  if (!request.help.empty()) {
    context.output() << request.help;
    return converged;
  }
  for (const auto& file : {request.solution_file, request.json_file}) {
    if (!file.empty()) cairn::io::require_writable(context, file);
  }
  if (request.options.memory_budget)
    context.memory().set_budget(request.options.memory_budget->count);
  for (const auto& file : {request.matrix_file, request.rhs_file, request.mass_file}) {
    if (!file.empty() && cairn::io::is_complex_file(context, file, request.reading)) {
#if defined(CAIRN_PRECOMPILE_ONLY_DOUBLE)
      throw cairn::Error(file +
                         " is complex, and Cairn was built with CAIRN_PRECOMPILE_ONLY_DOUBLE");
#else
      return solve<Kokkos::complex<double>>(context, request);
#endif
    }
  }
  return solve<double>(context, request);
}

ExitStatus run_and_report(int argc, const char* const* argv) {
  const cairn::Context context(MPI_COMM_WORLD);
  try {
    const ExitStatus status = run(context, argc, argv);
    if (context.comm().any(!std::cout.flush()))
      throw cairn::Error("cannot write to standard output");
    return status;
  } catch (const cairn::Error& error) {
    if (context.comm().rank() == 0) std::cerr << "cairn-solve: " << error.what() << std::endl;
    return dynamic_cast<const cairn::OutOfMemory*>(&error) != nullptr ? out_of_memory : bad_input;
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const ExitStatus status = run_and_report(argc, argv);
  Kokkos::finalize();
  MPI_Finalize();
  return status;
}
