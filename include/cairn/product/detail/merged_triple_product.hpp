#pragma once

#include <cairn/product/detail/merge_on_cpu.hpp>
#include <cairn/product/detail/merge_on_gpu.hpp>
#include <cairn/product/detail/merged_product.hpp>

namespace cairn::detail {

/// Some coarse rows, and the fine rows that they refer to.
struct Batch {
  RowRange coarse;
  RowRange fine;
};

/// Cuts a restriction's rows into `count` batches. If those would share too many fine rows, as they
/// do when the numbering is random, there is only one.
template <class Device>
std::vector<Batch> plan_batches(const Executor<Device>& executor, const Graph& r, int count) {
  constexpr double most_repeated_work = 1.3;
  const Batch whole{{0, r.row_count}, {0, r.column_count}};
  if (count == 1) return {whole};
  const GraphRef rows = r.graph_ref();
  const LocalIndex width = r.column_count;
  std::vector<Batch> batches;
  double fine_rows = 0;
  for (Offset b = 0; b < count; ++b) {
    const auto first = static_cast<LocalIndex>(r.row_count * b / count);
    const RowRange coarse{first, static_cast<LocalIndex>(r.row_count * (b + 1) / count) - first};
    batches.push_back({coarse, columns_reached(executor, rows, coarse, width)});
    if (batches.back().fine.count == 0) return {whole};
    fine_rows += batches.back().fine.count;
  }
  return fine_rows > most_repeated_work * width ? std::vector{whole} : batches;
}

/// The rows of R A P in pieces, or in none if a row is too long.
template <class Scalar>
using Pieces = std::vector<LooseRows<Scalar>>;

/// Appends some rows of a product, whose spans go to their place in `spans`, if they can be had.
template <class Scalar, class Device>
bool add_piece(Pieces<Scalar>& pieces, const MergedProduct<Scalar, Device>& product, RowRange rows,
               const Array<RowSpan>& spans) {
  const auto lengths = product.estimate(rows);
  auto& piece = pieces.emplace_back();
  piece.spans = spans.slice(rows.first, rows.count);
  return lengths && product.run(rows, *lengths, piece.spans.ptr(), piece, 0);
}

/// A GPU's tables cannot hold a row of R A, so it forms A P first, a batch at a time.
template <class Scalar, class Device>
Pieces<Scalar> pieces_on_gpu(const Executor<Device>& executor, const Blocks<Scalar>& r,
                             const Blocks<Scalar>& a, const RightFactor<Scalar>& p,
                             const Blocks<Scalar>& fetched_ap, LocalIndex columns) {
  using Merge = MergeOnGpu<Scalar, Device>;
  const LocalIndex fine_rows = a.owned.row_count;
  const Array<RowSpan> spans = allocate_spans(executor, r.owned.row_count);
  LooseRows<Scalar> loose_p = loosen(executor, p);
  const double p_length =
      1.0 * (entries_of(p.local) + entries_of(p.fetched)) / loose_p.spans.size();
  const MergedProduct<Scalar, Device> a_times_p(
      executor, columns, Merge{executor, split_ref(a), loose_p.ref(), p_length});
  const auto ap_lengths = a_times_p.estimate({0, fine_rows});
  if (!ap_lengths) return {};

  // A P is held only in parts of about this size, so that setup needs no more than the solver.
  constexpr double share_of_a = 0.4;
  const double part = larger(executor.thresholds().product_part_entries,
                             share_of_a * static_cast<double>(entries_of(a)));
  const auto count = static_cast<int>(std::ceil(ap_lengths->mean * fine_rows / part));
  const auto batches = plan_batches(executor, r.owned, std::clamp(count, 1, r.owned.row_count));
  LocalIndex widest = 0;
  for (const Batch& batch : batches) widest = larger(widest, batch.fine.count);

  Pieces<Scalar> pieces;
  LooseRows<Scalar> ap{
      allocate_spans(executor, Offset{fine_rows} + fetched_ap.owned.row_count), {}, {}};
  for (const auto& [coarse, fine] : batches) {
    const LengthEstimate room{ap_lengths->mean * widest / fine.count, ap_lengths->usual_longest};
    const auto entries =
        a_times_p.run(fine, room, ap.spans.ptr() + fine.first, ap, entries_of(fetched_ap));
    if (!entries) return {};
    if (batches.size() == 1) loose_p = {};
    place_rows(executor, fetched_ap, ap, fine_rows, ap.columns.size() - entries_of(fetched_ap));
    const MergedProduct<Scalar, Device> product(
        executor, columns, Merge{executor, split_ref(r), ap.ref(), 1.0 * *entries / fine.count});
    if (!add_piece(pieces, product, coarse, spans)) return {};
  }
  return pieces;
}

template <class Scalar, class Device>
Pieces<Scalar> pieces_on_cpu(const Executor<Device>& executor, const Blocks<Scalar>& r,
                             const Blocks<Scalar>& a, const RightFactor<Scalar>& p,
                             const Blocks<Scalar>& fetched_ap, LocalIndex columns) {
  const auto work = static_cast<double>(entries_of(r) + entries_of(a));
  if (a.owned.entries() == 0 || p.local.owned.entries() == 0 ||
      !can_afford_slots(Offset{columns} + a.owned.column_count, work))
    return {};
  const MergedProduct<Scalar, Device> product(
      executor, columns, TripleMergeOnCpu<Scalar, Device>(executor, r, a, p, fetched_ap));
  Pieces<Scalar> pieces;
  const LocalIndex rows = r.owned.row_count;
  if (!add_piece(pieces, product, {0, rows}, allocate_spans(executor, rows))) return {};
  return pieces;
}

/// A rank's rows of a scalar R A P by merged products, in `old` if that is given. Returns nothing
/// if a row is too long for them, and throws OutOfMemory if there is no room.
template <class Scalar, class Device>
std::optional<Blocks<Scalar>> merged_triple_product(
    const Executor<Device>& executor, const Blocks<Scalar>& r, const Blocks<Scalar>& a,
    const RightFactor<Scalar>& p, const Blocks<Scalar>& fetched_ap, const Blocks<Scalar>* old) {
  if (entries_of(r) == 0 || entries_of(a) == 0 || entries_of(p.local) + entries_of(p.fetched) == 0)
    return std::nullopt;
  const LocalIndex owned = p.local.owned.column_count;
  const LocalIndex ghosts = p.local.ghost.column_count;
  Pieces<Scalar> pieces;
  if constexpr (is_gpu<Device>) {
    pieces = pieces_on_gpu(executor, r, a, p, fetched_ap, owned + ghosts);
  } else {
    pieces = pieces_on_cpu(executor, r, a, p, fetched_ap, owned + ghosts);
  }
  if (pieces.empty()) return std::nullopt;
  const Blocks<Scalar> result = old != nullptr ? *old : blocks_for(executor, pieces, owned, ghosts);
  sort_into(executor, pieces, result);
  return result;
}

}  // namespace cairn::detail
