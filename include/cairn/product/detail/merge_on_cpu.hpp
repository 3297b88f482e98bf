#pragma once

// A CPU forms R A P one row at a time: first that row of R A, which stays in its cache, and from it
// the row of the result. Nothing branches on whether a column is new, as that cannot be predicted.

#include <cairn/product/detail/batches.hpp>
#include <cairn/product/detail/merge_pass.hpp>
#include <cairn/product/detail/whole_rows.hpp>
#include <cstring>

namespace cairn::detail {

/// A sparse row being summed, in a slot for each column. Empty slots hold zero and are not marked.
template <class Scalar>
struct RowInSlots {
  RestrictPtr<Scalar> sums;
  RestrictPtr<int> marks;
  /// The columns in use, with room for one more than there are slots.
  RestrictPtr<LocalIndex> list;
  Offset length = 0;

  [[gnu::always_inline]] void add(Offset column, Scalar value) {
    sums[column] += value;
    const int was_marked = std::exchange(marks[column], 1);
    append_if(was_marked == 0, list, length, static_cast<LocalIndex>(column));
  }

  [[gnu::always_inline]] void add(Scalar factor, const CsrRow<Scalar>& row, Offset shift) {
    for (Offset k = 0; k < row.length; ++k) add(row.columns[k] + shift, factor * row.values[k]);
  }

  [[gnu::always_inline]] Scalar take(LocalIndex column) {
    marks[column] = 0;
    return std::exchange(sums[column], Scalar{});
  }
};

/// A flag for each row that holds an entry, or none if no row does.
template <class Device>
Array<char> flag_nonempty_rows(const Executor<Device>& executor, const Graph& graph) {
  const auto rows = nonempty_rows(executor, graph);
  auto flags =
      executor.template filled<char>("cairn::row_flags", rows.empty() ? 0 : graph.row_count, 0);
  executor.for_each("cairn::flag_rows", rows.size(),
                    [&](Offset k) { flags.ptr()[rows.ptr()[k]] = 1; });
  return flags;
}

/// The passes of R A P. `fetched_ap` holds the rows of A P for R's ghost columns.
template <class Scalar, class Device>
class TripleMergeOnCpu {
 public:
  TripleMergeOnCpu(const Executor<Device>& executor, const Blocks<Scalar>& r,
                   const Blocks<Scalar>& a, const RightFactor<Scalar>& p,
                   const Blocks<Scalar>& fetched_ap)
      : executor_(executor),
        r_(split_ref(r)),
        a_(split_ref(a)),
        p_(executor, p),
        fetched_ap_(split_ref(fetched_ap)),
        r_entries_(r.owned.entries()),
        has_short_rows_(p.local.entries() <= Offset{3} * a.owned.column_count),
        a_ghosts_(a.ghost.column_count),
        columns_(p.local.owned.column_count + p.local.ghost.column_count),
        a_has_ghosts_(flag_nonempty_rows(executor, a.ghost)) {
    // Threads are left out rather than let the slots outgrow the job.
    const Offset affordable = 2 * (r.entries() + a.entries());
    Offset slots = 0;
    for (int threads = executor.space().concurrency(); shares_.empty(); threads /= 2) {
      slots = share_out(r.owned.row_count, threads, a.owned.row_count < a.owned.column_count);
      if (threads > 1 && slots > affordable) shares_.clear();
    }
    sums_ = executor.filled("cairn::column_slots", slots, Scalar{});
    marks_ = executor.filled("cairn::column_slots", slots, 0);
    lists_ = executor.template allocate<LocalIndex>("cairn::column_slots", slots);
  }

  void operator()(const char* label, const MergePass<Scalar>& pass, int /*longest*/,
                  Offset chunk) const {
    executor_.for_each(label, static_cast<Offset>(shares_.size()),
                       [&](Offset thread) { run(shares_[thread], pass, chunk); });
    executor_.fence();
  }

 private:
  using Row = RowInSlots<Scalar>;

  /// A thread's rows, the owned columns that they have in R A, and where its slots start.
  struct Share {
    RowRange rows;
    RowRange reach;
    Offset first_slot;
  };

  /// Returns the number of slots.
  Offset share_out(Offset rows, int threads, bool is_a_wide) {
    Offset slots = 0;
    for (int thread = 0; thread < threads; ++thread) {
      const auto first = static_cast<LocalIndex>(rows * thread / threads);
      const RowRange own{first, static_cast<LocalIndex>(rows * (thread + 1) / threads) - first};
      RowRange reach{0, a_.owned_columns};
      if (threads > 1 || is_a_wide) {
        const RowRange middle = columns_reached(executor_, r_.owned.graph, own, r_.owned_columns);
        reach = columns_reached(executor_, a_.owned.graph, middle, a_.owned_columns);
      }
      shares_.push_back({own, reach, slots});
      slots += Offset{reach.count} + a_ghosts_ + columns_ + 2;
    }
    return slots;
  }

  Row row_at(Offset slot) const {
    return {sums_.ptr() + slot, marks_.ptr() + slot, lists_.ptr() + slot};
  }

  [[gnu::noinline]] void run(const Share& share, const MergePass<Scalar>& pass,
                             Offset chunk) const {
    Row ra = row_at(share.first_slot);
    Row rap = row_at(share.first_slot + share.reach.count + a_ghosts_ + 1);
    Offset at = 0;
    Offset room = 0;
    for (LocalIndex index = 0; index < pass.count; ++index) {
      const LocalIndex i = pass.row_at(index);
      if (i < share.rows.first || i - share.rows.first >= share.rows.count) continue;
      const auto left = r_.row(i, {});
      ra.length = times_a(left.owned, share.reach, ra);
      if (!a_has_ghosts_.empty()) ra.length = times_ghosts_of_a(left.owned, share.reach, ra);
      rap.length =
          has_short_rows_ ? times_p<4>(ra, share.reach, rap) : times_p<6>(ra, share.reach, rap);
      for (int k = 0; k < left.ghost.length; ++k) {
        const auto far = fetched_ap_.row(left.ghost.columns[k], {});
        rap.add(left.ghost.values[k], far.owned, 0);
        rap.add(left.ghost.values[k], far.ghost, fetched_ap_.owned_columns);
      }

      const bool fits = rap.length <= longest_loose_row<Scalar, Device>;
      const int length = fits ? static_cast<int>(rap.length) : 0;
      if (length > room) at = pass.claim(0, room = larger<Offset>(chunk, length));
      fits ? pass.record(index, at, length) : pass.defer(index);
      room -= length;
      for (Offset k = 0; k < rap.length; ++k) {
        const Scalar sum = rap.take(rap.list[k]);
        if (at < 0 || !fits) continue;
        pass.result.columns[at] = rap.list[k];
        pass.result.values[at++] = sum;
      }
      ra.length = rap.length = 0;
    }
  }

  /// Sums a row of R times A's owned block, and returns its length.
  [[gnu::noinline]] Offset times_a(const CsrRow<Scalar> left, RowRange reach, Row ra) const {
    const CsrRef<Scalar> a = a_.owned;
    const Offset last = r_entries_ - left.begin - 1;
    for (Offset k = 0; k < left.length; ++k) {
      const Offset soon = look_ahead(a.graph.offsets, left.columns + k, last - k);
      prefetch(a.graph.columns + soon);
      prefetch(a.values + soon);
      prefetch(a.values + soon + 8);
      ra.add(left.values[k], a.row(left.columns[k], {}), -reach.first);
    }
    return ra.length;
  }

  /// The same for A's ghost block, whose columns have the slots after those in reach.
  [[gnu::noinline]] Offset times_ghosts_of_a(const CsrRow<Scalar> left, RowRange reach,
                                             Row ra) const {
    Ptr<const char> has_ghosts = a_has_ghosts_.ptr();
    for (int k = 0; k < left.length; ++k) {
      if (takes_shortcut(has_ghosts[left.columns[k]] == 0)) continue;
      ra.add(left.values[k], a_.ghost.row(left.columns[k], {}), reach.count);
    }
    return ra.length;
  }

  /// Sums a row of R A times P, and returns its length. P's rows differ in length at random, so
  /// they are first laid end to end, by copies of one size.
  template <int Copied>
  [[gnu::noinline]] Offset times_p(Row ra, RowRange reach, Row rap) const {
    constexpr int batch = 128;
    const Offset to_ghost_rows = a_.owned_columns - reach.count;
    typename WholeRows<Scalar>::Row rows[batch];
    LocalIndex columns[batch * Copied];
    Scalar terms[batch * Copied];
    for (Offset first = 0; first < ra.length; first += batch) {
      const Offset size = smaller<Offset>(batch, ra.length - first);
      for (Offset t = 0; t < size; ++t) {
        const Offset slot = ra.list[first + t];
        rows[t] = p_[slot + (slot < reach.count ? reach.first : to_ghost_rows)];
        prefetch(rows[t].columns);
        prefetch(rows[t].values);
      }
      Offset count = 0;
      for (Offset t = 0; t < size; ++t) {
        const auto row = rows[t];
        const Scalar factor = ra.take(ra.list[first + t]);
        if (takes_shortcut(row.length <= Copied && row.readable >= Copied)) {
          std::memcpy(columns + count, bare(row.columns, Copied), Copied * sizeof(LocalIndex));
          for (int k = 0; k < Copied; ++k) terms[count + k] = factor * row.values[k];
          count += row.length;
        } else {
          for (int k = 0; k < row.length; ++k) rap.add(row.columns[k], factor * row.values[k]);
        }
      }
      for (Offset k = 0; k < count; ++k) rap.add(columns[k], terms[k]);
    }
    return rap.length;
  }

  const Executor<Device>& executor_;
  SplitRef<Scalar> r_;
  SplitRef<Scalar> a_;
  WholeRows<Scalar> p_;
  SplitRef<Scalar> fetched_ap_;
  Offset r_entries_;
  bool has_short_rows_;
  LocalIndex a_ghosts_;
  LocalIndex columns_;
  // Few rows have ghosts, and these flags stay in the cache where the offsets would not.
  Array<char> a_has_ghosts_;
  std::vector<Share> shares_;
  Array<Scalar> sums_;
  Array<int> marks_;
  Array<LocalIndex> lists_;
};

}  // namespace cairn::detail
