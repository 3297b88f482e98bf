// Whatever the caller says of the near-null space is used, or is an error.

#include <numeric>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

using Modes = std::vector<std::vector<double>>;

Model cantilever() {
  auto model = elasticity({{24, 6, 6}, 3});
  for (const auto i : model.unknowns_where([](Point p, int) { return p[0] == 0; }))
    model.matrix(i, i) *= 10;
  return model;
}

// The six rigid motions, and then the same times powers of x.
Modes modes_of(const Model& model, int count) {
  Modes modes(count);
  for (int m = 0; m < count; ++m) {
    for (const Point& p : model.positions) {
      Point motion{};
      const int axis = m % 3;
      motion[axis] = m % 6 < 3 ? 1 : -p[(axis + 1) % 3];
      if (m % 6 >= 3) motion[(axis + 1) % 3] = p[axis];
      const int power = m / 6;
      for (const double part : motion) modes[m].push_back(part * std::pow(p[0], power));
    }
  }
  return modes;
}

DistCsrMatrix<double> with_modes(const Reference<double>& a, const Modes& modes) {
  auto matrix = a.distribute(world());
  std::vector<DistVector<double>> vectors;
  for (const auto& mode : modes) vectors.push_back(distribute(matrix.row_layout(), mode));
  matrix.set_near_null_space(vectors);
  return matrix;
}

void check_as_good(const DistCsrMatrix<double>& matrix, const Reference<double>& a,
                   const Model& with_nodes) {
  const auto solved = solve(Solver(matrix), a, a * some_vector(a.size()));
  CAPTURE(solved.report);
  CHECK(solved.is_solved());
  CHECK(solved.report.levels.size() > 1);
  CHECK(solved.report.notes.empty());
  CHECK(2 * solved.iterations <= 3 * solve(with_nodes).iterations);
}

}  // namespace

TEST_CASE("modes need no block size, in any numbering", "[gamg][large]") {
  const Model model = cantilever();
  const GlobalIndex size = model.matrix.size();
  const std::string numbering = GENERATE("by node", "by component", "with some removed");
  std::vector<GlobalIndex> place(size);
  for (GlobalIndex i = 0, kept = 0; i < size; ++i) {
    const bool is_removed =
        numbering == "with some removed" && i % 3 == 1 && model.positions[i / 3][1] == 0;
    place[i] = numbering == "by component" ? i % 3 * (size / 3) + i / 3 : is_removed ? -1 : kept++;
  }
  const auto a = permuted(model.matrix, place);
  for (const int count : {6, 16}) {
    CAPTURE(numbering, count);
    Modes modes = modes_of(model, count);
    for (auto& mode : modes) {
      const auto by_node = std::exchange(mode, std::vector<double>(a.size()));
      for (GlobalIndex i = 0; i < size; ++i) {
        if (place[i] >= 0) mode[place[i]] = by_node[i];
      }
    }
    check_as_good(with_modes(a, modes), a, model);
  }
}

TEST_CASE("coordinates tell the block size", "[gamg]") {
  const Model model = cantilever();
  const auto layout = Layout::even(world(), model.matrix.size(), 3);
  const auto for_nodes = model.local_coordinates(layout);
  std::vector<double> for_unknowns;
  for (auto point = for_nodes.begin(); point != for_nodes.end(); point += 3) {
    for (int k = 0; k < 3; ++k) for_unknowns.insert(for_unknowns.end(), point, point + 3);
  }
  for (const auto& coordinates : {for_unknowns, for_nodes}) {
    auto matrix = model.matrix.distribute(layout, layout);
    matrix.set_coordinates(3, coordinates);
    CHECK(matrix.block_size() == 3);
    check_as_good(matrix, model.matrix, model);
  }
}

TEST_CASE("nodes with six unknowns get rotations from their coordinates", "[gamg][large]") {
  const Model solid = cantilever();
  Model wide{{2 * solid.matrix.size(), 2 * solid.matrix.size()}, 3, 6, solid.positions};
  solid.matrix.for_each([&](GlobalIndex i, GlobalIndex j, double value) {
    const GlobalIndex row = i / 3 * 6 + i % 3;
    const GlobalIndex column = j / 3 * 6 + j % 3;
    wide.matrix(row, column) = value;
    wide.matrix(row + 3, column + 3) = i == j ? 2 * value : value;
  });
  check_as_good(wide.distribute(world()), wide.matrix, solid);
}

TEST_CASE("a NaN among modes or coordinates is an error", "[gamg]") {
  Model model = cantilever();
  Modes modes = modes_of(model, 6);
  modes[4].back() = std::nan("");
  CHECK_THAT(error_of([&] { Solver(with_modes(model.matrix, modes)); }),
             contains("near-null vector 4 holds NaN"));
  model.positions[5][1] = std::nan("");
  CHECK_THAT(error_of([&] { Solver(model.distribute(world())); }),
             contains("coordinates hold NaN"));
}

}  // namespace cairn::test
