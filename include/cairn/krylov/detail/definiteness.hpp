#pragma once

#include <cairn/krylov/reason.hpp>
#include <cmath>
#include <optional>

namespace cairn::detail {

/// Checks that A and M are each definite, of either sign, from the numbers of a CG iteration.
class DefinitenessWatch {
 public:
  /// `rho` is r . M r and `curvature` is p . A p.
  std::optional<Reason> check(double rho, double curvature) {
    if (!std::isfinite(rho) || !std::isfinite(curvature)) return Reason::diverged_nanorinf;
    if (!keeps_sign(rho_sign_, rho)) return Reason::diverged_indefinite_pc;
    if (!keeps_sign(curvature_sign_, curvature)) return Reason::diverged_indefinite_mat;
    return std::nullopt;
  }

 private:
  static bool keeps_sign(double& sign, double value) {
    if (sign == 0) sign = std::copysign(1.0, value);
    return sign * value > 0;
  }

  double rho_sign_ = 0;
  double curvature_sign_ = 0;
};

}  // namespace cairn::detail
