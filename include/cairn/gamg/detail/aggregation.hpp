#pragma once

#include <cairn/gamg/detail/mis2.hpp>
#include <cairn/sparse/detail/distinct.hpp>

namespace cairn::detail {

/// The nodes of the next level. An aggregate may span ranks; the rank of its root owns it.
struct Aggregates {
  Layout layout;
  /// For the aggregates of other ranks that this rank's nodes or their neighbours belong to.
  std::shared_ptr<const HaloPlan> halo;
  /// The aggregate of each owned and ghost node, with the halo's numbered after the owned ones.
  /// Negative for a node that the smoother alone deals with.
  Array<LocalIndex> labels;
  /// The halo whose ghost nodes those are.
  std::shared_ptr<const HaloPlan> node_halo;
};

/// Collective. Turns global numbers of aggregates, or -1, into labels, and returns their halo.
template <class Device>
std::shared_ptr<const HaloPlan> label_aggregates(const Layout& aggregates,
                                                 const Array<GlobalIndex>& numbers,
                                                 Ptr<LocalIndex> label) {
  const auto& executor = aggregates.context().executor<Device>();
  const LocalNumbering owned{aggregates.begin(), aggregates.local_size()};
  Ptr<const GlobalIndex> number = numbers.ptr();
  auto foreign = distinct_where<GlobalIndex>(
      executor, numbers.size(),
      CAIRN_LAMBDA(Offset i) { return number[i] >= 0 && !owned.owns(number[i]); },
      CAIRN_LAMBDA(Offset i) { return number[i]; });
  const auto foreign_list = executor.upload("cairn::gamg::foreign_labels", foreign);
  const LocalNumbering local = owned.with_ghosts(foreign_list);
  executor.for_each(
      "cairn::gamg::label_aggregates", numbers.size(),
      CAIRN_LAMBDA(LocalIndex i) { label[i] = number[i] < 0 ? -1 : local(number[i]); });
  return std::make_shared<HaloPlan>(aggregates, std::move(foreign));
}

/// Collective. The same aggregates for a graph of the same nodes, whose ghosts may be others.
template <class Device>
Aggregates relabelled(const Aggregates& old, const StrongGraph& graph) {
  if (!graph.nodes.comm().any(old.node_halo->ghosts != graph.halo->ghosts)) return old;
  const auto& executor = graph.nodes.context().executor<Device>();
  const char* name = "cairn::gamg::labels";
  const auto old_foreign = executor.upload(name, old.halo->ghosts);
  const auto numbers = executor.template allocate<GlobalIndex>(name, graph.size_with_ghosts());
  const GlobalIndex first = old.layout.begin();
  const LocalIndex owned = old.layout.local_size();
  Ptr<const GlobalIndex> foreign = old_foreign.ptr();
  Ptr<const LocalIndex> label = old.labels.ptr();
  Ptr<GlobalIndex> number = numbers.ptr();
  executor.for_each(
      "cairn::gamg::number_aggregates", graph.size(), CAIRN_LAMBDA(LocalIndex i) {
        number[i] = label[i] < 0       ? -1
                    : label[i] < owned ? first + label[i]
                                       : foreign[label[i] - owned];
      });
  HaloExchange<GlobalIndex, Device>(graph.nodes.context(), *graph.halo)
      .update_ghosts(number, graph.size());
  const auto labels = executor.template allocate_lasting<LocalIndex>(name, numbers.size());
  return {old.layout, label_aggregates<Device>(old.layout, numbers, labels.ptr()), labels,
          graph.halo};
}

/// Groups nodes along strong edges.
///
/// Roots three edges apart take their neighbours, and what remains joins the neighbour that it is
/// most strongly tied to. Until the end a node knows only its parent, the neighbour that it joined;
/// a root is its own.
template <class Device>
class Aggregation {
 public:
  Aggregation(const StrongGraph& graph, int distance)
      : graph_(graph),
        executor_(graph.nodes.context().executor<Device>()),
        distance_(distance),
        labels_(executor_.template allocate_lasting<LocalIndex>("cairn::gamg::labels",
                                                                graph.size_with_ghosts() + 1)),
        parents_(executor_.template allocate<LocalIndex>("cairn::gamg::parents",
                                                         graph.size_with_ghosts())),
        halo_(graph.nodes.context(), *graph.halo) {}

  /// Collective. With a `share_of_roots` below one, the aggregates are fewer and larger.
  Aggregates run(double share_of_roots = 1);

  void keep_some_roots(double share);
  void join_neighbours(bool is_last_chance);
  /// Their global numbers, or -1.
  Array<GlobalIndex> aggregates_of_ghosts(GlobalIndex first_aggregate, int longest_chain);
  Aggregates number(int longest_chain);

 private:
  const StrongGraph& graph_;
  const Executor<Device>& executor_;
  int distance_;
  /// Until the aggregates are numbered, this serves as scratch.
  Array<LocalIndex> labels_;
  Array<LocalIndex> parents_;
  HaloExchange<LocalIndex, Device> halo_;
};

template <class Device>
Aggregates Aggregation<Device>::run(double share_of_roots) {
  const int joins = share_of_roots < 1
                        ? static_cast<int>(smaller<double>(most_joins, 2 + 5 / share_of_roots))
                        : 3;
  Mis2<Device>(graph_, distance_).run(parents_.ptr());
  if (share_of_roots < 1) keep_some_roots(share_of_roots);
  halo_.update_ghosts(parents_.ptr(), graph_.size());
  for (int join = 1; join <= joins; ++join) join_neighbours(join == joins);
  return number(joins + 1);
}

template <class Device>
void Aggregation<Device>::keep_some_roots(double share) {
  const GlobalIndex first = graph_.nodes.begin();
  Ptr<LocalIndex> parent = parents_.ptr();
  executor_.for_each(
      "cairn::gamg::keep_some_roots", graph_.size(), CAIRN_LAMBDA(LocalIndex i) {
        if (parent[i] != i || noise(first + i, 9) + 1 > 2 * share) parent[i] = -1;
      });
}

/// The neighbour with the heaviest edge among those that `accepts`, or -1. Ties fall at random.
template <class RowLanes, class Accepts>
KOKKOS_FORCEINLINE_FUNCTION LocalIndex heaviest_neighbour(const RowLanes& lanes, const Edges& edges,
                                                          GlobalIndex node,
                                                          const Accepts& accepts) {
  const std::uint32_t salt = hash(node, 1) | 1;
  const auto best = lanes.template max<std::uint64_t, 4>(edges.count(), [&](int k) {
    const std::uint64_t rank = std::uint64_t{edges.strength[k]} << 24 | salt * (k + 1) >> 8;
    const std::uint64_t is_wanted = accepts(k) & (edges.strength[k] > 0);
    return is_wanted * (rank << 32 | static_cast<std::uint32_t>(k));
  });
  return best == 0 ? -1 : edges.node(static_cast<int>(best & 0xffffffffU));
}

template <class Device>
void Aggregation<Device>::join_neighbours(bool is_last_chance) {
  const StrongGraph::Ref g = graph_.ref();
  const GlobalIndex first = graph_.nodes.begin();
  Ptr<const LocalIndex> parent = labels_.ptr();
  Ptr<LocalIndex> new_parent = parents_.ptr();
  executor_.copy(labels_.ptr(), new_parent, parents_.size());
  for_each_chosen_node(
      executor_, "cairn::gamg::join_neighbours", graph_,
      CAIRN_LAMBDA(LocalIndex i) { return parent[i] < 0; },
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const Edges edges = g.edges(i);
        LocalIndex chosen = heaviest_neighbour(lanes, edges, first + i,
                                               [&](int k) { return parent[edges.node(k)] >= 0; });
        if (chosen < 0 && is_last_chance &&
            lanes.template max<int>(edges.count(), [&](int k) { return edges.weight(k); }) > 0) {
          chosen = i;
        }
        lanes.once([&] { new_parent[i] = chosen; });
      });

  halo_.update_ghosts(new_parent, graph_.size());
}

/// Follows a node's parents to a root, or to a ghost.
KOKKOS_FORCEINLINE_FUNCTION LocalIndex end_of_chain(Ptr<const LocalIndex> parent,
                                                    LocalIndex owned_nodes, LocalIndex node) {
  while (node < owned_nodes && parent[node] != node) node = parent[node];
  return node;
}

// A chain of parents may cross between ranks at each step, so the nodes that others see are asked
// for their aggregates that many times.
template <class Device>
Array<GlobalIndex> Aggregation<Device>::aggregates_of_ghosts(GlobalIndex first_aggregate,
                                                             int longest_chain) {
  const HaloPlan& plan = *graph_.halo;
  const LocalIndex size = graph_.size();
  const auto shared_nodes = executor_.upload("cairn::gamg::shared_nodes", plan.shared);
  const auto answers = executor_.template allocate<GlobalIndex>("cairn::gamg::labels",
                                                                plan.shared.empty() ? 0 : size);
  HaloExchange<GlobalIndex, Device> halo(graph_.nodes.context(), plan);
  executor_.fill(halo.ghosts(), plan.ghost_count(), GlobalIndex{-1});
  Ptr<const LocalIndex> shared = shared_nodes.ptr();
  Ptr<const LocalIndex> parent = parents_.ptr();
  Ptr<const LocalIndex> label = labels_.ptr();
  Ptr<const GlobalIndex> heard = halo.ghosts();
  Ptr<GlobalIndex> answer = answers.ptr();
  for (int hop = 0; hop <= longest_chain; ++hop) {
    executor_.for_each(
        "cairn::gamg::label_shared_nodes", shared_nodes.size(), CAIRN_LAMBDA(LocalIndex k) {
          const LocalIndex i = shared[k];
          const LocalIndex end = parent[i] < 0 ? -1 : end_of_chain(parent, size, i);
          answer[i] = end < 0 ? -1 : end < size ? first_aggregate + label[end] : heard[end - size];
        });
    halo.start(answer);
    halo.finish();
  }
  const auto result =
      executor_.template allocate<GlobalIndex>("cairn::gamg::labels", plan.ghost_count());
  executor_.copy(result.ptr(), heard, result.size());
  return result;
}

template <class Device>
Aggregates Aggregation<Device>::number(int longest_chain) {
  const LocalIndex size = graph_.size();
  Ptr<const LocalIndex> parent = parents_.ptr();
  Ptr<LocalIndex> label = labels_.ptr();
  executor_.for_each(
      "cairn::gamg::mark_roots", size,
      CAIRN_LAMBDA(LocalIndex i) { label[i] = parent[i] == i ? 1 : 0; });
  const Layout layout(graph_.nodes.context(), executor_.counts_to_offsets(label, size));

  const auto halo = label_aggregates<Device>(
      layout, aggregates_of_ghosts(layout.begin(), longest_chain), label + size);

  // Only the labels of roots and ghosts are read, and only the others written.
  executor_.for_each(
      "cairn::gamg::label_nodes", size, CAIRN_LAMBDA(LocalIndex i) {
        if (parent[i] != i) label[i] = parent[i] < 0 ? -1 : label[end_of_chain(parent, size, i)];
      });
  return {layout, halo, labels_, graph_.halo};
}

extern template class Aggregation<DefaultDevice>;
extern template Aggregates relabelled<DefaultDevice>(const Aggregates&, const StrongGraph&);

}  // namespace cairn::detail
