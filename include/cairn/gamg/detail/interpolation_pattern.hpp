#pragma once

#include <cairn/gamg/detail/aggregation.hpp>

namespace cairn::detail {

/// The most aggregates that a node can interpolate from. Lists of this length stay in registers,
/// and the bound keeps a hub from filling the next level.
inline constexpr int most_sources = 8;

/// How many of the aggregates around a node it interpolates from, its own included.
struct Thinning {
  int most_entries;
  /// Those tied to it by less than this share of the heaviest other are left out.
  float least_share;
};

/// The aggregates around one node, each with the summed weight of the strong edges that lead there.
/// On a GPU every loop runs over the whole list, since registers cannot be indexed by a variable.
template <class Device>
class Sources {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit Sources(LocalIndex own) {
    CAIRN_UNROLL
    for (LocalIndex& label : labels_) label = none;
    if (own >= 0) add(own, never_dropped);
  }

  /// When the list is full, a newcomer pushes out the lightest.
  KOKKOS_FORCEINLINE_FUNCTION void add(LocalIndex label, int weight) {
    int matches = 0;
    CAIRN_UNROLL
    for (int s = 0; s < span(); ++s) {
      const bool is_match = labels_[s] == label;
      weights_[s] += is_match ? weight : 0;
      matches += is_match ? 1 : 0;
    }
    if (matches > 0) return;
    const int at = size_ < most_sources ? size_++ : lightest().place;
    used_ = size_;
    CAIRN_UNROLL
    for (int s = 0; s < span(); ++s) {
      const bool takes = s == at && weights_[s] < weight;
      labels_[s] = takes ? label : labels_[s];
      weights_[s] = takes ? weight : weights_[s];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void thin(Thinning thinning) {
    int heaviest = 0;
    CAIRN_UNROLL
    for (int s = 0; s < span(); ++s) {
      heaviest = larger(heaviest, weights_[s] < never_dropped ? weights_[s] : 0);
    }
    for (; size_ > 1; --size_) {
      const auto [weight, at] = lightest();
      if (size_ <= thinning.most_entries && weight >= thinning.least_share * heaviest) break;
      CAIRN_UNROLL
      for (int s = 0; s < span(); ++s) labels_[s] = s == at ? none : labels_[s];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION int size() const { return size_; }

  KOKKOS_FORCEINLINE_FUNCTION int count_below(LocalIndex label) const {
    int count = 0;
    CAIRN_UNROLL
    for (int s = 0; s < span(); ++s) count += labels_[s] < label ? 1 : 0;
    return count;
  }

  /// Writes the labels in ascending order, `stride` apart.
  KOKKOS_FORCEINLINE_FUNCTION void write(LocalIndex* list, Offset stride) const {
    CAIRN_UNROLL
    for (int s = 0; s < span(); ++s) {
      if (labels_[s] != none) list[count_below(labels_[s]) * stride] = labels_[s];
    }
  }

 private:
  static constexpr LocalIndex none = 0x7fffffff;
  static constexpr int never_dropped = 1 << 30;

  struct Entry {
    int weight;
    int place;
  };

  KOKKOS_FORCEINLINE_FUNCTION int span() const { return is_gpu<Device> ? most_sources : used_; }

  /// The least weight and its place.
  KOKKOS_FORCEINLINE_FUNCTION Entry lightest() const {
    Entry best{none, 0};
    CAIRN_UNROLL
    for (int s = 0; s < span(); ++s) {
      if (labels_[s] != none && weights_[s] < best.weight) best = {weights_[s], s};
    }
    return best;
  }

  LocalIndex labels_[most_sources];
  int weights_[most_sources] = {};
  int size_ = 0;
  int used_ = 0;
};

struct InterpolationPattern {
  Graph owned;
  Graph ghost;
};

/// P's pattern, straight from the labels.
template <class Device>
InterpolationPattern interpolation_pattern(const StrongGraph& graph, const Aggregates& aggregates,
                                           Thinning thinning) {
  struct Tie {
    LocalIndex label;
    int weight;
  };
  const auto& executor = graph.nodes.context().executor<Device>();
  const StrongGraph::Ref g = graph.ref();
  const LocalIndex nodes = graph.size();
  const LocalIndex* label = aggregates.labels.data();
  const LocalIndex owned = aggregates.layout.local_size();
  const LocalIndex foreign = aggregates.halo->ghost_count();
  const auto owned_lengths = allocate_offsets(executor, nodes);
  const auto ghost_lengths = foreign > 0 ? allocate_offsets(executor, nodes) : Array<Offset>{};
  const auto lists = executor.template allocate<LocalIndex>(
      "cairn::gamg::sources", Offset{nodes} * smaller(thinning.most_entries, most_sources));
  Offset* owned_offsets = owned_lengths.data();
  Offset* ghost_offsets = ghost_lengths.data();
  LocalIndex* list = lists.data();
  executor.for_each(
      "cairn::gamg::choose_sources", nodes, CAIRN_LAMBDA(LocalIndex i) {
        const Edges edges = g.edges(i);
        const LocalIndex own = label[i];
        Sources<Device> sources(own);
        load_and_use<Device>(
            0, 1, edges.count(),
            [&](int k) {
              return Tie{label[edges.node(k)], edges.weight(k)};
            },
            [&](int, Tie tie) {
              if (tie.weight > 0 && tie.label >= 0 && tie.label != own)
                sources.add(tie.label, tie.weight);
            });
        sources.thin(thinning);
        sources.write(list + i, nodes);
        owned_offsets[i] = sources.count_below(owned);
        if (foreign > 0) ghost_offsets[i] = sources.size() - owned_offsets[i];
      });

  InterpolationPattern pattern{
      graph_from_lengths(executor, owned_lengths, owned),
      foreign > 0 ? graph_from_lengths(executor, ghost_lengths, foreign) : Graph{nodes, 0, {}, {}}};
  const GraphRef near = pattern.owned.graph_ref();
  const GraphRef far = pattern.ghost.graph_ref();
  LocalIndex* near_columns = pattern.owned.columns.data();
  LocalIndex* far_columns = pattern.ghost.columns.data();
  executor.for_each(
      "cairn::gamg::list_sources", nodes, CAIRN_LAMBDA(LocalIndex i) {
        const GraphRow first = near.row(i);
        const GraphRow second = far.row(i);
        load_and_use<Device>(
            0, 1, first.length + second.length, [&](int s) { return list[Offset{nodes} * s + i]; },
            [&](int s, LocalIndex source) {
              if (s < first.length)
                near_columns[first.begin + s] = source;
              else
                far_columns[second.begin + s - first.length] = source - owned;
            });
      });
  return pattern;
}

extern template InterpolationPattern interpolation_pattern<DefaultDevice>(const StrongGraph&,
                                                                          const Aggregates&,
                                                                          Thinning);

}  // namespace cairn::detail
