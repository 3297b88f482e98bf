// Refreshes that follow a stored plan.

#include <cairn/product/detail/products.hpp>
#include <numeric>
#include <support/kernel_labels.hpp>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

Reference<double> with_random_values(const Reference<double>& matrix, std::mt19937& random) {
  return scaled(matrix, [&](auto, auto) { return std::exp(3 * random_value(random)); });
}

}  // namespace

TEST_CASE("a planned triple product follows its factors' values", "[product]") {
  // The last has rows too long for slots of one byte.
  const auto [fine, coarse, longest] =
      GENERATE(std::tuple{3, 2, 2U}, std::tuple{900, 120, 4U}, std::tuple{2000, 400, 6U},
               std::tuple{300, 400, 22U});
  CAPTURE(fine, coarse, longest);
  const auto context = world();
  std::mt19937 random(5);
  const Layout rows = random_layout(context, fine, random);
  const Layout columns = random_layout(context, coarse, random);
  auto a = random_matrix(fine, fine, longest, random);
  auto p = random_matrix(fine, coarse, longest, random);
  detail::Products<double, DefaultDevice> products(context, ProductPolicy::automatic);
  products.trust_old_patterns();

  for (const bool sends_sums : {false, true}) {
    detail::ProductPlan plan;
    detail::EntryMap map;
    std::optional<detail::SplitMatrix<double>> r;
    std::optional<detail::SplitMatrix<double>> result;
    for (int round = 0; round < 3; ++round) {
      CAPTURE(sends_sums, round);
      a = with_random_values(a, random);
      p = with_random_values(p, random);
      const auto given_a = a.distribute(rows, rows).split();
      const auto given_p = p.distribute(rows, columns).split();
      context.comm().collectively([&] {
        r = products.transpose(given_p, true, r ? &*r : nullptr, &map);
        result =
            products.triple_product(*r, given_a, given_p, sends_sums ? &given_p.ghost : nullptr,
                                    result ? &*result : nullptr, {nullptr, &plan});
      });
      CHECK(difference(DistCsrMatrix<double>(*r), p.transposed()) == 0);
      CHECK(difference(DistCsrMatrix<double>(*result), p.transposed() * (a * p)) < 1e-12);
    }
    CHECK((fine < 100 || context.comm().any(plan.steps.has_value())));
    if (longest > 20 && context.comm().size() == 1)
      CHECK_FALSE(plan.steps->r_times_ap.owned.is_narrow());
  }
}

TEST_CASE("a planned refresh searches nothing, and ends as a first one does", "[product]") {
  const double wind = GENERATE(0.0, 1.5);
  const bool is_scattered = GENERATE(false, true);
  CAPTURE(wind, is_scattered);
  const auto context = world();
  context.thresholds().renumbering_rows = 10;
  context.thresholds().cached_distance = is_scattered ? 2 : 1'000'000;
  std::mt19937 random(6);
  auto a = laplacian({14, 13, 12}, Walls::dirichlet, {wind, 0, 0});
  std::vector<GlobalIndex> place(a.size());
  std::iota(place.begin(), place.end(), 0);
  if (is_scattered) std::shuffle(place.begin(), place.end(), random);
  const auto first = permuted(a, place);
  const auto b = some_vector(a.size());
  const auto matrix = first.distribute(context);
  Solver planned(matrix, Options::parse("-pc_type gamg -pc_gamg_keep_patterns"));

  for (int round = 0; round < 3; ++round) {
    overwrite(matrix, first);
    Solver unplanned(matrix, Options::parse("-pc_type gamg"));
    for (GlobalIndex i = 0; i + 1 < a.size(); i += 2 + round) {
      if (a.rows[i].contains(i + 1)) tie(a, i, i + 1, 1 + random_value(random));
    }
    const auto changed = permuted(a, place);
    overwrite(matrix, changed);
    unplanned.update(Reuse::refresh);
    const auto kernels = kernels_of([&] { planned.update(Reuse::refresh); });
    CHECK(kernels.contains("cairn::plan::follow"));
    // What other ranks need is still merged, and transposed.
    for (const char* search : {"cairn::merge::rows", "cairn::look_up_blocks",
                               "cairn::sliced::survey", "cairn::renumber::copy"})
      CHECK((context.comm().size() > 1 || !kernels.contains(search)));
    const auto solved = solve(planned, changed, b);
    const auto expected = solve(unplanned, changed, b);
    CHECK(solved.is_solved());
    CHECK(are_like(solved.iterations, expected.iterations));
    CHECK(difference(solved.x, expected.x) < 1e-7);
  }
}

}  // namespace cairn::test
