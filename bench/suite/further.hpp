#pragma once

#include "case.hpp"

namespace cairn::bench {

/// Problems of other kinds than the suite's, of about 100,000 unknowns times `scale`. Every rank
/// assembles each whole.
std::vector<Case> further_cases(double scale);

}  // namespace cairn::bench
