#pragma once

#include <cairn/core/types.hpp>

namespace cairn::detail {

/// The sizes at which Cairn changes its algorithm. A Context holds them, so that a test can lower
/// them and reach every path with a small system. They must be equal on all ranks.
struct Thresholds {
  /// CG steps in single precision from this many rows on. A smaller system waits on launches or
  /// lies in a cache, and gains nothing.
  GlobalIndex single_precision_rows = 20'000;

  /// A matrix may be renumbered from this many rows a rank on. With fewer, a cache holds whole
  /// vectors.
  GlobalIndex renumbering_rows = 100'000;
  /// A column this near the diagonal is taken to be in the cache.
  LocalIndex cached_distance = 8192;
  /// The nodes in a patch of the new order. Larger ones take longer to grow than they save.
  LocalIndex patch_nodes = 1024;

  /// A coarse level is sparsified from this many rows on. A smaller one's time goes into launches.
  GlobalIndex sparsification_rows = 2000;
  /// Below this, a level may gain less from Lanczos's method than its reductions cost.
  GlobalIndex lanczos_rows = 30'000;
  /// Where coarsening stalls, a level this small is still inverted, not left to the smoother.
  GlobalIndex inverted_rows_after_a_stall = 400;

  /// A GPU forms A P in parts of at least this many entries.
  double product_part_entries = 2e7;
  /// A GPU does not sample a product that has at most this many entries even if dense.
  Offset unsampled_product_entries = 1 << 17;

  /// Up to here, a second launch or waking a CPU's threads takes longer than a scan.
  Offset serial_scan_items = 8192;
  /// The host sorts this many indices in the time of a GPU's launches.
  Offset host_sort_items = 4096;
};

}  // namespace cairn::detail
