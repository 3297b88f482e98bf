#pragma once

#include <cairn/product/detail/batches.hpp>
#include <cairn/product/detail/split_product.hpp>
#include <optional>

namespace cairn::detail {

/// A flag for each of a batch's fine rows, set if its coarse rows refer to that one.
template <class Device>
Array<char> flag_needed_rows(const Executor<Device>& executor, const Graph& graph, Batch batch) {
  const GraphRef rows = graph.graph_ref();
  auto flags = executor.template filled<char>("cairn::batch::rows", batch.fine.count, 0);
  Ptr<char> wanted = flags.ptr();
  for_each_row(
      executor, "cairn::batch::mark_rows", batch.coarse.count,
      shape_for(graph.row_count, graph.entries()),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const GraphRow row = rows.row(batch.coarse.first + i);
        lanes.for_each(row.length, [&](int k) { wanted[row.columns[k] - batch.fine.first] = 1; });
      });
  return flags;
}

/// A rank's rows of R A P, given the rows of P and of A P that it needs from other ranks.
///
/// It works through batches of coarse rows, forming for each only the pattern of the rows of A P
/// that the batch refers to. One sweep counts the result, which is then allocated once; a second
/// fills it. Each batch is as large as the memory allows. If one holds all rows, both sweeps share
/// its pattern.
///
/// The values of A P come in parts of its rows, each about as large as the result, and each part's
/// share is added to that. Unlike batches, parts repeat no work in any numbering. Neither changes
/// the order of a sum.
template <class Scalar, class Device>
class LocalTripleProduct {
 public:
  /// Rather than use more than `most_batches`, it throws OutOfMemory.
  LocalTripleProduct(const Executor<Device>& executor, Blocks<Scalar> r, Blocks<Scalar> a,
                     RightFactor<Scalar> p, Blocks<Scalar> fetched_ap, LocalIndex most_batches)
      : executor_(executor),
        r_(std::move(r)),
        a_(std::move(a)),
        p_(std::move(p)),
        fetched_ap_(std::move(fetched_ap)),
        rows_(r_.owned.row_count),
        batch_rows_(rows_),
        fewest_batch_rows_(larger(rows_ / most_batches, 1)) {}

  BlockShape shape() const { return {r_.owned.shape.rows, p_.local.owned.shape.columns}; }
  bool used_batches() const { return batch_rows_ < rows_ || has_smaller_parts_; }

  /// Takes the pattern of the whole A P from `kept`, if it is there, and leaves it there if it
  /// fits.
  void keep_pattern_in(std::optional<Blocks<Scalar>>& kept) {
    kept_ap_ = &kept;
    whole_ap_ = std::exchange(kept, std::nullopt);
  }

  CountedBlocks count() {
    const bool has_ghosts = p_.local.ghost.column_count > 0;
    const auto owned = allocate_offsets(executor_, rows_);
    const auto ghost = has_ghosts ? allocate_offsets(executor_, rows_) : Array<Offset>{};
    sweep([&](const Stage& stage) {
      const Product batch = r_times(stage.ap, stage.batch);
      batch.owned.count(owned.ptr() + stage.batch.coarse.first);
      if (has_ghosts) batch.ghost.count(ghost.ptr() + stage.batch.coarse.first);
    });
    return {count_graph(executor_, owned, p_.local.owned.column_count),
            has_ghosts ? count_graph(executor_, ghost, p_.local.ghost.column_count)
                       : CountedGraph{rows_, 0, {}, 0}};
  }

  Blocks<Scalar> fill(const CountedBlocks& counted) {
    if (bytes_for<Scalar>(counted, shape()) > executor_.pool().room()) whole_ap_.reset();
    const auto result = counted.map([&](const CountedGraph& block) {
      return with_values<Scalar>(executor_, allocate_graph(executor_, block), shape());
    });
    sweep([&](const Stage& stage) {
      const Product batch = r_times(stage.ap, stage.batch);
      batch.owned.fill_pattern(result.owned, stage.batch.coarse.first);
      batch.ghost.fill_pattern(result.ghost, stage.batch.coarse.first);
      fill_values(stage, result, false);
    });
    return result;
  }

  /// New values on the pattern of an earlier result.
  void refill(const Blocks<Scalar>& result, bool checks_pattern) {
    sweep([&](const Stage& stage) { fill_values(stage, result, checks_pattern); });
  }

 private:
  using Product = SplitSpgemm<Scalar, Device>;

  /// A batch with the pattern of its A P.
  struct Stage {
    Batch batch;
    /// Empty if all its fine rows are needed.
    Array<char> needed;
    Blocks<Scalar> ap = {};
  };

  /// For some of a stage's fine rows, counted from its first.
  Product a_times_p(const Stage& stage, RowRange rows) const {
    Ptr<const char> needed = stage.needed.empty() ? nullptr : stage.needed.ptr() + rows.first;
    return {executor_, a_, p_, {stage.batch.fine.first + rows.first, rows.count, needed}};
  }

  Product r_times(const Blocks<Scalar>& ap, Batch batch, bool takes_fetched_rows = true) const {
    return {executor_,
            {r_.owned, takes_fetched_rows ? r_.ghost : Csr<Scalar>{}},
            {ap, takes_fetched_rows ? fetched_ap_ : Blocks<Scalar>{}},
            {batch.coarse.first, batch.coarse.count},
            batch.fine.first};
  }

  template <class Use>
  void sweep(const Use& use) {
    for (LocalIndex first = 0; first < rows_;) {
      LocalIndex count = batch_rows_;
      share_that_fits_ = 0.5;
      try {
        for (const Batch& batch : plan_batches(executor_, r_.owned, first, batch_rows_)) {
          count = batch.coarse.count;
          use(prepare(batch));
          first += count;
        }
      } catch (const OutOfMemory&) {
        whole_ap_.reset();
        if (count <= fewest_batch_rows_) throw;
        batch_rows_ = larger(fewest_batch_rows_, static_cast<LocalIndex>(count * share_that_fits_));
      }
    }
  }

  Stage prepare(Batch batch) {
    const bool is_whole = batch.coarse.count == rows_;
    if (whole_ap_) return {batch, {}, *whole_ap_};
    Stage stage{batch, is_whole ? Array<char>{} : flag_needed_rows(executor_, r_.owned, batch)};
    const Product product = a_times_p(stage, {0, batch.fine.count});
    const CountedBlocks counted = product.counted();
    require(bytes_for<Scalar>(counted, product.shape(), false), executor_.pool().room());
    stage.ap = product.pattern(counted);
    if (is_whole) whole_ap_ = stage.ap;
    return stage;
  }

  // Refuses, before allocating it, what does not fit, and then says how much of it would.
  void require(std::int64_t bytes, std::int64_t room) {
    if (bytes <= room) return;
    share_that_fits_ = share_of_room * static_cast<double>(room) / static_cast<double>(bytes);
    executor_.pool().account().refuse("a batch of A P", bytes, room);
  }

  int count_parts(const Blocks<Scalar>& ap, const Blocks<Scalar>& result) {
    const Offset numbers = ap.entries() * ap.owned.shape.size();
    const Offset bytes = numbers * Offset{sizeof(Scalar)};
    const double least = is_gpu<Device> ? executor_.thresholds().product_part_entries : 1;
    const double usual = std::ceil(static_cast<double>(numbers) /
                                   larger(least, 1.0 * result.entries() * shape().size()));
    const std::int64_t room = executor_.pool().room();
    require(bytes / most_parts, room);
    const double needed =
        bytes > room ? static_cast<double>(bytes) / (share_of_room * room + 1) : 0;
    has_smaller_parts_ = has_smaller_parts_ || needed > usual;
    return static_cast<int>(std::ceil(larger(needed, smaller<double>(usual, most_parts))));
  }

  void fill_values(const Stage& stage, const Blocks<Scalar>& result, bool checks_pattern) {
    const auto ranges = cut_evenly(executor_, stage.ap.owned, count_parts(stage.ap, result));
    const BlockShape block = stage.ap.owned.shape;
    std::vector<Split<Graph>> parts;
    Offset most_entries = 0;
    for (const RowRange rows : ranges) {
      parts.push_back(
          {rows_of(executor_, stage.ap.owned, rows), rows_of(executor_, stage.ap.ghost, rows)});
      most_entries = larger(most_entries, parts.back().entries());
    }
    const auto values =
        executor_.template allocate<Scalar>("cairn::values", most_entries * block.size());
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const auto& [owned, ghost] = parts[k];
      const Offset near = owned.entries() * block.size();
      const Blocks<Scalar> ap{{owned, block, values.slice(0, near)},
                              {ghost, block, values.slice(near, ghost.entries() * block.size())}};
      a_times_p(stage, ranges[k]).fill_values(ap, 0, false);
      const Batch batch{stage.batch.coarse,
                        {stage.batch.fine.first + ranges[k].first, ranges[k].count}};
      Product product = r_times(ap, batch, k + 1 == parts.size());
      if (parts.size() > 1) product.take_as_part(k == 0);
      product.fill_values(result, batch.coarse.first, checks_pattern);
    }
    if (kept_ap_ != nullptr) *kept_ap_ = whole_ap_;
  }

  const Executor<Device>& executor_;
  Blocks<Scalar> r_;
  Blocks<Scalar> a_;
  RightFactor<Scalar> p_;
  Blocks<Scalar> fetched_ap_;
  LocalIndex rows_;
  LocalIndex batch_rows_;
  LocalIndex fewest_batch_rows_;
  /// For the next size of batch, should this one not fit.
  double share_that_fits_ = 0;
  bool has_smaller_parts_ = false;
  std::optional<Blocks<Scalar>> whole_ap_;
  std::optional<Blocks<Scalar>>* kept_ap_ = nullptr;
};

}  // namespace cairn::detail
