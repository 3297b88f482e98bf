#pragma once

#include <cairn/gamg/detail/strong_graph.hpp>

namespace cairn::detail {

/// A node's standing while roots are chosen. Between the two ends lie the candidates' priorities.
struct Standing {
  static constexpr std::uint32_t out = 0;
  static constexpr std::uint32_t root = 0xffffffffU;

  KOKKOS_INLINE_FUNCTION static std::uint32_t candidate(GlobalIndex node, std::uint32_t salt) {
    return 1 + hash(node, salt) / 2;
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

/// Collective. Turns candidates into roots that lie more than `distance` (1 or 2) strong edges
/// apart, and the rest out. A path of two edges counts only through nodes that are `open`.
///
/// In each round the candidates that outrank all others within reach become roots. Priorities
/// depend on global indices alone, so the roots depend neither on the partition nor on timing.
/// The last few candidates would take many rounds, and are left undecided.
template <class Device>
void choose_roots(const StrongGraph& graph, const Array<std::uint32_t>& standings,
                  const LocalIndex* parent, int distance, int rounds) {
  const auto& context = graph.nodes.context();
  const auto& executor = context.executor<Device>();
  const StrongGraph::Ref g = graph.ref();
  const RowShape shape = graph.row_shape(8);
  HaloExchange<std::uint32_t, Device> halo(context, *graph.halo);
  const auto nearest =
      executor.template filled<std::uint32_t>("cairn::gamg::nearby", graph.size_with_ghosts(), 1);
  std::uint32_t* standing = standings.data();
  std::uint32_t* nearby = nearest.data();
  for (int round = 0; round < rounds; ++round) {
    halo.update_ghosts(standing, graph.size());
    for_each_row(
        executor, "cairn::gamg::roots::spread", graph.size(), shape,
        CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
          // Neither end of the scale can change again.
          if (nearby[i] == Standing::out || nearby[i] == Standing::root) return;
          const std::uint32_t highest = parent[i] >= 0 ? Standing::out
                                        : distance == 1
                                            ? standing[i]
                                            : highest_nearby(lanes, g.edges(i), standing, i);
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
}

}  // namespace cairn::detail
