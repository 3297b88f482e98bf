#pragma once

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

/// A rank's rows of a scalar R A P by merged products, in `old` if that is given. Returns nothing
/// if a row is too long for them, and throws OutOfMemory if there is no room.
template <class Scalar, class Device>
std::optional<Blocks<Scalar>> merged_triple_product(
    const Executor<Device>& executor, const Blocks<Scalar>& r, const Blocks<Scalar>& a,
    const RightFactor<Scalar>& p, const Blocks<Scalar>& fetched_ap, const Blocks<Scalar>* old) {
  const Offset p_entries = entries_of(p.local) + entries_of(p.fetched);
  if (entries_of(r) == 0 || entries_of(a) == 0 || p_entries == 0) return std::nullopt;
  const LocalIndex fine_rows = a.owned.row_count;
  const LocalIndex owned = p.local.owned.column_count;
  const LocalIndex ghosts = p.local.ghost.column_count;
  const auto spans_for = [&](Offset rows) {
    return executor.template allocate<RowSpan>("cairn::loose::spans", rows);
  };

  std::vector<LooseRows<Scalar>> pieces;
  const Array<RowSpan> spans = spans_for(r.owned.row_count);
  {
    LooseRows<Scalar> loose_p = loosen(executor, p);
    const MergedProduct<Scalar, Device> a_times_p(
        executor, a, loose_p.ref(), 1.0 * p_entries / loose_p.spans.size(), owned + ghosts);
    const auto ap_lengths = a_times_p.estimate({0, fine_rows});
    if (!ap_lengths) return std::nullopt;

    // A P is held only in parts of about this size, so that setup needs no more than the solver.
    constexpr double share_of_a = is_gpu<Device> ? 0.4 : 0.2;
    constexpr double fewest_entries = is_gpu<Device> ? 2e7 : 2e6;
    const double part = larger(fewest_entries, share_of_a * static_cast<double>(entries_of(a)));
    const auto count = static_cast<int>(std::ceil(ap_lengths->mean * fine_rows / part));
    const auto batches = plan_batches(executor, r.owned, std::clamp(count, 1, r.owned.row_count));
    LocalIndex widest = 0;
    for (const Batch& batch : batches) widest = larger(widest, batch.fine.count);

    LooseRows<Scalar> ap{spans_for(Offset{fine_rows} + fetched_ap.owned.row_count), {}, {}};
    for (const auto& [coarse, fine] : batches) {
      const LengthEstimate room{ap_lengths->mean * widest / fine.count, ap_lengths->usual_longest};
      const auto entries =
          a_times_p.run(fine, room, ap.spans.data() + fine.first, ap, entries_of(fetched_ap));
      if (!entries) return std::nullopt;
      if (batches.size() == 1) loose_p = {};
      place_rows(executor, fetched_ap, ap, fine_rows, ap.columns.size() - entries_of(fetched_ap));

      const MergedProduct<Scalar, Device> product(executor, r, ap.ref(),
                                                  1.0 * *entries / fine.count, owned + ghosts);
      const auto lengths = product.estimate(coarse);
      auto& piece = pieces.emplace_back();
      piece.spans = spans.slice(coarse.first, coarse.count);
      if (!lengths || !product.run(coarse, *lengths, piece.spans.data(), piece, 0))
        return std::nullopt;
    }
  }
  const Blocks<Scalar> result = old != nullptr ? *old : blocks_for(executor, pieces, owned, ghosts);
  sort_into(executor, pieces, result);
  return result;
}

}  // namespace cairn::detail
