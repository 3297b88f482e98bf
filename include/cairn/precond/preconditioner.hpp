#pragma once

#include <cairn/core/options.hpp>
#include <cairn/linalg/detail/panel_preconditioner.hpp>
#include <cairn/linalg/dist_csr_matrix.hpp>
#include <optional>
#include <string>
#include <vector>

namespace cairn {

/// The part of a LevelReport that is plain numbers.
struct LevelFigures {
  GlobalIndex rows = 0;
  Offset nonzeros = 0;
  int block_size = 1;
  /// The ranks that own any of its rows.
  int ranks = 0;
  /// The costliest path that any rank took to compute this level's matrix. Unset on the finest.
  std::optional<ProductPath> product;
  /// The most that a rank keeps for this level, and the most it held in all while making it.
  std::int64_t held_bytes = 0;
  std::int64_t peak_bytes = 0;
  /// Whether it was pinned to the host. Its bytes then lie outside the budget.
  bool is_on_host = false;
};

/// One level of a multigrid hierarchy. Equal on all ranks.
struct LevelReport : LevelFigures {
  std::string smoother;
};

/// An approximate inverse built from a matrix. The constructor is the setup, and is collective.
///
/// To write your own, override apply() and description(), and see register_preconditioner().
template <class Scalar, class Device = DefaultDevice>
class Preconditioner : public Operator<Scalar, Device> {
 public:
  using Matrix = DistCsrMatrix<Scalar, Device>;

  explicit Preconditioner(const Matrix& matrix)
      : layout_(matrix.row_layout()), facts_(matrix.facts()), hints_(hints_of(matrix)) {}

  const Layout& row_layout() const override { return layout_; }

  /// One line for the solver's view.
  virtual std::string description() const = 0;
  /// Finest first. Empty unless this is a multilevel method.
  virtual std::vector<LevelReport> levels() const { return {}; }
  /// Whether it is Hermitian if the matrix is, as CG needs.
  virtual bool keeps_symmetry() const { return true; }

  /// Collective. Takes up a matrix's new values. Returns false if it has to be built anew: the
  /// pattern, the symmetry or the hints have changed, or it has no quicker way.
  [[nodiscard]] bool refresh(const Matrix& matrix) {
    if (matrix.row_layout() != layout_ || hints_of(matrix) != hints_) return false;
    const detail::MatrixFacts facts = matrix.facts();
    if (facts.pattern != facts_.pattern || facts.is_hermitian != facts_.is_hermitian) return false;
    facts_ = facts;
    is_half_refreshed_ = true;
    const bool has_taken = layout_.comm().collectively([&] { return take_values(matrix); });
    is_half_refreshed_ = false;
    return has_taken;
  }

  // The rest is for Cairn's own use.

  /// Of the matrix that it was built from or refreshed with.
  const detail::MatrixFacts& facts() const { return facts_; }
  /// Collective. Builds itself again so that it holds less, or returns false if it cannot.
  virtual bool rebuild_in_less_memory(const Matrix& /*matrix*/) { return false; }
  /// Whether it may lack modes that adapt() can find.
  virtual bool can_adapt() const { return false; }
  /// Collective. Looks for them, once, and returns whether it has built itself again with some.
  virtual bool adapt(const Matrix& /*matrix*/) { return false; }

  /// The form of the system that it works on, if a Krylov method can too. A refresh ends it.
  virtual const detail::SinglePrecisionSystem<Scalar, Device>* scaled_system() const {
    return nullptr;
  }

  /// The same for several vectors at once, if it has such a form.
  virtual std::optional<detail::PanelPreconditioner<Scalar, Device>> for_panels() const {
    return std::nullopt;
  }
  detail::PanelMap<Scalar> panel_map() const override {
    const auto own = for_panels();
    return own ? *own : detail::PanelMap<Scalar>{};
  }

  /// Positive weights that make the rows of a residual alike in size, if it knows of any.
  virtual const DistVector<Scalar, Device>* row_weights() const { return nullptr; }

 protected:
  /// Also checks the options, unless the matrix comes from a Solver, which has done so.
  Preconditioner(const Matrix& matrix, const Options& options) : Preconditioner(matrix) {
    if (!matrix.has_facts()) detail::validate_on_all_ranks(layout_.comm(), options);
  }

  const detail::Executor<Device>& executor() const {
    return this->context().template executor<Device>();
  }

  /// Collective. For the start of apply().
  void require_operands(const DistVector<Scalar, Device>& x,
                        const DistVector<Scalar, Device>& y) const {
    if (is_half_refreshed_)
      throw Error("the last refresh failed, so this preconditioner must be built anew");
    layout_.require_same(x.layout(), "the preconditioner", "x");
    layout_.require_same(y.layout(), "the preconditioner", "the result");
    if (x.overlaps(y)) throw Error("a product cannot overwrite its own input vector");
  }

  /// What refresh() does once it has found the pattern to be the same.
  virtual bool take_values(const Matrix& /*matrix*/) { return false; }

 private:
  static std::array<std::size_t, 5> hints_of(const Matrix& matrix) {
    return {static_cast<std::size_t>(matrix.block_size()),
            static_cast<std::size_t>(matrix.dimensions()), matrix.near_null_space().size(),
            matrix.null_space().size(), matrix.edge_mesh() != nullptr ? 1U : 0U};
  }

  Layout layout_;
  detail::MatrixFacts facts_;
  std::array<std::size_t, 5> hints_;
  bool is_half_refreshed_ = false;
};

}  // namespace cairn
