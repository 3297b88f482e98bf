#include "request.hpp"

#include <array>
#include <cairn/core/version.hpp>

namespace {

void declare_request(cairn::OptionTable& table, Request& request, std::optional<int>& block_size) {
  table.group("cairn-solve");
  table.add("-f", request.matrix_file, "The matrix: Matrix Market, also gzipped, or PETSc binary.");
  table.add_choice(
      "-file_scalar", request.reading.complex64, std::array{"automatic", "complex64"},
      "Complex64 marks a PETSc file of complex floats, which looks like real doubles.");
  table.add("-rhs", request.rhs_file,
            "The file of b. Without it: the vector after the matrix in a PETSc file, or else A "
            "times a fixed pseudo-random vector.");
  table.add("-problem", request.problem,
            "A model problem in place of files: poisson7, poisson27, jumps, stretched, tets, "
            "elasticity or convection.");
  table.add("-n", request.n, "", "The model problem's points along each side.");
  table.add("-mat_block_size", block_size, "from NAME.info, or 1", "The unknowns at each node.");
  table.add("-coordinates", request.coordinates_file,
            "A file with a nodes x dimensions array, or a vector interleaved by node.");
  table.add("-near_null_space", request.near_null_space_file,
            "A file with one column, or one PETSc vector, for each mode.");
  table.add("-o", request.solution_file,
            "Writes x: Matrix Market if the name ends in .mtx, else PETSc binary.");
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
  if (request.repeat < 1) throw cairn::Error("-repeat must be at least 1");
  request.options.validate();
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

  if (wants_help) {
    request.help =
        "Solves A x = b. Exit status: 0 converged, 1 did not converge, 2 bad input or options, 3 "
        "out of memory.\n\n" +
        table.help();
  }
  if (wants_markdown) request.help = table.markdown();
  if (wants_version) request.help = std::string("Cairn ") + cairn::version() + "\n";
  if (!request.help.empty()) return request;

  if (block_size && *block_size < 1) throw cairn::Error("-mat_block_size must be at least 1");
  request.reading.block_size = block_size.value_or(0);
  check(request);
  return request;
}
