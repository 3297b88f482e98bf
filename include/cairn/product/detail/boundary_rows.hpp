#pragma once

// The rows of a factor that neighbouring ranks need. Kernels pack and unpack them, and the host
// only passes them on.

#include <cairn/linalg/detail/global_rows.hpp>
#include <cairn/product/detail/select_rows.hpp>
#include <cairn/product/detail/split_product.hpp>

namespace cairn::detail {

/// Collective. Sends `receivers` their stretches of the blocks that make(place) returns, whose
/// ghost columns are `ghosts`. Returns the rows that come from `senders`.
template <class Scalar, class Device, class Make>
OwnedAndGhost<Scalar> trade_rows(Placement<Scalar, Device>& placement,
                                 const std::vector<HaloPlan::Neighbour>& receivers,
                                 const std::vector<HaloPlan::Neighbour>& senders,
                                 const Layout& columns, BlockShape shape,
                                 const std::vector<GlobalIndex>& ghosts, const Make& make) {
  GlobalRows<Scalar> staged;
  if (!receivers.empty()) {
    staged = placement.run([&](const auto& place) {
      const Blocks<Scalar> rows = make(place);
      return pack_rows(place.executor(), rows.owned, rows.ghost, columns.begin(), ghosts);
    });
  }
  staged = exchange_rows(columns.comm(), columns.context().executor<Device>(), staged, shape.size(),
                         columns.global_size(), receivers, senders);
  return placement.run([&](const auto& place) {
    return made_at(place, unpack_rows(place.executor(), staged, shape, columns));
  });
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
  Ptr<const LocalIndex> new_number = map.ptr();
  Ptr<const LocalIndex> from = block.columns.ptr();
  Ptr<LocalIndex> to = columns.ptr();
  executor.for_each(
      "cairn::renumber_ghosts", block.entries(),
      CAIRN_LAMBDA(Offset e) { to[e] = new_number[from[e]]; });
  block.columns = columns;
  return block;
}

/// Some rows at `place`, with `ghosts` as ghost columns.
template <class Place, class Scalar>
Blocks<Scalar> bring(const Place& place, const OwnedAndGhost<Scalar>& rows,
                     const std::vector<GlobalIndex>& ghosts) {
  return {place.bring(rows.owned),
          renumber_ghosts(place.executor(), place.bring(rows.ghost), rows.ghosts, ghosts)};
}

/// A right factor at `place`, from a matrix and its fetched rows, with `ghosts` as ghost columns.
template <class Place, class Scalar>
RightFactor<Scalar> right_factor(const Place& place, const SplitMatrix<Scalar>& matrix,
                                 const OwnedAndGhost<Scalar>& fetched,
                                 const std::vector<GlobalIndex>& ghosts) {
  return {{place.bring(matrix.owned), renumber_ghosts(place.executor(), place.bring(matrix.ghost),
                                                      matrix.halo->ghosts, ghosts)},
          bring(place, fetched, ghosts)};
}

/// The rows that other ranks read under `plan`, at `place`.
template <class Place, class Scalar>
Blocks<Scalar> shared_rows(const Place& place, const SplitMatrix<Scalar>& matrix,
                           const HaloPlan& plan) {
  return select_rows(place.executor(), bring(place, blocks_of(matrix)),
                     place.executor().upload("cairn::boundary_rows", plan.shared));
}

/// Collective. The rows of `matrix` that are the ghosts of `plan`.
template <class Scalar, class Device>
OwnedAndGhost<Scalar> fetch_rows(Placement<Scalar, Device>& placement,
                                 const SplitMatrix<Scalar>& matrix, const HaloPlan& plan) {
  return trade_rows(placement, plan.readers, plan.owners, matrix.columns, matrix.shape(),
                    matrix.halo->ghosts,
                    [&](const auto& place) { return shared_rows(place, matrix, plan); });
}

/// Collective. The same for A P, of which each rank forms only the rows that others read.
template <class Scalar, class Device>
OwnedAndGhost<Scalar> fetch_rows_of_ap(Placement<Scalar, Device>& placement,
                                       const SplitMatrix<Scalar>& a, const SplitMatrix<Scalar>& p,
                                       const HaloPlan& plan, const OwnedAndGhost<Scalar>& fetched_p,
                                       const std::vector<GlobalIndex>& ghosts) {
  return trade_rows(
      placement, plan.readers, plan.owners, p.columns, p.shape(), ghosts, [&](const auto& place) {
        const auto left = shared_rows(place, a, plan);
        const auto right = right_factor(place, p, fetched_p, ghosts);
        const SplitProduct product(place.executor(), left, right, {0, left.owned.row_count});
        return product.values(product.pattern(product.counted()));
      });
}

}  // namespace cairn::detail
