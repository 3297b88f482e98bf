#pragma once

#include <cairn/core/dense.hpp>
#include <cairn/linalg/operator.hpp>

namespace cairn::detail {

struct Interval {
  double lower = 0;
  double upper = 0;
};

/// The same pseudo-random entries on any partition.
template <class Scalar, class Device>
void fill_with_noise(DistVector<Scalar, Device>& x) {
  const GlobalIndex first = x.layout().begin();
  Ptr<Scalar> entries = x.ptr();
  x.executor().for_each(
      "cairn::noise", x.local_size(),
      CAIRN_LAMBDA(LocalIndex i) { entries[i] = static_cast<Real<Scalar>>(noise(first + i, 2)); });
}

/// Collective. Estimates, from inside, the extreme eigenvalues of M A for Hermitian A and M of one
/// sign: those of the Lanczos matrix that CG builds from the residual r. Overwrites r, p and z.
/// Returns zeros if the first step fails.
template <class Scalar, class Device>
Interval estimate_spectrum(const Operator<Scalar, Device>& a, const Operator<Scalar, Device>& m,
                           int steps, DistVector<Scalar, Device>& r, DistVector<Scalar, Device>& p,
                           DistVector<Scalar, Device>& z) {
  std::vector<double> diagonal;
  std::vector<double> off_diagonal;
  double rho = real_part(m.apply_and_dot(r, p));
  // What is left of r below this is rounding, even in a single-precision M.
  const double least_rho = 1e-10 * std::abs(rho);
  for (double carried = 0; static_cast<int>(diagonal.size()) < steps;) {
    const double alpha = rho / real_part(a.apply_and_dot(p, z));
    if (!(alpha > 0 && std::isfinite(alpha))) break;
    diagonal.push_back(1 / alpha + carried);
    r.axpy(static_cast<Real<Scalar>>(-alpha), z);
    const double beta = real_part(m.apply_and_dot(r, z)) / rho;
    rho *= beta;
    if (!(beta > 0 && std::abs(rho) > least_rho)) break;
    off_diagonal.push_back(std::sqrt(beta) / alpha);
    carried = beta / alpha;
    p.axpby(1, z, static_cast<Real<Scalar>>(beta));
  }
  if (diagonal.empty()) return {};
  const double upper = top_eigenvalue(diagonal, off_diagonal);
  for (double& entry : diagonal) entry = -entry;
  return {-top_eigenvalue(diagonal, off_diagonal), upper};
}

}  // namespace cairn::detail
