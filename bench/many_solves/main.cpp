// bench-many-solves: times 50 steps with reuse and guesses against a new solver at each, eight
// right-hand sides together against one, and the lowest modes. hypre runs too if the build found
// it. Assembly is not timed.
//
//   bench-many-solves [-n POINTS] [-steps N] [-only poisson7:64,elasticity:24] [-modes]
//   bench-many-solves -steps 0 -systems FOLDER [-only NAME,...] [-modes]

#include <cairn/gallery/gallery.hpp>

#include "../harness.hpp"
#include "../suite/cases.hpp"
#include "../suite/peers.hpp"
#include "runs.hpp"

namespace cairn::bench {
namespace {

/// One way through a run.
struct Way {
  const char* heading;
  Reuse reuse;
  GuessType guess;
  std::optional<Solver<double>> solver = {};
  double seconds = 0;
  int iterations = 0;
};

/// hypre's way through a run, at one interval between setups.
struct HypreWay {
  int interval;
  StepSolver solve = hypre_for_steps(interval);
  /// Infinite once a step has failed.
  double seconds = 0;
  int iterations = 0;
  double last_residual = 0;

  void step(const LinearSystem<>& system) {
    if (!solve || std::isinf(seconds)) return;
    const auto run = solve(system);
    seconds += run.is_solved() ? run.seconds() : HUGE_VAL;
    iterations += run.iterations;
    last_residual = run.relative_residual;
  }
};

// The ways take turns at each step, so that a busy machine slows all alike.
void time_steps(const Context& context, const Evolution& run, int n, int steps, Options options,
                Table& table) {
  Stepper stepper(context, run, n);
  DistVector<double> x(stepper.matrix().row_layout());
  std::array ways{Way{"New solver", Reuse::rebuild, GuessType::none},
                  Way{"Automatic reuse", Reuse::automatic, GuessType::none},
                  Way{"With guesses", Reuse::automatic, GuessType::fischer}};
  std::array peers{HypreWay{1}, HypreWay{3}, HypreWay{8}, HypreWay{20}};
  for (int step = 0; step < steps; ++step) {
    const auto b = stepper.assemble(step / 50.0, x);
    for (HypreWay& peer : peers) peer.step({stepper.matrix(), b});
    for (Way& way : ways) {
      options.ksp.guess_type = way.guess;
      way.seconds += seconds_of(context, [&] {
        if (way.solver) way.solver->update(way.reuse);
        if (!way.solver) way.solver.emplace(stepper.matrix(), options);
        way.iterations += way.solver->solve(b, x).iterations;
      });
    }
  }
  table.add("Run", run.name);
  table.add("Rows", detail::text(x.global_size()));
  for (const Way& way : ways)
    table.add(way.heading, detail::text(milliseconds(way.seconds), " (", way.iterations, ")"));
  table.add_ratio("With guesses / new", ways.back().seconds / ways.front().seconds);
  if (const auto& best = *std::ranges::min_element(peers, {}, &HypreWay::seconds); best.solve) {
    table.add("hypre", std::isinf(best.seconds)
                           ? detail::text("fails, with a residual of ", std::setprecision(2),
                                          best.last_residual)
                           : detail::text(milliseconds(best.seconds), " (", best.iterations, ")"));
    table.add("Its interval", detail::text(best.interval));
    table.add_ratio("hypre / with guesses",
                    std::isinf(best.seconds) ? std::nullopt
                                             : std::optional(best.seconds / ways.back().seconds));
  }
  table.end_row();
}

std::string name_of(const Case& problem) {
  return problem.n ? detail::text(problem.name, " ", *problem.n) : problem.name;
}

void time_columns(const Context& context, const Case& problem, const Options& options,
                  Table& table) {
  constexpr int count = 8;
  const auto system = problem.make(context);
  const Solver solver(system.matrix, options);
  const DistMultiVector b(std::vector(count, system.rhs));
  DistMultiVector<double> x(solver.row_layout(), count);
  auto first = x.column(0);
  const double alone =
      best_seconds(context, 3, [&] { static_cast<void>(solver.solve(system.rhs, first)); });
  const double together = best_seconds(context, 2, [&] { solver.solve(b, x); });
  table.add("Problem", name_of(problem));
  table.add("One", milliseconds(alone));
  table.add("Eight", milliseconds(together));
  table.add_ratio("Each / one", together / count / alone);
  table.end_row();
}

// The mass matrix is the identity.
void time_modes(const Context& context, const Case& problem, Options options, Table& table) {
  options.eps.nev = 10;
  options.eps.tol = options.eps.tol.value_or(1e-6);
  const auto matrix = problem.make(context).matrix;
  std::optional<EigenResult<double>> modes;
  const double seconds = seconds_of(context, [&] { modes = EigenSolver(matrix, options).solve(); });
  if (!modes->converged()) throw Error(name_of(problem) + ": " + modes->advice);
  table.add("Problem", name_of(problem));
  table.add("Ten modes", detail::text(milliseconds(seconds), " (", modes->iterations, ")"));
  if (const auto peer = hypre_modes(matrix, options.eps.nev, *options.eps.tol)) {
    double difference = 0;
    for (int j = 0; j < options.eps.nev; ++j)
      difference = std::max(difference, std::abs(peer->values[j] / modes->values[j] - 1));
    table.add("hypre",
              detail::text(milliseconds(peer->run.seconds()), " (", peer->run.iterations, ")"));
    table.add_ratio("hypre / Cairn", peer->run.seconds() / seconds);
    table.add("Eigenvalues differ by", detail::text(std::setprecision(1), difference));
  }
  table.end_row();
}

int run(int argc, char** argv) {
  constexpr bool is_gpu = detail::is_gpu<DefaultDevice>;
  const Context context(MPI_COMM_WORLD);
  int n = is_gpu ? 128 : 48;
  int steps = 50;
  std::string only;
  std::string systems;
  bool finds_modes = false;
  Options options;
  options.ksp.error_if_not_converged = true;
  OptionTable table;
  table.group("bench-many-solves");
  table.add("-n", n, "The runs' points along each side. The solid has 3/8 as many.", {8});
  table.add("-steps", steps, "The steps of each run.", {0});
  table.add(
      "-only", only,
      "The problems for eight right-hand sides: the gallery's as NAME:N,..., or else NAME,...");
  table.add("-systems", systems, "Takes them from this folder, as bench-suite does.");
  table.add("-modes", finds_modes, "Also finds their ten lowest modes.");
  declare_options(table, options);
  if (!parse_or_help(context, table, argc, argv)) return 0;

  const char* usual = is_gpu ? "poisson7:256,elasticity:80" : "poisson7:80,elasticity:32";
  const auto cases = context.comm().collectively([&] {
    return systems.empty() ? suite_cases(only.empty() ? usual : only)
                           : select_cases(system_cases(context, systems, true), only);
  });
  Table columns(context.output());
  for (const Case& problem : cases) time_columns(context, problem, options, columns);
  if (finds_modes) {
    context.output() << '\n';
    Table modes(context.output());
    for (const Case& problem : cases) time_modes(context, problem, options, modes);
  }
  if (steps == 0) return 0;
  context.output() << '\n';
  Table runs(context.output());
  time_steps(context, rising_bubble(n), n, steps, options, runs);
  time_steps(context, nonlinear_heat(n), n, steps, options, runs);
  time_steps(context, softening_block(), 3 * n / 8, steps, options, runs);
  return 0;
}

}  // namespace
}  // namespace cairn::bench

int main(int argc, char** argv) { return cairn::bench::run_program(argc, argv, cairn::bench::run); }
