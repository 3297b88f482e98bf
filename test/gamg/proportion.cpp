// A hierarchy stays in proportion to the matrix, whatever its graph.

#include <cairn/gallery/gallery.hpp>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

void add_far_ties(Reference<double>& a, double weight, double power = 1) {
  std::mt19937 random(2);
  std::uniform_real_distribution<double> uniform;
  const auto size = static_cast<double>(a.size());
  for (GlobalIndex k = 0; k < 5 * a.size(); ++k)
    tie(a, k / 5, static_cast<GlobalIndex>(size * std::pow(uniform(random), power)), weight);
}

Solved<> solve_within(const Reference<double>& a, std::int64_t budget, const std::string& options) {
  return solve(a, detail::text(options, " -memory_budget ", budget));
}

Offset coarse_entries(const SolverReport& report) {
  Offset entries = 0;
  for (const auto& level : report.levels) entries += level.nonzeros;
  return entries - report.levels.front().nonzeros;
}

// A grid of nodes with `size` unknowns, which are tied to all at the same and the next nodes, or
// each to itself.
Reference<double> with_species(int n, int size, bool are_all_tied) {
  const auto grid = laplacian({n, n, 1});
  Reference<double> a(grid.size() * size, grid.size() * size);
  grid.for_each([&](GlobalIndex i, GlobalIndex j, double value) {
    for (int r = 0; r < size; ++r) {
      for (int c = 0; c < size && are_all_tied; ++c) a(i * size + r, j * size + c) = value / size;
      a(i * size + r, j * size + r) += value;
    }
  });
  return a;
}

}  // namespace

TEST_CASE("stored zeros and weak far ties do not swell the hierarchy", "[gamg][large]") {
  const double weight = GENERATE(0.0, 1e-6);
  CAPTURE(weight);
  auto a = laplacian({30, 30, 30});
  const auto plain = solve(a);
  add_far_ties(a, weight);
  const auto free = solve(a);
  CAPTURE(free.report);
  CHECK(free.is_solved());
  CHECK(free.iterations <= plain.iterations + 4);
  CHECK(coarse_entries(free.report) < 2 * coarse_entries(plain.report));
  CHECK(solve_within(a, free.report.held_bytes * 11 / 10, "").is_solved());
}

TEST_CASE("a small level that grows dense keeps its smooth vectors", "[gamg][large]") {
  // Its fourth level has over 100 neighbours to an aggregate.
  const auto system = gallery::make(world(), "stretched", 110);
  DistVector<double> x(system.matrix.row_layout());
  const SolveResult result = Solver(system.matrix).solve(system.rhs, x);
  CHECK(result.converged());
  CHECK(result.iterations <= 28);
}

TEST_CASE("if a budget works, so does every larger one", "[gamg][large]") {
  const std::string options = GENERATE("", "-pc_gamg_keep_patterns");
  const auto a = laplacian({30, 30, 30});
  const auto context = world();
  const auto matrix = a.distribute(context);
  const auto b = distribute(matrix.row_layout(), some_vector(a.size()));
  DistVector<double> x(matrix.row_layout());
  const std::int64_t held = Solver(matrix).report().held_bytes;
  bool has_worked = false;
  for (int percent = 90; percent <= 190; percent += 2) {
    CAPTURE(options, percent);
    context.memory().set_budget(held * percent / 100);
    const auto error = error_of([&] {
      const auto result = Solver(matrix, Options::parse(options)).solve(b, x);
      CHECK(result.converged());
    });
    if (has_worked || percent >= 110) CHECK(error == "no error");
    has_worked = error == "no error";
  }
}

TEST_CASE("random and power-law graphs take memory in proportion", "[gamg][large]") {
  const double power = GENERATE(1, 3);
  for (const int size : {10'000, 100'000}) {
    CAPTURE(power, size);
    Reference<double> a(size, size);
    for (int i = 0; i < size; ++i) a(i, i) = 1e-3;
    add_far_ties(a, 1, power);
    const auto solved = solve(a);
    CAPTURE(solved.report);
    CHECK(solved.is_solved());
    const Offset entries = solved.report.levels.front().nonzeros;
    CHECK(coarse_entries(solved.report) < 3 * entries / 2);
    CHECK(solved.report.peak_bytes < 80 * entries);
  }
}

TEST_CASE("large blocks that are mostly empty are not padded", "[gamg]") {
  const int size = GENERATE(64, 128);
  const auto a = with_species(12, size, false);
  const auto b = some_vector(a.size());
  const auto solved = solve(Solver(a.distribute(world(), size)), a, b);
  CHECK(solved.is_solved());
  CHECK(solved.report.peak_bytes < 2 * solve(a, b).report.peak_bytes);
}

TEST_CASE("full blocks are taken up to a size of 64, and refused above it", "[gamg]") {
  const auto a = with_species(4, 64, true);
  CHECK(solve(Solver(a.distribute(world(), 64)), a, some_vector(a.size())).is_solved());
  const auto matrix = with_species(2, 128, true).distribute(world(), 128);
  CHECK_THAT(error_of([&] { Solver<double>{matrix}; }), contains("at most 64, not 128"));
}

}  // namespace cairn::test
