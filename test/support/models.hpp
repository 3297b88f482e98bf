#pragma once

// Small model problems as Reference matrices, written independently of the gallery.

#include <array>
#include <functional>
#include <support/reference.hpp>

namespace cairn::test {

using Point = std::array<double, 3>;
/// Nodes or cells along x, y and z. A 1 in z, or in y too, gives fewer dimensions.
using Extent = std::array<int, 3>;

enum class Walls { dirichlet, neumann, periodic };

/// Finite differences for -div grad u + wind . grad u, upwind, with unit spacing.
Reference<double> laplacian(Extent nodes, Walls walls = Walls::dirichlet, Point wind = {});

/// A stiffness matrix with natural boundaries, and the positions of its nodes.
struct Model {
  Reference<double> matrix;
  int dimensions;
  int block_size;
  std::vector<Point> positions;

  /// The unknowns for which is_fixed(position, component) holds.
  std::vector<GlobalIndex> unknowns_where(const std::function<bool(Point, int)>& is_fixed) const;
  std::vector<double> local_coordinates(const Layout& rows) const;
  /// With its block size and, if that is above one, its coordinates.
  DistCsrMatrix<double> distribute(const Context& context) const;
};

/// Tensor-product Lagrange elements of order 1 or 2. `place` maps grid indices, in cells, to space.
struct Mesh {
  Extent cells;
  int dimensions;
  int order = 1;
  std::function<Point(Point)> place = [](Point p) { return p; };
};

Model diffusion(const Mesh& mesh,
                const std::array<Point, 3>& tensor = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}});
Model elasticity(const Mesh& mesh, double poisson_ratio = 0.3);

/// Makes the listed rows and columns those of the identity.
void clamp(Reference<double>& matrix, const std::vector<GlobalIndex>& unknowns);

/// The matrix with entry (i, j) multiplied by factor(i, j).
Reference<double> scaled(Reference<double> matrix,
                         const std::function<double(GlobalIndex, GlobalIndex)>& factor);

/// The matrix with unknown i moved to place[i], or removed if that is negative.
Reference<double> permuted(const Reference<double>& matrix, const std::vector<GlobalIndex>& place);

/// Adds a conductance between two unknowns.
void tie(Reference<double>& matrix, GlobalIndex i, GlobalIndex j, double weight);

/// Changes a matrix in place, as an application's assembly would.
void overwrite(const DistCsrMatrix<double>& matrix, const Reference<double>& values);

}  // namespace cairn::test
