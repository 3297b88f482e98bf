#pragma once

#include <cairn/krylov/method.hpp>

namespace cairn::detail {

/// Collective. Ends an iteration that has left a residual r of 2-norm `length`. Returns true if the
/// run should stop, and otherwise leaves z = M r, which it forms first only if the norm needs it.
template <class Scalar, class Device>
bool precondition_and_test(const KrylovRun<Scalar, Device>& run, double length,
                           DistVector<Scalar, Device>& z) {
  if (run.norm_type == NormType::natural) {
    return run.should_stop(std::sqrt(magnitude(run.preconditioner->apply_and_dot(run.r, z))), true);
  }
  const bool tests_z = run.norm_type == NormType::preconditioned;
  if (!tests_z && run.should_stop(length, true)) return true;
  run.preconditioner->apply(run.r, z);
  return tests_z && run.should_stop(z.norm(), true);
}

}  // namespace cairn::detail
