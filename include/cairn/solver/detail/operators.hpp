#pragma once

#include <cairn/precond/preconditioner.hpp>
#include <cairn/solver/detail/system.hpp>
#include <cairn/solver/solve_result.hpp>

namespace cairn::detail {

/// An operator of the application's, which may throw on one rank while the others go on.
template <class Scalar, class Device>
class GuardedOperator : public Operator<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;

  explicit GuardedOperator(std::shared_ptr<const Operator<Scalar, Device>> inner)
      : inner_(std::move(inner)) {}

  const Layout& row_layout() const override { return inner_->row_layout(); }

  void apply(const Vector& x, Vector& y) const override {
    comm().call_application([&] { inner_->apply(x, y); });
  }

  Scalar apply_and_dot(const Vector& x, Vector& y) const override {
    Scalar dot{};
    comm().call_application([&] { dot = inner_->apply_and_dot(x, y); });
    return dot;
  }

  void residual(const Vector& b, const Vector& x, Vector& r) const override {
    comm().call_application([&] { inner_->residual(b, x, r); });
  }

 private:
  const Communicator& comm() const { return row_layout().comm(); }

  std::shared_ptr<const Operator<Scalar, Device>> inner_;
};

/// The two operators that a Solver was given.
template <class Scalar, class Device>
struct Operators {
  using Map = std::shared_ptr<const Operator<Scalar, Device>>;
  using Matrix = DistCsrMatrix<Scalar, Device>;
  /// Of this rank's values in A and in the source. Zero for what is not a matrix.
  using Checksums = std::array<std::uint64_t, 2>;

  Map a;
  /// A matrix to build the preconditioner from, or else the preconditioner.
  Map source;

  const Layout& layout() const { return a->row_layout(); }
  const Matrix* a_matrix() const { return dynamic_cast<const Matrix*>(a.get()); }
  const Matrix* source_matrix() const { return dynamic_cast<const Matrix*>(source.get()); }

  const Preconditioner<Scalar, Device>* source_preconditioner() const {
    return dynamic_cast<const Preconditioner<Scalar, Device>*>(source.get());
  }
  bool are_one_matrix() const {
    return a_matrix() && source_matrix() && a_matrix()->is_same_as(*source_matrix());
  }

  Checksums checksums() const {
    const auto of = [](const Matrix* matrix) {
      return matrix != nullptr ? checksum_of_values<Device>(matrix->split()) : 0;
    };
    const std::uint64_t of_a = of(a_matrix());
    return {of_a, are_one_matrix() ? of_a : of(source_matrix())};
  }

  /// Collective. Throws unless the two fit each other, and all ranks have been told the same.
  void validate(Reuse reuse) const {
    layout().require_same(a->column_layout(), "A's rows", "its columns");
    layout().require_same(source->row_layout(), "A", "the preconditioner's rows");
    layout().require_same(source->column_layout(), "A", "the preconditioner's columns");
    const Matrix* hinted = source_matrix();
    const auto count = [](const auto& list) { return static_cast<double>(list.size()); };
    layout().comm().require_equal(
        {{"the kind of Reuse", static_cast<double>(reuse)},
         {"the block size", hinted ? 1.0 * hinted->block_size() : 0},
         {"the number of near-null vectors", hinted ? count(hinted->near_null_space()) : 0},
         {"the presence of a discrete gradient", hinted && hinted->edge_mesh() ? 1.0 : 0},
         {"the number of null vectors", hinted ? count(hinted->null_space()) : 0},
         {"the number of A's null vectors", a_matrix() ? count(a_matrix()->null_space()) : 0}});
  }

  /// Either operator as the iterations use it.
  static Map for_iterating(const Map& given) {
    if (const auto* matrix = dynamic_cast<const Matrix*>(given.get()))
      return std::make_shared<Matrix>(matrix->without_sync());
    return std::make_shared<GuardedOperator<Scalar, Device>>(given);
  }

  /// Collective.
  System<Scalar, Device> examine_system(bool has_constant_null_space) const {
    System<Scalar, Device> system;
    system.a = for_iterating(a);
    system.matrix = dynamic_cast<const Matrix*>(system.a.get());
    const Matrix* known = a_matrix() ? a_matrix() : source_matrix();
    if (known != nullptr) system.rows = examine<Device>(known->split());
    if (system.facts().is_saddle_point) weigh_constraints<Device>(known->split(), *system.rows);
    system.null_space = {layout(),
                         known ? known->null_space() : std::vector<typename Matrix::Vector>{},
                         has_constant_null_space};
    return system;
  }
};

}  // namespace cairn::detail
