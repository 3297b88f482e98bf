#pragma once

// The rows of a factor that neighbouring ranks need. They are few, and travel through the host.

#include <cairn/linalg/detail/host_rows.hpp>
#include <cairn/product/detail/split_product.hpp>

namespace cairn::detail {

/// A copy of the listed rows, in that order.
template <class Scalar, class Device>
Csr<Scalar> select_rows(const Executor<Device>& executor, const Csr<Scalar>& matrix,
                        const Array<LocalIndex>& rows) {
  const CsrRef<Scalar> from = matrix.ref();
  const LocalIndex* listed = rows.data();
  const auto lengths = allocate_offsets(executor, static_cast<LocalIndex>(rows.size()));
  Offset* length = lengths.data();
  executor.for_each(
      "cairn::select_rows::count", rows.size(),
      CAIRN_LAMBDA(LocalIndex i) { length[i] = from.row(listed[i]).length; });
  const auto result = with_values<Scalar>(
      executor, graph_from_lengths(executor, lengths, matrix.column_count), matrix.shape);
  const CsrRef<Scalar> to = result.ref();
  LocalIndex* columns = result.columns.data();
  for_each_row(
      executor, "cairn::select_rows::copy", rows.size(),
      shape_for(rows.size(), result.values.size()),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto source = from.row(listed[i]);
        const auto target = to.row(i);
        lanes.for_each(source.length,
                       [&](int k) { columns[target.begin + k] = source.columns[k]; });
        lanes.for_each(source.length * from.shape.size(),
                       [&](int e) { target.values[e] = source.values[e]; });
      });
  return result;
}

/// The listed rows of blocks in the executor's memory, with global columns.
template <class Scalar, class Device>
HostRows<Scalar> pack_rows(const Executor<Device>& executor, const Blocks<Scalar>& blocks,
                           const std::vector<LocalIndex>& rows, const Layout& columns,
                           const std::vector<GlobalIndex>& ghosts) {
  const auto& host = columns.context().host_executor();
  const auto listed = executor.upload("cairn::boundary_rows", rows);
  return join_blocks(transfer(host, executor, select_rows(executor, blocks.owned, listed)),
                     transfer(host, executor, select_rows(executor, blocks.ghost, listed)),
                     columns.begin(), ghosts);
}

/// A ghost block with its columns numbered by a longer list of ghosts.
template <class Scalar, class Device>
Csr<Scalar> renumber_ghosts(const Executor<Device>& executor, Csr<Scalar> block,
                            const std::vector<GlobalIndex>& old_ghosts,
                            const std::vector<GlobalIndex>& new_ghosts) {
  block.column_count = static_cast<LocalIndex>(new_ghosts.size());
  if (old_ghosts.size() == new_ghosts.size() || block.entries() == 0) return block;
  const auto map = executor.upload("cairn::ghost_map", positions_in(new_ghosts, old_ghosts));
  const auto columns = executor.template allocate<LocalIndex>("cairn::columns", block.entries());
  const LocalIndex* new_number = map.data();
  const LocalIndex* from = block.columns.data();
  LocalIndex* to = columns.data();
  executor.for_each(
      "cairn::renumber_ghosts", block.entries(),
      CAIRN_LAMBDA(Offset e) { to[e] = new_number[from[e]]; });
  block.columns = columns;
  return block;
}

/// Rows that have arrived, as blocks at `place`.
template <class Place, class Scalar>
Blocks<Scalar> unpack_rows(const Place& place, const HostRows<Scalar>& rows, BlockShape shape,
                           const Layout& columns, const std::vector<GlobalIndex>& ghosts) {
  return bring(place, Blocks<Scalar>{pick_owned(columns, rows, shape),
                                     pick_ghost(columns, rows, shape, ghosts)});
}

/// A right factor at `place`, from a matrix and its fetched rows, with `ghosts` as ghost columns.
template <class Place, class Scalar>
RightFactor<Scalar> right_factor(const Place& place, const SplitMatrix<Scalar>& matrix,
                                 const HostRows<Scalar>& fetched,
                                 const std::vector<GlobalIndex>& ghosts) {
  return {{place.bring(matrix.owned), renumber_ghosts(place.executor(), place.bring(matrix.ghost),
                                                      matrix.halo->ghosts, ghosts)},
          unpack_rows(place, fetched, matrix.shape(), matrix.columns, ghosts)};
}

/// The listed rows of left times right.
template <class Scalar, class Device>
HostRows<Scalar> product_rows(const Executor<Device>& executor, const Blocks<Scalar>& left,
                              const RightFactor<Scalar>& right, const std::vector<LocalIndex>& rows,
                              const Layout& columns, const std::vector<GlobalIndex>& ghosts) {
  const auto listed = executor.upload("cairn::boundary_rows", rows);
  const Blocks<Scalar> selected{select_rows(executor, left.owned, listed),
                                select_rows(executor, left.ghost, listed)};
  const SplitProduct<Scalar, Device> product(executor, selected, right,
                                             {0, selected.owned.row_count});
  const auto result = product.values(product.pattern(product.counted()));
  const auto& host = columns.context().host_executor();
  return join_blocks(transfer(host, executor, result.owned), transfer(host, executor, result.ghost),
                     columns.begin(), ghosts);
}

}  // namespace cairn::detail
