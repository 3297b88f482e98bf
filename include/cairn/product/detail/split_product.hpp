#pragma once

#include <array>
#include <cairn/core/context.hpp>
#include <cairn/product/detail/spgemm.hpp>

namespace cairn::detail {

/// A right factor with all the rows that a left factor's columns refer to. Both ghost blocks number
/// their columns alike.
template <class Scalar>
struct RightFactor {
  Blocks<Scalar> local;
  Blocks<Scalar> fetched;
};

using CountedBlocks = Split<CountedGraph>;

/// The memory that the columns, and perhaps the values, of counted blocks will take.
template <class Scalar>
std::int64_t bytes_for(const CountedBlocks& counted, BlockShape shape, bool with_values = true) {
  const auto each = sizeof(LocalIndex) + (with_values ? sizeof(Scalar) * shape.size() : 0);
  return (counted.owned.entries + counted.ghost.entries) * static_cast<std::int64_t>(each);
}

/// The owned and the ghost block of some rows of a product. The factors must outlive it.
template <class Scalar, class Device>
struct SplitSpgemm : Split<Spgemm<Scalar, Device>> {
  using Base = Split<Spgemm<Scalar, Device>>;
  using Base::ghost;
  using Base::owned;

  SplitSpgemm(const Executor<Device>& executor, const Blocks<Scalar>& left,
              const RightFactor<Scalar>& right, RowSelection rows, LocalIndex origin = 0)
      : Base{{executor, left, right.local.owned, right.fetched.owned, rows, origin},
             {executor, left, right.local.ghost, right.fetched.ghost, rows, origin}} {}

  BlockShape shape() const { return owned.shape(); }
  CountedBlocks counted() const { return {owned.counted(), ghost.counted()}; }

  /// Blocks with a pattern and no values yet.
  Blocks<Scalar> pattern(const CountedBlocks& counted) const {
    return {{owned.pattern(counted.owned), shape(), {}},
            {ghost.pattern(counted.ghost), shape(), {}}};
  }

  Blocks<Scalar> values(const Blocks<Scalar>& pattern) const {
    return {owned.values(pattern.owned), ghost.values(pattern.ghost)};
  }

  void take_as_part(bool is_first) {
    owned.take_as_part(is_first);
    ghost.take_as_part(is_first);
  }

  /// Row 0 of the selection is row `first` of `result`.
  void fill_values(const Blocks<Scalar>& result, LocalIndex first, bool checks_pattern) const {
    owned.fill_values(result.owned, first, checks_pattern);
    ghost.fill_values(result.ghost, first, checks_pattern);
  }
};

}  // namespace cairn::detail
