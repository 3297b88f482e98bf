#pragma once

// Turns a RowLog into a matrix, or applies it to one. The work is done on the host, where the log
// is.

#include <cairn/assembly/detail/row_log.hpp>
#include <cairn/assembly/insert_mode.hpp>
#include <cairn/device/detail/lanes.hpp>
#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/sparse/detail/row_pattern.hpp>
#include <cairn/sparse/detail/select_rows.hpp>

namespace cairn::detail {

template <class Device>
const auto& cpu_executor(const Context& context) {
  if constexpr (is_gpu<Device>) {
    return context.host_executor();
  } else {
    return context.executor<Device>();
  }
}

/// The Source of the logged columns of each row that does not repeat those of the one before it.
struct LeadingRows {
  LoggedRows logged;
  const LocalIndex* leaders;

  template <class RowLanes, class Insert>
  KOKKOS_INLINE_FUNCTION void operator()(const RowLanes& lanes, LocalIndex row,
                                         const Insert& insert) const {
    if (leaders[row] != row) return;
    const LoggedRows log = logged;  // a copy, which no store can be taken to change
    for (int p = 0, count = log.by_row.size(row); p < count; ++p) {
      const RowPiece piece = log.piece(row, p);
      lanes.for_each(piece.length, [&](int k) { insert(log.column(piece, k)); });
    }
  }
};

/// The pattern of the logged entries. That of a node's several rows is found only once.
template <class Cpu>
Split<Graph> logged_pattern(const Executor<Cpu>& executor, const LoggedRows& logged, Offset entries,
                            LocalIndex rows, LocalIndex owned_columns, LocalIndex ghost_columns) {
  std::vector<LocalIndex> leaders(static_cast<std::size_t>(rows));
  bool has_followers = false;
  for (LocalIndex i = 0; i < rows; ++i) {
    const bool follows = logged.by_row.size(i) > 0 && logged.repeats_columns(i);
    leaders[i] = follows ? leaders[i - 1] : i;
    has_followers = has_followers || follows;
  }
  Split<Graph> found = split_pattern(executor, LeadingRows{logged, leaders.data()}, entries, rows,
                                     owned_columns, ghost_columns);
  if (!has_followers) return found;
  // A matrix of empty blocks is a pattern alone.
  const Array<LocalIndex> listed(leaders.data(), rows, nullptr);
  found = found.map([&](const Graph& graph) -> Graph {
    return select_rows(executor, Csr<char>{graph, {0, 0}, {}}, listed);
  });
  executor.fence();
  return found;
}

/// The place of `column` in a row, by bisection. For one that is not stored, a place of another.
template <class Scalar>
int place_in_row(const SplitRow<Scalar>& row, LocalIndex column) {
  return column < row.owned_columns
             ? position_of(row.owned.columns, row.owned.length, column)
             : row.owned.length +
                   position_of(row.ghost.columns, row.ghost.length, column - row.owned_columns);
}

/// Calls visit(i, row, place) for each row with logged entries, where place(column) is the column's
/// place in the row. For one that the row does not store it is that of another, or outside the row.
template <class Scalar, class Cpu, class Visit>
void for_each_logged_row(const Executor<Cpu>& executor, const LoggedRows& logged, Offset entries,
                         const Blocks<Scalar>& blocks, const Visit& visit) {
  const char* label = "cairn::builder::replay";
  const SplitRef<Scalar> matrix = split_ref(blocks);
  const LocalIndex rows = blocks.owned.row_count;
  const Offset columns = Offset{blocks.owned.column_count} + blocks.ghost.column_count + 1;
  const auto work = static_cast<double>(entries);
  if (can_afford_slots(columns, work)) {
    const auto by_slots = [&](LocalIndex i, Ptr<LocalIndex> slots) {
      if (logged.by_row.size(i) == 0) return;
      const auto row = matrix.row(i, BlockShape{});
      for (int k = 0; k < row.length(); ++k) slots[row.column(k)] = k;
      visit(i, row, [slots](LocalIndex j) { return slots[j]; });
    };
    return for_each_row_with_slots(executor, label, rows, columns, work, by_slots);
  }
  executor.for_each(label, rows, [&](Offset index) {
    const auto i = static_cast<LocalIndex>(index);
    const auto row = matrix.row(i, BlockShape{});
    visit(i, row, [&](LocalIndex j) { return place_in_row(row, j); });
  });
  executor.fence();
}

/// Calls use(column, value) for a row's logged entries, in the order given.
template <class Scalar, class Use>
void for_each_logged_entry(LoggedRows logged, LocalIndex i, const Use& use) {
  for (int p = 0; p < logged.by_row.size(i); ++p) {
    const RowPiece piece = logged.piece(i, p);
    const auto* values = static_cast<const Scalar*>(piece.values);
    for (int k = 0; k < piece.length; ++k) {
      const LocalIndex j = logged.column(piece, k);
      if (j >= 0) use(j, values[k]);
    }
  }
}

/// Every logged entry must be stored.
template <class Scalar, class Cpu>
void write_logged(const Executor<Cpu>& executor, const LoggedRows& logged, Offset entries,
                  InsertMode mode, const Blocks<Scalar>& blocks) {
  const auto write_row = [&](LocalIndex i, SplitRow<Scalar> row, auto place) {
    const auto add = [&](LocalIndex j, Scalar value) { row.value(place(j)) += value; };
    const auto insert = [&](LocalIndex j, Scalar value) { row.value(place(j)) = value; };
    if (mode == InsertMode::add) return for_each_logged_entry<Scalar>(logged, i, add);
    for_each_logged_entry<Scalar>(logged, i, insert);
  };
  for_each_logged_row(executor, logged, entries, blocks, write_row);
}

/// The first row that was given an entry which it does not store, or the number of rows.
template <class Scalar, class Cpu>
LocalIndex first_row_outside(const Executor<Cpu>& executor, const LoggedRows& logged,
                             Offset entries, const Blocks<Scalar>& blocks) {
  const auto repeats_pattern = [](const Graph& graph, LocalIndex i) {
    const GraphRow row = graph.graph_ref().row(i);
    const GraphRow before = graph.graph_ref().row(i - 1);
    return row.has_columns_of(before, Lanes<HostDevice>{});
  };
  LocalIndex first = blocks.owned.row_count;
  const auto check_row = [&](LocalIndex i, SplitRow<Scalar> row, auto place) {
    if (logged.repeats_columns(i) && repeats_pattern(blocks.owned, i) &&
        repeats_pattern(blocks.ghost, i))
      return;
    for_each_logged_entry<Scalar>(logged, i, [&](LocalIndex j, const Scalar& /*value*/) {
      const int k = place(j);
      if (k < 0 || k >= row.length() || row.column(k) != j) Kokkos::atomic_fetch_min(&first, i);
    });
  };
  for_each_logged_row(executor, logged, entries, blocks, check_row);
  return first;
}

/// Collective. The matrix of just the logged entries.
template <class Device, class Scalar>
SplitMatrix<Scalar> matrix_from_log(const Layout& rows, const Layout& columns, RowLog<Scalar>& log,
                                    InsertMode mode) {
  const auto& cpu = cpu_executor<Device>(rows.context());
  auto ghosts = log.ghosts();
  sort_unique(ghosts);
  const auto ghost_numbers = positions_in(ghosts, log.ghosts());
  const Groups by_row = log.group_by_row(cpu, rows.local_size());
  const LoggedRows logged = log.ref(by_row, ghost_numbers);
  const auto pattern = logged_pattern(cpu, logged, log.entries(), rows.local_size(),
                                      columns.local_size(), static_cast<LocalIndex>(ghosts.size()));
  const auto blocks = pattern.map([&](const Graph& graph) {
    return Csr<Scalar>{graph, {}, cpu.filled("cairn::values", graph.entries(), Scalar{})};
  });
  write_logged(cpu, logged, log.entries(), mode, blocks);
  const auto& executor = rows.context().executor<Device>();
  return {is_gpu<Device> ? transfer(executor, cpu, blocks) : blocks, rows, columns,
          std::make_shared<HaloPlan>(columns, std::move(ghosts))};
}

/// Collective. Throws, with no rank's values changed, if an entry is not in the matrix's pattern.
template <class Device, class Scalar>
void apply_log(const SplitMatrix<Scalar>& matrix, RowLog<Scalar>& log, InsertMode mode) {
  const auto& executor = matrix.context().template executor<Device>();
  const auto& cpu = cpu_executor<Device>(matrix.context());
  const auto blocks = is_gpu<Device> ? transfer(cpu, executor, matrix) : Blocks<Scalar>(matrix);
  // A ghost column that the matrix lacks gets the number after its last, which no row stores.
  const auto& ghosts = matrix.halo->ghosts;
  auto ghost_numbers = positions_in(ghosts, log.ghosts());
  for (std::size_t g = 0; g < ghost_numbers.size(); ++g) {
    const bool is_known = std::binary_search(ghosts.begin(), ghosts.end(), log.ghosts()[g]);
    if (!is_known) ghost_numbers[g] = matrix.halo->ghost_count();
  }
  const Groups by_row = log.group_by_row(cpu, matrix.row_count());
  const LoggedRows logged = log.ref(by_row, ghost_numbers);

  const LocalIndex first_faulty = first_row_outside(cpu, logged, log.entries(), blocks);
  matrix.comm().collectively([&] {
    if (first_faulty == matrix.row_count()) return;
    throw Error(text("row ", matrix.rows.begin() + first_faulty, " was given an entry outside the ",
                     "matrix's pattern; assemble() makes a matrix with a new pattern"));
  });

  write_logged(cpu, logged, log.entries(), mode, blocks);
  copy_values(executor, cpu, matrix, blocks);
}

}  // namespace cairn::detail
