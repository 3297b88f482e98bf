#pragma once

// The rows of a factor that neighbouring ranks need. They are few, and travel through the host.

#include <cairn/linalg/detail/host_rows.hpp>
#include <cairn/linalg/detail/transpose_graph.hpp>
#include <cairn/product/detail/split_product.hpp>
#include <numeric>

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

template <class Scalar, class Device>
Blocks<Scalar> select_rows(const Executor<Device>& executor, const Blocks<Scalar>& blocks,
                           const Array<LocalIndex>& rows) {
  return {select_rows(executor, blocks.owned, rows), select_rows(executor, blocks.ghost, rows)};
}

/// The rows that other ranks read under `plan`, at `place`.
template <class Place, class Scalar>
Blocks<Scalar> shared_rows(const Place& place, const SplitMatrix<Scalar>& matrix,
                           const HaloPlan& plan) {
  return select_rows(place.executor(), bring(place, blocks_of(matrix)),
                     place.executor().upload("cairn::boundary_rows", plan.shared));
}

/// Blocks in the executor's memory, as rows with global columns.
template <class Scalar, class Device>
HostRows<Scalar> pack_rows(const Executor<Device>& executor, const Blocks<Scalar>& blocks,
                           const Layout& columns, const std::vector<GlobalIndex>& ghosts) {
  const auto& host = columns.context().host_executor();
  return join_blocks(transfer(host, executor, blocks.owned), transfer(host, executor, blocks.ghost),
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

/// Collective. The rows of `matrix` that are the ghosts of `plan`.
template <class Scalar, class Device>
HostRows<Scalar> fetch_rows(Placement<Scalar, Device>& placement, const SplitMatrix<Scalar>& matrix,
                            const HaloPlan& plan) {
  HostRows<Scalar> shared;
  if (!plan.shared.empty()) {
    shared = placement.run([&](const auto& place) {
      return pack_rows(place.executor(), shared_rows(place, matrix, plan), matrix.columns,
                       matrix.halo->ghosts);
    });
  }
  return exchange_rows(matrix.comm(), shared, matrix.shape().size(), matrix.columns.global_size(),
                       plan.readers, plan.owners);
}

/// Collective. The same for A P, of which each rank forms only the rows that others read.
template <class Scalar, class Device>
HostRows<Scalar> fetch_rows_of_ap(Placement<Scalar, Device>& placement,
                                  const SplitMatrix<Scalar>& a, const SplitMatrix<Scalar>& p,
                                  const HaloPlan& plan, const HostRows<Scalar>& fetched_p,
                                  const std::vector<GlobalIndex>& ghosts) {
  HostRows<Scalar> shared;
  if (!plan.shared.empty()) {
    shared = placement.run([&](const auto& place) {
      const auto left = shared_rows(place, a, plan);
      const auto right = right_factor(place, p, fetched_p, ghosts);
      const SplitProduct product(place.executor(), left, right, {0, left.owned.row_count});
      return pack_rows(place.executor(), product.values(product.pattern(product.counted())),
                       p.columns, ghosts);
    });
  }
  return exchange_rows(a.comm(), shared, p.shape().size(), p.columns.global_size(), plan.readers,
                       plan.owners);
}

/// The left factor that adds row k of the right one to row targets[k] of the product.
template <class Scalar, class Device>
Csr<Scalar> summing_matrix(const Executor<Device>& executor, const std::vector<LocalIndex>& targets,
                           LocalIndex row_count) {
  std::vector<Offset> offsets(targets.size() + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  const Graph graph = transpose_graph(executor, {static_cast<LocalIndex>(targets.size()), row_count,
                                                 executor.upload("cairn::offsets", offsets),
                                                 executor.upload("cairn::boundary_rows", targets)});
  return {graph, {}, executor.filled("cairn::values", graph.entries(), Scalar(1))};
}

}  // namespace cairn::detail
