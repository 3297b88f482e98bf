#pragma once

#include <cairn/linalg/detail/column_slots.hpp>
#include <cairn/linalg/detail/pattern_size.hpp>
#include <cairn/linalg/detail/sort_keys.hpp>

namespace cairn::detail {

/// The distinct columns of one row, on a CPU. A column's slot holds the last row that it was seen
/// in. Nothing branches on that, as a CPU cannot predict it.
template <bool Lists>
struct SeenColumns {
  LocalIndex row;
  RestrictPtr<LocalIndex> last_row;
  RestrictPtr<LocalIndex> list;  // has room for one more than the row holds
  mutable int count = 0;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr bool overflowed() { return false; }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(LocalIndex column) const {
    if constexpr (Lists) list[count] = column;
    count += last_row[column] != row ? 1 : 0;
    last_row[column] = row;
  }
};

/// Counts into `offsets` if `columns` is null, and otherwise fills.
template <class Device, class Source>
void find_columns_by_slots(const Executor<Device>& executor, const Source& source,
                           const PatternSize& size, Ptr<Offset> offsets, Ptr<LocalIndex> columns) {
  const double work = size.work();
  const auto count = [&](LocalIndex row, Ptr<LocalIndex> slots) {
    const SeenColumns<false> seen{row, slots, nullptr, source.known_length(row)};
    if (seen.count < 0) {
      seen.count = 0;
      source(Lanes<Device>{}, row, seen);
    }
    offsets[row] = seen.count;
  };
  const auto fill = [&](LocalIndex row, Ptr<LocalIndex> slots) {
    if (offsets[row + 1] == offsets[row]) return;
    const SeenColumns<true> seen{row, slots, slots + size.columns};
    source(Lanes<Device>{}, row, seen);
    constexpr int longest_for_counting = 160;
    Ptr<LocalIndex> sorted = columns + offsets[row];
    if (seen.count <= longest_for_counting)
      return sort_keys(Lanes<Device>{}, seen.list, seen.count, sorted);
    LocalIndex* first = bare(sorted, seen.count);
    std::sort(first, std::copy_n(bare(seen.list, seen.count), seen.count, first));
  };
  if (columns == nullptr) {
    for_each_row_with_slots(executor, "cairn::count_columns", size.rows, size.columns, work, count);
    return;
  }
  const auto longest = executor.template max<Offset>(
      "cairn::longest_row", size.rows,
      [&](Offset row, Offset& top) { top = larger(top, offsets[row + 1] - offsets[row]); });
  for_each_row_with_slots(executor, "cairn::fill_columns", size.rows, size.columns + longest + 1,
                          work, fill);
}

}  // namespace cairn::detail
