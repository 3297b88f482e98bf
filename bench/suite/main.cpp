// bench-suite: times Cairn's setup and solve beside its peers', and prints a Markdown table.
//
//   bench-suite [-only poisson7:64,tets:40] [-squeeze] [-refresh] [-kernels] [-json FILE]
//   bench-suite -files FOLDER [-no_hints] [-only NAME,...]
//   bench-suite -systems FOLDER [-no_hints] [-only NAME,...]
//   bench-suite -further [-scale X] [-only NAME,...]
//
// Any of Cairn's options may follow; -help lists all. PETSc GAMG and hypre run too if the build
// found them: tuned on the gallery and on -systems, and at PETSc's defaults elsewhere. They use
// ranks, and AMGCL threads. The exit status is 1 if Cairn failed on a suite problem or on one that
// a peer solved.

#include "cairn_runs.hpp"
#include "cases.hpp"
#include "further.hpp"
#include "peers.hpp"
#include "report.hpp"

namespace cairn::bench {
namespace {

struct Request {
  std::string only;
  std::string folder;
  std::string systems;
  bool no_hints = false;
  bool further = false;
  double scale = 1;
  int runs = 3;
  std::string peers = "gamg,hypre,amgcl";
  bool kernels = false;
  bool refresh = false;
  bool squeeze = false;
  Bytes allowance{std::int64_t{256} << 20};
  std::string json_file;
  Options options;
};

OptionTable options_of(Request& request) {
  OptionTable table;
  table.group("bench-suite");
  table.add("-only", request.only,
            "Gallery problems as NAME:N,..., or with another source NAME,...");
  table.add("-files", request.folder, "Runs the real matrices in this folder's INDEX.tsv.");
  table.add("-systems", request.systems,
            "Runs each NAME.A of this folder with NAME.b, and with NAME.xyz for a solid, or "
            "NAME.gradient and NAME.vertex_xyz for edge elements.");
  table.add("-no_hints", request.no_hints,
            "Leaves out block sizes, coordinates and near-null spaces.");
  table.add("-further", request.further, "Runs problems of other kinds than the suite's.");
  table.add("-scale", request.scale, "Their size, in units of about 100,000 unknowns.");
  table.add("-runs", request.runs, "The fastest of this many runs counts.");
  table.add("-peers", request.peers, "Any of gamg, hypre and amgcl, or none.");
  table.add("-kernels", request.kernels, "Prints the time of each kernel in setup and solve.");
  table.add("-refresh", request.refresh, "Also times update(Reuse::refresh).");
  table.add("-squeeze", request.squeeze,
            "Runs again with all of the GPU taken but 1.1 times held_bytes and the allowance. On a "
            "CPU, a budget of 1.1 times held_bytes stands in.");
  table.add("-allowance", request.allowance, "What -squeeze leaves for the GPU's driver.");
  table.add("-json", request.json_file, "Writes the measurements, for plot.py.");
  declare_options(table, request.options);
  return table;
}

std::vector<Case> cases_of(const Context& context, const Request& request) {
  if (request.runs < 1) throw Error("-runs must be at least 1");
  if (int{request.further} + int{!request.folder.empty()} + int{!request.systems.empty()} > 1)
    throw Error("give only one of -files, -systems and -further");
  request.options.validate();
  if (request.further) return select_cases(further_cases(request.scale), request.only);
  if (!request.systems.empty())
    return select_cases(system_cases(context, request.systems, !request.no_hints), request.only);
  if (request.folder.empty()) return suite_cases(request.only);
  return select_cases(file_cases(request.folder, !request.no_hints), request.only);
}

Row measure(const Case& problem, const Request& request) {
  // With a context of its own, a row inherits no pooled memory from the one before.
  const Context context(MPI_COMM_WORLD);
  const auto free_before_matrix = driver_free_bytes();
  const LinearSystem<> system = problem.make(context);
  Row row;
  row.problem = problem;
  row.unknowns = system.rhs.global_size();
  row.entries = system.matrix.global_entries();

  CairnRuns runs(system, request.options, request.runs);
  row.cairn = runs.best();
  if (free_before_matrix) row.driver_peak_bytes = runs.driver_peak_bytes(*free_before_matrix);
  if (request.squeeze) row.squeezed = runs.squeezed(row.cairn, request.allowance.count);
  if (request.refresh) row.refreshed = runs.refreshed();
  if (request.kernels && row.cairn.iterations > 0) {
    context.output() << "Kernels of " << problem.name << std::endl;
    runs.print_kernels();
  }
  const bool is_symmetric =
      detail::examine<DefaultDevice>(system.matrix.split()).facts.is_hermitian;
  if (request.peers.find("gamg") != std::string::npos) {
    row.gamg = run_petsc(problem.tunes_peers ? PetscPeer::tuned_gamg : PetscPeer::gamg, system,
                         is_symmetric, request.runs);
  }
  if (request.peers.find("hypre") != std::string::npos) {
    if (!problem.tunes_peers)
      row.hypre = run_petsc(PetscPeer::hypre, system, is_symmetric, request.runs);
    if (!row.hypre) row.hypre = run_tuned_hypre(problem, system, is_symmetric, request.runs);
  }
  if (request.peers.find("amgcl") != std::string::npos)
    row.amgcl = run_tuned_amgcl(system, is_symmetric, request.runs);
  return row;
}

bool is_missed(const Row& row) {
  const bool is_solvable = row.problem.n || row.problem.listed_gamg_iterations ||
                           total_ms(row.gamg) || total_ms(row.hypre);
  return is_solvable && !row.cairn.is_solved();
}

int run(int argc, char** argv) {
  const Context context(MPI_COMM_WORLD);
  Request request;
  if (!parse_or_help(context, options_of(request), argc, argv)) return 0;
  const auto cases = context.comm().collectively([&] { return cases_of(context, request); });
  tolerance = request.options.ksp.rtol.value_or(tolerance);

  const char* backend = Kokkos::DefaultExecutionSpace::name();
  const int ranks = context.comm().size();
  const int threads = Kokkos::DefaultHostExecutionSpace().concurrency();
  context.output() << backend << ", " << ranks << " x " << threads
                   << " ranks x host threads, best of " << request.runs
                   << ". Milliseconds, as setup + solve = total (iterations).\n\n";
  Json json{{"backend", backend}, {"ranks", ranks}, {"threads", threads}, {"rows", Json::array()}};
  Table table(context.output());
  std::string missed;
  for (const auto& problem : cases) {
    const Row row = measure(problem, request);
    print_row(table, row);
    if (is_missed(row)) missed += " " + problem.name;
    json["rows"].push_back(as_json(row));
    if (request.json_file.empty()) continue;
    // After every row, so that a run which is cut short keeps what it has measured.
    io::write_text(context, request.json_file,
                   json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  }
  table.print_means();
  if (!missed.empty())
    context.output() << "- Not solved by Cairn, so in no mean:" << missed << '\n';
  finalize_petsc();
  return missed.empty() ? 0 : 1;
}

}  // namespace
}  // namespace cairn::bench

int main(int argc, char** argv) { return cairn::bench::run_program(argc, argv, cairn::bench::run); }
