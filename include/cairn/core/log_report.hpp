#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

namespace cairn {

/// One phase on one level, without the phases inside it. Unless said otherwise, each figure is the
/// total over all calls, on the rank where it is largest.
struct LogRow {
  std::string phase;
  std::optional<int> level;
  /// The ranks that took part.
  int ranks = 0;
  std::int64_t calls = 0;
  double seconds = 0;
  /// The largest time over the mean.
  double imbalance = 1;
  /// A mean rank's matrices and vectors, each read or written once a pass, over the time. Zero
  /// where they are not counted.
  double bytes_per_second = 0;
  std::int64_t messages = 0;
  std::int64_t message_bytes = 0;
  std::int64_t reductions = 0;
  /// Between host and device.
  std::int64_t copies = 0;
  std::int64_t copied_bytes = 0;
  /// The most that the Context held.
  std::int64_t peak_bytes = 0;
};

/// Where a Solver's time has gone. Equal on all ranks; printing it gives -log_view.
struct LogReport {
  std::vector<LogRow> rows;
  std::vector<std::string> remarks;
};

std::ostream& operator<<(std::ostream& out, const LogReport& log);

}  // namespace cairn
