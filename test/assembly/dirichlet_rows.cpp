#include <cairn/assembly/dirichlet_rows.hpp>
#include <set>
#include <support/catch.hpp>
#include <support/device.hpp>
#include <support/reference.hpp>
#include <support/world.hpp>

namespace cairn::test {

TEMPLATE_LIST_TEST_CASE("Dirichlet rows named by any rank are imposed as by a serial loop",
                        "[assembly]", DoubleAndComplex) {
  const auto context = world();
  constexpr GlobalIndex size = 40;
  const TestType diagonal = 3;
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const bool is_symmetric = seed % 2 == 1;
    const auto layout = random_layout(context, size, random);
    auto a = random_matrix<TestType>(size, size, 12, random);
    auto b = random_values<TestType>(size, random);
    std::vector<TestType> x(size, std::numeric_limits<double>::quiet_NaN());
    std::set<GlobalIndex> fixed;
    std::vector<GlobalIndex> own{-1};
    for (unsigned k = 0; k < 2 * seed; ++k) {
      const auto i = static_cast<GlobalIndex>(random() % size);
      fixed.insert(i);
      x[i] = a(i, i) = random_value<TestType>(random);
      if (static_cast<int>(k) % context.comm().size() == context.comm().rank()) own.push_back(i);
    }

    auto matrix = a.distribute(layout, layout);
    auto rhs = distribute(layout, b);
    const DirichletRows<TestType> rows(layout, on_device(own));
    if (is_symmetric) {
      rows.impose_symmetrically(matrix, distribute(layout, x), rhs, diagonal);
    } else {
      rows.impose(matrix, distribute(layout, x), rhs, diagonal);
    }

    a.for_each([&](GlobalIndex i, GlobalIndex j, TestType value) {
      if (fixed.contains(i)) {
        a(i, j) = i == j ? diagonal : TestType{};
        b[i] = diagonal * x[i];
      } else if (is_symmetric && fixed.contains(j)) {
        a(i, j) = 0;
        b[i] -= value * x[j];
      }
    });
    CHECK(difference(matrix, a) == 0);
    CHECK(difference(gather(rhs), b) < 1e-14);
  }
}

TEST_CASE("Dirichlet rows that cannot be imposed change nothing", "[assembly]") {
  const auto context = world();
  Reference<> a(4, 4);
  a(0, 0) = a(0, 3) = a(3, 0) = 2;
  auto matrix = a.distribute(context);
  const auto& layout = matrix.row_layout();
  DistVector<double> x(layout);
  DistVector<double> b(layout);
  DistVector<double> longer(Layout::even(context, 5));
  const DirichletRows<double> rows(layout, std::vector<int>{0, 3});
  CHECK_THAT(error_of([&] { rows.impose_symmetrically(matrix, x, b); }),
             contains("row 3 stores no diagonal"));
  CHECK_THAT(error_of([&] { rows.impose(matrix, x, longer); }), contains("sizes 4 and 5"));
  CHECK_THAT(error_of([&] { rows.impose(matrix, b, b); }), contains("are one vector"));
  CHECK_THAT(error_of([&] { DirichletRows<double>(layout, std::vector<int>{4}); }),
             contains("index 4, outside"));
  CHECK(difference(matrix, a) == 0);
}

}  // namespace cairn::test
