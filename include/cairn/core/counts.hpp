#pragma once

#include <cstdint>

namespace cairn::detail {

/// Running totals of what one rank has done that costs latency. They are always kept, at the price
/// of an addition each, and -log_view shares them out among the phases.
struct Counts {
  /// Sent to other ranks.
  std::int64_t messages = 0;
  std::int64_t message_bytes = 0;
  /// Collective operations of any kind.
  std::int64_t reductions = 0;
  /// Between host and device, a kernel's sum included.
  std::int64_t copies = 0;
  std::int64_t copied_bytes = 0;
};

}  // namespace cairn::detail
