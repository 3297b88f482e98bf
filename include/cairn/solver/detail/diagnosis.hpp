#pragma once

#include <cairn/solver/detail/progress.hpp>

namespace cairn::detail {

/// What is measured of an x that missed the tolerance.
struct Evidence {
  Norms b;
  /// The residual that the method began with, and that of x.
  Norms start;
  Norms residual;
  /// Epsilon times |A| |x|.
  Norms floor;
  /// The components of the residual and of A x in the direction of x.
  double residual_along_x = 0;
  double product_along_x = 0;
  /// The share of b that the declared null space shows to be beyond reach.
  double b_in_null_space = 0;
};

/// Why it missed.
enum class Diagnosis {
  /// Another method may do better.
  unknown,
  /// The residual is rounding, and small enough for a caller who named no tolerance.
  acceptable_rounding,
  /// The residual is rounding, and too large.
  rounding,
  /// x has run off along a null vector of A, which b is not orthogonal to.
  runaway,
  /// b has a part in the declared null space.
  incompatible_b
};

Diagnosis diagnose(const Evidence& seen, const Progress& progress);

}  // namespace cairn::detail
