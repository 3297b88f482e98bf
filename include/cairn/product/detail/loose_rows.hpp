#pragma once

#include <cairn/product/detail/split_product.hpp>

namespace cairn::detail {

/// Where a row lies in the arrays of LooseRows.
class RowSpan {
 public:
  static constexpr int length_bits = 20;

  KOKKOS_FORCEINLINE_FUNCTION RowSpan(Offset begin, int length)
      : bits_(begin << length_bits | length) {}
  RowSpan() = default;

  KOKKOS_FORCEINLINE_FUNCTION Offset begin() const { return bits_ >> length_bits; }
  KOKKOS_FORCEINLINE_FUNCTION int length() const {
    return static_cast<int>(bits_ & ((1 << length_bits) - 1));
  }

 private:
  Offset bits_;
};

template <class Device>
Array<RowSpan> allocate_spans(const Executor<Device>& executor, Offset rows) {
  return executor.template allocate<RowSpan>("cairn::loose::spans", rows);
}

/// No loose row is longer. That bounds the cost of sorting by counting, and a GPU's scratch memory,
/// in which each sum comes with 10 bytes of a hash table at least.
template <class Scalar, class Device>
inline constexpr int longest_loose_row =
    is_gpu<Device> ? most_table_bytes / (sizeof(Wide<Scalar>) + 10) : 4096;

template <class Scalar>
struct LooseRef {
  Ptr<RowSpan> spans;
  Ptr<LocalIndex> columns;
  Ptr<Scalar> values;
};

/// Scalar rows that lie in any order, with unsorted columns. Ghost columns are numbered after the
/// owned ones. A product can write such rows without counting them first.
template <class Scalar>
struct LooseRows {
  Array<RowSpan> spans;
  Array<LocalIndex> columns;
  Array<Scalar> values;

  /// Makes room for at least `entries`. What was there may be lost.
  template <class Device>
  void reserve(const Executor<Device>& executor, Offset entries) {
    if (entries <= columns.size()) return;
    columns = {};
    values = {};
    const Offset bytes = entries * Offset{sizeof(Scalar) + sizeof(LocalIndex)};
    // Asking costs a GPU's driver little beside a large allocation, and a failed one costs more.
    constexpr Offset large = Offset{8} << 20;
    if (const Offset room = bytes > large ? executor.pool().room() : bytes; bytes > room)
      executor.pool().account().refuse("a product's rows", bytes, room);
    columns = executor.template allocate<LocalIndex>("cairn::loose::columns", entries);
    values = executor.template allocate<Scalar>("cairn::loose::values", entries);
  }

  LooseRef<Scalar> ref() const { return {spans.ptr(), columns.ptr(), values.ptr()}; }
};

/// Puts `blocks` into `loose`, from the given row and entry on. A row that is too long gets one
/// entry too many and no more, which the product then refuses.
template <class Scalar, class Device>
void place_rows(const Executor<Device>& executor, const Blocks<Scalar>& blocks,
                const LooseRows<Scalar>& loose, LocalIndex first_row, Offset first_entry) {
  const SplitRef<Scalar> from = split_ref(blocks);
  const LooseRef<Scalar> to = loose.ref();
  const bool copies = loose.values.ptr() != blocks.owned.values.ptr();
  executor.for_each(
      "cairn::loose::place", blocks.owned.row_count, CAIRN_LAMBDA(LocalIndex i) {
        const auto row = from.row(i, {});
        const Offset begin = first_entry + row.begin();
        const int length = smaller(row.length(), longest_loose_row<Scalar, Device> + 1);
        to.spans[first_row + i] = {begin, length};
        for (int k = 0; k < length && copies; ++k) {
          to.columns[begin + k] = row.column(k);
          to.values[begin + k] = row.value(k);
        }
      });
}

/// A right factor's local rows and then its fetched ones. With no neighbours nothing is copied.
template <class Scalar, class Device>
LooseRows<Scalar> loosen(const Executor<Device>& executor, const RightFactor<Scalar>& factor) {
  const auto& [local, fetched] = factor;
  LooseRows<Scalar> loose{
      allocate_spans(executor, Offset{local.owned.row_count} + fetched.owned.row_count),
      local.owned.columns, local.owned.values};
  const Offset entries = local.entries() + fetched.entries();
  loose.reserve(executor, entries);
  place_rows(executor, local, loose, 0, 0);
  place_rows(executor, fetched, loose, local.owned.row_count, local.entries());
  return loose;
}

/// Blocks with room for the rows of `pieces`, whose columns from `owned_columns` on are ghosts.
template <class Scalar, class Device>
Blocks<Scalar> blocks_for(const Executor<Device>& executor,
                          const std::vector<LooseRows<Scalar>>& pieces, LocalIndex owned_columns,
                          LocalIndex ghost_columns) {
  LocalIndex rows = 0;
  for (const auto& piece : pieces) rows += static_cast<LocalIndex>(piece.spans.size());
  const auto owned_lengths = allocate_offsets(executor, rows);
  const auto ghost_lengths = ghost_columns > 0 ? allocate_offsets(executor, rows) : Array<Offset>{};
  Ptr<Offset> owned = owned_lengths.ptr();
  Ptr<Offset> ghost = ghost_lengths.ptr();
  Offset first = 0;
  for (const auto& piece : pieces) {
    const LooseRef<Scalar> from = piece.ref();
    executor.for_each(
        "cairn::loose::count", piece.spans.size(), CAIRN_LAMBDA(LocalIndex i) {
          const RowSpan span = from.spans[i];
          Ptr<const LocalIndex> keys = from.columns + span.begin();
          const int near =
              ghost != nullptr ? count_below(keys, span.length(), owned_columns) : span.length();
          owned[first + i] = near;
          if (ghost != nullptr) ghost[first + i] = span.length() - near;
        });
    first += piece.spans.size();
  }
  const Graph far = ghost_columns > 0 ? graph_from_lengths(executor, ghost_lengths, ghost_columns)
                                      : Graph{rows, 0, {}, {}};
  return with_values<Scalar>(
      executor, Split<Graph>{graph_from_lengths(executor, owned_lengths, owned_columns), far}, {});
}

/// Writes the rows, sorted, into blocks that have room for them.
template <class Scalar, class Device>
void sort_into(const Executor<Device>& executor, const std::vector<LooseRows<Scalar>>& pieces,
               const Blocks<Scalar>& blocks) {
  const SplitRef<Scalar> to = split_ref(blocks);
  Ptr<LocalIndex> owned_columns = blocks.owned.columns.ptr();
  Ptr<LocalIndex> ghost_columns = blocks.ghost.columns.ptr();
  const RowShape shape = shape_for(blocks.owned.row_count, blocks.entries(), 3);
  LocalIndex first = 0;
  for (const auto& piece : pieces) {
    const LooseRef<Scalar> from = piece.ref();
    for_each_row_on_lanes(
        executor, "cairn::loose::sort", piece.spans.size(), shape,
        CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
          const auto row = to.row(first + i, {});
          const Offset begin = from.spans[i].begin();
          Ptr<const LocalIndex> keys = from.columns + begin;
          for_each_sorted_place(lanes, keys, row.length(), [&](int k, int place) {
            row.value(place) = from.values[begin + k];
            if (place < row.owned.length) {
              owned_columns[row.owned.begin + place] = keys[k];
            } else {
              ghost_columns[row.ghost.begin + place - row.owned.length] =
                  keys[k] - to.owned_columns;
            }
          });
        });
    first += static_cast<LocalIndex>(piece.spans.size());
  }
}

}  // namespace cairn::detail
