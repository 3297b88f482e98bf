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
  const auto exchange = [&](const auto& from, auto& to, const auto& sent_at, const auto& got_at) {
    const auto messages = [](const auto& neighbours, auto* data, const auto& at) {
      std::vector<Communicator::Message> list;
      for (const auto& [rank, first, count] : neighbours) {
        const Offset size = at(first + count) - at(first);
        list.push_back({rank, const_cast<void*>(static_cast<const void*>(data + at(first))),
                        size * Offset{sizeof(*data)}});
      }
      return list;
    };
    std::vector<MPI_Request> requests;
    comm.start(messages(receivers, from.data(), sent_at), messages(senders, to.data(), got_at),
               requests);
    Communicator::wait(requests);
  };

  std::vector<Offset> lengths;
  for (std::size_t i = 1; i < rows.offsets.size(); ++i) {
    lengths.push_back(rows.offsets[i] - rows.offsets[i - 1]);
  }
  std::vector<Offset> got_lengths(senders.empty() ? 0
                                                  : senders.back().first + senders.back().count);
  const auto by_row = [](Offset row) { return row; };
  exchange(lengths, got_lengths, by_row, by_row);

  HostRows<Scalar> got;
  for (const Offset length : got_lengths) {
    if (length < 0 || length > column_count) throw Error("MPI delivered a corrupt row length");
    got.offsets.push_back(got.offsets.back() + length);
  }
  got.columns.resize(static_cast<std::size_t>(got.offsets.back()));
  got.values.resize(got.columns.size() * static_cast<std::size_t>(width));
  const auto by_entry = [](const HostRows<Scalar>& of, Offset each) {
    return [&of, each](Offset row) { return of.offsets[static_cast<std::size_t>(row)] * each; };
  };
  exchange(rows.columns, got.columns, by_entry(rows, 1), by_entry(got, 1));
  exchange(rows.values, got.values, by_entry(rows, width), by_entry(got, width));
  for (const GlobalIndex column : got.columns) {
    if (column < 0 || column >= column_count) throw Error("MPI delivered a corrupt column index");
  }
  return got;
}

}  // namespace detail
}  // namespace cairn
