#pragma once

#include <cairn/core/product_policy.hpp>
#include <cairn/krylov/narrow_system.hpp>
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

/// An approximate inverse built from a matrix. The constructor is the setup.
template <class Scalar, class Device = DefaultDevice>
class Preconditioner : public Operator<Scalar, Device> {
 public:
  explicit Preconditioner(Layout layout) : layout_(std::move(layout)) {}

  const Layout& row_layout() const override { return layout_; }

  /// One line for the solver's view.
  virtual std::string description() const = 0;

  /// Finest first. Empty unless this is a multilevel method.
  virtual std::vector<LevelReport> levels() const { return {}; }

  /// Collective. Takes up new values on the pattern that it was built for, if it has a quicker way
  /// than being built anew; otherwise returns false.
  virtual bool refresh(const DistCsrMatrix<Scalar, Device>& /*matrix*/) { return false; }

  /// Collective. Builds itself again so that it holds less, or returns false if it cannot.
  virtual bool rebuild_in_less_memory(const DistCsrMatrix<Scalar, Device>& /*matrix*/) {
    return false;
  }

  /// Its own copy of the matrix, if that is one on which a Krylov method can run.
  virtual std::optional<detail::NarrowSystem<Scalar, Device>> narrow_system() const { return {}; }

 private:
  Layout layout_;
};

}  // namespace cairn
