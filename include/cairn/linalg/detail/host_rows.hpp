#pragma once

#include <cairn/linalg/detail/split_matrix.hpp>
#include <vector>

namespace cairn {

/// A rank's rows on the host, in CSR form with global columns.
template <class Scalar>
struct HostRows {
  std::vector<Offset> offsets{0};
  std::vector<GlobalIndex> columns;
  std::vector<Scalar> values;
};

namespace detail {

/// Appends one block row, given on the host as its owned and ghost parts, with ascending global
/// columns. The values go block after block, each by rows.
template <class Scalar>
void append_row(const SplitRow<Scalar>& row, BlockShape shape, GlobalIndex first_owned,
                const std::vector<GlobalIndex>& ghosts, HostRows<Scalar>& rows) {
  const auto append = [&](const CsrRow<Scalar>& part, int k, GlobalIndex column) {
    rows.columns.push_back(column);
    for (int e = 0; e < shape.size(); ++e) {
      rows.values.push_back(part.value(k, e / shape.columns, e % shape.columns));
    }
  };
  const auto ghost = [&](int k) { return ghosts[static_cast<std::size_t>(row.ghost.columns[k])]; };
  int g = 0;
  for (; g < row.ghost.length && ghost(g) < first_owned; ++g) append(row.ghost, g, ghost(g));
  for (int k = 0; k < row.owned.length; ++k)
    append(row.owned, k, first_owned + row.owned.columns[k]);
  for (; g < row.ghost.length; ++g) append(row.ghost, g, ghost(g));
  rows.offsets.push_back(static_cast<Offset>(rows.columns.size()));
}

template <class Device, class Scalar>
HostRows<Scalar> rows_on_host(const SplitMatrix<Scalar>& matrix) {
  const auto& executor = matrix.context().template executor<Device>();
  const auto& host = matrix.context().host_executor();
  const auto owned = transfer(host, executor, matrix.owned);
  const auto ghost = transfer(host, executor, matrix.ghost);
  const SplitRef<Scalar> ref{owned.ref(), ghost.ref(), owned.column_count};
  HostRows<Scalar> rows;
  rows.columns.reserve(static_cast<std::size_t>(matrix.entries()));
  rows.values.reserve(static_cast<std::size_t>(matrix.entries() * matrix.shape().size()));
  for (LocalIndex i = 0; i < matrix.row_count(); ++i) {
    append_row(ref.row(i), matrix.shape(), matrix.columns.begin(), matrix.halo->ghosts, rows);
  }
  return rows;
}

}  // namespace detail
}  // namespace cairn
