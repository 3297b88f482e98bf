#include <cairn/multigrid/detail/dense_inverse.hpp>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

Reference<double> pseudo_inverse(const Reference<double>& a, int expected_rank) {
  const auto size = static_cast<int>(a.size());
  std::vector<double> entries(a.size() * a.size());
  a.for_each([&](GlobalIndex i, GlobalIndex j, double value) { entries[i * size + j] = value; });
  const auto context = world();
  const auto& executor = context.executor();
  const auto matrix = executor.upload("test::dense", entries);
  const auto result = executor.allocate<double>("test::dense", matrix.size());
  CHECK(detail::pseudo_invert(executor, matrix, size, 1e-10, result) == expected_rank);
  entries = executor.download(result);
  Reference<double> inverse(size, size);
  for (GlobalIndex e = 0; e < a.size() * size; ++e) inverse(e / size, e % size) = entries[e];
  return inverse;
}

}  // namespace

TEST_CASE("the dense inverse pivots past zeros on the diagonal", "[multigrid]") {
  std::mt19937 random(4);
  for (const int size : {2, 31, 33, 150, 340}) {
    Reference<double> a(size, size);
    for (int e = 0; e < size * size; ++e)
      a(e / size, e % size) = e / size == e % size ? 0 : random_value(random) / std::sqrt(size);
    const auto x = some_vector(size);
    CHECK(difference(pseudo_inverse(a, size) * (a * x), x) < 1e-9);
  }
}

TEST_CASE("a singular matrix gets Penrose's inverse", "[multigrid]") {
  std::mt19937 random(5);
  constexpr int size = 60;
  for (const int rank : {59, 54, 3}) {
    CAPTURE(rank);
    Reference<double> left(size, rank);
    Reference<double> right(rank, size);
    for (int e = 0; e < size * rank; ++e) {
      left(e / rank, e % rank) = random_value(random) / 5;
      right(e % rank, e / rank) = random_value(random) / 5;
    }
    const auto a = left * right;
    const auto inverse = pseudo_inverse(a, rank);
    const auto x = some_vector(size);
    CHECK(difference(a * (inverse * (a * x)), a * x) < 1e-6);
    CHECK(difference(inverse * (a * (inverse * x)), inverse * x) < 1e-6);
    CHECK(difference(a * inverse * x, (a * inverse).transposed() * x) < 1e-6);
    CHECK(difference(inverse * a * x, (inverse * a).transposed() * x) < 1e-6);
  }
}

}  // namespace cairn::test
