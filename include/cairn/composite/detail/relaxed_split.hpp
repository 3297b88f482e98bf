#pragma once

#include <cairn/composite/detail/field_split.hpp>

namespace cairn::detail {

/// Block Jacobi or block Gauss-Seidel over the fields.
template <class Scalar, class Device>
class RelaxedSplit : public FieldSplit<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  RelaxedSplit(const Matrix& matrix, const Options& options,
               const Maker<Scalar, Device>& make_inner)
      : FieldSplit<Scalar, Device>(matrix, options, make_inner) {
    RelaxedSplit::take_blocks(matrix);
  }

  void apply(const Vector& r, Vector& z) const override {
    this->require_operands(r, z);
    const int count = this->choice_.count();
    const int steps = type() == SplitType::symmetric_multiplicative ? 2 * count - 1 : count;
    z.fill(0);
    for (int step = 0; step < steps; ++step) {
      const auto& part = this->parts_[step < count ? step : steps - 1 - step];
      part.gather(r, part.r);
      if (step > 0 && part.coupling) part.coupling->residual(part.r, z, part.r);
      part.solve();
      if (step >= count) {
        part.gather(z, part.r);
        part.z.axpy(1, part.r);
      }
      part.scatter(part.z, z);
    }
  }

  std::string description() const override {
    std::string line = text("fieldsplit (", split_type_names[static_cast<std::size_t>(type())]);
    for (int field = 0; field < this->choice_.count(); ++field)
      line += text("; ", field, ": ", this->parts_[field].inverse->description());
    return line + ")";
  }

  bool keeps_symmetry() const override {
    return type() != SplitType::multiplicative &&
           std::ranges::all_of(this->parts_,
                               [](const auto& part) { return part.inverse->keeps_symmetry(); });
  }

 private:
  SplitType type() const { return this->options_.fieldsplit.type; }

  void take_blocks(const Matrix& matrix) override {
    for (int field = 0; field < this->choice_.count(); ++field) this->invert_block(matrix, field);
    if (type() == SplitType::additive) return;
    const Field<Scalar, Device> all(matrix.row_layout(), this->choice_, std::nullopt);
    for (auto& part : this->parts_) part.coupling = part.block(matrix.split(), all);
  }
};

CAIRN_EXTERN(RelaxedSplit, DefaultDevice)

}  // namespace cairn::detail
