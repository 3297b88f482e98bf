#pragma once

#include <cairn/product/detail/planned_spgemm.hpp>
#include <cairn/product/detail/split_product.hpp>
#include <optional>

namespace cairn::detail {

/// The plans of the owned and the ghost block of a product.
template <class Scalar, class Device>
class SplitPlanner {
 public:
  SplitPlanner(const Executor<Device>& executor, const Blocks<Scalar>& left,
               const RightFactor<Scalar>& right)
      : executor_(executor),
        terms_{terms(left, right.local.owned, right.fetched.owned),
               terms(left, right.local.ghost, right.fetched.ghost)},
        shape_(shape_for(left.owned.row_count, left.entries())),
        right_length_(right.local.owned.mean_length()) {}

  /// Returns nothing if a row is too long, or unless there is room for the slots and `more_bytes`,
  /// with some to spare.
  std::optional<Split<SpgemmPlan>> plan(const Blocks<Scalar>& result, Offset more_bytes) const {
    const auto count = [&](const TermGraphs& of, const Graph& block) {
      return count_multiplications(
          executor_, of, {block.row_count, block.column_count, block.offsets, block.entries()},
          shape_);
    };
    Split<SpgemmPlan> plans{count(terms_.owned, result.owned), count(terms_.ghost, result.ghost)};
    const Offset bytes = plans.owned.slot_bytes() + plans.ghost.slot_bytes() + more_bytes;
    if (!plans.owned.is_possible() || !plans.ghost.is_possible() ||
        room_for_a_plan * bytes > executor_.pool().room())
      return std::nullopt;
    record_slots(executor_, terms_.owned, result.owned, right_length_, plans.owned);
    record_slots(executor_, terms_.ghost, result.ghost, right_length_, plans.ghost);
    return plans;
  }

 private:
  static TermGraphs terms(const Blocks<Scalar>& left, const Graph& local, const Graph& fetched) {
    return {{left.owned.graph_ref(), local.graph_ref(), 0},
            {left.ghost.graph_ref(), fetched.graph_ref(), 0}};
  }

  const Executor<Device>& executor_;
  Split<TermGraphs> terms_;
  RowShape shape_;
  double right_length_;
};

struct TripleProductPlan {
  Split<SpgemmPlan> a_times_p;
  Split<SpgemmPlan> r_times_ap;
};

/// A rank's rows of R A P are R.owned A P + R.ghost far_rows. All lie in one memory.
template <class Scalar>
struct TripleFactors {
  Blocks<Scalar> r;
  Blocks<Scalar> a;
  RightFactor<Scalar> p;
  Blocks<Scalar> far_rows;
};

/// For scalar factors, and a `result` that has their product's pattern.
template <class Scalar, class Device>
std::optional<TripleProductPlan> plan_triple_product(const Executor<Device>& executor,
                                                     const TripleFactors<Scalar>& factors,
                                                     const Blocks<Scalar>& result) {
  const auto& [r, a, p, far_rows] = factors;
  const SplitSpgemm a_times_p(executor, a, p, {0, a.owned.row_count});
  const Blocks<Scalar> ap = a_times_p.pattern(a_times_p.counted());
  const Offset ap_bytes = ap.entries() * Offset{sizeof(Scalar)};
  const auto first = SplitPlanner(executor, a, p).plan(ap, ap_bytes);
  if (!first) return std::nullopt;
  const auto second =
      SplitPlanner<Scalar, Device>(executor, r, {ap, far_rows}).plan(result, ap_bytes);
  if (!second) return std::nullopt;
  return {{*first, *second}};
}

template <class Scalar, class Device>
void follow_plan(const Executor<Device>& executor, const TripleProductPlan& plan,
                 const TripleFactors<Scalar>& factors, const Blocks<Scalar>& result) {
  const auto block = [&](auto part) {
    const SpgemmPlan& first = part(plan.a_times_p);
    const auto ap = executor.template allocate<Scalar>("cairn::plan::ap", first.result.entries);
    follow_plan<Scalar>(executor, first, factors.a,
                        {value_rows(part(factors.p.local)), value_rows(part(factors.p.fetched))},
                        ap.ptr());
    follow_plan<Scalar>(
        executor, part(plan.r_times_ap), factors.r,
        {{first.result.offsets.ptr(), ap.ptr(), ap.size()}, value_rows(part(factors.far_rows))},
        part(result).values.ptr());
  };
  block([](const auto& split) -> const auto& { return split.owned; });
  block([](const auto& split) -> const auto& { return split.ghost; });
}

}  // namespace cairn::detail
