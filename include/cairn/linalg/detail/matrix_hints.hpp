#pragma once

#include <cairn/linalg/detail/edge_tangents.hpp>
#include <cairn/linalg/detail/given_array.hpp>
#include <cairn/linalg/detail/nodes.hpp>
#include <functional>
#include <optional>

namespace cairn::detail {

template <class Scalar>
struct EdgeMesh {
  SplitMatrix<Scalar> gradient;
  int dimensions;
  /// G times the coordinates, interleaved.
  Array<Real<Scalar>> tangents;
};

/// What the caller has told of a matrix beside its entries. DistCsrMatrix describes the calls.
template <class Scalar, class Device>
struct MatrixHints {
  /// Collective. Whether the matrix shows nodes of so many unknowns.
  using NodeTest = std::function<bool(int)>;

  void set_block_size(const Layout& rows, int size) {
    rows.in_blocks(size);
    if (size == block_size) return;
    if (coordinates) throw Error("set the block size before the coordinates");
    block_size = size;
  }
  void set_coordinates(const Layout& rows, int axes, Span<double> given, const NodeTest& has_nodes);
  void set_edge_mesh(const Layout& rows, const SplitMatrix<Scalar>& gradient, int axes,
                     Span<double> given);

  int block_size = 1;
  int dimensions = 0;
  std::optional<DistVector<double, Device>> coordinates;
  std::vector<DistVector<Scalar, Device>> near_null_space;
  std::vector<DistVector<Scalar, Device>> null_space;
  std::shared_ptr<const EdgeMesh<Scalar>> edge_mesh;

 private:
  static int find_block_size(const Layout& rows, int axes, std::vector<double>& points,
                             const NodeTest& has_nodes);
};

template <class Scalar, class Device>
void MatrixHints<Scalar, Device>::set_coordinates(const Layout& rows, int axes, Span<double> given,
                                                  const NodeTest& has_nodes) {
  const auto& comm = rows.comm();
  comm.require_equal(
      {{"the block size", 1.0 * block_size}, {"the number of dimensions", 1.0 * axes}});
  if (axes < 1 || axes > 3)
    throw Error(text("coordinates must have 1, 2 or 3 dimensions, not ", axes));
  int block = block_size;
  coordinates = comm.collectively([&] {
    std::vector<double> points;
    if (block == 1) {
      const GivenArray<Side::host, Device, double> on_host(rows.context(), given);
      points.assign(on_host.data(), on_host.data() + given.size());
      block = find_block_size(rows, axes, points, has_nodes);
      given = points;
    }
    const Layout nodes = rows.in_blocks(block);
    if (given.size() != Offset{nodes.local_size()} * axes) {
      throw Error(text("rank ", comm.rank(), " gave ", given.size(), " coordinates for ",
                       nodes.local_size(), " nodes in ", axes, " dimensions (the block size is ",
                       block, ")"));
    }
    return DistVector<double, Device>(nodes.times(axes), given);
  });
  block_size = block;
  dimensions = axes;
}

template <class Scalar, class Device>
void MatrixHints<Scalar, Device>::set_edge_mesh(const Layout& rows,
                                                const SplitMatrix<Scalar>& gradient, int axes,
                                                Span<double> given) {
  const auto& comm = rows.comm();
  rows.require_same(gradient.rows, "the matrix", "the discrete gradient's rows");
  comm.require_equal({{"the number of dimensions", 1.0 * axes}});
  if (axes != 2 && axes != 3)
    throw Error(text("the vertices must have 2 or 3 dimensions, not ", axes));
  edge_mesh = comm.collectively([&] {
    const Layout& vertices = gradient.columns;
    if (given.size() != Offset{vertices.local_size()} * axes) {
      throw Error(text("rank ", comm.rank(), " gave ", given.size(), " coordinates for its ",
                       vertices.local_size(), " columns of the discrete gradient in ", axes,
                       " dimensions"));
    }
    const DistVector<double, Device> positions(vertices.times(axes), given);
    const auto& executor = rows.context().executor<Device>();
    const Blocks<Scalar>& blocks = gradient;
    return std::make_shared<EdgeMesh<Scalar>>(
        EdgeMesh<Scalar>{gradient.with(transfer(executor, executor, blocks)), axes,
                         edge_tangents(gradient, positions, axes)});
  });
}

template <class Scalar, class Device>
int MatrixHints<Scalar, Device>::find_block_size(const Layout& rows, int axes,
                                                 std::vector<double>& points,
                                                 const NodeTest& has_nodes) {
  const auto& comm = rows.comm();
  const auto given = static_cast<Offset>(points.size());
  if (!comm.any(given != Offset{rows.local_size()} * axes))
    return merge_repeated_points(comm, points, axes);
  const GlobalIndex numbers = comm.sum(given);
  const GlobalIndex for_each_unknown = rows.global_size() * axes;
  if (numbers == 0 || for_each_unknown % numbers != 0 || for_each_unknown == numbers) return 1;
  const auto size = static_cast<int>(for_each_unknown / numbers);
  return has_nodes(size) ? size : 1;
}

}  // namespace cairn::detail
