#pragma once

#include <cairn/core/row_kernels.hpp>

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

/// On a GPU a thread that has a short row to itself needs no atomics and no synchronisation, and is
/// several times faster than lanes that share it. `length` is what its scratch memory must hold.
inline bool suits_one_thread(Offset rows, Offset length) {
  constexpr Offset longest = 32;
  return length <= longest && rows >= threads_to_fill_a_gpu / 4;
}

}  // namespace cairn::detail
