#pragma once

// Many entries of a coarse level are tiny. The next level needs them all, since they may be its
// only ties in some direction. Smoothing does not: it acts on errors that the large entries see.

#include <cairn/device/detail/sums.hpp>
#include <cairn/multigrid/detail/scaling.hpp>
#include <optional>

namespace cairn::detail {

/// What the diagonal gains for the entries that a row loses.
enum class Lumping {
  /// Their sum, so that the matrix does the same to a constant.
  sum,
  /// Their magnitudes, so that no vector loses energy.
  magnitudes
};

/// Tells the entries that stay from those that are small at both of their ends.
template <class Scalar>
struct EntrySieve {
  Ptr<const Real<Scalar>> bar;
  Lumping lumping;

  /// `j` numbers ghost columns after the owned ones.
  KOKKOS_FORCEINLINE_FUNCTION bool keeps(LocalIndex i, LocalIndex j, Scalar value) const {
    return (i == j) | !(magnitude(value) < smaller(bar[i], bar[j]));
  }
};

/// Counts the entries that stay in a block whose columns start at `first_column`, and adds each
/// row's sum of the others to `dropped`.
template <class Device, class Scalar>
CountedGraph count_kept(const Executor<Device>& executor, const Csr<Scalar>& block,
                        LocalIndex first_column, EntrySieve<Scalar> sieve, Ptr<Scalar> dropped) {
  if (block.entries() == 0) return {block.row_count, block.column_count, {}, 0};
  const CsrRef<Scalar> from = block.ref();
  const auto lengths = allocate_offsets(executor, block.row_count);
  Ptr<Offset> length = lengths.ptr();
  for_each_row(
      executor, "cairn::sparsify::count", block.row_count,
      shape_for(block.row_count, block.entries()),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        using Parts = Sums<Scalar, 2>;
        const auto row = from.row(i, {});
        const auto sums = lanes.template sum<Parts>(row.length, [&](int k) {
          const auto goes = static_cast<Real<Scalar>>(
              static_cast<int>(!sieve.keeps(i, first_column + row.columns[k], row.values[k])));
          const Scalar value = row.values[k];
          return Parts{
              {goes, goes * (sieve.lumping == Lumping::sum ? value : Scalar(magnitude(value)))}};
        });
        lanes.once([&] {
          length[i] = row.length - static_cast<Offset>(real_part(sums[0]));
          dropped[i] += sums[1];
        });
      });
  return count_graph(executor, lengths, block.column_count);
}

/// Copies the counted entries, with `dropped` added to the diagonal.
template <class Device, class Scalar>
Csr<Scalar> copy_kept(const Executor<Device>& executor, const Csr<Scalar>& block,
                      const CountedGraph& counted, LocalIndex first_column,
                      EntrySieve<Scalar> sieve, Ptr<const Scalar> dropped) {
  const auto result =
      with_values<Scalar>(executor, allocate_graph(executor, counted), BlockShape{});
  if (result.entries() == 0) return result;
  const CsrRef<Scalar> from = block.ref();
  const CsrRef<Scalar> to = result.ref();
  Ptr<LocalIndex> columns = result.columns.ptr();
  for_each_row_on_lanes(
      executor, "cairn::sparsify::copy", block.row_count,
      shape_for(block.row_count, block.entries(), 4),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        struct Entry {
          LocalIndex column;
          Scalar value;
          bool stays;
        };
        const auto row = from.row(i, {});
        const auto out = to.row(i, {});
        const Scalar lumped = dropped[i];
        const int lane = lanes.index();
        int size = 0;
        // All lanes take each round, so that they can count what stays.
        load_and_use<Device, 4>(
            0, lanes.count(), row.length,
            [&](int first) {
              const int k = is_gpu<Device> ? smaller(first + lane, row.length - 1) : first;
              const LocalIndex j = row.columns[k];
              const bool stays = sieve.keeps(i, first_column + j, row.values[k]);
              return Entry{j, row.values[k], stays && k == first + lane};
            },
            [&](int, const Entry& entry) {
              const std::uint32_t staying = lanes.ballot(entry.stays);
              const int place = size + count_bits(staying & ((1U << lane) - 1));
              size += is_gpu<Device> ? count_bits(staying) : entry.stays;
              // On a CPU an entry that does not stay is overwritten, which spares a branch.
              if (is_gpu<Device> ? !entry.stays : place == out.length) return;
              columns[out.begin + place] = entry.column;
              out.values[place] =
                  entry.value + (first_column + entry.column != i ? Scalar{}
                                 : sieve.lumping == Lumping::sum  ? lumped
                                                                  : phase(entry.value) * lumped);
            });
      });
  return result;
}

/// Collective. A scalar matrix without the entries that `sieve` drops. Nothing if they are too few
/// to pay for the copy.
template <class Device, class Scalar>
std::optional<SplitMatrix<Scalar>> sieved(const SplitMatrix<Scalar>& matrix,
                                          EntrySieve<Scalar> sieve) {
  const auto& executor = matrix.context().template executor<Device>();
  const auto sums = executor.filled("cairn::sparsify::sums", matrix.row_count(), Scalar{});
  Ptr<Scalar> dropped = sums.ptr();
  const LocalIndex first_ghost = matrix.row_count();
  const CountedGraph owned = count_kept(executor, matrix.owned, 0, sieve, dropped);
  const CountedGraph ghost = count_kept(executor, matrix.ghost, first_ghost, sieve, dropped);
  const auto kept = static_cast<double>(owned.entries + ghost.entries);
  if (matrix.comm().sum(kept - (1 - least_dropped_share) * static_cast<double>(matrix.entries())) >=
      0)
    return std::nullopt;
  return matrix.with({copy_kept(executor, matrix.owned, owned, 0, sieve, dropped),
                      copy_kept(executor, matrix.ghost, ghost, first_ghost, sieve, dropped)});
}

/// Collective. sieved() for stored zeros.
template <class Device, class Scalar>
std::optional<SplitMatrix<Scalar>> without_zeros(const SplitMatrix<Scalar>& matrix) {
  const auto bars = matrix.context().template executor<Device>().filled(
      "cairn::sparsify::bars", matrix.column_count(), std::numeric_limits<Real<Scalar>>::min());
  return sieved<Device>(matrix, EntrySieve<Scalar>{bars.ptr(), Lumping::sum});
}

/// Collective. sieved() for the small entries of a level.
template <class Device, class Scalar>
std::optional<SplitMatrix<Scalar>> sparsified(const SplitMatrix<Scalar>& matrix,
                                              const Scaling<Scalar>& scaling,
                                              Lumping lumping = Lumping::sum) {
  using R = Real<Scalar>;
  const auto bars = allocate_ghosted<R, Device>("cairn::sparsify::bars", matrix);
  const SplitRef<Scalar> a = matrix.ref();
  Ptr<const R> inverse_root = scaling.inverse_root.ptr();
  Ptr<R> bar = bars.ptr();
  matrix.context().template executor<Device>().for_each(
      "cairn::sparsify::bars", matrix.row_count(), CAIRN_LAMBDA(LocalIndex i) {
        const R root = inverse_root[i];
        bar[i] = root > 0 ? R(most_lumped_share) / (root * root * a.row(i, {}).length()) : 0;
      });
  update_ghosts<Device>(matrix, bars);
  return sieved<Device>(matrix, EntrySieve<Scalar>{bar, lumping});
}

}  // namespace cairn::detail
