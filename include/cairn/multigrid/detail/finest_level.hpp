#pragma once

#include <cairn/multigrid/detail/block_form.hpp>
#include <cairn/multigrid/detail/coarsener.hpp>
#include <cairn/multigrid/detail/renumbering.hpp>
#include <cairn/multigrid/detail/row_balance.hpp>
#include <cairn/multigrid/detail/sparsification.hpp>

namespace cairn::detail {

/// The first level, and how its matrix differs from the caller's.
template <class Scalar, class Device>
class FinestLevel {
 public:
  using Matrix = DistCsrMatrix<Scalar, Device>;

  /// Collective. The matrix on `context`, in blocks, with its rows in like units and without its
  /// stored zeros, if it has many. With `order`, node i of the level is node order[i] of the
  /// matrix; an empty one is filled first. `plan` may be null.
  FinestLevel(const Matrix& matrix, const MatrixFacts& facts,
              const std::vector<DistVector<Scalar, Device>>& found_modes, const Context& context,
              Array<LocalIndex>* order, RefreshPlan* plan, bool is_coarsened);

  /// Collective.
  static bool gains_by_renumbering(const Matrix& matrix);

  std::optional<Level<Scalar>> level;
  /// If set, each row was multiplied by its weight.
  std::optional<Array<Scalar>> row_weights;
  /// Whether it has dropped stored zeros, so that its pattern depends on the values.
  bool has_lost_entries = false;
};

template <class Scalar, class Device>
bool FinestLevel<Scalar, Device>::gains_by_renumbering(const Matrix& matrix) {
  // The rows of a block share their columns, which would pass for good order. They also read whole
  // runs of a vector, and suffer less.
  return matrix.block_size() == 1 && is_scattered<Device>(matrix.split());
}

template <class Scalar, class Device>
FinestLevel<Scalar, Device>::FinestLevel(const Matrix& matrix, const MatrixFacts& facts,
                                         const std::vector<DistVector<Scalar, Device>>& found_modes,
                                         const Context& context, Array<LocalIndex>* order,
                                         RefreshPlan* plan, bool is_coarsened) {
  const auto& executor = context.executor<Device>();
  SplitMatrix<Scalar> a = matrix.split().on(context);
  // Rotations need the nodes.
  const bool has_rotations = matrix.near_null_space().empty() && matrix.dimensions() > 1;
  const bool is_scalar =
      matrix.block_size() == 1 ||
      (!has_rotations && are_blocks_mostly_empty<Device>(a, matrix.block_size()));
  const int block_size = is_scalar ? 1 : matrix.block_size();
  auto modes = !found_modes.empty() ? interleave_modes(executor, found_modes)
                                    : finest_modes(executor, matrix, block_size);
  if (larger(block_size, modes.count) > largest_block_size) {
    throw Error(text("GAMG takes a block size and a number of modes of at most ",
                     largest_block_size, ", not ", larger(block_size, modes.count),
                     "; give fewer, or try -pc_type ilu"));
  }
  // A zero may be what makes the pattern of a nonsymmetric matrix symmetric, or a block full.
  has_lost_entries = is_scalar && facts.is_hermitian && facts.zero_share > least_dropped_share;
  if (has_lost_entries) a = without_zeros<Device>(a).value_or(a);
  if (has_lost_entries) plan = nullptr;
  if (order != nullptr) {
    if (order->empty()) *order = patch_order(executor, a.owned);
    a = plan != nullptr ? renumbered_again<Device>(a, *order, plan->renumbered)
                        : renumbered<Device>(a, *order);
    modes.values = renumbered(executor, modes.values, *order);
  }
  auto balanced =
      facts.is_hermitian || facts.zero_diagonals > 0
          ? BalancedMatrix<Scalar>{a, {}, facts.is_hermitian}
          : RowBalance<Scalar, Device>(a, plan != nullptr ? &plan->adjoint_map : nullptr).run();
  a = balanced.matrix;
  if (!is_scalar) balanced.adjoint.reset();
  row_weights = balanced.weights;

  a = in_blocks<Device>(a, block_size);
  const auto scaling = scale_level<Device>(a, {});
  if (is_coarsened && modes.are_constants && modes.count == 1)
    modes = find_mode<Device>(a, scaling, facts.row_sum_share);
  level = {0, a, scaling, with_ghosts<Device>(a, modes), balanced.is_hermitian};
  level->adjoint = balanced.adjoint;
}

CAIRN_EXTERN(FinestLevel, DefaultDevice)

}  // namespace cairn::detail
