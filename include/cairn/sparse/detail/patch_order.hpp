#pragma once

// An order of a graph's nodes in which neighbours lie close together in memory.

#include <cairn/device/detail/sums.hpp>
#include <cairn/sparse/detail/transpose.hpp>

namespace cairn::detail {

/// For a sample of rows: the entries whose column a cache is unlikely to hold, and all entries.
template <class Device>
Sums<double, 2> sample_cache_misses(const Executor<Device>& executor, const Graph& graph) {
  using Tally = Sums<double, 2>;
  constexpr int sampled = 1024;
  const GraphRef rows = graph.graph_ref();
  const LocalIndex count = graph.row_count;
  const LocalIndex near_diagonal = executor.thresholds().cached_distance;
  return executor.template sum<Tally>(
      "cairn::renumber::sample", graph.entries() > 0 ? sampled : 0,
      CAIRN_LAMBDA(Offset s, Tally & tally) {
        // A column is at hand if it lies near the diagonal, or near one of the last rows' columns.
        constexpr LocalIndex near_column = 16;
        constexpr int last_rows = 4;
        constexpr int most_entries = 16;
        const auto i = static_cast<LocalIndex>(hash(s, 7) % count);
        const GraphRow row = rows.row(i);
        for (int k = 0; k < smaller(row.length, most_entries); ++k) {
          const LocalIndex j = row.columns[Offset{k} * larger(1, row.length / most_entries)];
          bool is_at_hand = larger(i - j, j - i) < near_diagonal;
          for (LocalIndex before = larger(0, i - last_rows); before < i && !is_at_hand; ++before) {
            const GraphRow other = rows.row(before);
            if (other.length == 0) continue;
            const LocalIndex next =
                other.columns[position_of(other.columns, other.length, j - near_column)];
            is_at_hand = larger(next - j, j - next) <= near_column;
          }
          tally += Tally{{is_at_hand ? 0.0 : 1.0, 1}};
        }
      });
}

/// The nodes by patch, and within a patch by their distance from its seed. All patches grow at
/// once, in a few dozen steps, where a single breadth-first search would take hundreds. The outcome
/// does not depend on timing.
template <class Device>
Array<LocalIndex> patch_order(const Executor<Device>& executor, const Graph& graph) {
  const LocalIndex patch_size = executor.thresholds().patch_nodes;
  // A claim on a node is the steps that were left above the patch's number, so the highest wins.
  constexpr int steps = 64;
  constexpr int patch_bits = 24;
  const LocalIndex size = graph.row_count;
  const auto claims = executor.template allocate<LocalIndex>("cairn::renumber::claims", size);
  const GraphRef rows = graph.graph_ref();
  const auto longest_row = static_cast<int>(hub_factor * graph.mean_length());
  Ptr<LocalIndex> claim = claims.ptr();
  executor.for_each(
      "cairn::renumber::seed", size, CAIRN_LAMBDA(LocalIndex i) {
        claim[i] = (i % patch_size == 0 ? (steps - 1) << patch_bits : 0) + i / patch_size;
      });
  for (int left = steps - 1, front = 1; left > 1 && front > 0; --left) {
    front = executor.template sum<int>(
        "cairn::renumber::grow", size, CAIRN_LAMBDA(LocalIndex i, int& count) {
          if (claim[i] >> patch_bits != left) return;
          ++count;
          const LocalIndex next = claim[i] - (1 << patch_bits);
          const GraphRow row = rows.row(i);
          // A hub would draw most of the graph into one patch.
          load_and_use<Device>(
              0, 1, row.length > longest_row ? 0 : row.length,
              [&](int k) { return claim[row.columns[k]]; },
              [&](int k, LocalIndex held) {
                if (held < next) raise_to<Device>(claim + row.columns[k], next);
              });
        });
  }

  executor.for_each(
      "cairn::renumber::shells", size, CAIRN_LAMBDA(LocalIndex i) {
        claim[i] = claim[i] % (1 << patch_bits) * steps + (claim[i] >> patch_bits);
      });
  return invert_map(executor, claims, static_cast<LocalIndex>(divide_up(size, patch_size) * steps))
      .columns;
}

}  // namespace cairn::detail
