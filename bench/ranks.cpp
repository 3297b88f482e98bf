// bench-ranks: how much faster all ranks are than one, and how much faster the machine lets them
// be.
//
//   mpiexec -n 2 --bind-to core bench-ranks [-only poisson7:64,tets:40] [-runs 7]
//
// Each problem is solved in turn by one rank while the others sleep, by all ranks together, and by
// each rank for itself. The last needs no messages and repeats no work, so what it loses against
// the first is lost to the memory and caches that the cores share.

#include <cairn/gallery/gallery.hpp>
#include <cairn/solver.hpp>
#include <thread>

#include "harness.hpp"

namespace cairn::bench {
namespace {

/// One problem on some ranks, and the shortest times so far.
class TimedSystem {
 public:
  TimedSystem(MPI_Comm ranks, const ProblemSize& size)
      : context_(ranks), system_(gallery::make(context_, size.name, size.n)) {}

  /// Collective over `waited_for`, whose slowest rank counts.
  void run(const Context& waited_for, const Options& options) {
    DistVector<double> x(system_.matrix.row_layout());
    std::optional<Solver<double>> solver;
    SolveResult result;
    setup =
        std::min(setup, seconds_of(waited_for, [&] { solver.emplace(system_.matrix, options); }));
    solve =
        std::min(solve, seconds_of(waited_for, [&] { result = solver->solve(system_.rhs, x); }));
    if (waited_for.comm().any(!result.converged())) throw Error("a solve did not converge");
    iterations = result.iterations;
  }

  const Context& context() const { return context_; }
  std::string times() const {
    return detail::text(milliseconds(setup), " + ", milliseconds(solve), " (", iterations, ")");
  }

  double setup = std::numeric_limits<double>::infinity();
  double solve = std::numeric_limits<double>::infinity();
  int iterations = 0;

 private:
  Context context_;
  LinearSystem<> system_;
};

/// A barrier at which a rank leaves its core idle.
void sleep_until_all_arrive(const Context& context) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(context.comm().raw(), &request);
  for (int is_done = 0; is_done == 0; std::this_thread::sleep_for(std::chrono::milliseconds(2)))
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
}

void compare(const Context& world, const ProblemSize& size, int runs, const Options& options,
             Table& table) {
  TimedSystem alone(MPI_COMM_SELF, size);
  TimedSystem copies = alone;
  TimedSystem together(MPI_COMM_WORLD, size);
  for (int run = 0; run < runs; ++run) {
    together.run(world, options);
    // This comes before rank 0's own run, so that a failure is met by all ranks.
    copies.run(world, options);
    if (world.comm().rank() == 0) alone.run(alone.context(), options);
    sleep_until_all_arrive(world);
  }
  const int ranks = world.comm().size();
  table.add("Problem", detail::text(size.name, ":", size.n));
  table.add("One rank", alone.times());
  table.add("All ranks", together.times());
  table.add_ratio("Setup speed-up", alone.setup / together.setup);
  table.add_ratio("Setup limit", ranks * alone.setup / copies.setup);
  table.add_ratio("Solve speed-up", alone.solve / together.solve);
  table.add_ratio("Solve limit", ranks * alone.solve / copies.solve);
  table.end_row();
}

int run(int argc, char** argv) {
  const Context world(MPI_COMM_WORLD);
  std::string only =
      "poisson7:128,poisson27:80,jumps:100,stretched:100,tets:80,elasticity:40,convection:100";
  int runs = 7;
  Options options;
  OptionTable accepted;
  accepted.group("bench-ranks");
  accepted.add("-only", only, "Gallery problems as NAME:N,...");
  accepted.add("-runs", runs, "The fastest of this many runs counts.");
  declare_options(accepted, options);
  if (!parse_or_help(world, accepted, argc, argv)) return 0;
  if (runs < 1) throw Error("-runs must be at least 1");

  world.output() << world.comm().size() << " ranks, best of " << runs
                 << ". Milliseconds, as setup + solve (iterations).\n\n";
  Table table(world.output());
  for (const ProblemSize& size : parse_sizes(only)) compare(world, size, runs, options, table);
  table.print_means();
  return 0;
}

}  // namespace
}  // namespace cairn::bench

int main(int argc, char** argv) { return cairn::bench::run_program(argc, argv, cairn::bench::run); }
