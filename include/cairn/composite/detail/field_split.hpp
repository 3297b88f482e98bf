#pragma once

#include <cairn/composite/detail/fields.hpp>
#include <cairn/composite/detail/schur_complement.hpp>
#include <cairn/precond/registry.hpp>
#include <cairn/product/product.hpp>
#include <functional>

namespace cairn::detail {

/// A block factorisation of the saddle point matrix [A00 A01; A10 A11], with one application of a
/// preconditioner in place of each inverse: of the velocity block A00, and of the Schur complement
/// S = A11 - A10 A00^-1 A01.
template <class Scalar, class Device>
class FieldSplit : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;
  using MakeInner = Maker<Scalar, Device>;

  /// Collective, and belongs inside Communicator::collectively().
  FieldSplit(const Matrix& matrix, const Options& options, const MakeInner& make_inner);

  void apply(const Vector& r, Vector& z) const override;

  std::string description() const override {
    return text("fieldsplit (", schur_factor_names[static_cast<std::size_t>(factor_)],
                "; velocity: ", u_.inverse->description(),
                "; pressure: ", p_.inverse->description(), ")");
  }

  std::vector<LevelReport> levels() const override { return u_.inverse->levels(); }

 private:
  struct Part : Field<Scalar, Device> {
    using Field<Scalar, Device>::Field;

    mutable Vector r = Vector::workspace(this->layout(), "cairn::fieldsplit::r");
    mutable Vector z = Vector::workspace(this->layout(), "cairn::fieldsplit::z");
    /// The block in these rows and the other field's columns.
    std::optional<Matrix> coupling;
    PreconditionerPtr<Scalar, Device> inverse;

    void solve() const { inverse->apply(r, z); }
    void subtract(const Part& other) const { coupling->residual(r, other.z, r); }
  };

  void describe_velocities(Matrix& a00, const Matrix& matrix, int at_node, int block_size) const;
  void take_blocks(const Matrix& matrix);
  PreconditionerPtr<Scalar, Device> schur_inverse(const Matrix& a00, const Matrix& a11) const;

  bool take_values(const Matrix& matrix) override {
    if (this->context().comm().any(choose_fields(matrix, options_.fieldsplit).is_pressure !=
                                   choice_.is_pressure))
      return false;
    take_blocks(matrix);
    return true;
  }

  Options options_;
  MakeInner make_inner_;
  FieldChoice choice_;
  SchurFactor factor_ = options_.fieldsplit.factor;
  Part u_;
  Part p_;
};

template <class Scalar, class Device>
FieldSplit<Scalar, Device>::FieldSplit(const Matrix& matrix, const Options& options,
                                       const MakeInner& make_inner)
    : Preconditioner<Scalar, Device>(matrix),
      options_(options),
      make_inner_(make_inner),
      choice_(choose_fields(matrix, options.fieldsplit)),
      u_(matrix.row_layout(), choice_, false),
      p_(matrix.row_layout(), choice_, true) {
  if (u_.layout().global_size() == 0 || p_.layout().global_size() == 0) {
    throw Error(text("-pc_type fieldsplit needs two fields, but found ", u_.layout().global_size(),
                     " velocities and ", p_.layout().global_size(),
                     " pressures. A pressure is a row whose diagonal is zero or negative, unless "
                     "Options::fieldsplit.pressure_rows lists them"));
  }
  take_blocks(matrix);
}

template <class Scalar, class Device>
void FieldSplit<Scalar, Device>::take_blocks(const Matrix& matrix) {
  const SplitMatrix<Scalar>& whole = matrix.split();
  Matrix a00 = u_.block(whole, u_);
  describe_velocities(a00, matrix, choice_.velocities_at_node,
                      options_.fieldsplit.velocity_block_size);
  a00 = a00.with_facts(a00.facts());
  u_.coupling = u_.block(whole, p_);
  p_.coupling = p_.block(whole, u_);
  if (!u_.inverse || !u_.inverse->refresh(a00)) {
    u_.inverse = make_inner_(a00, options_.nested(options_.fieldsplit.velocity));
    // GMRES's restarts would lose a stiff body's rotations each time.
    u_.inverse->adapt(a00);
  }
  p_.inverse = schur_inverse(a00, p_.block(whole, p_));
}

template <class Scalar, class Device>
PreconditionerPtr<Scalar, Device> FieldSplit<Scalar, Device>::schur_inverse(
    const Matrix& a00, const Matrix& a11) const {
  Options inner = options_.nested(options_.fieldsplit.pressure);
  const bool chooses = inner.pc.type == PreconditionerType::automatic;
  const MatrixFacts velocities = a00.facts();
  // Rows with only a diagonal are fixed velocities, unless nearly all are, as in finite volumes.
  const double coupled = 1 - static_cast<double>(velocities.decoupled_rows) /
                                 static_cast<double>(u_.layout().global_size());
  const bool is_darcy =
      coupled < least_coupled_share || velocities.row_sum_share > least_mass_row_sum * coupled;
  const SchurComplement named = options_.fieldsplit.complement;
  const bool commutes =
      named == SchurComplement::lsc ||
      (named == SchurComplement::automatic && chooses && !is_darcy && !velocities.is_hermitian);
  if (chooses) {
    inner.pc.type = named != SchurComplement::a11 && (is_darcy || commutes)
                        ? PreconditionerType::gamg
                        : PreconditionerType::jacobi;
  }
  if (named == SchurComplement::a11) return make_inner_(a11, inner);

  const Matrix response = lumped_response(a00, *u_.coupling);
  Matrix lumped = lumped_complement(a11, *p_.coupling, response, options_.product_policy);
  lumped = lumped.with_facts(lumped.facts());
  const auto inverse = make_inner_(lumped, inner);
  if (!commutes) return inverse;
  return std::make_shared<LeastSquaresCommutator<Scalar, Device>>(lumped, inverse, a00,
                                                                  *p_.coupling, response);
}

template <class Scalar, class Device>
void FieldSplit<Scalar, Device>::describe_velocities(Matrix& a00, const Matrix& matrix, int at_node,
                                                     int block_size) const {
  a00.set_block_size(at_node > 0 ? at_node : block_size);
  if (at_node > 0 && matrix.coordinates()) {
    a00.set_coordinates(matrix.dimensions(), matrix.coordinates()->view());
  }
  std::vector<Vector> modes;
  for (const Vector& mode : matrix.near_null_space()) {
    u_.gather(mode, modes.emplace_back(u_.layout()));
  }
  a00.set_near_null_space(modes);
}

template <class Scalar, class Device>
void FieldSplit<Scalar, Device>::apply(const Vector& r, Vector& z) const {
  const bool has_lower = factor_ == SchurFactor::lower || factor_ == SchurFactor::full;
  const bool has_upper = factor_ == SchurFactor::upper || factor_ == SchurFactor::full;
  u_.gather(r, u_.r);
  p_.gather(r, p_.r);
  if (factor_ != SchurFactor::upper) u_.solve();
  if (has_lower) p_.subtract(u_);
  p_.solve();
  if (has_upper) {
    u_.subtract(p_);
    u_.solve();
  }
  // S is negative, and MINRES needs a definite preconditioner.
  if (factor_ == SchurFactor::diag) p_.z.scale(-1);
  u_.scatter(u_.z, z);
  p_.scatter(p_.z, z);
}

CAIRN_EXTERN(FieldSplit, DefaultDevice)

}  // namespace cairn::detail
