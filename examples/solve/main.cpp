// cairn-solve: solves a system from a file or from the gallery, through the public API alone.

#include <cairn/cairn.hpp>
#include <cairn/gallery/gallery.hpp>
#include <cairn/io/io.hpp>
#include <iostream>

#include "outcome.hpp"
#include "request.hpp"

namespace {

enum ExitStatus { converged, not_converged, bad_input, out_of_memory };

void require_one_object(const cairn::Context& context, const std::string& file,
                        const Request& request) {
  const std::size_t count =
      file.empty() ? 1 : cairn::io::count_objects(context, file, request.reading);
  if (count > 1) {
    throw cairn::Error(file + ": the file holds " + std::to_string(count) +
                       " vectors or matrices, and only one can be used");
  }
}

template <class Scalar>
cairn::DistCsrMatrix<Scalar> read_square_matrix(const cairn::Context& context,
                                                const Request& request) {
  auto matrix = cairn::io::read_matrix<Scalar>(context, request.matrix_file, request.reading);
  const auto rows = matrix.row_layout().global_size();
  const auto columns = matrix.column_layout().global_size();
  if (rows != columns) {
    throw cairn::Error(request.matrix_file + ": the matrix is " + std::to_string(rows) + " x " +
                       std::to_string(columns) + ", not square");
  }
  if (request.coordinates_file.empty() || context.comm().size() == 1) return matrix;
  // Each rank must own whole nodes.
  auto reading = request.reading;
  reading.block_size =
      cairn::io::block_size_for_coordinates(matrix, request.coordinates_file, reading);
  if (reading.block_size == matrix.block_size()) return matrix;
  return cairn::io::read_matrix<Scalar>(context, request.matrix_file, reading);
}

template <class Scalar>
cairn::LinearSystem<Scalar> read_system(const cairn::Context& context, const Request& request) {
  const auto matrix = read_square_matrix<Scalar>(context, request);
  const auto& layout = matrix.row_layout();
  const bool has_rhs_file = !request.rhs_file.empty();
  auto rhs =
      has_rhs_file
          ? cairn::io::read_vector<Scalar>(layout, request.rhs_file, request.reading)
          : cairn::io::read_following_vector<Scalar>(layout, request.matrix_file, request.reading);
  const std::size_t used = rhs && !has_rhs_file ? 2 : 1;
  const std::size_t held = cairn::io::count_objects(context, request.matrix_file, request.reading);
  if (held > used) {
    context.output() << "Note: " << request.matrix_file << " holds " << held
                     << " matrices and vectors, of which "
                     << (used == 1 ? "the first is" : "the first two are") << " used\n";
  }
  if (!rhs) matrix.apply(cairn::gallery::suite_vector<Scalar>(layout), rhs.emplace(layout));
  return {matrix, *rhs};
}

template <class Scalar>
cairn::LinearSystem<Scalar> load_system(const cairn::Context& context, const Request& request) {
  require_one_object(context, request.rhs_file, request);
  require_one_object(context, request.coordinates_file, request);
  const bool is_model = !request.problem.empty();
  auto system = is_model ? cairn::gallery::make<Scalar>(context, request.problem, *request.n)
                         : read_system<Scalar>(context, request);
  auto& matrix = system.matrix;
  if (is_model && request.reading.block_size > 0) matrix.set_block_size(request.reading.block_size);
  if (is_model && !request.rhs_file.empty()) {
    system.rhs =
        cairn::io::read_vector<Scalar>(matrix.row_layout(), request.rhs_file, request.reading);
  }
  if (!request.coordinates_file.empty()) {
    cairn::io::read_coordinates(matrix, request.coordinates_file, request.reading);
  }
  if (!request.near_null_space_file.empty()) {
    matrix.set_near_null_space(cairn::io::read_vectors<Scalar>(
        matrix.row_layout(), request.near_null_space_file, request.reading));
  }
  return system;
}

template <class Scalar>
Outcome set_up_and_solve(const cairn::LinearSystem<Scalar>& system, cairn::DistVector<Scalar>& x,
                         const cairn::Options& options) {
  const auto& comm = x.layout().comm();
  x.fill(0);
  Kokkos::fence();
  comm.barrier();
  const Kokkos::Timer timer;
  const cairn::Solver solver(system.matrix, options);
  Kokkos::fence();
  const double setup_seconds = comm.max(timer.seconds());
  const auto result = solver.solve(system.rhs, x);
  const double seconds = comm.max(timer.seconds());
  return {result, solver.report(), setup_seconds, seconds - setup_seconds, seconds};
}

template <class Scalar>
ExitStatus solve(const cairn::Context& context, const Request& request) {
  const auto system = load_system<Scalar>(context, request);
  cairn::DistVector<Scalar> x(system.matrix.row_layout());
  // Not converging is reported through the exit status.
  cairn::Options options = request.options;
  options.ksp.error_if_not_converged = false;

  Outcome best = set_up_and_solve(system, x, options);
  for (int run = 1; run < request.repeat; ++run) {
    Outcome next = set_up_and_solve(system, x, options);
    next.first_seconds = best.first_seconds;
    if (next.seconds() < best.seconds()) best = next;
  }
  if (!options.ksp.view) {
    for (const auto& note : best.report.notes) context.output() << "Note: " << note << '\n';
  }
  context.output() << to_summary(best) << std::flush;
  if (!best.result.converged() && !options.ksp.converged_reason) {
    context.output() << "  " << best.result.advice << std::endl;
  }
  if (!request.solution_file.empty()) cairn::io::write(request.solution_file, x);
  if (!request.json_file.empty()) cairn::io::write_text(context, request.json_file, to_json(best));
  return best.result.converged() ? converged : not_converged;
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
  for (const auto& file : {request.matrix_file, request.rhs_file}) {
    if (!file.empty() && cairn::io::is_complex_file(context, file, request.reading)) {
      return solve<Kokkos::complex<double>>(context, request);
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
