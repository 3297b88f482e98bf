#pragma once

// Chooses the aggregates that a node interpolates from: its own, and those that its strong edges
// tie it to most.

#include <cairn/gamg/detail/aggregation.hpp>
#include <cairn/gamg/detail/strong_graph.hpp>
#include <cairn/sparse/detail/column_slots.hpp>

namespace cairn::detail {

/// How many of the aggregates around a node it interpolates from, its own included.
struct Truncation {
  int most_entries;
  /// Those tied to it by no more than this share of the heaviest other are left out.
  float least_share;
};

/// The heaviest of the aggregates offered. Every loop runs over the whole list, with no
/// branch: registers cannot be indexed by a variable, and a CPU could not predict it.
class HeaviestTies {
  static constexpr int size = most_sources - 1;

 public:
  KOKKOS_FORCEINLINE_FUNCTION void offer(LocalIndex label, int weight) {
    std::uint64_t key =
        std::uint64_t{static_cast<std::uint32_t>(weight)} << 32 | static_cast<std::uint32_t>(label);
    CAIRN_UNROLL
    for (std::uint64_t& kept : keys_) {
      const std::uint64_t lighter = smaller(kept, key);
      kept = larger(kept, key);
      key = lighter;
    }
  }

  /// Calls use(place, label) for `own` and what the truncation leaves, where the places are those
  /// in ascending order. For an aggregate that is left out, the label is `none`.
  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION void list(LocalIndex own, Truncation truncation,
                                        const Use& use) const {
    const auto least = static_cast<int>(truncation.least_share * static_cast<float>(weight(0)));
    LocalIndex labels[size + 1];
    labels[size] = own >= 0 ? own : none;
    CAIRN_UNROLL
    for (int s = 0; s < size; ++s) {
      const bool stays = (s + 1 < truncation.most_entries) & (weight(s) > least);
      labels[s] = stays ? static_cast<LocalIndex>(keys_[s] & 0xffffffffU) : none;
    }
    CAIRN_UNROLL
    for (const LocalIndex label : labels) {
      int place = 0;
      CAIRN_UNROLL
      for (const LocalIndex other : labels) place += other < label ? 1 : 0;
      use(place, label);
    }
  }

  static constexpr LocalIndex none = 0x7fffffff;

 private:
  KOKKOS_FORCEINLINE_FUNCTION int weight(int s) const { return static_cast<int>(keys_[s] >> 32); }

  std::uint64_t keys_[size] = {};
};

/// Writes each node's sources, ascending, and how many of them this rank owns and does not.
template <class Device>
struct ChooseSources {
  StrongGraph::Ref graph;
  Ptr<const LocalIndex> label;
  LocalIndex owned_aggregates;
  Truncation truncation;
  Ptr<LocalIndex> lists;  // truncation.most_entries + 1 for each node
  Ptr<Offset> owned_lengths;
  Ptr<Offset> ghost_lengths;  // null if no aggregate is foreign

  /// On a GPU, the weights are summed in registers. If they are full, the last takes the newcomer.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset index) const {
    struct Tie {
      LocalIndex label = -1;
      int weight = 0;
    };
    constexpr int room = 10;
    const auto i = static_cast<LocalIndex>(index);
    const Edges edges = graph.edges(i);
    const LocalIndex own = label[i];
    Tie ties[room];
    int size = 0;
    load_and_use<Device>(
        0, 1, edges.count(), [&](int k) { return Tie{label[edges.node(k)], edges.weight(k)}; },
        [&](int, Tie tie) {
          if (tie.weight == 0 || tie.label < 0 || tie.label == own) return;
          bool is_known = false;
          CAIRN_UNROLL
          for (Tie& known : ties) {
            known.weight += known.label == tie.label ? tie.weight : 0;
            is_known |= known.label == tie.label;
          }
          if (is_known) return;
          CAIRN_UNROLL
          for (int s = 0; s < room; ++s)
            ties[s] = s == size && ties[s].weight < tie.weight ? tie : ties[s];
          size = smaller(size + 1, room - 1);
        });
    HeaviestTies heaviest;
    CAIRN_UNROLL
    for (const Tie& tie : ties) heaviest.offer(tie.label, tie.weight);
    write(i, heaviest);
  }

  /// On a CPU, they are summed in a slot for each aggregate.
  [[gnu::noinline, gnu::flatten]] void operator()(LocalIndex first, LocalIndex last,
                                                  RestrictPtr<int> slots) const {
    const ChooseSources own = *this;

    Ptr<int> weights = slots + 1;  // the first slot is for the nodes of no aggregate
    for (LocalIndex i = first; i < last; ++i) {
      constexpr int room = 64;
      LocalIndex tied[room + 1];
      int size = 0;
      const Edges edges = own.graph.edges(i);
      const LocalIndex home = own.label[i];
      // Ties to these two are never listed, as they do not start from zero.
      weights[-1] = weights[home] = 1;
      for (int k = 0; k < edges.count(); ++k) {
        const LocalIndex aggregate = own.label[edges.node(k)];
        const int before = weights[aggregate];
        const int weight = edges.weight(k);
        if (size == room) [[unlikely]] {
          if (before == 0) continue;
        }
        weights[aggregate] = before + weight;
        append_if((before == 0) & (weight != 0), tied, size, aggregate);
      }
      weights[home] = 0;
      HeaviestTies heaviest;
      for (int s = 0; s < size; ++s) heaviest.offer(tied[s], std::exchange(weights[tied[s]], 0));
      own.write(i, heaviest);
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void write(LocalIndex i, const HeaviestTies& heaviest) const {
    Ptr<LocalIndex> list = lists + Offset{i} * (truncation.most_entries + 1);
    int owned = 0;
    int all = 0;
    heaviest.list(label[i], truncation, [&](int place, LocalIndex source) {
      list[place] = source;
      owned += source < owned_aggregates ? 1 : 0;
      all += source != heaviest.none ? 1 : 0;
    });
    owned_lengths[i] = owned;
    if (ghost_lengths != nullptr) ghost_lengths[i] = all - owned;
  }
};

/// P's pattern, straight from the labels.
template <class Device>
Split<Graph> prolongator_pattern(const StrongGraph& graph, const Aggregates& aggregates,
                                 Truncation truncation) {
  const auto& executor = graph.nodes.context().executor<Device>();

  const LocalIndex nodes = graph.size();

  const LocalIndex owned = aggregates.layout.local_size();
  const LocalIndex foreign = aggregates.halo->ghost_count();
  const auto owned_lengths = allocate_offsets(executor, nodes);
  const auto ghost_lengths = foreign > 0 ? allocate_offsets(executor, nodes) : Array<Offset>{};
  const Offset stride = truncation.most_entries + 1;
  const auto lists = executor.template allocate<LocalIndex>("cairn::gamg::sources", nodes * stride);
  Ptr<LocalIndex> list = lists.ptr();

  const char* label = "cairn::gamg::choose_sources";
  const ChooseSources<Device> kernel{
      graph.ref(),         aggregates.labels.ptr(), owned, truncation, list,
      owned_lengths.ptr(), ghost_lengths.ptr()};
  if constexpr (is_gpu<Device>) {
    executor.for_each(label, nodes, kernel);
  } else {
    for_each_share_with_slots(executor, label, nodes, Offset{owned} + foreign + 1,
                              static_cast<double>(graph.strength.size()), 0, kernel);
  }

  Split<Graph> pattern{
      graph_from_lengths(executor, owned_lengths, owned),
      foreign > 0 ? graph_from_lengths(executor, ghost_lengths, foreign) : Graph{nodes, 0, {}, {}}};
  const GraphRef near = pattern.owned.graph_ref();
  const GraphRef far = pattern.ghost.graph_ref();
  Ptr<LocalIndex> near_columns = pattern.owned.columns.ptr();
  Ptr<LocalIndex> far_columns = pattern.ghost.columns.ptr();
  executor.for_each(
      "cairn::gamg::list_sources", nodes, CAIRN_LAMBDA(LocalIndex i) {
        const GraphRow first = near.row(i);
        const GraphRow second = far.row(i);
        load_and_use<Device, most_sources>(
            0, 1, first.length + second.length, [&](int s) { return list[stride * i + s]; },
            [&](int s, LocalIndex source) {
              if (s < first.length)
                near_columns[first.begin + s] = source;
              else
                far_columns[second.begin + s - first.length] = source - owned;
            });
      });
  return pattern;
}

extern template Split<Graph> prolongator_pattern<DefaultDevice>(const StrongGraph&,
                                                                const Aggregates&, Truncation);

}  // namespace cairn::detail
