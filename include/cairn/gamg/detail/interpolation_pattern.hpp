#pragma once

#include <cairn/gamg/detail/aggregation.hpp>

namespace cairn::detail {

/// The most aggregates that a node can interpolate from.
inline constexpr int most_sources = 16;

/// Which entry of its row of P an entry of A goes into. An edge to an aggregate that the row leaves
/// out is lumped into the node's own, so P still reproduces the modes.
struct Slot {
  static constexpr int lumped = 64;
  static constexpr int none = 255;
  KOKKOS_FORCEINLINE_FUNCTION static int position(int slot) { return slot % lumped; }
};

/// How many of the aggregates around a node it interpolates from, its own included.
struct Thinning {
  int most_entries;
  /// Those tied to it by less than this share of the heaviest other are left out.
  float least_share;
};

struct InterpolationPattern {
  Graph owned;
  Graph ghost;
  /// A Slot for each entry of A.
  Array<std::uint8_t> slots;
};

/// The aggregates around one node, each with the summed weight of the strong edges that lead there.
class Sources {
 public:
  /// When the list is full, a newcomer pushes out the lightest.
  KOKKOS_FORCEINLINE_FUNCTION void add(LocalIndex label, int weight) {
    int at = find(label);
    if (at < 0 && size_ < most_sources) weights_[at = size_++] = 0;
    if (at < 0) {
      at = lightest();
      if (weights_[at] >= weight) return;
      weights_[at] = 0;
    }
    labels_[at] = label;
    weights_[at] += weight;
  }

  KOKKOS_FORCEINLINE_FUNCTION void thin(Thinning thinning, LocalIndex own) {
    int heaviest = 0;
    for (int s = 0; s < size_; ++s)
      heaviest = larger(heaviest, labels_[s] == own ? 0 : weights_[s]);
    while (size_ > 1) {
      const int at = lightest();
      if (size_ <= thinning.most_entries && weights_[at] >= thinning.least_share * heaviest) break;
      labels_[at] = labels_[--size_];
      weights_[at] = weights_[size_];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION int size() const { return size_; }
  KOKKOS_FORCEINLINE_FUNCTION int count_below(LocalIndex label) const {
    int count = 0;
    for (int s = 0; s < size_; ++s) count += labels_[s] < label ? 1 : 0;
    return count;
  }
  KOKKOS_FORCEINLINE_FUNCTION int find(LocalIndex label) const {
    int at = -1;
    for (int s = 0; s < size_; ++s) at = labels_[s] == label ? s : at;
    return at;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int lightest() const {
    int at = 0;
    for (int s = 1; s < size_; ++s) at = weights_[s] < weights_[at] ? s : at;
    return at;
  }

  LocalIndex labels_[most_sources];
  int weights_[most_sources];
  int size_ = 0;
};

/// P's pattern, straight from the labels. Turns the graph's strengths into slots.
template <class Device>
InterpolationPattern interpolation_pattern(const StrongGraph& graph, const Aggregates& aggregates,
                                           Thinning thinning) {
  const auto& executor = graph.nodes.context().executor<Device>();
  const StrongGraph::Ref g = graph.ref();
  const LocalIndex* label = aggregates.labels.data();
  const LocalIndex owned = aggregates.layout.local_size();
  const LocalIndex foreign = aggregates.halo->ghost_count();
  const auto owned_lengths = allocate_offsets(executor, graph.size());
  const auto ghost_lengths =
      foreign > 0 ? allocate_offsets(executor, graph.size()) : Array<Offset>{};
  Offset* owned_offsets = owned_lengths.data();
  Offset* ghost_offsets = ghost_lengths.data();
  executor.for_each(
      "cairn::gamg::choose_sources", graph.size(), CAIRN_LAMBDA(LocalIndex i) {
        constexpr int never_dropped = 1 << 30;
        const Edges edges = g.edges(i);
        const LocalIndex own = label[i];
        Sources sources;
        if (own >= 0) sources.add(own, never_dropped);
        for (int k = 0; k < edges.count(); ++k) {
          const LocalIndex other = label[edges.node(k)];
          if (edges.weight(k) > 0 && other >= 0 && other != own)
            sources.add(other, edges.weight(k));
        }
        sources.thin(thinning, own);
        const int own_slot = own < 0 ? Slot::none : sources.count_below(own);
        for (int k = 0; k < edges.count(); ++k) {
          const LocalIndex other = label[edges.node(k)];
          int slot = own_slot;
          if (other != own) {
            slot = sources.find(other) >= 0 ? sources.count_below(other) : own_slot | Slot::lumped;
          }
          edges.strength[k] = static_cast<std::uint8_t>(other < 0 ? Slot::none : slot);
        }
        owned_offsets[i] = sources.count_below(owned);
        if (foreign > 0) ghost_offsets[i] = sources.size() - owned_offsets[i];
      });

  const InterpolationPattern pattern{graph_from_lengths(executor, owned_lengths, owned),
                                     foreign > 0
                                         ? graph_from_lengths(executor, ghost_lengths, foreign)
                                         : Graph{graph.size(), 0, {}, {}},
                                     graph.strength};
  const GraphRef near = pattern.owned.graph_ref();
  const GraphRef far = pattern.ghost.graph_ref();
  LocalIndex* near_columns = pattern.owned.columns.data();
  LocalIndex* far_columns = pattern.ghost.columns.data();
  for_each_row(
      executor, "cairn::gamg::list_sources", graph.size(), graph.row_shape(8),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const Edges edges = g.edges(i);
        const GraphRow first = near.row(i);
        const GraphRow second = far.row(i);
        // Without a stored diagonal no edge names the node's own aggregate, so that is the default.
        const auto write = [&](int at, LocalIndex column) {
          if (at < first.length)
            near_columns[first.begin + at] = column;
          else
            far_columns[second.begin + at - first.length] = column - owned;
        };
        lanes.for_each(first.length + second.length, [&](int at) { write(at, label[i]); });
        lanes.for_each(edges.count(), [&](int k) {
          if (edges.strength[k] < Slot::lumped) write(edges.strength[k], label[edges.node(k)]);
        });
      });
  return pattern;
}

extern template InterpolationPattern interpolation_pattern<DefaultDevice>(const StrongGraph&,
                                                                          const Aggregates&,
                                                                          Thinning);

}  // namespace cairn::detail
