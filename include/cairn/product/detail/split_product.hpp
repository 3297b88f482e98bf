#pragma once

#include <array>
#include <cairn/core/sums.hpp>
#include <cairn/product/detail/local_product.hpp>
#include <cairn/product/detail/placement.hpp>

namespace cairn::detail {

/// A right factor with all the rows that a left factor's columns refer to. Both ghost blocks number
/// their columns alike.
template <class Scalar>
struct RightFactor {
  Blocks<Scalar> local;
  Blocks<Scalar> fetched;
};

template <class Place, class Scalar>
RightFactor<Scalar> bring(const Place& place, const RightFactor<Scalar>& factor) {
  return {bring(place, factor.local), bring(place, factor.fetched)};
}

/// The least range that holds all columns of some rows, which lie below `width`.
template <class Device>
RowRange columns_reached(const Executor<Device>& executor, GraphRef graph, RowRange rows,
                         LocalIndex width) {
  using Ends = Peaks<LocalIndex, 2>;
  const auto ends = executor.template sum<Ends>(
      "cairn::batch::reach", rows.count, CAIRN_LAMBDA(LocalIndex i, Ends & top) {
        const GraphRow row = graph.row(rows.first + i);
        if (row.length > 0) top += Ends{{width - row.columns[0], row.columns[row.length - 1] + 1}};
      });
  return ends[1] == 0 ? RowRange{0, 0} : RowRange{width - ends[0], ends[1] - (width - ends[0])};
}

using CountedBlocks = std::array<CountedGraph, 2>;

/// The memory that the columns, and perhaps the values, of counted blocks will take.
template <class Scalar>
std::int64_t bytes_for(const CountedBlocks& counted, BlockShape shape, bool with_values = true) {
  const auto each = sizeof(LocalIndex) + (with_values ? sizeof(Scalar) * shape.size() : 0);
  return (counted[0].entries + counted[1].entries) * static_cast<std::int64_t>(each);
}

/// The owned and the ghost block of some rows of a product. The factors must outlive it.
template <class Scalar, class Device>
struct SplitProduct {
  SplitProduct(const Executor<Device>& executor, const Blocks<Scalar>& left,
               const RightFactor<Scalar>& right, RowSelection rows, LocalIndex origin = 0)
      : owned(executor, left.owned, left.ghost, right.local.owned, right.fetched.owned, rows,
              origin),
        ghost(executor, left.owned, left.ghost, right.local.ghost, right.fetched.ghost, rows,
              origin) {}

  BlockShape shape() const { return owned.shape(); }
  CountedBlocks counted() const { return {owned.counted(), ghost.counted()}; }

  /// Blocks with a pattern and no values yet.
  Blocks<Scalar> pattern(const CountedBlocks& counted) const {
    return {{owned.pattern(counted[0]), shape(), {}}, {ghost.pattern(counted[1]), shape(), {}}};
  }

  Blocks<Scalar> values(const Blocks<Scalar>& pattern) const {
    return {owned.values(pattern.owned), ghost.values(pattern.ghost)};
  }

  LocalProduct<Scalar, Device> owned;
  LocalProduct<Scalar, Device> ghost;
};

}  // namespace cairn::detail
