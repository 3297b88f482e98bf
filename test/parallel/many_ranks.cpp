#include <cairn/gallery/gallery.hpp>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

constexpr const char* stays = " -pc_gamg_process_eq_limit 0";

Model clamped_block() {
  auto model = elasticity({{9, 6, 6}, 3});
  clamp(model.matrix, model.unknowns_where([](Point p, int /*component*/) { return p[0] == 0; }));
  return model;
}

/// The 7-point Laplacian with a cube of edge^3 nodes on each of side^3 ranks.
DistCsrMatrix<double> cubes(const Context& context, int side, int edge) {
  const auto index_of = [&](Extent node) {
    GlobalIndex rank = 0;
    GlobalIndex inside = 0;
    for (const int x : node) {
      rank = rank * side + x / edge;
      inside = inside * edge + x % edge;
    }
    return rank * edge * edge * edge + inside;
  };
  const int rank = context.comm().rank();
  HostRows<double> rows;
  for (int i = 0; i < edge * edge * edge; ++i) {
    const Extent node{rank / side / side * edge + i / edge / edge,
                      rank / side % side * edge + i / edge % edge, rank % side * edge + i % edge};
    for (int k = 0; k < 7; ++k) {
      Extent other = node;
      const int x = other[k % 3] += k / 3 == 2 ? 0 : k / 3 * 2 - 1;
      if (x < 0 || x >= side * edge) continue;
      rows.columns.push_back(index_of(other));
      rows.values.push_back(other == node ? 6 : -1);
    }
    rows.offsets.push_back(static_cast<Offset>(rows.columns.size()));
  }
  return {context, rows.offsets, rows.columns, rows.values};
}

}  // namespace

TEST_CASE("coarse levels move onto fewer ranks, and solve as before", "[parallel][many-ranks]") {
  const std::string options =
      GENERATE("", "-pc_mg_cycle_type w -pc_mg_precision full", "-pc_mg_levels 2");
  const int ranks = world().comm().size();
  const std::vector<Model> models{clamped_block(),
                                  {laplacian({16, 16, 16}), 3, 1, {}},
                                  {laplacian({40, 40, 1}, Walls::dirichlet, {3, 1, 0}), 2, 1, {}}};
  for (const Model& model : models) {
    const auto run = [&](const std::string& more) {
      const std::string all = detail::text(options, " -pc_gamg_coarse_eq_limit 20 ", more);
      return model.block_size > 1 ? solve(model, all) : solve(model.matrix, all);
    };
    const auto unmoved = run(stays);
    for (const int limit : {150, 100'000}) {
      for (const bool pins : {false, true}) {
        const auto moved = run(detail::text("-pc_gamg_process_eq_limit ", limit,
                                            " -pc_gamg_cpu_pin_coarse_grids ", pins));
        CAPTURE(options, limit, pins, moved.report, unmoved.report);
        CHECK(moved.is_solved());
        CHECK(are_like(moved.iterations, unmoved.iterations));
        const auto& levels = moved.report.levels;
        CHECK(levels.at(1).nonzeros == unmoved.report.levels.at(1).nonzeros);
        CHECK(levels[0].ranks == ranks);
        for (std::size_t depth = 1; depth < levels.size(); ++depth) {
          const LevelReport& level = levels[depth];
          CHECK((level.ranks == 1 || level.rows >= GlobalIndex{limit} * level.ranks));
          CHECK(level.is_on_host == (pins && (levels[depth - 1].is_on_host ||
                                              level.rows < GlobalIndex{limit} * ranks)));
          CHECK(level.product.has_value());
          CHECK(level.held_bytes > 0);
          CHECK_FALSE(level.smoother.empty());
        }
      }
    }
  }
}

TEST_CASE("levels move from any split of the rows, and refresh there", "[parallel][many-ranks]") {
  const std::string options =
      GENERATE("-pc_gamg_process_eq_limit 100",
               "-pc_gamg_process_eq_limit 5000 -pc_gamg_cpu_pin_coarse_grids");
  const auto context = world();
  const int rank = context.comm().rank();
  const int last = context.comm().size() - 1;
  const auto a = laplacian({14, 14, 14});
  const auto changed =
      scaled(a, [](GlobalIndex i, GlobalIndex j) { return i == j ? 1010.0 : 1000.0; });
  const auto b = some_vector(a.size());
  const auto alone = solve(Solver(changed.distribute(Context(MPI_COMM_SELF))), changed, b);
  std::mt19937 random(9);
  for (const auto& layout :
       {Layout(context, rank == last ? a.size() : 0), Layout::even(context, a.size()),
        random_layout(context, a.size(), random)}) {
    Solver solver(a.distribute(layout, layout),
                  Options::parse(options + " -pc_gamg_coarse_eq_limit 10"));
    std::vector<std::int64_t> held;
    for (const auto* matrix : {&a, &changed, &a, &changed}) {
      solver.update(matrix->distribute(layout, layout), Reuse::refresh);
      held.push_back(context.memory().held_bytes() +
                     context.at(detail::Place::host).memory().held_bytes());
    }
    const auto solved = solve(solver, changed, b);
    CAPTURE(options, solved.report);
    CHECK(solved.is_solved());
    CHECK(solved.iterations <= alone.iterations + 2);
    CHECK(held[3] == held[1]);  // the second refresh has made a plan
  }
  CHECK(context.at(detail::Place::host).memory().held_bytes() == 0);
}

TEST_CASE("a failure among the few ranks of a coarse level reaches all", "[parallel]") {
  const auto context = world();
  const auto& comm = context.comm();
  const auto matrix = laplacian({10, 10, 10}).distribute(context);
  const auto options = Options::parse(
      "-pc_gamg_process_eq_limit 40 -pc_gamg_coarse_eq_limit 5 -pc_gamg_cpu_pin_coarse_grids");
  MemoryAccount& memory = context.at(detail::Place::host).memory();
  std::int64_t allocations = 0;
  memory.set_allocation_hook([&](auto, auto) { ++allocations; });
  static_cast<void>(Solver(matrix, options));
  const std::int64_t most = comm.max(allocations);
  CHECK(most > 10);
  for (std::int64_t k = 0; k < most; k += 3) {
    std::int64_t made = 0;
    // Setup tries twice, so the failure must last.
    memory.set_allocation_hook([&](std::string_view label, std::int64_t bytes) {
      if (comm.rank() == 0 && ++made > k) memory.refuse(label, bytes, 0);
    });
    const std::string error = error_of([&] { static_cast<void>(Solver(matrix, options)); });
    CHECK_THAT(error, contains("out of memory"));
    CHECK(error.find("on rank") == error.rfind("on rank 0"));
    CHECK(memory.held_bytes() == 0);
  }
}

TEST_CASE("iterations hardly rise with the ranks, however they cut", "[parallel][ranks]") {
  const auto iterations = [](const Context& context, const std::string& name) {
    // The ranks own layers in z, so this one's strong edges cross them.
    const auto across = [&] {
      auto a = scaled(laplacian({8, 8, 64}), [](GlobalIndex i, GlobalIndex j) {
        return std::abs(i - j) == 64 ? 1000 : 1;
      });
      for (GlobalIndex i = 0; i < a.size(); ++i) a(i, i) = 2004;
      const auto matrix = a.distribute(context);
      return LinearSystem<>{matrix, gallery::suite_vector(matrix.row_layout())};
    };
    const auto system =
        name == "across" ? across() : gallery::make(context, name, name == "elasticity" ? 8 : 16);
    DistVector<double> x(system.rhs.layout());
    const SolveResult result = Solver(system.matrix).solve(system.rhs, x);
    CHECK(result.converged());
    return result.iterations;
  };
  auto names = gallery::names();
  names.emplace_back("across");
  for (const auto& name : names) {
    CAPTURE(name);
    CHECK(iterations(world(), name) <= 1.2 * iterations(Context(MPI_COMM_SELF), name) + 1);
  }
}

TEST_CASE("twenty runs give the same bits, on either product path", "[parallel]") {
  const bool is_on_one_gpu = detail::is_gpu<DefaultDevice> && world().comm().size() == 1;
  const auto filling = static_cast<int>(std::cbrt(8 * detail::threads_to_fill_a_gpu));
  const auto system = gallery::make(world(), "jumps", is_on_one_gpu ? filling : 16);
  for (const auto& [options, runs] : {std::pair{"", 20}, std::pair{"-product_policy host", 2}}) {
    std::vector<double> first;
    for (int run = 0; run < runs; ++run) {
      DistVector<double> x(system.rhs.layout());
      CHECK(Solver(system.matrix, Options::parse(options)).solve(system.rhs, x).converged());
      if (run == 0) first = x.to_host();
      CHECK((x.to_host() == first));
    }
  }
}

// Hidden, since it needs 64 ranks or more. It prints the logs that docs/scaling.md quotes.
TEST_CASE("with fixed work a rank, the busiest rank's counts stay flat", "[.weak-scaling]") {
  const auto context = world();
  const auto report_on = [&](int side) {
    MPI_Comm part = MPI_COMM_NULL;
    const bool takes_part = context.comm().rank() < side * side * side;
    MPI_Comm_split(MPI_COMM_WORLD, takes_part ? 0 : MPI_UNDEFINED, 0, &part);
    if (!takes_part) return SolverReport{};
    const auto matrix = cubes(Context(part), side, 24);
    MPI_Comm_free(&part);
    const Solver solver(matrix, Options::parse("-ksp_view -log_view -ksp_converged_reason"));
    DistVector<double> x(matrix.row_layout());
    CHECK(solver.solve(gallery::suite_vector(matrix.row_layout()), x).converged());
    return solver.report();
  };
  REQUIRE(context.comm().size() >= 64);
  const SolverReport few = report_on(3);
  for (int side = 4; side * side * side <= context.comm().size(); ++side) {
    const SolverReport many = report_on(side);
    if (context.comm().rank() > 0) continue;
    CHECK(many.peak_bytes <= 1.2 * few.peak_bytes);
    // A coarse level may gain ranks, but never more traffic than the busiest level had before.
    for (const LogRow& row : many.log.rows) {
      double messages = 0;
      double bytes = 0;
      for (const LogRow& old : few.log.rows) {
        if (old.phase != row.phase) continue;
        messages = std::max(messages, static_cast<double>(old.messages) / old.calls);
        bytes = std::max(bytes, static_cast<double>(old.message_bytes) / old.calls);
      }
      if (row.phase != "setup/coarsen" && row.phase != "solve/cycle") continue;
      CAPTURE(side, row.phase, row.level.value_or(0));
      CHECK(row.messages <= 1.2 * messages * row.calls);
      CHECK(row.message_bytes <= 1.2 * bytes * row.calls);
    }
  }
}

}  // namespace cairn::test
