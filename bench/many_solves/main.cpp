// bench-many-solves: times 50 steps with reuse and guesses against a new solver at each, and eight
// right-hand sides together against one. Assembly is not timed.
//
//   bench-many-solves [-n POINTS] [-steps N] [-only poisson7:64,elasticity:24]

#include <cairn/gallery/gallery.hpp>

#include "../harness.hpp"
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

// The ways take turns at each step, so that a busy machine slows all alike.
void time_steps(const Context& context, const Run& run, int n, int steps, Options options,
                Table& table) {
  Stepper stepper(context, run, n);
  DistVector<double> x(stepper.matrix().row_layout());
  std::array ways{Way{"New solver", Reuse::rebuild, GuessType::none},
                  Way{"Automatic reuse", Reuse::automatic, GuessType::none},
                  Way{"With guesses", Reuse::automatic, GuessType::fischer}};
  for (int step = 0; step < steps; ++step) {
    const auto b = stepper.assemble(step / 50.0, x);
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
  table.end_row();
}

void time_columns(const Context& context, const ProblemSize& size, const Options& options,
                  Table& table) {
  constexpr int count = 8;
  const auto system = gallery::make(context, size.name, size.n);
  const Solver solver(system.matrix, options);
  const DistMultiVector b(std::vector(count, system.rhs));
  DistMultiVector<double> x(solver.row_layout(), count);
  auto first = x.column(0);
  const double alone =
      best_seconds(context, 3, [&] { static_cast<void>(solver.solve(system.rhs, first)); });
  const double together = best_seconds(context, 2, [&] { solver.solve(b, x); });
  table.add("Problem", detail::text(size.name, " ", size.n));
  table.add("One", milliseconds(alone));
  table.add("Eight", milliseconds(together));
  table.add_ratio("Each / one", together / count / alone);
  table.end_row();
}

int run(int argc, char** argv) {
  constexpr bool is_gpu = detail::is_gpu<DefaultDevice>;
  const Context context(MPI_COMM_WORLD);
  int n = is_gpu ? 128 : 48;
  int steps = 50;
  std::string only = is_gpu ? "poisson7:256,elasticity:80" : "poisson7:80,elasticity:32";
  Options options;
  options.ksp.error_if_not_converged = true;
  OptionTable table;
  table.group("bench-many-solves");
  table.add("-n", n, "The runs' points along each side. The solid has 3/8 as many.", {8});
  table.add("-steps", steps, "The steps of each run.", {0});
  table.add("-only", only, "Gallery problems for eight right-hand sides, as NAME:N,...");
  declare_options(table, options);
  if (!parse_or_help(context, table, argc, argv)) return 0;

  Table columns(context.output());
  for (const auto& size : parse_sizes(only)) time_columns(context, size, options, columns);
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
