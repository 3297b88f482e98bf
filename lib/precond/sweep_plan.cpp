#include <algorithm>
#include <cairn/precond/detail/sweep_plan.hpp>
#include <numeric>
#include <queue>

namespace cairn::detail {
namespace {

// Gives each row the stage after those of its earlier neighbours, whichever of the two rows holds
// the entry.
std::vector<LocalIndex> number_stages(const HostGraph& graph) {
  std::vector<LocalIndex> stages(graph.size());
  for (LocalIndex i = 0; i < graph.size(); ++i) {
    for (const LocalIndex j : graph.row(i)) {
      if (j < i) stages[i] = std::max(stages[i], stages[j] + 1);
    }
    for (const LocalIndex j : graph.row(i)) {
      if (j > i) stages[j] = std::max(stages[j], stages[i] + 1);
    }
  }
  return stages;
}

void order_by_stage(SweepPlan& plan, const std::vector<LocalIndex>& stage_of,
                    LocalIndex least_parallel_rows) {
  std::vector<LocalIndex> next(std::ranges::max(stage_of) + 1);
  for (const LocalIndex stage : stage_of) ++next[stage];
  LocalIndex first = 0;
  for (LocalIndex& slot : next) {
    const LocalIndex count = std::exchange(slot, first);
    const bool is_parallel = least_parallel_rows > 0 && count >= least_parallel_rows;
    if (is_parallel || plan.stages.empty() || plan.stages.back().is_parallel) {
      plan.stages.push_back({first, 0, is_parallel});
    }
    plan.stages.back().count += count;
    first += count;
  }
  plan.rows.resize(stage_of.size());
  for (const LocalIndex stage : stage_of) {
    plan.rows[next[stage]] = static_cast<LocalIndex>(plan.places.size());
    plan.places.push_back(next[stage]++);
  }
}

}  // namespace

SweepPlan plan_sweeps(const HostGraph& graph, LocalIndex least_parallel_rows) {
  SweepPlan plan;
  if (graph.size() == 0) return plan;
  const bool moves_rows = least_parallel_rows > 0;
  if (moves_rows) {
    order_by_stage(plan, number_stages(graph), least_parallel_rows);
  } else {
    plan.stages.push_back({0, graph.size(), false});
  }
  for (HostGraph* triangle : {&plan.lower, &plan.upper}) {
    triangle->offsets.reserve(graph.offsets.size());
    triangle->columns.reserve(graph.columns.size() / 2);
  }
  for (LocalIndex place = 0; place < graph.size(); ++place) {
    if (moves_rows) {
      for (const LocalIndex j : graph.row(plan.rows[place])) {
        const LocalIndex other = plan.places[j];
        if (other != place) (other < place ? plan.lower : plan.upper).columns.push_back(j);
      }
    } else {
      const auto row = graph.row(place);
      const auto [diagonal, above] = std::ranges::equal_range(row, place);
      plan.lower.columns.insert(plan.lower.columns.end(), row.begin(), diagonal);
      plan.upper.columns.insert(plan.upper.columns.end(), above, row.end());
    }
    plan.lower.end_row();
    plan.upper.end_row();
  }
  return plan;
}

// An entry of A has level zero. Eliminating with one of level a in a row whose entry has level b
// gives an entry of level a + b + 1.
HostGraph with_fill(const HostGraph& graph, int levels) {
  constexpr int absent = -1;
  HostGraph filled;
  std::vector<int> entry_levels;
  std::vector<Offset> upper_starts;
  std::vector<int> level_in_row(graph.size(), absent);
  std::priority_queue<LocalIndex, std::vector<LocalIndex>, std::greater<>> pending;
  const auto add = [&](LocalIndex j, int level) {
    if (level_in_row[j] == absent) pending.push(j);
    if (level_in_row[j] == absent || level < level_in_row[j]) level_in_row[j] = level;
  };
  for (LocalIndex i = 0; i < graph.size(); ++i) {
    add(i, 0);
    for (const LocalIndex j : graph.row(i)) add(j, 0);
    while (!pending.empty()) {
      const LocalIndex j = pending.top();
      pending.pop();
      const int level = std::exchange(level_in_row[j], absent);
      filled.columns.push_back(j);
      entry_levels.push_back(level);
      if (j == i) upper_starts.push_back(static_cast<Offset>(filled.columns.size()));
      if (j >= i || level >= levels) continue;
      for (Offset e = upper_starts[j]; e < filled.offsets[j + 1]; ++e) {
        if (entry_levels[e] < levels - level) add(filled.columns[e], level + entry_levels[e] + 1);
      }
    }
    filled.end_row();
  }
  return filled;
}

}  // namespace cairn::detail
