#pragma once

// A GPU takes the entries of a left row one after another, so a few long rows hold up a whole pass.
// Their parts can go side by side, and then be added.

#include <cairn/product/detail/split_product.hpp>

namespace cairn::detail {

/// Some rows of a scalar matrix as `sums` times `parts`, where the rows of `parts` are short.
template <class Scalar>
struct CutRows {
  /// It shares the matrix's entries.
  Blocks<Scalar> parts;
  /// Ones, in the matrix's rows.
  Blocks<Scalar> sums;
};

/// Whether a GPU gains by cutting some rows of a left factor.
template <class Device>
bool gains_by_cutting(const Executor<Device>& executor, const Graph& left, RowRange rows,
                      double right_length) {
  if (left.entries() < executor.thresholds().cut_product_entries) return false;
  if (left.mean_length() > longest_uncut_mean && right_length <= short_right_row) return true;
  const GraphRef all = left.graph_ref();
  const int longest = executor.template max<int>(
      "cairn::cut::longest_row", rows.count,
      CAIRN_LAMBDA(LocalIndex i, int& top) { top = larger(top, all.row(rows.first + i).length); });
  return longest > longest_uncut_row + rows.count / rows_per_uncut_entry;
}

/// Cuts each row's owned entries into equal parts of at most longest_row_part. Its ghost entries go
/// with the first.
template <class Scalar, class Device>
CutRows<Scalar> cut_rows(const Executor<Device>& executor, const Blocks<Scalar>& matrix,
                         RowRange rows) {
  const char* label = "cairn::cut::parts";
  const SplitRef<Scalar> from = split_ref(matrix);
  const auto starts = allocate_offsets(executor, matrix.owned.row_count);
  Ptr<Offset> start = starts.ptr();
  executor.for_each(
      label, matrix.owned.row_count, CAIRN_LAMBDA(LocalIndex i) {
        const bool is_wanted = i >= rows.first && i - rows.first < rows.count;
        start[i] =
            is_wanted ? divide_up(larger(from.owned.graph.row(i).length, 1), longest_row_part) : 0;
      });
  const auto count =
      static_cast<LocalIndex>(executor.counts_to_offsets(start, matrix.owned.row_count));
  const Graph sums{matrix.owned.row_count, count, starts,
                   executor.template sequence<LocalIndex>(label, count)};

  const auto parts = matrix.map([&](Csr<Scalar> block) {
    block.row_count = count;
    if (block.entries() > 0) block.offsets = allocate_offsets(executor, count);
    return block;
  });
  Ptr<Offset> owned = parts.owned.offsets.ptr();
  Ptr<Offset> ghost = parts.ghost.offsets.ptr();
  executor.for_each(
      label, rows.count, CAIRN_LAMBDA(LocalIndex k) {
        const LocalIndex i = rows.first + k;
        const auto row = from.row(i, {});
        const Offset size = start[i + 1] - start[i];
        for (Offset part = 0; part < size + (k + 1 == rows.count ? 1 : 0); ++part) {
          owned[start[i] + part] = row.owned.begin + part * row.owned.length / size;
          if (ghost != nullptr)
            ghost[start[i] + part] = row.ghost.begin + (part > 0 ? row.ghost.length : 0);
        }
      });
  return {parts,
          {{sums, {}, executor.filled(label, count, Scalar(1))},
           {{sums.row_count, 0, {}, {}}, {}, {}}}};
}

}  // namespace cairn::detail
