#include <cairn/gamg/detail/aggregation.hpp>
#include <numeric>
#include <support/catch.hpp>
#include <support/models.hpp>
#include <support/world.hpp>

namespace cairn::test {

TEST_CASE("the roots are those that a serial loop takes in order of rank", "[gamg][P5]") {
  using Choice = detail::RootChoice<DefaultDevice>;
  const auto context = world();
  const auto& executor = context.executor();
  const auto graph = laplacian({9, 8, 5});
  const auto matrix = graph.distribute(context);
  const auto& a = matrix.split();
  const detail::StrongGraph strong{
      a.rows, a.owned, a.ghost, a.halo,
      executor.filled<std::uint8_t>("test", a.entries(), detail::Strength::mutual + 1)};

  std::vector<GlobalIndex> order(graph.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [](GlobalIndex i, GlobalIndex j) { return Choice::rank_of(i) > Choice::rank_of(j); });
  for (const int distance : {1, 2}) {
    CAPTURE(distance);
    const auto reach = distance == 1 ? graph : graph * graph;
    std::vector<int> is_root(order.size());
    for (const GlobalIndex i : order) {
      const auto& near = reach.rows[i];
      is_root[i] = std::none_of(near.begin(), near.end(), [&](auto j) { return is_root[j.first]; });
    }

    const auto parents = executor.allocate<LocalIndex>("test", strong.size_with_ghosts());
    Choice(strong, distance).run(parents.data());
    auto found = executor.download(parents.data(), strong.size());
    for (LocalIndex i = 0; i < strong.size(); ++i) found[i] = found[i] == i ? 1 : 0;
    CHECK(context.comm().all_gather(found) == is_root);
  }
}

}  // namespace cairn::test
