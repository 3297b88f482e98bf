#include <numeric>
#include <support/kernel_labels.hpp>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

// Heat flow with a conducting stripe at `centre`. `wind` makes it nonsymmetric.
Reference<double> with_stripe(double centre, double wind = 0) {
  constexpr int n = 32;
  const auto conductivity = [&](GlobalIndex i) {
    return std::abs(static_cast<double>(i % n) - centre) < 4 ? 50.0 : 1.0;
  };
  auto a = scaled(laplacian({n, n, 1}, Walls::neumann, {0, wind, 0}), [&](auto i, auto j) {
    return i == j ? 0 : std::min(conductivity(i), conductivity(j));
  });
  for (GlobalIndex i = 0; i < a.size(); ++i) {
    double sum = 0;
    for (const auto& entry : a.rows[i]) sum += entry.second;
    a(i, i) = 0.01 - sum;
  }
  return a;
}

}  // namespace

TEST_CASE("200 time steps keep, refresh or rebuild in flat memory", "[solver]") {
  const auto context = world();
  const auto matrix = with_stripe(4).distribute(context);
  const auto b = some_vector(matrix.row_layout().global_size());
  Solver solver(matrix, Options::parse("-pc_type gamg"));
  std::int64_t early_peak = 0;
  for (int step = 1; step <= 200; ++step) {
    CAPTURE(step);
    const auto a = with_stripe(4 + 0.12 * step);
    overwrite(matrix, a);
    const Reuse reuse = step % 20 == 0  ? Reuse::rebuild
                        : step % 2 == 0 ? Reuse::refresh
                                        : Reuse::keep;
    solver.update(reuse);
    const auto solved = solve(solver, a, b);
    CHECK(solved.is_solved());
    if (reuse != Reuse::keep) CHECK(solved.iterations <= (reuse == Reuse::rebuild ? 22 : 60));
    if (step == 40) early_peak = context.memory().peak_bytes();
  }
  CHECK(context.memory().peak_bytes() <= early_peak * 11 / 10);
}

TEST_CASE("a refresh takes up new numbers on every level", "[solver]") {
  const std::string options = GENERATE("", "-pc_gamg_keep_patterns", "-pc_gamg_reuse_interpolation",
                                       "-product_policy host");
  auto solid = elasticity({{6, 6, 6}, 3});
  clamp(solid.matrix, solid.unknowns_where([](Point p, int) { return p[0] == 0; }));
  for (const auto& model :
       {Model{with_stripe(9), 0, 1, {}}, Model{with_stripe(9, 3), 0, 1, {}}, solid}) {
    CAPTURE(options, model.block_size);
    const auto context = world();
    const auto matrix =
        model.dimensions > 0 ? model.distribute(context) : model.matrix.distribute(context);
    const auto b = some_vector(model.matrix.size());
    Solver solver(matrix, Options::parse("-pc_type gamg " + options));
    const auto first = solve(solver, model.matrix, b);
    std::vector<std::int64_t> held;
    for (const double factor : {1000.0, 1e-3, 1e30}) {
      // A shift on the way shows whether any level keeps its old numbers.
      for (const double shift : {1.0, 1.5, 1.0}) {
        const auto a =
            scaled(model.matrix, [&](auto i, auto j) { return i == j ? shift * factor : factor; });
        overwrite(matrix, a);
        solver.update(Reuse::refresh);
        const auto solved = solve(solver, a, b);
        CAPTURE(solved.report.method, solved.iterations, first.iterations);
        CHECK(solved.is_solved());
        CHECK(solved.report.levels[1].rows == first.report.levels[1].rows);
        if (shift == 1 && options != "-pc_gamg_reuse_interpolation")
          CHECK(are_like(solved.iterations, first.iterations));
        held.push_back(solved.report.held_bytes);
        if (held.size() > 2) CHECK(held.back() == held[1]);  // the second refresh has made a plan
      }
    }
  }
}

TEST_CASE("a stored zero may become nonzero", "[solver]") {
  const auto full = laplacian({30, 30, 1});
  const auto cut = scaled(full, [](auto i, auto j) { return (i < 450) == (j < 450) ? 1 : 0; });
  const auto b = some_vector(full.size());
  for (const Reuse reuse : {Reuse::keep, Reuse::refresh, Reuse::rebuild}) {
    const auto matrix = cut.distribute(world());
    Solver solver(matrix, Options::parse("-pc_gamg_keep_patterns"));
    overwrite(matrix, full);
    solver.update(reuse);
    CHECK(solve(solver, full, b).is_solved());
  }
}

TEST_CASE("a new pattern, a tight budget and a vanished matrix are noticed", "[solver]") {
  const auto context = world();
  const auto wide = laplacian({40, 20, 1});
  const auto tall = laplacian({20, 40, 1});
  const auto b = some_vector(wide.size());
  const auto options = Options::parse("-pc_type gamg -pc_gamg_keep_patterns");
  Solver solver(wide.distribute(context), options);
  CHECK(solve(solver, wide, b).is_solved());

  // As many entries as before, in other places.
  solver.update(tall.distribute(context), Reuse::refresh);
  CHECK(solve(solver, tall, b).x == solve(Solver(tall.distribute(context), options), tall, b).x);
  CHECK_THAT(
      error_of([&] { solver.update(laplacian({5, 5, 1}).distribute(context), Reuse::keep); }),
      contains("sizes 25 and 800"));

  const auto lean = world();
  const auto matrix = wide.distribute(lean);
  const auto rhs = distribute(matrix.row_layout(), b);
  DistVector<double> x(matrix.row_layout());
  Solver squeezed(matrix);
  const auto held = static_cast<double>(squeezed.report().held_bytes);
  for (int step = 1; step <= 24; ++step) {
    lean.memory().set_budget(static_cast<std::int64_t>(held * (1 + 0.06 * step)));
    squeezed.update(Reuse::refresh);
    CHECK(squeezed.solve(rhs, x).converged());
    CHECK(relative_residual(wide, b, gather(x)) <= 1e-8);
  }
}

TEST_CASE("a solve allocates nothing, and every kernel is labelled", "[solver]") {
  static int allocations = 0;
  static int unlabelled = 0;
  namespace tools = Kokkos::Tools::Experimental;
  const auto on_kernel = [](const char* name, std::uint32_t, std::uint64_t*) {
    unlabelled += std::string_view(name).starts_with("cairn::") ||
                          std::string_view(name).starts_with("Kokkos::")
                      ? 0
                      : 1;
  };
  for (const char* options :
       {"", "-ksp_type gmres",
        "-ksp_type bcgs -ksp_initial_guess_nonzero -ksp_constant_null_space"}) {
    const auto context = world();
    const auto a = laplacian({12, 12, 12}, Walls::neumann);
    const auto matrix = a.distribute(context);
    const auto b = distribute(matrix.row_layout(), a * some_vector(a.size()));
    DistVector<double> x(matrix.row_layout());
    tools::set_begin_parallel_for_callback(on_kernel);
    tools::set_begin_parallel_reduce_callback(on_kernel);
    const Solver solver(matrix, Options::parse(options));
    CHECK(solver.solve(b, x).converged());  // Kokkos sizes its own scratch space on first use
    x.fill(0);
    context.memory().set_allocation_hook([](auto, auto) { ++allocations; });
    tools::set_allocate_data_callback(
        [](Kokkos::Tools::SpaceHandle, const char*, const void*, std::uint64_t bytes) {
          allocations += bytes > 0 ? 1 : 0;
        });
    CHECK(solver.solve(b, x).converged());
    tools::set_allocate_data_callback(nullptr);
    tools::set_begin_parallel_for_callback(nullptr);
    tools::set_begin_parallel_reduce_callback(nullptr);
  }
  CHECK(allocations == 0);
  CHECK(unlabelled == 0);
}

TEST_CASE("a named preconditioner of older values is rebuilt if it stalls", "[solver]") {
  const auto plain = laplacian({32, 32, 1});
  const auto matrix = plain.distribute(world());
  const Solver solver(matrix, Options::parse("-pc_type ilu"));
  const auto unit = [](GlobalIndex i) { return std::pow(10.0, 2 * detail::noise(i, 0)); };
  const auto a = scaled(plain, [&](auto i, auto j) { return unit(i) * unit(j); });
  overwrite(matrix, a);
  const auto solved = solve(solver, a, a * some_vector(a.size()));
  CHECK(solved.is_solved());
  CHECK_THAT(solved.report.notes.at(0), contains("from older values"));
}

TEST_CASE("automatic reuse keeps a good preconditioner and renews a bad one", "[solver]") {
  const double wind = GENERATE(0.0, 0.5);
  const auto matrix = with_stripe(4, wind).distribute(world());
  const auto b = some_vector(matrix.row_layout().global_size());
  Solver solver(matrix);
  const int fresh = solve(solver, with_stripe(4, wind), b).iterations;
  int setups = 0;
  const auto step = [&](const Reference<double>& a) {
    overwrite(matrix, a);
    const auto labels = kernels_of([&] { solver.update(Reuse::automatic); });
    setups += matrix.context().comm().any(labels.contains("cairn::sliced::fill"));
    const auto solved = solve(solver, a, b);
    CHECK(solved.is_solved());
    return solved.iterations;
  };

  for (int i = 1; i <= 10; ++i)
    step(scaled(with_stripe(4, wind),
                [&](auto row, auto column) { return row == column ? 1 + 1e-7 * i : 1; }));
  CHECK(setups == 0);

  int total = 0;
  for (int i = 1; i <= 40; ++i) total += step(with_stripe(4 + 0.25 * i, wind));
  CHECK(total <= 40 * (2 * fresh));
  CHECK(setups < 30);

  // Here the old one would take hundreds of iterations.
  CHECK(step(with_stripe(27, wind)) <= 2 * fresh + 24);
}

TEST_CASE("a projected guess follows a smooth history, also when A changes", "[solver]") {
  const double wind = GENERATE(0.0, 0.5);
  const auto a0 = laplacian({20, 20, 4}, Walls::dirichlet, {wind, 0, 0});
  const auto matrix = a0.distribute(world());
  Solver solver(matrix, Options::parse("-ksp_guess_type fischer"));
  std::vector<int> iterations;
  for (int step = 0; step < 20; ++step) {
    const double time = 0.01 * step;
    const auto a =
        scaled(a0, [&](auto i, auto j) { return i == j ? 1 + 0.01 * time * (i % 7) : 1; });
    std::vector<double> b(a.size());
    for (GlobalIndex i = 0; i < a.size(); ++i) b[i] = std::sin(0.3 * i * i + time * (i % 5));
    overwrite(matrix, a);
    solver.update(Reuse::automatic);
    const auto solved = solve(solver, a, b);
    CHECK(solved.is_solved());
    iterations.push_back(solved.iterations);
    if (step == 10) CHECK(solve(solver, a, b).iterations == 0);
  }
  CHECK(2 * std::reduce(iterations.begin() + 10, iterations.end()) < 10 * iterations[0]);

  // An unrelated b costs no more than from zero, and another size starts afresh.
  overwrite(matrix, a0);
  CHECK(solve(solver, a0, some_vector(a0.size())).iterations <= iterations[0] + 2);
  const auto other = laplacian({9, 9, 1});
  solver.update(other.distribute(matrix.context()), Reuse::automatic);
  CHECK(solve(solver, other, some_vector(other.size())).is_solved());
}

}  // namespace cairn::test