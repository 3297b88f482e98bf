#include <numeric>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

// A Laplacian on a strip of a grid for each rank, with the strip's nodes numbered at random. A
// hub's row has an entry for each node of its strip.
DistCsrMatrix<double> shuffled_strips(const Layout& layout, int width, bool shuffles,
                                      bool has_hub = false) {
  const LocalIndex size = layout.local_size();
  std::vector<LocalIndex> node_at(size);
  std::iota(node_at.begin(), node_at.end(), 0);
  if (shuffles) std::shuffle(node_at.begin(), node_at.end(), std::mt19937(1));
  std::vector<LocalIndex> row_of(size);
  for (LocalIndex i = 0; i < size; ++i) row_of[node_at[i]] = i;

  HostRows<double> rows;
  for (LocalIndex i = 0; i < (has_hub ? size : 0); ++i) {
    rows.columns.push_back(layout.begin() + i);
    rows.values.push_back(1);
  }
  for (const LocalIndex node : node_at) {
    for (const int leap : {-width, -1, 0, 1, width}) {
      const GlobalIndex other = layout.begin() + node + leap;
      if (other < 0 || other >= layout.global_size()) continue;
      rows.columns.push_back(other - other % size + row_of[other % size]);
      rows.values.push_back(leap == 0 ? 4 : -1);
    }
    rows.offsets.push_back(static_cast<Offset>(rows.columns.size()));
  }
  return {layout, layout, rows.offsets, rows.columns, rows.values};
}

}  // namespace

TEST_CASE("renumbering moves rows and columns alike", "[multigrid]") {
  const auto context = world();
  std::mt19937 random(2);
  for (const GlobalIndex size : {0, 3, 2500}) {
    const auto a = random_matrix(size, size, 6, random);
    const auto layout = random_layout(context, size, random);
    const auto matrix = a.distribute(layout, layout).split();
    const auto order = detail::patch_order(context.executor(), matrix.owned);

    std::vector<GlobalIndex> own;
    for (const LocalIndex i : context.executor().download(order)) own.push_back(layout.begin() + i);
    const auto old_index = context.comm().all_gather(own);
    std::vector<GlobalIndex> new_index(size, -1);
    for (GlobalIndex i = 0; i < size; ++i) new_index[old_index[i]] = i;
    REQUIRE(std::count(new_index.begin(), new_index.end(), -1) == 0);
    Reference<double> expected(size, size);
    a.for_each([&](GlobalIndex i, GlobalIndex j, double value) {
      expected(new_index[i], new_index[j]) = value;
    });
    CHECK(difference(DistCsrMatrix<double>(detail::renumbered<DefaultDevice>(matrix, order)),
                     expected) == 0);
  }
}

TEST_CASE("a scattered order is noticed, mended, and never shows in x", "[multigrid]") {
  const auto context = world();
  const Layout layout(context, 100'000);
  CHECK(!detail::is_scattered<DefaultDevice>(shuffled_strips(layout, 20'000, false).split()));
  auto a = shuffled_strips(layout, 400, true);
  REQUIRE(detail::is_scattered<DefaultDevice>(a.split()));
  CHECK(!detail::is_scattered<DefaultDevice>(detail::renumbered<DefaultDevice>(
      a.split(), detail::patch_order(context.executor(), a.split().owned))));

  const auto expected = some_vector(layout.global_size());
  DistVector<double> b(layout);
  DistVector<double> x(layout);
  a.apply(distribute(layout, expected), b);
  Solver solver(a, Options::parse("-ksp_rtol 1e-10"));
  // A kept preconditioner is applied under CG in double, which takes another way through the order.
  for (const Reuse reuse : {Reuse::refresh, Reuse::keep}) {
    solver.update(reuse);
    CHECK(solver.solve(b, x).iterations < 28);
    CHECK(difference(gather(x), expected) < 1e-6);
  }
}

TEST_CASE("a row that is tied to all others does not spoil the new order", "[multigrid]") {
  const auto context = world();
  const auto a = shuffled_strips(Layout(context, 100'000), 400, true, true).split();
  CHECK(!detail::is_scattered<DefaultDevice>(
      detail::renumbered<DefaultDevice>(a, detail::patch_order(context.executor(), a.owned))));
}

}  // namespace cairn::test
