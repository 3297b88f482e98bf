#pragma once

// Between split blocks and rows with global columns, which is how rows travel. In HostRows the
// values of a block matrix go block after block, each by rows.

#include <algorithm>
#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/parallel/row_exchange.hpp>
#include <vector>

namespace cairn::detail {

/// Joins blocks that lie in host memory. Columns come out ascending.
template <class Scalar>
HostRows<Scalar> join_blocks(const Csr<Scalar>& owned, const Csr<Scalar>& ghost,
                             GlobalIndex first_owned, const std::vector<GlobalIndex>& ghosts) {
  const BlockShape shape = owned.shape;
  HostRows<Scalar> rows;
  rows.columns.reserve(static_cast<std::size_t>(owned.entries() + ghost.entries()));
  rows.values.reserve(static_cast<std::size_t>(owned.values.size() + ghost.values.size()));
  const auto append = [&](const CsrRow<Scalar>& row, int k, GlobalIndex column) {
    rows.columns.push_back(column);
    for (int r = 0; r < shape.rows; ++r) {
      for (int c = 0; c < shape.columns; ++c) rows.values.push_back(row.value(k, r, c));
    }
  };
  for (LocalIndex i = 0; i < owned.row_count; ++i) {
    const auto near = owned.ref().row(i);
    const auto far = ghost.ref().row(i);
    const auto global = [&](int k) { return ghosts[static_cast<std::size_t>(far.columns[k])]; };
    int g = 0;
    for (; g < far.length && global(g) < first_owned; ++g) append(far, g, global(g));
    for (int k = 0; k < near.length; ++k) append(near, k, first_owned + near.columns[k]);
    for (; g < far.length; ++g) append(far, g, global(g));
    rows.offsets.push_back(static_cast<Offset>(rows.columns.size()));
  }
  return rows;
}

/// The entries of `rows` for which local_column(global) is not negative, parked on the host.
template <class Scalar, class LocalColumn>
Csr<Scalar> pick_block(const Context& context, const HostRows<Scalar>& rows, BlockShape shape,
                       LocalIndex column_count, const LocalColumn& local_column) {
  const auto& host = context.host_executor();
  const auto row_count = static_cast<LocalIndex>(rows.offsets.size() - 1);
  const auto lengths = allocate_offsets(host, row_count);
  std::vector<LocalIndex> local(rows.columns.size());
  std::transform(rows.columns.begin(), rows.columns.end(), local.begin(), local_column);
  for (LocalIndex i = 0; i < row_count; ++i) {
    lengths.data()[i] =
        std::count_if(local.begin() + rows.offsets[i], local.begin() + rows.offsets[i + 1],
                      [](LocalIndex column) { return column >= 0; });
  }
  auto block = with_values<Scalar>(host, graph_from_lengths(host, lengths, column_count), shape);
  for (LocalIndex i = 0; i < row_count; ++i) {
    const auto row = block.ref().row(i);
    int k = 0;
    for (Offset e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
      if (local[e] < 0) continue;
      block.columns.data()[row.begin + k] = local[e];
      const Scalar* value = rows.values.data() + e * shape.size();
      for (int r = 0; r < shape.rows; ++r) {
        for (int c = 0; c < shape.columns; ++c) row.value(k, r, c) = *value++;
      }
      ++k;
    }
  }
  block.is_parked = true;
  return block;
}

template <class Scalar>
Csr<Scalar> pick_owned(const Layout& columns, const HostRows<Scalar>& rows, BlockShape shape) {
  const GlobalIndex first = columns.begin();
  const GlobalIndex last = columns.end();
  return pick_block(columns.context(), rows, shape, columns.local_size(), [&](GlobalIndex column) {
    return first <= column && column < last ? static_cast<LocalIndex>(column - first) : -1;
  });
}

template <class Scalar>
Csr<Scalar> pick_ghost(const Layout& columns, const HostRows<Scalar>& rows, BlockShape shape,
                       const std::vector<GlobalIndex>& ghosts) {
  const GlobalIndex first = columns.begin();
  const GlobalIndex last = columns.end();
  const auto count = static_cast<LocalIndex>(ghosts.size());
  return pick_block(columns.context(), rows, shape, count, [&](GlobalIndex column) {
    return first <= column && column < last ? -1 : position_of(ghosts.data(), count, column);
  });
}

/// Adds to an ascending list of ghosts the columns that this rank does not own.
inline void add_ghosts(std::vector<GlobalIndex>& ghosts, const Layout& layout,
                       const std::vector<GlobalIndex>& columns) {
  std::copy_if(columns.begin(), columns.end(), std::back_inserter(ghosts),
               [&](GlobalIndex column) { return !layout.owns(column); });
  sort_unique(ghosts);
}

/// Collective. A matrix, parked on the host, from rows with ascending columns.
template <class Scalar>
SplitMatrix<Scalar> split_host_rows(const Layout& rows, const Layout& columns,
                                    const HostRows<Scalar>& entries, BlockShape shape) {
  std::vector<GlobalIndex> ghosts;
  add_ghosts(ghosts, columns, entries.columns);
  return {rows, columns, pick_owned(columns, entries, shape),
          pick_ghost(columns, entries, shape, ghosts), std::make_shared<HaloPlan>(columns, ghosts)};
}

/// This rank's rows of a matrix on the device.
template <class Device, class Scalar>
HostRows<Scalar> rows_on_host(const SplitMatrix<Scalar>& matrix) {
  const auto& executor = matrix.context().template executor<Device>();
  const auto& host = matrix.context().host_executor();
  return join_blocks(transfer(host, executor, matrix.owned), transfer(host, executor, matrix.ghost),
                     matrix.columns.begin(), matrix.halo->ghosts);
}

}  // namespace cairn::detail
