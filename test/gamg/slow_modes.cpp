#include <cairn/gamg/gamg.hpp>
#include <support/solve.hpp>

namespace cairn::test {

TEST_CASE("a slender solid with no coordinates gets modes that stand for its rotations",
          "[gamg][large]") {
  const int block_size = GENERATE(1, 3);
  auto beam = elasticity({{120, 4, 4}, 3});
  clamp(beam.matrix, beam.unknowns_where([](Point p, int) { return p[0] == 0; }));
  const auto& a = beam.matrix;
  const auto b = some_vector(a.size());
  auto matrix = a.distribute(world(), 3);
  matrix.set_block_size(block_size);

  Gamg cycle(matrix);
  const auto iterations = [&] {
    return solve(Solver(matrix, cycle, Options::parse("-ksp_rtol 1e-6")), a, b).iterations;
  };
  const int before = iterations();
  REQUIRE(cycle.adapt(matrix));
  const int after = iterations();
  CHECK(3 * after < 2 * before);
  CHECK_FALSE(cycle.can_adapt());

  // A refresh keeps them.
  REQUIRE(cycle.refresh(matrix));
  CHECK(are_like(iterations(), after));
}

}  // namespace cairn::test
