// Triple products whose rows a sample misjudges, and those large enough to go in batches.

#include <cairn/gallery/gallery.hpp>
#include <cairn/product/product.hpp>
#include <support/catch.hpp>
#include <support/kernel_labels.hpp>
#include <support/reference.hpp>
#include <support/world.hpp>

namespace cairn::test {

TEST_CASE("a few rows far longer than the rest do not upset a triple product", "[product]") {
  const auto context = world();
  const GlobalIndex filling = detail::threads_to_fill_a_gpu / 3 * context.comm().size();
  const GlobalIndex size = std::max<GlobalIndex>(6000, detail::is_gpu<DefaultDevice> ? filling : 0);
  // Past a GPU's first tables, past the room that the sample suggests, nearly filling its last
  // tables, and past any loose row.
  for (const GlobalIndex length : {60, 1300, 2400, 5000}) {
    CAPTURE(length);
    std::mt19937 random(7);
    Reference<double> identity(size, size);
    auto a = random_matrix(size, size, 2, random);
    for (GlobalIndex i = 0; i < size; ++i) identity(i, i) = 1;
    for (const GlobalIndex row : {size / 7, size / 2, size - 2}) {
      for (GlobalIndex k = 0; k < length; ++k) a(row, (row + k) % size) = random_value(random);
    }
    const auto one = identity.distribute(context);
    CHECK(difference(rap(one, a.distribute(context), one), a) == 0);
  }
}

TEST_CASE("long left rows that are cut into parts give the same triple product", "[product]") {
  const auto context = world();
  context.thresholds().cut_product_entries = 0;
  const GlobalIndex size = GlobalIndex{500} * context.comm().size();
  std::mt19937 random(8);
  auto r = random_matrix(size / 10, size, 3, random);
  auto a = random_matrix(size, size, 3, random);
  const auto p = random_matrix(size, size / 10, 2, random);
  for (GlobalIndex k = 0; k < size; ++k) {
    r(0, k) = r(size / 10 - 1, k) = random_value(random);
    a(size / 2, k) = a(size - 1, k) = random_value(random);
  }
  const Layout fine(context, 500);
  const Layout coarse(context, 50);
  const auto kernels = kernels_of([&] {
    CHECK(difference(
              rap(r.distribute(coarse, fine), a.distribute(fine, fine), p.distribute(fine, coarse)),
              r * a * p) < 1e-12);
  });
  CHECK(context.comm().any(kernels.contains("cairn::cut::parts")) == detail::is_gpu<DefaultDevice>);
}

TEST_CASE("a triple product in batches or on threads acts as its factors do", "[product]") {
  const auto context = world();
  const double rows_for_batches =
      detail::is_gpu<DefaultDevice> ? 8 * detail::threads_to_fill_a_gpu : 1e4;
  context.thresholds().product_part_entries = 20 * rows_for_batches;
  const auto n = static_cast<int>(std::cbrt(rows_for_batches * std::min(context.comm().size(), 2)));
  const auto [a, x] = gallery::make(context, "convection", n);
  DistVector<double> expected(x.layout());
  DistVector<double> y(x.layout());
  a.apply(x, expected);
  a.apply(expected, y);
  a.apply_transpose(y, expected);
  ptap(a, a).apply(x, y);
  CHECK(difference(gather(y), gather(expected)) < 1e-13);
}

TEST_CASE("a scalar triple product is merged, and does not count its rows first", "[product]") {
  const auto a = gallery::make(world(), "poisson7", 20).matrix;
  const auto kernels = kernels_of([&] { ptap(a, a); });
  CHECK(kernels.contains("cairn::merge::rows"));
  CHECK_FALSE(kernels.contains("cairn::count_columns"));
}

}  // namespace cairn::test
