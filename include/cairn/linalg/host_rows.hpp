#pragma once

#include <cairn/core/types.hpp>
#include <vector>

namespace cairn {

/// Rows on the host, in CSR form with global columns.
template <class Scalar>
struct HostRows {
  std::vector<Offset> offsets{0};
  std::vector<GlobalIndex> columns;
  std::vector<Scalar> values;
};

}  // namespace cairn
