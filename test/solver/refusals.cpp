// A call that is refused leaves everything as it was.

#include <cairn/product/product.hpp>
#include <support/device.hpp>
#include <support/solve.hpp>

namespace cairn::test {

TEST_CASE("vectors that share memory are refused as input and output", "[solver]") {
  const auto matrix = laplacian({12, 12, 1}).distribute(world());
  const Layout& layout = matrix.row_layout();
  const Solver solver(matrix);
  const int size = layout.local_size();
  const auto values = some_vector(GlobalIndex{2} * size);
  const auto memory = on_device(values);
  const auto part = [&](int first) {
    return DistVector<double>(layout, Kokkos::subview(memory, std::pair(first, first + size)));
  };
  const bool is_last = layout.end() == layout.global_size();
  for (const int first : {0, 1, is_last ? size - 1 : size}) {
    CAPTURE(first);
    const auto b = part(0);
    auto x = part(first);
    CHECK_THAT(error_of([&] { static_cast<void>(solver.solve(b, x)); }), contains("b and x"));
    CHECK_THAT(error_of([&] { matrix.apply(b, x); }), contains("its own input"));
    CHECK_THAT(error_of([&] { matrix.apply_transpose(b, x); }), contains("its own input"));
    CHECK(b.to_host() == std::vector(values.begin(), values.begin() + size));
  }
  auto x = part(size);
  CHECK(solver.solve(part(0), x).converged());
}

TEST_CASE("a refused update leaves a product's values", "[product]") {
  const auto context = world();
  const auto narrow = laplacian({60, 1, 1});
  auto wide = scaled(narrow, [](auto, auto) { return 7; });
  wide(58, 3) = 1;
  const auto a = narrow.distribute(context);
  const auto other = wide.distribute(context);
  auto product = multiply(a, a);
  CHECK(error_of([&] { update_multiply(product, other, a); }) != "no error");
  CHECK(difference(product, narrow * narrow) == 0);
  auto triple = ptap(a, a);
  CHECK(error_of([&] { update_ptap(triple, other, a); }) != "no error");
  CHECK(error_of([&] { update_rap(triple, a, other, a); }) != "no error");
  CHECK(difference(triple, narrow * narrow * narrow) == 0);
}

TEST_CASE("a Solver whose constructor throws leaves the budget as it was", "[solver]") {
  const auto context = world();
  const auto a = laplacian({20, 20, 20});
  const auto matrix = a.distribute(context);
  const std::int64_t budget = context.memory().budget();
  const std::int64_t held = context.memory().held_bytes();
  CHECK_THROWS_AS(Solver(matrix, Options::parse("-memory_budget 10K")), OutOfMemory);
  CHECK(context.memory().budget() == budget);
  CHECK(context.memory().held_bytes() == held);
}

}  // namespace cairn::test
