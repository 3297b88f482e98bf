#pragma once

#include <cairn/core/sums.hpp>
#include <cairn/gamg/detail/ghosted.hpp>
#include <cairn/linalg/dist_csr_matrix.hpp>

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
Modes<Scalar> rigid_body_modes(const DistVector<double, Device>& coordinates, int dimensions,
                               int block) {
  const auto& executor = coordinates.executor();
  const LocalIndex nodes = coordinates.local_size() / dimensions;
  Ptr<const double> position = coordinates.ptr();
  using Point = Sums<double, 3>;
  Point centre = executor.template sum<Point>(
      "cairn::gamg::centre", nodes, CAIRN_LAMBDA(LocalIndex i, Point & sum) {
        for (int d = 0; d < dimensions; ++d) sum[d] += position[i * dimensions + d];
      });
  coordinates.layout().comm().sum_each(centre.value, 3);
  for (double& x : centre.value) x *= dimensions / static_cast<double>(coordinates.global_size());

  if (!std::isfinite(centre[0] + centre[1] + centre[2]))
    throw Error("the coordinates hold NaN or Inf");

  const int count = block + (dimensions == 3 ? 3 : 1);
  const auto values =
      executor.template allocate<Scalar>("cairn::gamg::modes", Offset{nodes} * block * count);
  Ptr<Scalar> mode = values.ptr();
  executor.for_each(
      "cairn::gamg::rigid_body_modes", values.size(), CAIRN_LAMBDA(Offset e) {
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
Modes<Scalar> interleave_modes(const std::vector<DistVector<Scalar, Device>>& vectors) {
  const auto& executor = vectors.front().executor();
  const auto count = static_cast<int>(vectors.size());
  const auto values = executor.template allocate<Scalar>(
      "cairn::gamg::modes", Offset{vectors.front().local_size()} * count);
  for (int m = 0; m < count; ++m) {
    const auto& vector = vectors[static_cast<std::size_t>(m)];
    if (!std::isfinite(vector.norm()))
      throw Error(text("near-null vector ", m, " holds NaN or Inf"));
    Ptr<const Scalar> from = vector.ptr();
    Ptr<Scalar> to = values.ptr();
    executor.for_each(
        "cairn::gamg::interleave_modes", values.size() / count,
        CAIRN_LAMBDA(Offset i) { to[i * count + m] = from[i]; });
  }
  return {count, false, values};
}

/// Collective. The same modes with those of the matrix's ghost nodes behind them.
template <class Device, class Scalar>
Modes<Scalar> with_ghosts(const SplitMatrix<Scalar>& matrix, const Modes<Scalar>& modes) {
  if (modes.are_constants || matrix.comm().size() == 1) return modes;
  const int width = matrix.shape().rows * modes.count;
  const auto values = allocate_ghosted<Scalar, Device>("cairn::gamg::modes", matrix, width);
  matrix.context().template executor<Device>().copy(values.ptr(), modes.values.ptr(),
                                                    Offset{matrix.row_count()} * width);
  update_ghosts<Device>(matrix, values, width);
  return {modes.count, false, values};
}

/// Collective. The best modes that the caller has told the matrix of, for nodes of `block`
/// unknowns.
template <class Scalar, class Device>
Modes<Scalar> finest_modes(const DistCsrMatrix<Scalar, Device>& matrix, int block) {
  if (!matrix.near_null_space().empty()) return interleave_modes(matrix.near_null_space());
  if (matrix.dimensions() > 1 && matrix.dimensions() <= block) {
    return rigid_body_modes<Scalar>(*matrix.coordinates(), matrix.dimensions(), block);
  }
  if (block > 1 && static_cast<int>(matrix.null_space().size()) > block) {
    return interleave_modes(matrix.null_space());
  }
  return {block, true, {}};
}

}  // namespace cairn::detail
