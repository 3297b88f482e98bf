#pragma once

#include <cairn/device/detail/sums.hpp>
#include <cairn/sparse/detail/transpose.hpp>

namespace cairn::detail {

/// Gives a node the first colour that none of its earlier neighbours has, once all of them have
/// one, as in Jones and Plassmann's method. The outcome is that of taking the nodes in turn.
///
/// Kokkos Kernels' colouring takes its work space outside the memory account.
struct ColourNode {
  GraphRef out;
  /// The edges that only their other end lists, and perhaps more.
  GraphRef in;
  bool is_shuffled;
  Ptr<int> colour;

  /// `peaks` gets whether any node waits, and the number of colours.
  KOKKOS_INLINE_FUNCTION void operator()(Offset index, Peaks<int, 2>& peaks) const {
    constexpr int window = 64;
    const auto i = static_cast<LocalIndex>(index);
    const std::uint64_t own = turn(i);
    for (int first = 0; colour[i] < 0; first += window) {
      std::uint64_t taken = 0;
      for (int side = 0; side < 2; ++side) {
        const GraphRow row = side == 0 ? out.row(i) : in.row(i);
        for (int k = 0; k < row.length; ++k) {
          if (turn(row.columns[k]) >= own) continue;
          const int other = colour[row.columns[k]];
          if (other < 0) {
            peaks[0] = 1;
            return;
          }
          if (other >= first && other < first + window)
            taken |= std::uint64_t{1} << (other - first);
        }
      }
      int free = 0;
      while (free < window && (taken >> free & 1) != 0) ++free;
      if (free < window) colour[i] = first + free;
    }
    peaks[1] = larger(peaks[1], colour[i] + 1);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t turn(LocalIndex i) const {
    return (is_shuffled ? std::uint64_t{hash(i, 12)} << 32 : 0) | static_cast<std::uint32_t>(i);
  }
};

/// A graph's nodes by colour, and within a colour in their own order. No edge joins two of a
/// colour.
struct ColourOrder {
  /// The node at each place, and the place of each node.
  Array<LocalIndex> nodes;
  Array<LocalIndex> places;
  std::vector<RowRange> colours;
};

/// The nodes take their turns in their own order, which needs the fewest colours on a grid, or else
/// shuffled, so that few wait on each other.
template <class Device>
ColourOrder order_by_colour(const Executor<Device>& executor, const Graph& graph, bool is_symmetric,
                            bool is_shuffled = is_gpu<Device>) {
  const char* label = "cairn::colouring";
  const LocalIndex size = graph.row_count;
  ColourOrder order{
      executor.template allocate<LocalIndex>(label, size), executor.filled(label, size, -1), {}};
  const Graph reversed = is_symmetric ? Graph{} : transpose_graph(executor, graph);
  Peaks<int, 2> peaks{{1, 0}};
  while (peaks[0] > 0) {
    peaks = executor.template sum<Peaks<int, 2>>(
        label, size,
        ColourNode{graph.graph_ref(), reversed.graph_ref(), is_shuffled, order.places.ptr()});
  }

  // A counting sort, in which each run of nodes has its own counters.
  const int count = peaks[1];
  const Offset run = larger(count, 64);
  const Offset runs = divide_up(size, run);
  const auto counters = executor.template filled<LocalIndex>(label, runs * count + 1, 0);
  const auto starts = executor.template allocate<LocalIndex>(label, count);
  Ptr<LocalIndex> counter = counters.ptr();
  Ptr<LocalIndex> start = starts.ptr();
  Ptr<LocalIndex> node = order.nodes.ptr();
  Ptr<LocalIndex> place = order.places.ptr();  // the colours, until the last pass
  executor.for_each(
      label, runs, CAIRN_LAMBDA(Offset r) {
        for (Offset i = r * run; i < smaller<Offset>(size, (r + 1) * run); ++i)
          ++counter[place[i] * runs + r];
      });
  executor.counts_to_offsets(counter, runs * count);
  executor.for_each(label, count, CAIRN_LAMBDA(Offset c) { start[c] = counter[c * runs]; });
  executor.for_each(
      label, runs, CAIRN_LAMBDA(Offset r) {
        for (Offset i = r * run; i < smaller<Offset>(size, (r + 1) * run); ++i) {
          place[i] = counter[place[i] * runs + r]++;
          node[place[i]] = static_cast<LocalIndex>(i);
        }
      });
  auto firsts = executor.download(starts);
  firsts.push_back(size);
  for (int c = 0; c < count; ++c) order.colours.push_back({firsts[c], firsts[c + 1] - firsts[c]});
  return order;
}

}  // namespace cairn::detail
