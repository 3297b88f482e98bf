#pragma once

#include <cairn/linalg/detail/group_by_key.hpp>
#include <cairn/linalg/detail/growing_array.hpp>
#include <cairn/linalg/span.hpp>
#include <cairn/parallel/layout.hpp>
#include <unordered_map>
#include <vector>

namespace cairn::detail {

/// Entries of one row whose columns, and whose values, follow one another in a RowLog.
struct RowPiece {
  Offset first_column;
  Offset first_value;
  int length;
};

/// A RowLog's pieces, grouped by row. It is a source for split_pattern() too.
struct LoggedRows {
  GraphRef by_row;
  const RowPiece* pieces;
  const LocalIndex* columns;
  LocalIndex owned_columns;
  const LocalIndex* ghost_numbers;  // the matrix's number for each of the log's ghost columns

  KOKKOS_FORCEINLINE_FUNCTION int piece_count(LocalIndex row) const {
    return by_row.row(row).length;
  }

  /// The row's pieces come in the order given.
  KOKKOS_FORCEINLINE_FUNCTION RowPiece piece(LocalIndex row, int p) const {
    return pieces[by_row.row(row).columns[p]];
  }

  /// As the matrix numbers it, ghosts after owned columns. Negative if it is to be ignored.
  KOKKOS_FORCEINLINE_FUNCTION LocalIndex column(const RowPiece& run, int k) const {
    const LocalIndex j = columns[run.first_column + k];
    return j < owned_columns ? j : owned_columns + ghost_numbers[j - owned_columns];
  }

  template <class RowLanes, class Insert>
  KOKKOS_INLINE_FUNCTION void operator()(const RowLanes& lanes, LocalIndex row,
                                         const Insert& insert) const {
    const LoggedRows log = *this;  // so that stores cannot be taken to change it
    for (int p = 0, count = piece_count(row); p < count; ++p) {
      const RowPiece run = log.piece(row, p);
      lanes.for_each(run.length, [&](int k) { insert(log.column(run, k)); });
    }
  }
};

/// The entries given for this rank's rows, on the host and in the order given. Adding one costs
/// no search, and the rows of a dense block share one list of columns.
template <class Scalar>
class RowLog {
 public:
  explicit RowLog(const Layout& columns)
      : first_owned_(columns.begin()),
        owned_columns_(columns.local_size()),
        rows_(columns.context()),
        pieces_(columns.context()),
        columns_(columns.context()),
        values_(columns.context()) {}

  void add_entry(LocalIndex row, GlobalIndex column, Scalar value) {
    if (row != open_row_ || pieces_.back().length == std::numeric_limits<int>::max()) {
      add_piece(row, {columns_.size(), values_.size(), 0});
      open_row_ = row;
    }
    *columns_.extend(1) = number(column);
    *values_.extend(1) = value;
    ++pieces_.back().length;
  }

  /// Adds a row of a dense block. `shared_columns` starts as -1 for each block.
  void add_block_row(LocalIndex row, IndexSpan::Ref columns, int length, const Scalar* values,
                     Offset& shared_columns) {
    open_row_ = -1;
    if (shared_columns < 0) {
      shared_columns = columns_.size();
      LocalIndex* numbers = columns_.extend(length);
      for (int k = 0; k < length; ++k) numbers[k] = columns[k] < 0 ? -1 : number(columns[k]);
    }
    add_piece(row, {shared_columns, values_.size(), length});
    std::copy_n(values, length, values_.extend(length));
  }

  /// Keeps the memory.
  void clear() {
    open_row_ = -1;
    rows_.clear();
    pieces_.clear();
    columns_.clear();
    values_.clear();
    ghosts_.clear();
    ghost_numbers_.clear();
  }

  Array<Scalar> values() const { return values_.items(); }
  /// The columns that other ranks own, in the order first seen.
  const std::vector<GlobalIndex>& ghosts() const { return ghosts_; }

  template <class Cpu>
  Graph group_by_row(const Executor<Cpu>& executor, LocalIndex rows) const {
    require_local_count(rows_.size(), "block rows and runs of entries to assemble");
    require_local_count(owned_columns_ + static_cast<Offset>(ghosts_.size()) + 1, "columns");
    return group_by_key(executor, rows_.items(), rows);
  }

  /// It borrows the arguments.
  LoggedRows ref(const Graph& by_row, const std::vector<LocalIndex>& ghost_numbers) const {
    return {by_row.graph_ref(), pieces_.data(), columns_.data(), owned_columns_,
            ghost_numbers.data()};
  }

 private:
  void add_piece(LocalIndex row, const RowPiece& piece) {
    *pieces_.extend(1) = piece;
    *rows_.extend(1) = row;
  }

  LocalIndex number(GlobalIndex column) {
    const GlobalIndex local = column - first_owned_;
    return local >= 0 && local < owned_columns_ ? static_cast<LocalIndex>(local)
                                                : ghost_number(column);
  }

  LocalIndex ghost_number(GlobalIndex column) {
    const auto next = static_cast<LocalIndex>(owned_columns_ + ghosts_.size());
    const auto [known, is_new] = ghost_numbers_.try_emplace(column, next);
    if (is_new) ghosts_.push_back(column);
    return known->second;
  }

  GlobalIndex first_owned_;
  LocalIndex owned_columns_;
  LocalIndex open_row_ = -1;  // the row of the last piece, if single entries can extend that
  GrowingArray<LocalIndex> rows_;
  GrowingArray<RowPiece> pieces_;
  GrowingArray<LocalIndex> columns_;  // owned ones first, then ghosts; -1 for one to be ignored
  GrowingArray<Scalar> values_;
  std::vector<GlobalIndex> ghosts_;
  std::unordered_map<GlobalIndex, LocalIndex> ghost_numbers_;
};

}  // namespace cairn::detail
