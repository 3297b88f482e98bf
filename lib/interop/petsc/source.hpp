#pragma once

#include <cairn/product/product.hpp>

#include "matrix.hpp"
#include "null_spaces.hpp"

namespace cairn::petsc {

/// What a PC knows of the system, in Cairn's terms. All calls are collective.
class Source {
 public:
  explicit Source(PC pc) : pc_(pc), shared_(shared_context(PetscObjectComm(object(pc)))) {}

  /// A budget belongs to a Context, so a solver that has one does not share.
  const Context& context_for(const Options& options) {
    if (!shared_->comm().any(options.memory_budget.has_value())) return *shared_;
    if (!own_) own_.emplace(PetscObjectComm(object(pc_)));
    return *own_;
  }

  void set_coordinates(PetscInt dimensions, PetscInt count, const PetscReal* coordinates) {
    // Null asks for the constants, as in PETSc's GAMG, except on a rank that has no points.
    const bool are_given = !shared_->comm().any(coordinates == nullptr && count > 0) &&
                           shared_->comm().any(coordinates != nullptr);
    dimensions_ = are_given ? static_cast<int>(dimensions) : 0;
    coordinates_.assign(coordinates, coordinates + Offset{count} * dimensions_);
  }

  /// The coordinates are then those of its columns, as in PETSc's interface to hypre.
  void set_gradient(Mat gradient) {
    check(PetscObjectCompose(object(pc_), gradient_key, object(gradient)));
  }

  /// Does not communicate.
  void forget_coordinates() { dimensions_ = 0; }

  /// `given` is one of the PC's operators.
  Matrix matrix(const Context& context, Mat given, bool is_transposed) const {
    Matrix matrix = copy_of(context, given);
    matrix.row_layout().require_same(matrix.column_layout(), "the matrix's rows", "its columns");
    if (is_transposed) matrix = transpose(matrix);
    const Layout& layout = matrix.row_layout();
    PetscInt block_size = 1;
    check(MatGetBlockSize(given, &block_size));
    matrix.set_block_size(static_cast<int>(block_size));
    if (given == pc_->pmat) {
      PetscObject gradient = nullptr;
      check(PetscObjectQuery(object(pc_), gradient_key, &gradient));
      if (gradient != nullptr) {
        if (dimensions_ == 0)
          throw Error("a discrete gradient needs its vertices' positions from PCSetCoordinates");
        matrix.set_discrete_gradient(copy_of(context, reinterpret_cast<Mat>(gradient)), dimensions_,
                                     coordinates_);
      } else if (dimensions_ > 0) {
        matrix.set_coordinates(dimensions_, points(layout, block_size));
      }
      matrix.set_near_null_space(copy_of(layout, near_null_space_of(pc_, layout)));
    }
    MatNullSpace space = nullptr;
    check((is_transposed ? MatGetTransposeNullSpace : MatGetNullSpace)(given, &space));
    matrix.set_null_space(copy_of(layout, space));
    return matrix;
  }

 private:
  static constexpr const char* gradient_key = "cairn_discrete_gradient";

  /// MPI has only so many communicators, and each Context takes some. PETSc keeps its own alive
  /// for as long as any PC on it, so a key cannot be stale.
  static std::shared_ptr<const Context> shared_context(MPI_Comm comm) {
    static std::map<MPI_Comm, std::weak_ptr<const Context>> contexts;
    std::erase_if(contexts, [](const auto& entry) { return entry.second.expired(); });
    auto context = contexts[comm].lock();
    if (!context) contexts[comm] = context = std::make_shared<const Context>(comm);
    return context;
  }

  /// PETSc takes a point for each node or for each row.
  std::vector<double> points(const Layout& layout, PetscInt block_size) const {
    const auto width = static_cast<std::size_t>(dimensions_);
    const bool is_by_row = coordinates_.size() == layout.local_size() * width;
    std::vector<double> by_node;
    for (std::size_t k = 0; k < coordinates_.size(); ++k) {
      if (!is_by_row || k / width % block_size == 0) by_node.push_back(coordinates_[k]);
    }
    return by_node;
  }

  PC pc_;
  std::shared_ptr<const Context> shared_;
  std::optional<Context> own_;
  int dimensions_ = 0;
  std::vector<double> coordinates_;
};

}  // namespace cairn::petsc
