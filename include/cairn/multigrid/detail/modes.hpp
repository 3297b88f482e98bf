#pragma once

#include <cairn/linalg/dist_csr_matrix.hpp>
#include <cairn/multigrid/detail/scaling.hpp>

namespace cairn::detail {

/// A level's near-null space: for each node, a (block size) x count matrix stored by rows.
template <class Scalar>
struct Modes {
  int count = 1;
  /// Whether each node's matrix is the identity, so that the modes are the constants of each
  /// component. Then no values are stored, and every coarser level is the same.
  bool are_constants = true;
  Array<Scalar> values;
};

/// Collective. The constant of each of a node's `block` unknowns, and rotations of the first
/// `dimensions`. A shell's rigid motions are sums of these, whatever its angles' signs. Rotations
/// are about the centre of the mesh: about a distant origin they would look like translations.
template <class Scalar, class Device>
Modes<Scalar> rigid_body_modes(const Executor<Device>& executor,
                               const DistVector<double, Device>& coordinates, int dimensions,
                               int block) {
  const LocalIndex nodes = coordinates.local_size() / dimensions;
  Ptr<const double> position = coordinates.ptr();
  using Point = Sums<double, 3>;
  Point centre = executor.template sum<Point>(
      "cairn::multigrid::centre", nodes, CAIRN_LAMBDA(LocalIndex i, Point & sum) {
        for (int d = 0; d < dimensions; ++d) sum[d] += position[i * dimensions + d];
      });
  coordinates.layout().comm().sum_each(centre.value, 3);
  for (double& x : centre.value) x *= dimensions / static_cast<double>(coordinates.global_size());

  if (!std::isfinite(centre[0] + centre[1] + centre[2]))
    throw Error("the coordinates hold NaN or Inf");

  const int count = block + (dimensions == 3 ? 3 : 1);
  const auto values =
      executor.template allocate<Scalar>("cairn::multigrid::modes", Offset{nodes} * block * count);
  Ptr<Scalar> mode = values.ptr();
  executor.for_each(
      "cairn::multigrid::rigid_body_modes", values.size(), CAIRN_LAMBDA(Offset e) {
        const auto m = static_cast<int>(e % count);
        const auto component = static_cast<int>(e / count % block);
        Ptr<const double> point = position + e / count / block * dimensions;
        // Rotation p turns axis p toward the next.
        const int p = m - block;
        const int q = (p + 1) % dimensions;
        double value = m == component ? 1 : 0;
        if (p >= 0 && component == p) value = centre[q] - point[q];
        if (p >= 0 && component == q) value = point[p] - centre[p];
        mode[e] = static_cast<Real<Scalar>>(value);
      });
  return {count, false, values};
}

template <class Scalar, class Device>
Modes<Scalar> interleave_modes(const Executor<Device>& executor,
                               const std::vector<DistVector<Scalar, Device>>& vectors) {
  const auto count = static_cast<int>(vectors.size());
  const auto values = executor.template allocate<Scalar>(
      "cairn::multigrid::modes", Offset{vectors.front().local_size()} * count);
  for (int m = 0; m < count; ++m) {
    const auto& vector = vectors[static_cast<std::size_t>(m)];
    if (!std::isfinite(vector.norm()))
      throw Error(text("near-null vector ", m, " holds NaN or Inf"));
    Ptr<const Scalar> from = vector.ptr();
    Ptr<Scalar> to = values.ptr();
    executor.for_each(
        "cairn::multigrid::interleave_modes", values.size() / count,
        CAIRN_LAMBDA(Offset i) { to[i * count + m] = from[i]; });
  }
  return {count, false, values};
}

/// Collective. The same modes with those of the matrix's ghost nodes behind them.
template <class Device, class Scalar>
Modes<Scalar> with_ghosts(const SplitMatrix<Scalar>& matrix, const Modes<Scalar>& modes) {
  if (modes.are_constants || matrix.comm().size() == 1) return modes;
  return {modes.count, false,
          with_ghost_values<Device, Scalar, Scalar>(matrix, modes.values.ptr(),
                                                    matrix.shape().rows * modes.count)};
}

/// Collective. The best modes that the caller has told the matrix of, for nodes of `block`
/// unknowns.
template <class Scalar, class Device>
Modes<Scalar> finest_modes(const Executor<Device>& executor,
                           const DistCsrMatrix<Scalar, Device>& matrix, int block) {
  if (!matrix.near_null_space().empty())
    return interleave_modes(executor, matrix.near_null_space());
  if (matrix.dimensions() > 1 && matrix.dimensions() <= block) {
    return rigid_body_modes<Scalar>(executor, *matrix.coordinates(), matrix.dimensions(), block);
  }
  if (block > 1 && static_cast<int>(matrix.null_space().size()) > block) {
    return interleave_modes(executor, matrix.null_space());
  }
  return {block, true, {}};
}

/// Collective. One Jacobi sweep on A x = 0. Returns the mean of |(A x)_i| / |a_ii x_i|, each at
/// most one.
template <class Device, class Scalar>
double relax_mode(const SplitMatrix<Scalar>& matrix, const Scaling<Scalar>& scaling,
                  Array<Scalar>& mode) {
  using R = Real<Scalar>;
  const auto relaxed = allocate_ghosted<Scalar, Device>("cairn::multigrid::modes", matrix);
  const SplitRef<Scalar> a = matrix.ref();
  Ptr<const Scalar> left = scaling.left.ptr();
  Ptr<const R> inverse_root = scaling.inverse_root.ptr();
  Ptr<const Scalar> x = mode.ptr();
  Ptr<Scalar> next = relaxed.ptr();
  const double defects = sum_over_rows<double>(
      matrix.context().template executor<Device>(), "cairn::multigrid::relax_mode",
      matrix.row_count(), matrix.row_shape(),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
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
  if (constant_defect < acceptable_mode_defect) return {};
  auto mode = allocate_ghosted<Scalar, Device>("cairn::multigrid::modes", matrix);
  Ptr<const Real<Scalar>> inverse_root = scaling.inverse_root.ptr();
  Ptr<Scalar> entries = mode.ptr();
  matrix.context().template executor<Device>().for_each(
      "cairn::multigrid::guess_mode", mode.size(),
      CAIRN_LAMBDA(LocalIndex i) { entries[i] = inverse_root[i]; });
  if (relax_mode<Device>(matrix, scaling, mode) > constant_defect / 2) return {};
  for (int sweep = 1; sweep < mode_sweeps; ++sweep) relax_mode<Device>(matrix, scaling, mode);
  return {1, false, mode};
}

}  // namespace cairn::detail
