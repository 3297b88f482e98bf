#pragma once

#include <cairn/sparse/detail/host_graph.hpp>
#include <vector>

namespace cairn::detail {

/// A stretch of a sweep: rows that do not depend on each other, or else rows for a single thread.
struct Stage {
  LocalIndex first;
  LocalIndex count;
  bool is_parallel;
};

/// The order in which a sweep visits the rows of a square matrix, and the pattern split by it.
struct SweepPlan {
  /// The row at each place, and the place of each row. Both are empty if nothing moves.
  std::vector<LocalIndex> rows;
  std::vector<LocalIndex> places;
  /// Run backward, they serve the upper triangle.
  std::vector<Stage> stages;
  /// For each place, the columns that come before it and after it.
  HostGraph lower;
  HostGraph upper;
};

/// Sweeps with the results of the natural order. A stage is parallel only if it has
/// `least_parallel_rows`; zero stands for a single thread.
SweepPlan plan_sweeps(const HostGraph& graph, LocalIndex least_parallel_rows);

/// The pattern of ILU(k).
HostGraph with_fill(const HostGraph& graph, int levels);

}  // namespace cairn::detail
