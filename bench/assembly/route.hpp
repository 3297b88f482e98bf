#pragma once

#include <cairn/core/context.hpp>
#include <chrono>
#include <functional>
#include <limits>
#include <map>

namespace cairn::bench {

enum class Route {
  blocks_first,
  blocks_again,
  entries_first,
  entries_again,
  coo_pattern,
  coo_values,
  csr_arrays,
  dirichlet,
  vector_blocks,
  vector_entries,
  vector_coo_pattern,
  vector_coo_values
};

struct Result {
  double seconds;
  /// The norm of the vector, or of the matrix times ones, to show that both sides did the same.
  double norm;
};

using Results = std::map<Route, Result>;

/// Collective. The least time that the slowest rank takes, over runs that fill a third of a second.
inline double best_time(const Context& context, const std::function<void()>& work) {
  constexpr int least_runs = 3;
  constexpr double least_seconds = 0.3;
  double best = std::numeric_limits<double>::infinity();
  double total = 0;
  for (int run = 0; run < least_runs || total < least_seconds; ++run) {
    context.comm().barrier();
    const auto start = std::chrono::steady_clock::now();
    work();
    context.executor().fence();
    const std::chrono::duration<double> own = std::chrono::steady_clock::now() - start;
    const double seconds = context.comm().max(own.count());
    best = std::min(best, seconds);
    total += seconds;
  }
  return best;
}

}  // namespace cairn::bench
