#include <cairn/solver/detail/diagnosis.hpp>

namespace cairn::detail {
namespace {

bool is_within(Norms size, Norms limit, const Norms& b) {
  return size.plain <= limit.plain && (b.scaled == 0 || size.scaled <= limit.scaled);
}

// No method would do better: A x has rounding errors above the tolerance, so the solution would
// need still more than the digits there are.
bool has_run_away(const Evidence& seen, const Progress& progress) {
  const double floor =
      seen.b.scaled > 0 ? seen.floor.scaled / seen.b.scaled : seen.floor.plain / seen.b.plain;
  const bool has_gained = seen.residual.plain < seen.start.plain;
  return floor > progress.loosest_tolerance() &&
         seen.product_along_x <=
             (has_gained ? null_quotient : nearly_null_quotient) * seen.floor.plain;
}

}  // namespace

Diagnosis diagnose(const Evidence& seen, const Progress& progress) {
  const Norms tolerance = seen.b * progress.tolerance();
  if (seen.b_in_null_space > progress.tolerance()) return Diagnosis::incompatible_b;
  if (has_run_away(seen, progress)) return Diagnosis::runaway;
  if (!is_within(seen.residual, tolerance.at_least(seen.floor * most_floors), seen.b))
    return Diagnosis::unknown;
  // Rounding has no direction. A residual along x is the part of b that lies outside A's range.
  if (seen.residual_along_x > tolerance.plain &&
      seen.product_along_x <= null_quotient * seen.floor.plain)
    return Diagnosis::runaway;
  const bool is_acceptable =
      progress.loosest_tolerance() > progress.tolerance() &&
      seen.residual_along_x <= tolerance.plain &&
      is_within(seen.residual, seen.b * progress.loosest_tolerance(), seen.b);
  return is_acceptable ? Diagnosis::acceptable_rounding : Diagnosis::rounding;
}

}  // namespace cairn::detail
