#include <support/device.hpp>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

// Each cell has a coefficient from 1 to 10, and a face the harmonic mean of its two.
Reference<double> with_random_cells(const Reference<double>& grid, unsigned seed) {
  std::mt19937 random(seed);
  auto cells = random_values(grid.size(), random);
  for (double& cell : cells) cell = 5.5 + 4.5 * cell;
  auto a = scaled(grid, [](auto, auto) { return 0; });
  grid.for_each([&](GlobalIndex i, GlobalIndex j, double value) {
    a(i, i) += value * cells[i];
    if (j < i) tie(a, i, j, 2 / (1 / cells[i] + 1 / cells[j]));
  });
  return a;
}

}  // namespace

TEST_CASE("a refresh with uneven values does about as well as a new setup", "[solver]") {
  const std::string options = GENERATE("", "-pc_gamg_keep_patterns");
  const auto grid = laplacian({40, 40, 40});
  const auto b = some_vector(grid.size());
  const auto matrix = grid.distribute(world());
  Solver solver(matrix, Options::parse(options));
  for (const unsigned seed : {1, 2}) {
    CAPTURE(options, seed);
    const auto a = with_random_cells(grid, seed);
    overwrite(matrix, a);
    solver.update(Reuse::refresh);
    const auto refreshed = solve(solver, a, b);
    CHECK(refreshed.is_solved());
    CHECK(refreshed.report.notes.empty());
    CHECK(2 * refreshed.iterations <= 3 * solve(a, b).iterations);
  }
}

TEST_CASE("values that change with no update are solved for as they now are", "[solver]") {
  const int n = GENERATE(12, 30);
  const auto plain = laplacian({n, n, n});
  auto penalised = plain;
  for (GlobalIndex i = 0; i < GlobalIndex{n} * n; ++i) penalised(i, i) += 1e10;
  auto spoilt = plain;
  spoilt(7, 8) = std::nan("");
  const auto truth = some_vector(plain.size());
  const auto matrix = plain.distribute(world());
  const Solver solver(matrix);
  for (const auto& a : {penalised, plain, with_random_cells(plain, 1), penalised}) {
    overwrite(matrix, a);
    const auto solved = solve(solver, a, a * truth);
    CHECK(solved.is_solved());
    CHECK(difference(solved.x, truth) < 1e-4);
    overwrite(matrix, spoilt);
    CHECK(solve(solver, a, truth).reason == Reason::diverged_nanorinf);
  }
}

TEST_CASE("a solver that was set up on a NaN works once that has gone", "[solver]") {
  const auto a = laplacian({20, 20, 1});
  auto spoilt = a;
  spoilt(3, 3) = std::nan("");
  const auto matrix = spoilt.distribute(world());
  const Solver solver(matrix);
  overwrite(matrix, a);
  CHECK(solve(solver, a, some_vector(a.size())).is_solved());
}

TEST_CASE("changes to an adopted block with unsorted rows are seen", "[solver]") {
  using Block = DistCsrMatrix<double>::LocalMatrix;
  constexpr int pairs = 100;
  const Layout layout(world(), GlobalIndex{2} * pairs);
  std::vector<Offset> offsets{0};
  std::vector<LocalIndex> columns;
  std::vector<double> values;
  for (int i = 0; i < 2 * pairs; ++i) {
    columns.insert(columns.end(), {i, i ^ 1});
    values.insert(values.end(), {3, -1});
    offsets.push_back(columns.size());
  }
  const auto given = on_device(values);
  const Block owned("test::owned", 2 * pairs, 2 * pairs, values.size(), given, on_device(offsets),
                    on_device(columns));
  const DistCsrMatrix<double> matrix(layout, layout, owned, Block{}, {});
  const Solver solver(matrix);
  for (std::size_t k = 0; k < values.size(); k += 2) values[k] = 5;
  Kokkos::deep_copy(given, on_device(values));

  const std::vector ones(layout.global_size(), 1.0);
  DistVector<double> y(layout);
  DistVector<double> x(layout);
  matrix.apply(distribute(layout, ones), y);
  CHECK(gather(y) == std::vector(ones.size(), 4.0));
  CHECK(solver.solve(y, x).converged());
  CHECK(difference(gather(x), ones) < 1e-7);
}

}  // namespace cairn::test
