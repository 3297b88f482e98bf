#pragma once

#include <cairn/parallel/halo_plan.hpp>
#include <vector>

namespace cairn {

/// Rows on the host, in CSR form with global columns.
template <class Scalar>
struct HostRows {
  std::vector<Offset> offsets{0};
  std::vector<GlobalIndex> columns;
  std::vector<Scalar> values;
};

namespace detail {

/// Collective. Sends each of `receivers` its stretch of `rows`, and returns the rows that come from
/// `senders`, in their order. An entry has `width` values, and a column below `column_count`.
template <class Scalar>
HostRows<Scalar> exchange_rows(const Communicator& comm, const HostRows<Scalar>& rows, int width,
                               GlobalIndex column_count,
                               const std::vector<HaloPlan::Neighbour>& receivers,
                               const std::vector<HaloPlan::Neighbour>& senders) {
  std::vector<Offset> lengths;
  for (std::size_t i = 1; i < rows.offsets.size(); ++i) {
    lengths.push_back(rows.offsets[i] - rows.offsets[i - 1]);
  }
  std::vector<Offset> got_lengths(senders.empty() ? 0
                                                  : senders.back().first + senders.back().count);
  comm.wait(comm.start(messages_for(receivers, lengths.data(), 1),
                       messages_for(senders, got_lengths.data(), 1)));

  HostRows<Scalar> got;
  for (const Offset length : got_lengths) {
    if (length < 0 || length > column_count) throw Error("MPI delivered a corrupt row length");
    got.offsets.push_back(got.offsets.back() + length);
  }
  got.columns.resize(static_cast<std::size_t>(got.offsets.back()));
  got.values.resize(got.columns.size() * static_cast<std::size_t>(width));
  const auto entries = [width](const HostRows<Scalar>& of, const auto& neighbours) {
    std::vector<Communicator::Message> list;
    for (const auto& [rank, first, count] : neighbours) {
      const Offset begin = of.offsets[first];
      const Offset size = of.offsets[first + count] - begin;
      list.push_back({rank, const_cast<GlobalIndex*>(of.columns.data()) + begin,
                      size * Offset{sizeof(GlobalIndex)}});
      list.push_back({rank, const_cast<Scalar*>(of.values.data()) + begin * width,
                      size * width * Offset{sizeof(Scalar)}});
    }
    return list;
  };
  comm.wait(comm.start(entries(rows, receivers), entries(got, senders)));
  for (const GlobalIndex column : got.columns) {
    if (column < 0 || column >= column_count) throw Error("MPI delivered a corrupt column index");
  }
  return got;
}

}  // namespace detail
}  // namespace cairn
