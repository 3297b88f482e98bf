#pragma once

#include <cairn/composite/detail/outer_smoother.hpp>
#include <cairn/gamg/gamg.hpp>
#include <cairn/linalg/detail/entrywise.hpp>
#include <cairn/product/product.hpp>

namespace cairn::detail {

/// Hiptmair and Xu's auxiliary-space preconditioner for lowest-order edge elements. Between two
/// sweeps of l1-Jacobi it corrects in the gradients of nodal functions, in nodal vector fields, and
/// in the gradients again.
///
/// With Pi_c the interpolation of component c, the sum of Pi_c^T A Pi_c is a scalar Laplacian with
/// A's coefficients. One hierarchy for it serves all components, and is isotropic as none of the
/// terms is.
template <class Scalar, class Device>
class Ams : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  /// Collective, and belongs inside Communicator::collectively().
  Ams(const Matrix& matrix, const Options& options);

  void apply(const Vector& r, Vector& z) const override;
  std::string description() const override {
    return "ams (vector fields: " + vector_cycle_->description() + ")";
  }
  std::vector<LevelReport> levels() const override { return vector_cycle_->levels(); }

  bool keeps_symmetry() const override { return vector_cycle_->keeps_symmetry(); }

  // CUDA allows kernels only in public members.

  /// G, or a multiple of its pattern for each edge, with no entries for edges that are fixed.
  Matrix on_free_edges(const SplitMatrix<Scalar>& gradient, Ptr<const char> is_fixed,
                       bool is_gradient, Ptr<const Real<Scalar>> factors = nullptr,
                       int stride = 0) const;
  Matrix gradient_matrix(const Matrix& a) const;
  Matrix vector_laplacian(const Matrix& a, Ptr<const char> is_fixed) const;

 private:
  /// From functions on the vertices to the edges, and back.
  struct Space {
    Space(const Matrix& p, ProductPolicy policy)
        : prolongator(p), restriction(transpose(p, policy)) {}
    Matrix prolongator;
    Matrix restriction;
  };

  static const typename Matrix::EdgeMesh& mesh_of(const Matrix& matrix) {
    if (matrix.edge_mesh() != nullptr) return *matrix.edge_mesh();
    throw Error(
        "-pc_type ams needs the discrete gradient and the vertex coordinates: call "
        "set_discrete_gradient, "
        "or give cairn-solve -discrete_gradient and -vertex_coordinates");
  }

  bool take_values(const Matrix& matrix) override;
  void correct(const Space& space, const Gamg<Scalar, Device>& cycle, double weight,
               const Vector& r, Vector& z) const {
    space.restriction.apply(r, nodal_r_);
    cycle.apply(nodal_r_, nodal_z_);
    nodal_z_.scale(static_cast<Real<Scalar>>(-weight));
    space.prolongator.residual(z, nodal_z_, z);
  }

  void correct_vector_fields(const Vector& r, Vector& z) const;

  Options options_;
  typename Matrix::EdgeMesh mesh_;
  std::optional<OuterSmoother<Scalar, Device>> smoother_;
  std::optional<Space> gradients_;
  std::vector<Space> components_;
  std::optional<Gamg<Scalar, Device>> gradient_cycle_;
  std::optional<Gamg<Scalar, Device>> vector_cycle_;
  /// The vector cycle for all components at once, which saves a lone GPU launches, and its two
  /// panels.
  PanelMap<Scalar> panel_cycle_;
  std::optional<Panels<Scalar, Device>> panels_;
  mutable Vector nodal_r_;
  mutable Vector nodal_z_;
};

template <class Scalar, class Device>
Ams<Scalar, Device>::Ams(const Matrix& matrix, const Options& options)
    : Preconditioner<Scalar, Device>(matrix),
      options_(options),
      mesh_(mesh_of(matrix)),
      nodal_r_(Vector::workspace(mesh_.gradient.columns, "cairn::ams")),
      nodal_z_(Vector::workspace(mesh_.gradient.columns, "cairn::ams")) {
  options_.pc.type = PreconditionerType::gamg;
  Ams::take_values(matrix);
}

template <class Scalar, class Device>
bool Ams<Scalar, Device>::take_values(const Matrix& matrix) {
  const ProductPolicy policy = options_.product_policy;
  mesh_ = mesh_of(matrix);
  if (mesh_.gradient.columns != nodal_r_.layout()) return false;
  smoother_.reset();
  panel_cycle_ = {};
  components_.clear();
  const auto fixed = this->facts().decoupled_rows > 0 ? examine<Device>(matrix.split()).is_decoupled
                                                      : Array<char>{};
  gradients_.emplace(on_free_edges(mesh_.gradient, fixed.ptr(), true), policy);

  // Conductivities that lie many decades apart are beyond single precision.
  Options exact = options_;
  exact.gamg.precision = CyclePrecision::full;
  refresh_or_build(gradient_cycle_, gradient_matrix(matrix), exact, this->facts().is_hermitian);
  refresh_or_build(vector_cycle_, vector_laplacian(matrix, fixed.ptr()), options_,
                   this->facts().is_hermitian);
  for (int d = 0; d < mesh_.dimensions; ++d) {
    Ptr<const Real<Scalar>> tangents = mesh_.tangents.ptr();
    components_.emplace_back(
        on_free_edges(mesh_.gradient, fixed.ptr(), false, tangents + d, mesh_.dimensions), policy);
  }
  smoother_.emplace(matrix.split());
  if (is_gpu<Device> && this->context().comm().size() == 1)
    panel_cycle_ = vector_cycle_->panel_map();
  if (panel_cycle_ && !panels_) panels_.emplace(nodal_r_.layout(), 2);
  return true;
}

template <class Scalar, class Device>
auto Ams<Scalar, Device>::on_free_edges(const SplitMatrix<Scalar>& gradient,
                                        Ptr<const char> is_fixed, bool is_gradient,
                                        Ptr<const Real<Scalar>> factors, int stride) const
    -> Matrix {
  return entrywise<Device>(
      gradient, CAIRN_LAMBDA(LocalIndex i, LocalIndex /*j*/, Scalar value) {
        if (value == Scalar{} || (is_fixed != nullptr && is_fixed[i] != 0)) return Scalar{};
        return is_gradient ? value
                           : Scalar(factors != nullptr ? factors[Offset{i} * stride] / 2 : 0.5F);
      });
}

// G^T A G, in which the curl cancels up to rounding. Where nothing conducts, that rounding is all
// there is; such a vertex gets the diagonal that it would have had with no cancellation.
template <class Scalar, class Device>
auto Ams<Scalar, Device>::gradient_matrix(const Matrix& a) const -> Matrix {
  const Matrix product =
      rap(gradients_->restriction, a, gradients_->prolongator, options_.product_policy);
  // A vertex's edges may all lie on other ranks.
  auto diagonal = Vector::workspace(a.row_layout(), "cairn::ams");
  a.get_diagonal(diagonal);
  const Matrix squares = entrywise<Device>(
      gradients_->restriction.split(),
      CAIRN_LAMBDA(LocalIndex /*i*/, LocalIndex /*j*/, Scalar value) { return value * value; });
  squares.apply(diagonal, nodal_r_);
  Ptr<const Scalar> uncancelled = nodal_r_.ptr();
  const Real<Scalar> shift = gradient_shift * epsilon<Scalar>;
  const Real<Scalar> least = least_gradient_energy * epsilon<Scalar>;
  return entrywise<Device>(
      product.split(), CAIRN_LAMBDA(LocalIndex i, LocalIndex j, Scalar value) {
        if (i != j) return value;
        const Real<Scalar> size = magnitude(uncancelled[i]);
        return magnitude(value) < least * size ? Scalar(size) : value + shift * size * phase(value);
      });
}

// Pi_c is the average over an edge's ends, times its tangent's component c.
template <class Scalar, class Device>
auto Ams<Scalar, Device>::vector_laplacian(const Matrix& a, Ptr<const char> is_fixed) const
    -> Matrix {
  using R = Real<Scalar>;
  const int dimensions = mesh_.dimensions;
  const auto tangents =
      with_ghost_values<Device, Scalar, R>(a.split(), mesh_.tangents.ptr(), dimensions);
  Ptr<const R> tangent = tangents.ptr();
  const Matrix along = entrywise<Device>(
      a.split(), CAIRN_LAMBDA(LocalIndex i, LocalIndex j, Scalar value) {
        R dot = 0;
        for (int d = 0; d < dimensions; ++d)
          dot += tangent[Offset{i} * dimensions + d] * tangent[Offset{j} * dimensions + d];
        return dot * value;
      });
  return ptap(along, on_free_edges(mesh_.gradient, is_fixed, false), options_.product_policy);
}

template <class Scalar, class Device>
void Ams<Scalar, Device>::correct_vector_fields(const Vector& r, Vector& z) const {
  // In three dimensions the sum holds each derivative twice.
  const double weight = mesh_.dimensions - 1;
  if (!panel_cycle_) {
    for (const Space& space : components_) correct(space, *vector_cycle_, weight, r, z);
    return;
  }
  const Layout& nodes = nodal_r_.layout();
  for (int d = 0; d < mesh_.dimensions; ++d) {
    components_[d].restriction.apply(r, nodal_r_);
    pack_columns<Device>(nodes, PanelColumns<Scalar>().set(d, nodal_r_), (*panels_)[0]);
  }
  panel_cycle_((*panels_)[0], (*panels_)[1]);
  for (int d = 0; d < mesh_.dimensions; ++d) {
    unpack_columns<Device, Scalar>(nodes, (*panels_)[1],
                                   PanelColumns<Scalar>().set(d, nodal_z_, -weight));
    components_[d].prolongator.residual(z, nodal_z_, z);
  }
}

template <class Scalar, class Device>
void Ams<Scalar, Device>::apply(const Vector& r, Vector& z) const {
  this->require_operands(r, z);
  smoother_->begin(r, z);
  correct(*gradients_, *gradient_cycle_, 1, smoother_->residual(r, z), z);
  correct_vector_fields(smoother_->residual(r, z), z);
  correct(*gradients_, *gradient_cycle_, 1, smoother_->residual(r, z), z);
  smoother_->end(r, z);
}

CAIRN_EXTERN(Ams, DefaultDevice)

}  // namespace cairn::detail
