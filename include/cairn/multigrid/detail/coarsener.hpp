#pragma once

#include <any>
#include <cairn/multigrid/detail/modes.hpp>
#include <cairn/product/detail/products.hpp>

namespace cairn::detail {

/// What a level knows of those above it.
struct Lineage {
  /// Its depth, less any steps that only regrouped unknowns.
  int coarsenings = 0;
  /// Whether it stands for a thin wall.
  bool is_thin = false;
  /// Of the finest matrix, on all ranks. Zero on that level itself.
  Offset finest_nonzeros = 0;
};

/// What a level's refresh follows, in place of searching.
struct RefreshPlan {
  /// For the finest matrix in Cairn's own order. Its values are the maps of its two blocks.
  std::optional<SplitMatrix<EntryNumber>> renumbered;
  EntryMap adjoint_map;
  EntryMap restriction_map;
  ProductPlan product;
};

/// A level during setup, in the precision of the user's matrix.
template <class Scalar>
struct Level {
  int depth;
  SplitMatrix<Scalar> matrix;
  Scaling<Scalar> scaling;
  Modes<Scalar> modes;
  bool is_hermitian;
  Lineage lineage = {};
  /// A bound on the eigenvalues of the scaled matrix.
  double top = 1;
  /// Whether its Transfer will be kept for a refresh.
  bool keeps_transfer = false;
  /// Set if a plan is to be made, or followed.
  RefreshPlan* plan = nullptr;
  /// What the cycle uses in place of `matrix`, if anything.
  std::optional<SplitMatrix<Scalar>> sparsified = {};
  /// A^H on the pattern of A, if it is at hand already.
  std::optional<SplitMatrix<Scalar>> adjoint = {};

  int block_size() const { return matrix.shape().rows; }
  GlobalIndex global_rows() const { return matrix.rows.global_size() * block_size(); }
};

/// What leads from one level to the next.
template <class Scalar>
struct Transfer {
  SplitMatrix<Scalar> prolongator;
  SplitMatrix<Scalar> restriction;
  SplitMatrix<Scalar> coarse_matrix;
  Modes<Scalar> coarse_modes;
  ProductPath path;
  /// What makes a second product quicker; see Products::triple_product().
  std::optional<Csr<Scalar>> test_ghost = {};
  std::optional<Blocks<Scalar>> ap_pattern = {};
  /// Whether the product left out entries. The next level's pattern then depends on the values.
  bool has_lost_entries = false;
  /// Sets Lineage::is_thin from the next level on.
  bool is_thin = false;
};

/// Makes the next level from one. Its calls are collective, and may throw on any rank. They work
/// with the executor of the level's context.
template <class Scalar>
class Coarsener {
 public:
  virtual ~Coarsener() = default;

  /// Whether the next level will have the same unknowns in other nodes. This one then needs no
  /// smoother. It is asked before build() and refresh(), with the same `state`.
  virtual bool only_regroups(const Level<Scalar>& /*level*/, std::any& /*state*/) const {
    return false;
  }

  /// Returns nothing if no smaller level is worth having. `state` is what the last call for this
  /// depth left there, when the pattern was the same, and is kept even when memory is short. Its
  /// arrays come from Executor::allocate_lasting().
  virtual std::optional<Transfer<Scalar>> build(Level<Scalar>& level, std::any& state) const = 0;
  /// Gives a Transfer new numbers, for a level with new values.
  virtual void refresh(Transfer<Scalar>& transfer, Level<Scalar>& level,
                       const std::any& state) const = 0;
  /// The same method for levels that have left a GPU.
  virtual std::shared_ptr<const Coarsener> on_host() const {
    throw Error("this coarsening cannot run on the host");
  }
};

/// The Galerkin product R A P, with R = Q^H for a test space Q. Q may be P, or have a pattern of
/// its own. The calls are collective.
template <class Scalar, class Device>
class Galerkin {
 public:
  using Matrix = SplitMatrix<Scalar>;

  /// Frees what the level holds for the Coarsener alone, to make room.
  Galerkin(Level<Scalar>& level, ProductPolicy policy)
      : level_(level),
        products_(level.matrix.context(),
                  Workspace(level.matrix.context()).is_spilled() ? ProductPolicy::host : policy) {
    level.sparsified.reset();
    level.adjoint.reset();
    products_.trust_old_patterns();
  }

  /// `a` is the level's matrix, or stands in for it.
  Transfer<Scalar> build(const Matrix& a, const Matrix& p, Matrix q,
                         const Modes<Scalar>& coarse_modes) {
    Transfer<Scalar> transfer{
        p, products_.transpose(q, true, nullptr, restriction_map()), p, coarse_modes, {}};
    if (q.halo == p.halo) transfer.test_ghost = q.ghost;
    q.owned = {};
    multiply(transfer, a, nullptr);
    return transfer;
  }

  /// With no `q`, the restriction stays as it is.
  void refresh(Transfer<Scalar>& transfer, std::optional<Matrix> q) {
    if (q)
      transfer.restriction =
          products_.transpose(*q, true, &transfer.restriction, restriction_map());
    if (q && transfer.test_ghost) transfer.test_ghost = q->ghost;
    q.reset();
    multiply(transfer, level_.matrix, &transfer.coarse_matrix);
  }

 private:
  EntryMap* restriction_map() const {
    return level_.plan ? &level_.plan->restriction_map : nullptr;
  }

  void multiply(Transfer<Scalar>& transfer, const Matrix& a, const Matrix* old) {
    transfer.coarse_matrix =
        products_.triple_product(transfer.restriction, a, transfer.prolongator,
                                 transfer.test_ghost ? &*transfer.test_ghost : nullptr, old,
                                 {level_.keeps_transfer ? &transfer.ap_pattern : nullptr,
                                  level_.plan ? &level_.plan->product : nullptr});
    transfer.path = products_.agreed_path();
  }

  const Level<Scalar>& level_;
  Products<Scalar, Device> products_;
};

}  // namespace cairn::detail
