// If the solver fits, its setup fits.

#include <cairn/gallery/gallery.hpp>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

struct Run {
  SolveResult result;
  SolverReport report;
  std::vector<double> x;
};

Run run(const LinearSystem<>& system, const std::string& options = "") {
  DistVector<double> x(system.matrix.row_layout());
  const Solver solver(system.matrix, Options::parse(options));
  return {solver.solve(system.rhs, x), solver.report(), gather(x)};
}

void check_same(const Run& actual, const Run& expected) {
  CAPTURE(actual.report);
  CHECK(actual.result.converged());
  CHECK(are_like(actual.result.iterations, expected.result.iterations));
  CHECK(difference(actual.x, expected.x) < 1e-7);
  CHECK(std::ranges::equal(
      actual.report.levels, expected.report.levels,
      [](const auto& a, const auto& b) { return a.rows == b.rows && a.nonzeros == b.nonzeros; }));
}

// Elasticity as a code stores it that drops zeros, so that its blocks are not full.
LinearSystem<> with_ragged_blocks(const Context& context) {
  auto model = elasticity({{8, 8, 8}, 3});
  clamp(model.matrix,
        model.unknowns_where([](Point p, int component) { return p[component] == 0; }));
  const auto matrix = model.distribute(context);
  return {matrix, gallery::suite_vector(matrix.row_layout())};
}

}  // namespace

TEST_CASE("setup fits in 1.1 times what the solver holds", "[gamg]") {
  const std::string name =
      GENERATE("poisson27", "elasticity", "poisson7", "stretched", "convection", "ragged");
  const auto context = world();
  const auto system = name == "ragged"
                          ? with_ragged_blocks(context)
                          : gallery::make(context, name, name == "elasticity" ? 10 : 20);
  const Run free = run(system);
  for (const double share : {1.3, 1.1, 1.0}) {
    CAPTURE(name, share);
    const auto budget =
        static_cast<std::int64_t>(share * static_cast<double>(free.report.held_bytes));
    context.memory().reset_peak();
    const Run tight = run(system, "-memory_budget " + std::to_string(budget));
    check_same(tight, free);
    CHECK(tight.report.peak_bytes <= budget);
  }
  for (const double share : {0.95, 0.6}) {
    const auto budget =
        static_cast<std::int64_t>(share * static_cast<double>(free.report.held_bytes));
    context.memory().set_budget(MemoryAccount::unlimited);
    CHECK_THAT(error_of([&] { run(system, "-memory_budget " + std::to_string(budget)); }),
               contains("bytes are needed and " + std::to_string(budget) + " are available"));
  }
}

TEST_CASE("nothing that a solver keeps lies in the arena", "[gamg][many-ranks]") {
  const std::string name = GENERATE("poisson27", "elasticity", "stretched", "convection", "ragged");
  const std::string options =
      GENERATE("", "-mg_levels_pc_type sor", "-pc_gamg_keep_patterns", "-pc_type schwarz");
  CAPTURE(name, options);
  const auto context = world();
  context.thresholds().sparsification_rows = 0;
  auto& pool = context.executor().pool();
  pool.set_policy({4096, 0, 0});
  const auto system =
      name == "ragged" ? with_ragged_blocks(context) : gallery::make(context, name, 10);
  bool was_used = false;
  context.memory().set_allocation_hook(
      [&](std::string_view, std::int64_t) { was_used = was_used || pool.has_arena(); });
  Solver solver(system.matrix, Options::parse(options));
  CHECK(context.comm().any(was_used) == options.empty());
  DistVector<double> x(system.matrix.row_layout());
  for (const Reuse next : {Reuse::refresh, Reuse::rebuild, Reuse::keep}) {
    CHECK_FALSE(pool.has_arena());
    CHECK(solver.solve(system.rhs, x).converged());
    solver.update(next);
  }
  context.memory().set_allocation_hook(nullptr);
}

TEST_CASE("the host policy gives the same hierarchy", "[gamg]") {
  const std::string name = GENERATE("tets", "elasticity", "convection");
  const auto system = gallery::make(world(), name, name == "elasticity" ? 9 : 16);
  const Run on_device = run(system, "-product_policy device");
  for (const char* option :
       {"-product_policy host", "-matptap_backend_cpu", "-matmatmult_backend_cpu 1"}) {
    const Run on_host = run(system, option);
    check_same(on_host, on_device);
    CHECK(on_host.report.levels.back().product == ProductPath::host);
  }
  CHECK(on_device.report.levels.back().product == ProductPath::device);
  CHECK_FALSE(on_device.report.levels.front().product.has_value());
}

TEST_CASE("setup survives or reports the failure of any allocation", "[gamg]") {
  const std::string name = GENERATE("elasticity", "convection");
  const bool keeps_failing = GENERATE(false, true);
  const auto context = world();
  const auto& comm = context.comm();
  auto& memory = context.memory();
  const auto system = gallery::make(context, name, name == "elasticity" ? 4 : 6);
  const auto rows_before = system.matrix.to_host();
  const auto b_before = system.rhs.to_host();
  std::int64_t allocations = 0;
  memory.set_allocation_hook([&](auto, auto) { ++allocations; });
  const Run expected = run(system);
  memory.set_allocation_hook(nullptr);
  const std::int64_t held = memory.held_bytes();
  DistVector<double> x(system.matrix.row_layout());

  int completed = 0;
  int thrown = 0;
  for (int k = 0; k < comm.max(allocations); ++k) {
    CAPTURE(name, keeps_failing, k);
    int made = 0;
    if (comm.rank() == comm.size() / 2) {
      memory.set_allocation_hook([&](std::string_view label, std::int64_t bytes) {
        if (made++ == k || (keeps_failing && made > k)) memory.refuse(label, bytes, 0);
      });
    }
    bool has_thrown = false;
    try {
      const Solver solver(system.matrix);
      const SolveResult result = solver.solve(system.rhs, x);
      CHECK(result.converged());
      CHECK(are_like(result.iterations, expected.result.iterations));
    } catch (const OutOfMemory&) {
      has_thrown = true;
    }
    memory.set_allocation_hook(nullptr);
    ++(has_thrown ? thrown : completed);
    CHECK(comm.any(has_thrown) == has_thrown);
    CHECK(memory.held_bytes() == held + x.local_size() * Offset{sizeof(double)});
    CHECK(context.host_executor().pool().account().held_bytes() == 0);
  }
  CHECK((keeps_failing ? thrown : completed) > 40);
  CHECK(system.matrix.to_host().values == rows_before.values);
  CHECK(system.rhs.to_host() == b_before);
  CHECK(run(system).x == expected.x);
}

TEST_CASE("setup fits beside an application that holds the device", "[gamg]") {
  const auto context = world();
  const auto& comm = context.comm();
  const auto system = gallery::make(context, "poisson27", detail::is_gpu<DefaultDevice> ? 72 : 16);
  const Run free = run(system);
  const std::int64_t wanted = free.report.held_bytes * 11 / 10;

  // Where the back end cannot say what is free, a budget stands for the device.
  using Memory = DefaultDevice::memory_space;
  Kokkos::View<char*, Memory> application;
  comm.barrier();
  const auto free_before = detail::free_bytes<Memory>();
  if (!free_before) context.memory().set_budget(wanted);
  if (free_before && comm.rank() == 0) {
    constexpr std::int64_t driver_allowance = std::int64_t{128} << 20;
    const std::int64_t left =
        comm.size() * (wanted - context.memory().held_bytes() + driver_allowance);
    application = decltype(application)(
        Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("test::application")),
        static_cast<std::size_t>(*free_before - left));
  }
  comm.barrier();
  check_same(run(system), free);

  // With the solver gone, the pool gives back all but a few slabs.
  application = decltype(application)();
  comm.barrier();
  if (free_before)
    CHECK(*free_before - *detail::free_bytes<Memory>() <= comm.size() * (std::int64_t{64} << 20));
}

}  // namespace cairn::test
