#pragma once

#include <optional>
#include <string>

namespace cairn::detail {

/// What a Context knows about giving device memory to MPI. Equal on all ranks.
struct Transport {
  /// Whether halos go straight from and to device memory at this moment.
  bool is_direct = false;
  bool has_passed_check = false;
  /// If not empty, why they never will again.
  std::string doubt;
  /// For tests: stands for the MPI library's claim, and makes a CPU's memory count as a device's.
  std::optional<bool> mock_claim;
};

}  // namespace cairn::detail
