#pragma once

#include <cairn/composite/detail/fields.hpp>
#include <cairn/composite/detail/inner_solve.hpp>

namespace cairn::detail {

/// What all splits share: the fields, and an approximate inverse for each.
template <class Scalar, class Device>
class FieldSplit : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  std::vector<LevelReport> levels() const override { return parts_.front().inverse->levels(); }

 protected:
  struct Part : Field<Scalar, Device> {
    using Field<Scalar, Device>::Field;

    mutable Vector r = Vector::workspace(this->layout(), "cairn::fieldsplit::r");
    mutable Vector z = Vector::workspace(this->layout(), "cairn::fieldsplit::z");
    /// What ties these rows to other fields.
    std::optional<Matrix> coupling;
    PreconditionerPtr<Scalar, Device> preconditioner;
    /// That, or an inner solve around it.
    PreconditionerPtr<Scalar, Device> inverse;

    bool is_lumped = false;

    void solve() const { inverse->apply(r, z); }
  };

  /// Collective, and belongs inside Communicator::collectively().
  FieldSplit(const Matrix& matrix, const Options& options, Maker<Scalar, Device> make_inner);

  /// Collective. Builds or refreshes all that depends on the values.
  virtual void take_blocks(const Matrix& matrix) = 0;

  /// Collective. Gives a field the inverse of its diagonal block, and returns that block.
  /// With `may_lump`, a mass matrix gets Jacobi's method.
  Matrix invert_block(const Matrix& matrix, int field, bool may_lump = false);
  /// Collective. Sets a field's inverse from its preconditioner, for the operator `a`.
  void surround(int field, const Matrix& like, typename InnerSolve<Scalar, Device>::Map a);

  Options options_;
  Maker<Scalar, Device> make_inner_;
  FieldChoice choice_;
  std::vector<Part> parts_;

 private:
  /// Such a block has no smooth errors for coarse levels to remove.
  static bool is_mass_matrix(const MatrixFacts& facts) {
    return facts.has_dominant_mass && facts.row_sum_share > least_mass_row_sum;
  }

  bool take_values(const Matrix& matrix) override {
    if (this->context().comm().any(choose_fields(matrix, options_.fieldsplit).of_row !=
                                   choice_.of_row))
      return false;
    take_blocks(matrix);
    return true;
  }
};

template <class Scalar, class Device>
FieldSplit<Scalar, Device>::FieldSplit(const Matrix& matrix, const Options& options,
                                       Maker<Scalar, Device> make_inner)
    : Preconditioner<Scalar, Device>(matrix),
      options_(options),
      make_inner_(std::move(make_inner)),
      choice_(choose_fields(matrix, options.fieldsplit)) {
  for (int field = 0; field < choice_.count(); ++field)
    parts_.emplace_back(matrix.row_layout(), choice_, field);
  const auto rows = [&](int field) {
    return field < choice_.count() ? parts_[field].layout().global_size() : 0;
  };
  if (choice_.count() <= 2 && (rows(0) == 0 || rows(1) == 0)) {
    throw Error(text("-pc_type fieldsplit needs two fields, but found ", rows(0),
                     " velocities and ", rows(1),
                     " pressures. A pressure is a row whose diagonal is zero or negative, unless "
                     "Options::fieldsplit.pressure_rows lists them or -pc_fieldsplit_N_fields "
                     "names the fields"));
  }
  for (int field = 0; field < Options::FieldSplit::most_fields; ++field) {
    if (rows(field) == 0 &&
        (field < choice_.count() || !options.fieldsplit.fields[field].settings.empty()))
      throw Error(text("field ", field, " of the split has no rows"));
  }
}

template <class Scalar, class Device>
auto FieldSplit<Scalar, Device>::invert_block(const Matrix& matrix, int field, bool may_lump)
    -> Matrix {
  Part& part = parts_[field];
  Matrix block = part.block(matrix.split(), part);
  const int at_node = choice_.at_node[field];
  block.set_block_size(at_node > 0  ? at_node
                       : field == 0 ? options_.fieldsplit.velocity_block_size
                                    : 1);
  if (at_node > 0 && matrix.coordinates() &&
      options_.fieldsplit.block_size.value_or(matrix.block_size()) == matrix.block_size())
    block.set_coordinates(matrix.dimensions(), matrix.coordinates()->view());
  std::vector<Vector> modes;
  for (const Vector& mode : matrix.near_null_space()) {
    part.gather(mode, modes.emplace_back(part.layout()));
    if (modes.back().norm() == 0) modes.pop_back();
  }
  block.set_near_null_space(modes);
  block = block.with_facts(block.facts());

  const bool was_lumped = std::exchange(part.is_lumped, may_lump && is_mass_matrix(block.facts()));
  if (!part.preconditioner || part.is_lumped != was_lumped ||
      !part.preconditioner->refresh(block)) {
    Options inner = options_.nested(options_.fieldsplit.fields[field]);
    if (part.is_lumped) inner.pc.type = PreconditionerType::jacobi;
    part.preconditioner = make_inner_(block, inner);
    // GMRES's restarts would lose a stiff body's rotations each time.
    part.preconditioner->adapt(block);
  }
  surround(field, block, std::make_shared<Matrix>(block));
  return block;
}

template <class Scalar, class Device>
void FieldSplit<Scalar, Device>::surround(int field, const Matrix& like,
                                          typename InnerSolve<Scalar, Device>::Map a) {
  Part& part = parts_[field];
  const Options::Krylov& inner = options_.fieldsplit.fields[field].inner;
  part.inverse = inner.type == KrylovType::preonly
                     ? part.preconditioner
                     : std::make_shared<InnerSolve<Scalar, Device>>(like, std::move(a),
                                                                    part.preconditioner, inner);
}

CAIRN_EXTERN(FieldSplit, DefaultDevice)

}  // namespace cairn::detail
