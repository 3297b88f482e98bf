#pragma once

// Turns a RowLog into a matrix, or applies it to one. The work is done on the host, where the log
// is.

#include <cairn/linalg/detail/column_slots.hpp>
#include <cairn/linalg/detail/row_log.hpp>
#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/linalg/detail/split_pattern.hpp>
#include <cairn/linalg/insert_mode.hpp>

namespace cairn::detail {

template <class Device>
const auto& cpu_executor(const Context& context) {
  if constexpr (is_gpu<Device>) {
    return context.host_executor();
  } else {
    return context.executor<Device>();
  }
}

/// The block itself if the executors are of one kind, and otherwise a copy.
template <class To, class From, class Scalar>
Csr<Scalar> in_memory_of(const Executor<To>& to, const Executor<From>& from,
                         const Csr<Scalar>& block) {
  return std::is_same_v<To, From> ? block : transfer(to, from, block);
}

/// The place of `column` in a row, by bisection. For one that is not stored, a place of another.
template <class Scalar>
int place_in_row(const SplitRow<Scalar>& row, LocalIndex column) {
  return column < row.owned_columns
             ? position_of(row.owned.columns, row.owned.length, column)
             : row.owned.length +
                   position_of(row.ghost.columns, row.ghost.length, column - row.owned_columns);
}

/// Calls visit(i, row, column, place in the row, position of the value) for each logged entry. The
/// place of a column that the row does not store is that of another, or outside the row.
template <class Scalar, class Cpu, class Visit>
void for_each_logged(const Executor<Cpu>& executor, const LoggedRows& logged, Offset count,
                     const Csr<Scalar>& owned, const Csr<Scalar>& ghost, const Visit& visit) {
  const char* label = "cairn::builder::replay";
  const SplitRef<Scalar> matrix{owned.ref(), ghost.ref(), owned.column_count};
  const Offset columns = Offset{owned.column_count} + ghost.column_count + 1;
  const auto work = static_cast<double>(count);
  const auto replay = [&](LocalIndex i, const SplitRow<Scalar>& row, const auto& place) {
    for (int p = 0; p < logged.piece_count(i); ++p) {
      const RowPiece piece = logged.piece(i, p);
      for (int k = 0; k < piece.length; ++k) {
        const LocalIndex j = logged.column(piece, k);
        if (j >= 0) visit(i, row, j, place(j), piece.first_value + k);
      }
    }
  };
  if (can_afford_slots(columns, work)) {
    const auto by_slots = [&](LocalIndex i, LocalIndex* slots) {
      if (logged.piece_count(i) == 0) return;
      const auto row = matrix.row(i, BlockShape{});
      for (int k = 0; k < row.length(); ++k) slots[row.column(k)] = k;
      replay(i, row, [slots](LocalIndex j) { return slots[j]; });
    };
    return for_each_row_with_slots(executor, label, owned.row_count, columns, work, by_slots);
  }
  executor.for_each(label, owned.row_count, [&](Offset index) {
    const auto i = static_cast<LocalIndex>(index);
    const auto row = matrix.row(i, BlockShape{});
    replay(i, row, [&](LocalIndex j) { return place_in_row(row, j); });
  });
  executor.fence();
}

/// Every logged entry must be stored.
template <class Scalar, class Cpu>
void write_logged(const Executor<Cpu>& executor, const LoggedRows& logged,
                  const Array<Scalar>& values, InsertMode mode, const Csr<Scalar>& owned,
                  const Csr<Scalar>& ghost) {
  const Scalar* given = values.data();
  const bool adds = mode == InsertMode::add;
  for_each_logged(executor, logged, values.size(), owned, ghost,
                  [=](LocalIndex, const SplitRow<Scalar>& row, LocalIndex, int k, Offset value) {
                    Scalar& stored = row.value(k);
                    stored = adds ? stored + given[value] : given[value];
                  });
}

/// Collective. The matrix of just the logged entries.
template <class Device, class Scalar>
SplitMatrix<Scalar> matrix_from_log(const Layout& rows, const Layout& columns,
                                    const RowLog<Scalar>& log, InsertMode mode) {
  const auto& cpu = cpu_executor<Device>(rows.context());
  auto ghosts = log.ghosts();
  sort_unique(ghosts);
  const auto ghost_numbers = positions_in(ghosts, log.ghosts());
  const Graph by_row = log.group_by_row(cpu, rows.local_size());
  const LoggedRows logged = log.ref(by_row, ghost_numbers);
  const auto pattern = split_pattern(cpu, logged, log.values().size(), rows.local_size(),
                                     columns.local_size(), static_cast<LocalIndex>(ghosts.size()));
  const auto zeros = [&](const Graph& graph) {
    return Csr<Scalar>{graph, {}, cpu.filled("cairn::values", graph.entries(), Scalar{})};
  };
  const auto owned = zeros(pattern.owned);
  const auto ghost = zeros(pattern.ghost);
  write_logged(cpu, logged, log.values(), mode, owned, ghost);
  const auto& executor = rows.context().executor<Device>();
  return {rows, columns, in_memory_of(executor, cpu, owned), in_memory_of(executor, cpu, ghost),
          std::make_shared<HaloPlan>(columns, std::move(ghosts))};
}

/// Collective. Throws, with no rank's values changed, if an entry is not in the matrix's pattern.
template <class Device, class Scalar>
void apply_log(const SplitMatrix<Scalar>& matrix, const RowLog<Scalar>& log, InsertMode mode) {
  const auto& executor = matrix.context().template executor<Device>();
  const auto& cpu = cpu_executor<Device>(matrix.context());
  const auto owned = in_memory_of(cpu, executor, matrix.owned);
  const auto ghost = in_memory_of(cpu, executor, matrix.ghost);
  // A ghost column that the matrix lacks gets the number after its last, which no row stores.
  const auto& ghosts = matrix.halo->ghosts;
  auto ghost_numbers = positions_in(ghosts, log.ghosts());
  for (std::size_t g = 0; g < ghost_numbers.size(); ++g) {
    const bool is_known = std::binary_search(ghosts.begin(), ghosts.end(), log.ghosts()[g]);
    if (!is_known) ghost_numbers[g] = matrix.halo->ghost_count();
  }
  const Graph by_row = log.group_by_row(cpu, matrix.row_count());
  const LoggedRows logged = log.ref(by_row, ghost_numbers);

  LocalIndex first_faulty = matrix.row_count();
  for_each_logged(cpu, logged, log.values().size(), owned, ghost,
                  [&](LocalIndex i, const SplitRow<Scalar>& row, LocalIndex j, int k, Offset) {
                    if (k >= 0 && k < row.length() && row.column(k) == j) return;
                    Kokkos::atomic_fetch_min(&first_faulty, i);
                  });
  matrix.comm().collectively([&] {
    if (first_faulty == matrix.row_count()) return;
    throw Error(text("row ", matrix.rows.begin() + first_faulty, " was given an entry outside the ",
                     "matrix's pattern; assemble() makes a matrix with a new pattern"));
  });

  write_logged(cpu, logged, log.values(), mode, owned, ghost);
  if constexpr (is_gpu<Device>) {
    copy_between(executor, cpu, matrix.owned.values.data(), owned.values.data(), owned.entries());
    copy_between(executor, cpu, matrix.ghost.values.data(), ghost.values.data(), ghost.entries());
  }
}

}  // namespace cairn::detail
