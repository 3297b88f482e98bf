#pragma once

#include <algorithm>
#include <cairn/core/context.hpp>
#include <cairn/device/detail/executor.hpp>
#include <cairn/parallel/layout.hpp>
#include <cstdlib>
#include <random>
#include <vector>

namespace cairn::test {

/// A new context on all ranks. Set CAIRN_TEST_NO_SLABS when running under a GPU memory checker.
inline Context world() {
  Context context(MPI_COMM_WORLD);
  if (std::getenv("CAIRN_TEST_NO_SLABS") != nullptr) context.executor().pool().set_policy({});
  return context;
}

/// Uneven ranges of whole blocks, often with empty ranks. `random` is in step on all ranks.
inline Layout random_layout(const Context& context, GlobalIndex size, std::mt19937& random,
                            int block_size = 1) {
  const GlobalIndex blocks = size / block_size;
  std::vector<GlobalIndex> cuts{0, blocks};
  for (int rank = 1; rank < context.comm().size(); ++rank) {
    const bool repeats = random() % 4 == 0;
    cuts.push_back(repeats ? cuts.back() : static_cast<GlobalIndex>(random()) % (blocks + 1));
  }
  std::ranges::sort(cuts);
  const auto rank = static_cast<std::size_t>(context.comm().rank());
  return {context, (cuts[rank + 1] - cuts[rank]) * block_size};
}

}  // namespace cairn::test
