#pragma once

#include <cairn/gamg/detail/modes.hpp>
#include <cairn/gamg/detail/scaling.hpp>

namespace cairn::detail {

/// Collective. One Jacobi sweep on A x = 0. Returns the mean of |(A x)_i| / |a_ii x_i|, each at
/// most one.
template <class Device, class Scalar>
double relax_mode(const SplitMatrix<Scalar>& matrix, const Scaling<Scalar>& scaling,
                  Array<Scalar>& mode) {
  using R = Real<Scalar>;
  const auto relaxed = allocate_ghosted<Scalar, Device>("cairn::gamg::modes", matrix);
  const SplitRef<Scalar> a = matrix.ref();
  Ptr<const Scalar> left = scaling.left.ptr();
  Ptr<const R> inverse_root = scaling.inverse_root.ptr();
  Ptr<const Scalar> x = mode.ptr();
  Ptr<Scalar> next = relaxed.ptr();
  const double defects = sum_over_rows<double>(
      matrix.context().template executor<Device>(), "cairn::gamg::relax_mode", matrix.row_count(),
      matrix.row_shape(), CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = a.row(i, {});
        const auto product = lanes.template sum<Scalar, 1>(
            row.length(), [&](int k) { return row.value(k) * x[row.column(k)]; });
        lanes.once([&] { next[i] = x[i] - left[i] * magnitude(left[i]) * product; });
        const R size = magnitude(product) * inverse_root[i] * inverse_root[i];
        return static_cast<double>(size < magnitude(x[i]) ? size / magnitude(x[i]) : 1);
      });
  update_ghosts<Device>(matrix, relaxed);
  mode = relaxed;
  return matrix.comm().sum(defects) / static_cast<double>(matrix.rows.global_size());
}

/// Collective. The near-null vector of a scalar problem that came with none.
///
/// That is the constant, unless the unknowns were given different units. It is then close to the
/// inverse root of the diagonal. `constant_defect` is what relax_mode() would say of the constant.
template <class Device, class Scalar>
Modes<Scalar> find_mode(const SplitMatrix<Scalar>& matrix, const Scaling<Scalar>& scaling,
                        double constant_defect) {
  constexpr double acceptable_defect = 0.1;
  constexpr int sweeps = 12;
  if (constant_defect < acceptable_defect) return {};
  auto mode = allocate_ghosted<Scalar, Device>("cairn::gamg::modes", matrix);
  Ptr<const Real<Scalar>> inverse_root = scaling.inverse_root.ptr();
  Ptr<Scalar> entries = mode.ptr();
  matrix.context().template executor<Device>().for_each(
      "cairn::gamg::guess_mode", mode.size(),
      CAIRN_LAMBDA(LocalIndex i) { entries[i] = inverse_root[i]; });
  if (relax_mode<Device>(matrix, scaling, mode) > constant_defect / 2) return {};
  for (int sweep = 1; sweep < sweeps; ++sweep) relax_mode<Device>(matrix, scaling, mode);
  return {1, false, mode};
}

}  // namespace cairn::detail
