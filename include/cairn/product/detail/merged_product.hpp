#pragma once

#include <algorithm>
#include <cairn/product/detail/batches.hpp>
#include <cairn/product/detail/merge_pass.hpp>
#include <functional>
#include <numeric>
#include <optional>

namespace cairn::detail {

/// What the passes need to know of a product's row lengths.
struct LengthEstimate {
  /// All but certainly above the true mean.
  double mean;
  int usual_longest;
};

/// Fills `sample` with rows of a range, one from each of equal stretches. A GPU would wait long for
/// the longest, so it gives them up; their `spans` keep the guess that they get here.
template <class Device>
void scatter_sample(const Executor<Device>& executor, const Array<LocalIndex>& sample,
                    Ptr<RowSpan> spans, RowRange rows) {
  Ptr<LocalIndex> listed = sample.ptr();
  const Offset size = sample.size();
  executor.for_each(
      "cairn::merge::choose_sample", size, CAIRN_LAMBDA(Offset s) {
        const Offset row = (s * rows.count + hash(s, 5) % rows.count) / size;
        listed[s] = rows.first + static_cast<LocalIndex>(row);
        spans[s] = {0, 2 * limit_for_few_rows};
      });
}

/// The quick way to a scalar product: one pass, into room that a sample of its rows has sized. It
/// gives up on rows longer than longest_loose_row.
template <class Scalar, class Device>
class MergedProduct {
 public:
  /// merge(label, pass, longest, chunk) runs a pass: on a GPU for rows of up to `longest` entries,
  /// and on a CPU with room claimed `chunk` entries at a time.
  using Merge = std::function<void(const char*, const MergePass<Scalar>&, int, Offset)>;

  MergedProduct(const Executor<Device>& executor, LocalIndex columns, Merge merge)
      : executor_(executor), columns_(columns), merge_(std::move(merge)) {}

  std::optional<LengthEstimate> estimate(RowRange rows) const {
    if (is_gpu<Device> && rows.count <= executor_.thresholds().unsampled_product_rows)
      return {{smaller<double>(columns_, unsampled_entries / rows.count), limit_for_few_rows}};

    const int size =
        smaller(rows.count, is_gpu<Device> ? most_sampled_rows
                                           : std::clamp(rows.count / 64, 32, most_sampled_rows));
    const auto listed = executor_.template allocate<LocalIndex>("cairn::sample", size);
    const auto spans = executor_.template allocate<RowSpan>("cairn::sample", size);
    scatter_sample(executor_, listed, spans.ptr(), rows);
    MergePass<Scalar> pass{};
    pass.result.spans = spans.ptr();
    pass.count = size;
    pass.rows = listed.ptr();
    pass.is_sample = true;
    if (!run_pass(pass, limit_for_few_rows, 1)) return std::nullopt;

    std::vector<double> lengths;
    for (const RowSpan& span : executor_.download(spans)) lengths.push_back(span.length());
    const double mean = std::accumulate(lengths.begin(), lengths.end(), 0.0) / size;
    if (mean > longest_to_sort) return std::nullopt;
    const double squares = std::inner_product(lengths.begin(), lengths.end(), lengths.begin(), 0.0);
    const double unseen = 1 - static_cast<double>(size) / rows.count;
    const double error = std::sqrt(larger(squares / size - mean * mean, 0.0) * unseen / size);
    // Few rows can all have large tables, which spares a second round.
    const bool is_few = rows.count < threads_to_fill_a_gpu / 4;
    const auto long_row = lengths.end() - 1 - (is_few ? 0 : size / 200);
    std::nth_element(lengths.begin(), long_row, lengths.end());
    const double longest = smaller<double>(is_few ? 2 * *long_row : *long_row, limit_for_few_rows);
    return {{mean + 4 * error, static_cast<int>(longest) + 1}};
  }

  /// Writes the rows' spans to `spans`, and their entries to `store`, which grows if it must and
  /// keeps `spare_entries` free at its end. Returns about the number of entries.
  std::optional<Offset> run(RowRange rows, LengthEstimate guess, Ptr<RowSpan> spans,
                            LooseRows<Scalar>& store, Offset spare_entries) const {
    MergePass<Scalar> pass{};
    pass.first = rows.first;
    pass.count = rows.count;
    if (is_gpu<Device>) {
      pass.bins = 1 << std::ilogb(std::clamp<Offset>(rows.count / rows_per_bin, 1, most_bins));
    }
    const auto expected = static_cast<Offset>(1.02 * guess.mean * rows.count);
    const Offset threads = is_gpu<Device> ? 0 : executor_.space().concurrency();
    const Offset chunk = std::clamp<Offset>(expected / (64 * threads + 1), 1, longest_chunk);
    // A pass that runs out of room has counted exactly what the next one needs.
    for (Offset needed = expected / pass.bins + threads * chunk + 1;;) {
      store.reserve(executor_, pass.bins * needed + spare_entries);
      pass.bin_size = (store.columns.size() - spare_entries) / pass.bins;
      pass.result = {spans, store.columns.ptr(), store.values.ptr()};
      const auto fill = run_pass(pass, guess.usual_longest, chunk);
      if (!fill) return std::nullopt;
      if (fill->fullest_bin <= pass.bin_size) return fill->entries;
      needed = fill->fullest_bin;
    }
  }

 private:
  struct Fill {
    Offset fullest_bin;
    Offset entries;
  };

  /// Rows start with tables for `longest` columns, and those that overflow go again with larger.
  std::optional<Fill> run_pass(MergePass<Scalar> pass, int longest, Offset chunk) const {
    const char* label = pass.is_sample ? "cairn::merge::sample" : "cairn::merge::rows";
    const auto counters = executor_.template filled<std::uint64_t>(
        "cairn::merge::counters", Offset{pass.bins + 1} * pass.counter_spacing, 0);
    pass.overflows = counters.ptr();
    const int most = smaller(longest_loose_row<Scalar, Device>, columns_);
    std::vector<std::uint64_t> counted{0};
    const auto run = [&] {
      const bool is_last = !is_gpu<Device> || longest >= most;
      merge_(label, pass, smaller(longest, most), chunk);
      longest = 5 * longest + max_lanes;
      counted = executor_.download(counters);
      // Rows that went again would claim their room twice.
      const auto overflows = static_cast<Offset>(counted.front());
      if (is_gpu<Device> && pass.is_sample) return Offset{0};
      return overflows > (is_last ? 0 : pass.deferred_room) ? -1 : overflows;
    };
    if (!run_rounds(executor_, pass, 16, run)) return std::nullopt;
    return Fill{
        static_cast<Offset>(*std::ranges::max_element(counted)),
        static_cast<Offset>(std::accumulate(counted.begin(), counted.end(), std::uint64_t{0}))};
  }

  const Executor<Device>& executor_;
  LocalIndex columns_;
  Merge merge_;
};

}  // namespace cairn::detail
