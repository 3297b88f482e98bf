#pragma once

#include <array>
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
