#pragma once

#include <cairn/gamg/detail/aggregation.hpp>

namespace cairn::detail {

/// Collective. Whether a smoothed prolongator would give the next level more entries than this one
/// has, and than `harmless`. Reads no strengths.
///
/// In a mesh, many edges join the same two aggregates. An edge to a distant node joins two that
/// nothing else does, and smoothing spreads it over their neighbours. A sample of the edges, each
/// shared with those nearby that join the same two, estimates how many pairs there are.
template <class Device>
bool would_fill_in(const StrongGraph& graph, const Aggregates& aggregates, double harmless) {
  constexpr LocalIndex most_sampled = 1024;
  const auto& comm = graph.nodes.comm();
  const auto coarse_nodes = static_cast<double>(aggregates.layout.global_size());
  const double entries = larger(harmless, comm.sum(static_cast<double>(graph.entries())));
  if (coarse_nodes * coarse_nodes <= entries) return false;

  const StrongGraph::Ref g = graph.ref();
  const GlobalIndex first = graph.nodes.begin();
  const LocalIndex sampled = smaller(graph.size(), most_sampled);
  Ptr<const LocalIndex> label = aggregates.labels.ptr();
  const double in_sample = sum_over_rows<double>(
      graph.nodes.context().executor<Device>(), "cairn::gamg::sample_fill_in", sampled,
      RowShape{max_lanes}, CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex s) {
        // These bound the time that a hub takes.
        constexpr int most_nodes = 63;
        constexpr int most_edges = 128;
        const auto i = static_cast<LocalIndex>(hash(first + s, 10) % g.owned_nodes);
        const Edges edges = g.edges(i);
        if (edges.count() == 0 || label[i] < 0) return 0.0;
        const LocalIndex other =
            label[edges.node(static_cast<int>(hash(first + s, 11) % edges.count()))];
        if (other < 0 || other == label[i]) return 0.0;
        const int near = smaller(edges.owned.length, most_nodes);
        const int alike = lanes.template sum<int, 1>(near + 1, [&](int k) {
          const LocalIndex j = k < near ? edges.owned.columns[k] : i;
          if (label[j] != label[i] || (k < near && j == i)) return 0;
          const Edges own = g.edges(j);
          return Lanes<Device>{}.template sum<int>(smaller(own.count(), most_edges), [&](int e) {
            return label[own.node(e)] == other ? 1 : 0;
          });
        });
        return static_cast<double>(edges.count()) / larger(alike, 1);
      });
  const double pairs = comm.sum(in_sample * graph.size() / larger(sampled, 1));
  return pairs > most_aggregate_neighbours * coarse_nodes && spread_by_smoothing * pairs > entries;
}

extern template bool would_fill_in<DefaultDevice>(const StrongGraph&, const Aggregates&, double);

}  // namespace cairn::detail
