#pragma once

#include <cairn/parallel/row_exchange.hpp>

namespace cairn::detail {

/// The smallest power of two such that every so many-th of `ranks` get at least `least` of `rows`
/// on average, or else only the first gets any.
int stride_for(GlobalIndex rows, int ranks, GlobalIndex least);

/// How each run of `stride` ranks hands its indices to its first rank, the leader. Every index
/// keeps its global number.
struct RankGroups {
  /// Does not communicate.
  RankGroups(const Layout& layout, int stride);

  LocalIndex own_size;
  /// A leader's own indices and, behind them, those of its group. Elsewhere the same as own_size.
  LocalIndex gathered_size;
  /// The group's indices are the leader's ghosts.
  HaloPlan inward;
  /// The way back: a member's indices are its ghosts, and come from among the leader's gathered
  /// ones.
  HaloPlan outward;
};

/// Collective. `values`, of which there are `width` for each index, and on a leader its group's.
template <class T>
std::vector<T> gather_values(const Communicator& comm, const RankGroups& groups,
                             std::vector<T> values, int width) {
  values.resize(static_cast<std::size_t>(groups.gathered_size) * width);
  comm.wait(comm.start(
      messages_for(groups.inward.readers, values.data(), width),
      messages_for(groups.inward.owners, values.data() + Offset{groups.own_size} * width, width)));
  return values;
}

/// Collective. The same for rows, as exchange_rows() takes them.
template <class Scalar>
HostRows<Scalar> gather_rows(const Communicator& comm, const RankGroups& groups,
                             HostRows<Scalar> rows, int width, GlobalIndex column_count) {
  const auto more =
      exchange_rows(comm, rows, width, column_count, groups.inward.readers, groups.inward.owners);
  const Offset first = rows.offsets.back();
  for (std::size_t i = 1; i < more.offsets.size(); ++i) {
    rows.offsets.push_back(first + more.offsets[i]);
  }
  rows.columns.insert(rows.columns.end(), more.columns.begin(), more.columns.end());
  rows.values.insert(rows.values.end(), more.values.begin(), more.values.end());
  return rows;
}

}  // namespace cairn::detail
