#include <cairn/core/detail/parameters.hpp>
#include <cairn/eigen/detail/eigen_verdict.hpp>
#include <cmath>

namespace cairn::detail {

EigenVerdict::EigenVerdict(const std::vector<RitzPair>& pairs, const Options::Eigen& options,
                           double epsilon) {
  const double tolerance = options.tol.value_or(epsilon > 1e-10 ? 1e-3 : 1e-6);
  const double rounding = eigen_roundings * epsilon;
  const auto is_null = [&](const RitzPair& pair) {
    return std::abs(pair.value) <= rounding * pair.diagonal_size * pair.diagonal_size;
  };
  // No residual is small beside an eigenvalue of zero, so the first other one stands in.
  const auto first_other = std::ranges::find_if_not(pairs, is_null);
  for (const RitzPair& pair : pairs) {
    const double value = !is_null(pair) ? pair.value
                         : first_other != pairs.end()
                             ? first_other->value
                             : std::sqrt(epsilon) * pair.diagonal_size * pair.diagonal_size;
    residuals.push_back(
        pair.residual == 0 ? 0 : pair.residual / (std::abs(value) * pair.weighted_mass));
    is_locked.push_back(residuals.back() <= tolerance ||
                        pair.residual <= rounding * pair.diagonal_size);
  }
  if (std::count(is_locked.begin(), is_locked.begin() + options.nev, false) > 0) return;
  const double worst = *std::max_element(residuals.begin(), residuals.begin() + options.nev);
  // An eigenvalue's error is about the square of its residual.
  reason = worst <= tolerance                              ? Reason::converged_rtol
           : !options.tol && worst <= std::sqrt(tolerance) ? Reason::converged_rounding
                                                           : Reason::diverged_stagnation;
}

}  // namespace cairn::detail
