#pragma once

#include <cairn/core/types.hpp>

namespace cairn::detail {

/// The extent of a pattern to be found, and estimates that affect only the speed.
struct PatternSize {
  LocalIndex rows;
  LocalIndex columns;
  /// The mean number of pieces into which the lanes can split a row's work.
  double parallel_work;
  /// The mean number of distinct columns in a row.
  double expected_length;

  double work() const { return rows * larger(parallel_work, expected_length); }
};

}  // namespace cairn::detail
