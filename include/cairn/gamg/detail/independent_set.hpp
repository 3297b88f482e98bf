#pragma once

#include <cairn/gamg/detail/strong_graph.hpp>

namespace cairn::detail {

/// A node's standing while roots are chosen. Between the two ends lie the candidates' priorities.
struct Standing {
  static constexpr std::uint32_t out = 0;
  static constexpr std::uint32_t root = 0xffffffffU;

  KOKKOS_INLINE_FUNCTION static std::uint32_t candidate(GlobalIndex node) {
    return 1 + hash(node, 0) / 2;
  }
};

/// The highest of a node's own value and those of its mutually strong neighbours.
template <class RowLanes>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t highest_nearby(const RowLanes& lanes, const Edges& edges,
                                                         const std::uint32_t* values,
                                                         LocalIndex i) {
  return larger(values[i], lanes.template max<std::uint32_t>(edges.count(), [&](int k) {
    const std::uint32_t value = values[edges.node(k)];
    return edges.is_mutual(k) ? value : Standing::out;
  }));
}

/// Collective. Chooses roots that lie more than `distance` (1 or 2) strong edges apart, and
/// returns the Standing of each owned and ghost node.
///
/// In each round the candidates that outrank all others within reach become roots. Priorities
/// depend on global indices alone, so the roots depend neither on the partition nor on timing.
/// The last few candidates would take many rounds, and are left undecided.
template <class Device>
Array<std::uint32_t> choose_roots(const StrongGraph& graph, int distance) {
  constexpr int rounds = 10;
  const auto& context = graph.nodes.context();
  const auto& executor = context.executor<Device>();
  const StrongGraph::Ref g = graph.ref();
  const RowShape shape = graph.row_shape();
  HaloExchange<std::uint32_t, Device> halo(context, *graph.halo);
  const auto standings =
      executor.template allocate<std::uint32_t>("cairn::gamg::standing", graph.size_with_ghosts());
  const auto nearest =
      executor.template allocate<std::uint32_t>("cairn::gamg::nearby", graph.size_with_ghosts());
  std::uint32_t* standing = standings.data();
  std::uint32_t* nearby = nearest.data();
  const GlobalIndex first = graph.nodes.begin();
  for_each_row(
      executor, "cairn::gamg::roots::candidates", graph.size(), shape,
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const Edges edges = g.edges(i);
        const int strongest =
            lanes.template max<int>(edges.count(), [&](int k) { return int{edges.strength[k]}; });
        lanes.once([&] {
          standing[i] =
              strongest >= Strength::mutual ? Standing::candidate(first + i) : Standing::out;
          nearby[i] = Standing::candidate(first + i);
        });
      });
  for (int round = 0; round < rounds; ++round) {
    halo.update_ghosts(standing, graph.size());
    for_each_row(
        executor, "cairn::gamg::roots::spread", graph.size(), shape,
        CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
          // Neither end of the scale can change again.
          if (nearby[i] == Standing::out || nearby[i] == Standing::root) return;
          const std::uint32_t highest =
              distance == 1 ? standing[i] : highest_nearby(lanes, g.edges(i), standing, i);
          lanes.once([&] { nearby[i] = highest; });
        });
    halo.update_ghosts(nearby, graph.size());
    for_each_row(
        executor, "cairn::gamg::roots::decide", graph.size(), shape,
        CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
          const std::uint32_t own = standing[i];
          if (own == Standing::out || own == Standing::root) return;
          const std::uint32_t highest = nearby[i] == Standing::root
                                            ? Standing::root
                                            : highest_nearby(lanes, g.edges(i), nearby, i);
          lanes.once([&] {
            if (highest == own) standing[i] = Standing::root;
            if (highest == Standing::root) standing[i] = Standing::out;
          });
        });
  }
  halo.update_ghosts(standing, graph.size());
  return standings;
}

}  // namespace cairn::detail
