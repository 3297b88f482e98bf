#pragma once

#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/product/detail/cut_rows.hpp>
#include <cairn/product/detail/merge_on_cpu.hpp>
#include <cairn/product/detail/merge_on_gpu.hpp>
#include <cairn/product/detail/merged_product.hpp>

namespace cairn::detail {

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

/// Some rows of left times right, whose rows hold about `right_length` entries. If the left rows
/// are cut, their parts are multiplied here, and the product that is returned adds them.
template <class Scalar, class Device>
MergedProduct<Scalar, Device> product_on_gpu(const Executor<Device>& executor,
                                             const Blocks<Scalar>& left, RowRange rows,
                                             LooseRef<Scalar> right, double right_length,
                                             LocalIndex columns) {
  using Merge = MergeOnGpu<Scalar, Device>;
  using Product = MergedProduct<Scalar, Device>;
  const Product whole(executor, columns, Merge{executor, split_ref(left), right, right_length});
  if (!gains_by_cutting(executor, left.owned, rows, right_length)) return whole;
  try {
    const auto cut = cut_rows(executor, left, rows);
    const RowRange parts{0, cut.parts.owned.row_count};
    const Product of_parts(executor, columns,
                           Merge{executor, split_ref(cut.parts), right, right_length});
    const auto lengths = of_parts.estimate(parts);
    if (!lengths) return whole;
    LooseRows<Scalar> partial{allocate_spans(executor, parts.count), {}, {}};
    const auto entries = of_parts.run(parts, *lengths, partial.spans.ptr(), partial, 0);
    if (!entries) return whole;
    const Merge add{executor, split_ref(cut.sums), partial.ref(), 1.0 * *entries / parts.count};
    // The captures keep alive the arrays that `add` points into.
    return {executor, columns, [add, cut, partial](const auto&... pass) { add(pass...); }};
  } catch (const OutOfMemory&) {
    return whole;
  }
}

/// A GPU's tables cannot hold a row of R A, so it forms A P first, a batch at a time.
template <class Scalar, class Device>
Pieces<Scalar> pieces_on_gpu(const Executor<Device>& executor, const Blocks<Scalar>& r,
                             const Blocks<Scalar>& a, const RightFactor<Scalar>& p,
                             const Blocks<Scalar>& fetched_ap, LocalIndex columns) {
  const LocalIndex fine_rows = a.owned.row_count;
  const Array<RowSpan> spans = allocate_spans(executor, r.owned.row_count);
  LooseRows<Scalar> loose_p = loosen(executor, p);
  const double p_length = 1.0 * (p.local.entries() + p.fetched.entries()) / loose_p.spans.size();
  std::optional a_times_p =
      product_on_gpu(executor, a, {0, fine_rows}, loose_p.ref(), p_length, columns);
  const auto ap_lengths = a_times_p->estimate({0, fine_rows});
  if (!ap_lengths) return {};

  const double part = larger(executor.thresholds().product_part_entries,
                             largest_share_for_ap * static_cast<double>(a.entries()));
  const auto count = static_cast<int>(std::ceil(ap_lengths->mean * fine_rows / part));
  const LocalIndex coarse_rows = r.owned.row_count;
  auto batches = plan_batches(executor, r.owned, 0,
                              static_cast<LocalIndex>(divide_up(coarse_rows, larger(count, 1))));
  LocalIndex widest = 0;
  double repeated_work = 0;
  for (const Batch& batch : batches) {
    widest = larger(widest, batch.fine.count);
    repeated_work += batch.fine.count > 0 ? 1.0 * batch.fine.count / fine_rows : most_repeated_work;
  }
  if (repeated_work > most_repeated_work) {
    batches = plan_batches(executor, r.owned, 0, coarse_rows);
    widest = fine_rows;
  }

  Pieces<Scalar> pieces;
  LooseRows<Scalar> ap{
      allocate_spans(executor, Offset{fine_rows} + fetched_ap.owned.row_count), {}, {}};
  for (const auto& [coarse, fine] : batches) {
    const LengthEstimate room{ap_lengths->mean * widest / fine.count, ap_lengths->usual_longest};
    const auto entries =
        a_times_p->run(fine, room, ap.spans.ptr() + fine.first, ap, fetched_ap.entries());
    if (!entries) return {};
    if (batches.size() == 1) {
      a_times_p.reset();
      loose_p = {};
    }
    place_rows(executor, fetched_ap, ap, fine_rows, ap.columns.size() - fetched_ap.entries());
    const auto product =
        product_on_gpu(executor, r, coarse, ap.ref(), 1.0 * *entries / fine.count, columns);
    if (!add_piece(pieces, product, coarse, spans)) return {};
  }
  return pieces;
}

template <class Scalar, class Device>
Pieces<Scalar> pieces_on_cpu(const Executor<Device>& executor, const Blocks<Scalar>& r,
                             const Blocks<Scalar>& a, const RightFactor<Scalar>& p,
                             const Blocks<Scalar>& fetched_ap, LocalIndex columns) {
  const auto work = static_cast<double>(r.entries() + a.entries());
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
std::optional<Blocks<Scalar>> merged_triple_product(const Executor<Device>& executor,
                                                    const Blocks<Scalar>& r,
                                                    const Blocks<Scalar>& a,
                                                    const RightFactor<Scalar>& p,
                                                    const Blocks<Scalar>& fetched_ap,
                                                    const SplitMatrix<Scalar>* old) {
  if (r.entries() == 0 || a.entries() == 0 || p.local.entries() + p.fetched.entries() == 0)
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
  const Blocks<Scalar> result =
      old != nullptr ? Blocks<Scalar>(*old) : blocks_for(executor, pieces, owned, ghosts);
  sort_into(executor, pieces, result);
  return result;
}

}  // namespace cairn::detail
