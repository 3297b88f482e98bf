#pragma once

#include <cairn/composite/detail/field_split.hpp>
#include <cairn/composite/detail/schur_complement.hpp>
#include <cairn/linalg/function_operator.hpp>

namespace cairn::detail {

/// A block factorisation of the saddle point matrix [A00 A01; A10 A11], with approximate inverses
/// of the velocity block A00 and of the Schur complement S = A11 - A10 A00^-1 A01.
template <class Scalar, class Device>
class SchurSplit : public FieldSplit<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  SchurSplit(const Matrix& matrix, const Options& options, const Maker<Scalar, Device>& make_inner)
      : FieldSplit<Scalar, Device>(matrix, options, make_inner),
        row_weights_(Vector::workspace(matrix.row_layout(), "cairn::fieldsplit::weights")) {
    if (parts_.size() > 2)
      throw Error(text("-pc_fieldsplit_type schur takes two fields, not ", parts_.size(),
                       "; try multiplicative"));
    SchurSplit::take_blocks(matrix);
  }

  void apply(const Vector& r, Vector& z) const override;

  std::string description() const override {
    return text("fieldsplit (", schur_factor_names[static_cast<std::size_t>(factor())],
                "; velocity: ", parts_[0].inverse->description(),
                "; pressure: ", parts_[1].inverse->description(), ")");
  }

  /// The inverse roots of the diagonals of A00 and S.
  const Vector* row_weights() const override { return &row_weights_; }

 private:
  using FieldSplit<Scalar, Device>::options_;
  using FieldSplit<Scalar, Device>::parts_;

  /// With D in place of A00, the lumped complement is exact, and so is the full factorisation.
  SchurFactor factor() const {
    return parts_[0].is_lumped ? SchurFactor::full : options_.fieldsplit.factor;
  }

  void take_blocks(const Matrix& matrix) override;
  /// What the Schur complement needs of A00, which is freed before the other blocks are made.
  struct Velocities {
    bool is_darcy;
    Vector weights;
    /// -D^-1 A00, if the commutator is used.
    std::optional<Matrix> scaled;
  };
  Velocities take_velocities(const Matrix& matrix);
  PreconditionerPtr<Scalar, Device> schur_preconditioner(const Velocities& velocities,
                                                         const Matrix& a11);
  void weigh_rows(int field, const Matrix& block) {
    const auto& part = parts_[field];
    write_inverse_roots(block, part.z);
    part.scatter(part.z, row_weights_);
  }

  Vector row_weights_;
};

template <class Scalar, class Device>
void SchurSplit<Scalar, Device>::take_blocks(const Matrix& matrix) {
  auto& u = parts_[0];
  auto& p = parts_[1];
  const Velocities velocities = take_velocities(matrix);
  const Matrix a11 = p.block(matrix.split(), p);
  u.coupling = u.block(matrix.split(), p);
  p.coupling = p.block(matrix.split(), u);
  p.preconditioner = schur_preconditioner(velocities, a11);
  if (!p.coupling) p.coupling = p.block(matrix.split(), u);
  if (options_.fieldsplit.fields[1].inner.type == KrylovType::preonly)
    return this->surround(1, a11, nullptr);
  const auto work = [&] { return Vector::workspace(u.layout(), "cairn::fieldsplit::schur"); };
  const auto complement = [a11, a01 = *u.coupling, a10 = *p.coupling, inverse = u.inverse,
                           force = work(), velocity = work()](const Vector& x, Vector& y) mutable {
    a01.apply(x, force);
    inverse->apply(force, velocity);
    a11.apply(x, y);
    a10.residual(y, velocity, y);
  };
  this->surround(1, a11,
                 std::make_shared<FunctionOperator<Scalar, Device>>(p.layout(), complement));
}

template <class Scalar, class Device>
auto SchurSplit<Scalar, Device>::take_velocities(const Matrix& matrix) -> Velocities {
  const Options::Preconditioner& given = options_.fieldsplit.fields[0];
  const bool is_usual = given.type == PreconditionerType::gamg && given.settings.empty() &&
                        !options_.pc.names_levels() &&
                        options_.fieldsplit.factor == SchurFactor::upper &&
                        !options_.pc.was_given("-pc_fieldsplit_schur_fact_type");
  const Matrix a00 = this->invert_block(matrix, 0, is_usual);
  weigh_rows(0, a00);
  const MatrixFacts facts = a00.facts();
  // Rows with only a diagonal are fixed velocities, unless nearly all are, as in finite volumes.
  const double coupled = 1 - static_cast<double>(facts.decoupled_rows) /
                                 static_cast<double>(a00.row_layout().global_size());
  const bool is_darcy =
      coupled < least_coupled_share || facts.row_sum_share > least_mass_row_sum * coupled;
  const SchurComplement named = options_.fieldsplit.complement;
  const bool chooses = named == SchurComplement::automatic &&
                       options_.fieldsplit.fields[1].type == PreconditionerType::automatic;
  const bool commutes = named == SchurComplement::lsc || named == SchurComplement::bfbt ||
                        (chooses && !is_darcy && !facts.is_hermitian);
  const Vector weights = velocity_weights(a00, named == SchurComplement::bfbt);
  return {is_darcy, weights,
          commutes ? std::optional(lumped_response(weights, a00)) : std::nullopt};
}

template <class Scalar, class Device>
PreconditionerPtr<Scalar, Device> SchurSplit<Scalar, Device>::schur_preconditioner(
    const Velocities& velocities, const Matrix& a11) {
  const auto& [is_darcy, weights, scaled_a00] = velocities;
  const bool commutes = scaled_a00.has_value();
  const SchurComplement named = options_.fieldsplit.complement;
  Options inner = options_.nested(options_.fieldsplit.fields[1]);
  if (inner.pc.type == PreconditionerType::automatic) {
    inner.pc.type = named != SchurComplement::a11 && (is_darcy || commutes)
                        ? PreconditionerType::gamg
                        : PreconditionerType::jacobi;
  }
  const auto invert = [&](const Matrix& complement) {
    weigh_rows(1, complement);
    return this->make_inner_(complement, inner);
  };
  if (named == SchurComplement::a11) return invert(a11);
  if (inner.pc.type == PreconditionerType::jacobi && !commutes && this->facts().is_hermitian)
    return invert(lumped_diagonal(a11, *parts_[1].coupling, weights));

  std::optional<Matrix> response = lumped_response(weights, *parts_[0].coupling);
  Matrix lumped = lumped_complement(a11, *parts_[1].coupling, *response, options_.product_policy);
  // The inverse's setup needs their room, on a rank that has only pressures.
  if (!commutes) {
    response.reset();
    parts_[1].coupling.reset();
  }
  lumped = lumped.with_facts(lumped.facts());
  const auto inverse = invert(lumped);
  if (!commutes) return inverse;
  return std::make_shared<LeastSquaresCommutator<Scalar, Device>>(lumped, inverse, *scaled_a00,
                                                                  *parts_[1].coupling, *response);
}

template <class Scalar, class Device>
void SchurSplit<Scalar, Device>::apply(const Vector& r, Vector& z) const {
  this->require_operands(r, z);
  const auto& u = parts_[0];
  const auto& p = parts_[1];
  const SchurFactor factor = this->factor();
  u.gather(r, u.r);
  p.gather(r, p.r);
  if (factor != SchurFactor::upper) u.solve();
  if (factor == SchurFactor::lower || factor == SchurFactor::full)
    p.coupling->residual(p.r, u.z, p.r);
  p.solve();
  if (factor == SchurFactor::upper || factor == SchurFactor::full) {
    u.coupling->residual(u.r, p.z, u.r);
    u.solve();
  }
  // S is negative, and MINRES needs a definite preconditioner.
  if (factor == SchurFactor::diag) p.z.scale(-1);
  u.scatter(u.z, z);
  p.scatter(p.z, z);
}

CAIRN_EXTERN(SchurSplit, DefaultDevice)

}  // namespace cairn::detail
