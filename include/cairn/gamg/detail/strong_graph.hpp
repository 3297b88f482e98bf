#pragma once

#include <cairn/gamg/detail/strength.hpp>

namespace cairn::detail {

/// One node's edges, with ghost nodes numbered after the owned ones.
struct Edges {
  GraphRow owned;
  GraphRow ghost;
  LocalIndex owned_nodes;
  std::uint8_t* strength;

  KOKKOS_FORCEINLINE_FUNCTION int count() const { return owned.length + ghost.length; }
  KOKKOS_FORCEINLINE_FUNCTION LocalIndex node(int k) const {
    if (takes_shortcut(ghost.length == 0)) return owned.columns[k];
    const bool is_owned = k < owned.length;
    return (is_owned ? owned.columns : ghost.columns)[is_owned ? k : k - owned.length] +
           (is_owned ? 0 : owned_nodes);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_mutual(int k) const {
    return strength[k] >= Strength::mutual;
  }
  KOKKOS_FORCEINLINE_FUNCTION int weight(int k) const { return strength[k] & Strength::heaviest; }
};

/// A level's graph with the strength of each edge. Aggregation needs nothing else, so it is
/// compiled once for all scalar types.
struct StrongGraph {
  struct Ref {
    GraphRef owned;
    GraphRef ghost;
    LocalIndex owned_nodes;
    std::uint8_t* strength;

    KOKKOS_FORCEINLINE_FUNCTION Edges edges(LocalIndex i) const {
      const GraphRow near = owned.row(i);
      const GraphRow far = ghost.row(i);
      prefetch_ahead_of(near.columns);
      prefetch_ahead_of(strength + near.begin + far.begin);
      return {near, far, owned_nodes, strength + near.begin + far.begin};
    }
  };

  Layout nodes;
  Graph owned;
  Graph ghost;
  std::shared_ptr<const HaloPlan> halo;
  Array<std::uint8_t> strength;

  LocalIndex size() const { return nodes.local_size(); }
  LocalIndex size_with_ghosts() const { return size() + halo->ghost_count(); }
  /// Most passes skip most nodes, which is cheapest with few lanes to a node.
  RowShape row_shape(int per_lane = 4 * loads_in_flight) const {
    return shape_for(size(), strength.size(), per_lane);
  }
  Ref ref() const { return {owned.graph_ref(), ghost.graph_ref(), size(), strength.data()}; }
};

}  // namespace cairn::detail
