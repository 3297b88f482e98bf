#pragma once

#include <cairn/core/dense.hpp>
#include <cairn/core/sums.hpp>
#include <cairn/gamg/detail/sliced_operator.hpp>

namespace cairn::detail {

/// Collective. Tightens the bound of one on the eigenvalues of a scaled Hermitian level, by
/// Lanczos's method. `first_row` is the global index of this rank's first row.
template <class T, class Device>
double bound_top_eigenvalue(const Context& context, const SlicedOperator<T, Device>& a,
                            GlobalIndex first_row, int steps) {
  // The estimate comes from below. The l1 scaling leaves no eigenvalue far above the rest.
  constexpr double safety = 1.1;
  // A bound this near one is not worth the steps that remain.
  constexpr double nearly_one = 0.95;
  using Totals = Sums<double, 3>;
  const auto& executor = context.executor<Device>();
  const LocalIndex size = a.rows();
  const auto vectors = executor.template allocate<T>("cairn::gamg::lanczos", Offset{2} * size);
  Ptr<T> v = vectors.ptr();
  Ptr<T> w = v + size;
  executor.for_each(
      "cairn::gamg::lanczos::start", size, CAIRN_LAMBDA(LocalIndex i) {
        v[i] = noise(first_row + i, 2);
        w[i] = T{};
      });

  double bound = 1;
  std::vector<double> diagonal;
  std::vector<double> off_diagonal;
  for (double beta = 0; static_cast<int>(diagonal.size()) < steps; std::swap(v, w)) {
    a.apply({1, v}, {static_cast<Real<T>>(-beta), w}, {}, w);
    Totals dots = executor.template sum<Totals>(
        "cairn::gamg::lanczos::dots", size, CAIRN_LAMBDA(LocalIndex i, Totals & sums) {
          sums[0] += squared(v[i]);
          sums[1] += real_part(conjugate(v[i]) * w[i]);
          sums[2] += squared(w[i]);
        });
    context.comm().sum_each(dots.value, 3);
    const double alpha = dots[1] / dots[0];
    beta = std::sqrt(dots[2] / dots[0] - alpha * alpha);
    diagonal.push_back(alpha);
    off_diagonal.push_back(beta);
    bound = safety * top_eigenvalue(diagonal, off_diagonal);
    constexpr double invariant_subspace = 1e-2;
    if (bound >= nearly_one || !(beta > invariant_subspace * std::abs(alpha))) break;
    // The vectors all keep the norm of the first.
    const auto shift = static_cast<Real<T>>(alpha);
    const auto inverse = static_cast<Real<T>>(1 / beta);
    executor.for_each(
        "cairn::gamg::lanczos::next", size,
        CAIRN_LAMBDA(LocalIndex i) { w[i] = (w[i] - shift * v[i]) * inverse; });
  }
  return bound > 0 && bound < nearly_one ? bound : 1;
}

}  // namespace cairn::detail
