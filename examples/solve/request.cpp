#include "request.hpp"

#include <unistd.h>

#include <array>
#include <cairn/core/version.hpp>
#include <filesystem>

namespace {

void declare_request(cairn::OptionTable& table, Request& request, std::optional<int>& block_size) {
  table.group("cairn-solve");
  table.add("-f", request.matrix_file, "The matrix: Matrix Market, also gzipped, or PETSc binary.");
  table.add_choice(
      "-file_scalar", request.reading.complex64, std::array{"automatic", "complex64"},
      "Complex64 marks a PETSc file of complex floats, which looks like real doubles.");
  table.add("-rhs", request.rhs_file,
            "The file of b, with one or more columns or PETSc vectors. Without it: the vector "
            "after the matrix in a PETSc file, or else A "
            "times a fixed pseudo-random vector.");
  table.add("-mass", request.mass_file,
            "M, for the eigenproblem A x = lambda M x. This or -eps_nev asks for eigenpairs.");
  table.add("-problem", request.problem,
            "A model problem in place of files: poisson7, poisson27, jumps, stretched, tets, "
            "elasticity or convection.");
  table.add("-n", request.n, "", "The model problem's points along each side.");
  table.add("-mat_block_size", block_size, "from NAME.info, or 1", "The unknowns at each node.");
  table.add("-coordinates", request.coordinates_file,
            "A file with a nodes x dimensions array, or a vector interleaved by node.");
  table.add("-near_null_space", request.near_null_space_file,
            "A file with one column, or one PETSc vector, for each mode.");
  table.add("-discrete_gradient", request.gradient_file,
            "For edge elements: the matrix with -1 and 1 at each edge's vertices.");
  table.add("-vertex_coordinates", request.vertices_file,
            "The positions of its columns, in the forms of -coordinates.");
  table.add("-o", request.solution_file,
            "Writes x or the eigenvectors: Matrix Market if the name ends in .mtx, else PETSc "
            "binary. With .gz behind, "
            "it is gzipped.");
  table.add("-json", request.json_file, "Writes a report.");
  table.add("-repeat", request.repeat,
            "Sets up and solves this many times from scratch, and reports the fastest.");
}

void check(const Request& request) {
  if (request.matrix_file.empty() == request.problem.empty()) {
    throw cairn::Error("give either -f FILE or -problem NAME -n N; -help lists the options");
  }
  if (request.problem.empty() == request.n.has_value()) {
    throw cairn::Error("-problem NAME and -n N go together");
  }
  if (request.is_eigenproblem && !request.rhs_file.empty())
    throw cairn::Error("-rhs does not go with -eps_nev or -mass");
  if (request.gradient_file.empty() != request.vertices_file.empty())
    throw cairn::Error("-discrete_gradient and -vertex_coordinates go together");
  if (request.repeat < 1) throw cairn::Error("-repeat must be at least 1");
  request.options.validate();
}

// Neither need exist. Any number of writers can share a terminal or a pipe.
bool are_one_file(const std::string& first, const std::string& second) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (first.empty() || second.empty()) return false;
  if (fs::exists(first, ignored))
    return fs::is_regular_file(first, ignored) && fs::equivalent(first, second, ignored);
  const auto whole = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path), ignored);
  };
  return !whole(first).empty() && whole(first) == whole(second);
}

void protect_inputs(const Request& request, std::vector<std::string> inputs) {
  const std::filesystem::path matrix = request.matrix_file;
  inputs.insert(inputs.end(),
                {matrix, request.rhs_file, request.mass_file, request.gradient_file,
                 request.vertices_file, request.coordinates_file, request.near_null_space_file});
  if (!matrix.empty()) inputs.push_back(matrix.string() + ".info");
  if (matrix.extension() == ".gz")
    inputs.push_back(std::filesystem::path(matrix).replace_extension(".info"));
  for (const auto& output : {request.solution_file, request.json_file}) {
    for (const auto& input : inputs) {
      if (are_one_file(output, input))
        throw cairn::Error(
            cairn::detail::text("the output ", output, " would replace the input ", input));
    }
  }
  if (!request.json_file.starts_with("/dev/") &&
      are_one_file(request.solution_file, request.json_file))
    throw cairn::Error("-o and -json name the same file, " + request.json_file);
}

}  // namespace

Request read_request(int argc, const char* const* argv) {
  Request request;
  std::optional<int> block_size;
  bool wants_help = false;
  bool wants_markdown = false;
  bool wants_version = false;
  cairn::OptionTable table;
  declare_request(table, request, block_size);
  table.add("-help", wants_help, "Lists the options.");
  table.add("-help_markdown", wants_markdown, "Lists the options as Markdown tables.");
  table.add("-version", wants_version, "Prints Cairn's version.");
  cairn::declare_options(table, request.options);
  table.parse(argc, argv);
  auto& ksp = request.options.ksp;
  if (!request.options.pc.was_given("-ksp_progress"))
    ksp.progress = isatty(STDOUT_FILENO) != 0 && !ksp.monitor && !ksp.monitor_true_residual;

  if (wants_help) {
    request.help =
        "Solves A x = b, or finds the lowest eigenpairs. Exit status: 0 converged, 1 did not "
        "converge, 2 bad input or options, 3 "
        "out of memory.\n\n" +
        table.help();
  }
  if (wants_markdown) request.help = table.markdown();
  if (wants_version) request.help = std::string("Cairn ") + cairn::version() + "\n";
  if (!request.help.empty()) return request;

  if (block_size && *block_size < 1) throw cairn::Error("-mat_block_size must be at least 1");
  request.reading.block_size = block_size.value_or(0);
  request.is_eigenproblem = request.options.pc.was_given("-eps_nev") || !request.mass_file.empty();
  check(request);
  protect_inputs(request, table.files_read());
  return request;
}
