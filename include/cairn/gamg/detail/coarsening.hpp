#pragma once

#include <cairn/core/options.hpp>
#include <cairn/gamg/detail/block_form.hpp>
#include <cairn/gamg/detail/fill_in.hpp>
#include <cairn/gamg/detail/find_mode.hpp>
#include <cairn/gamg/detail/prolongator.hpp>
#include <cairn/gamg/detail/renumbering.hpp>
#include <cairn/gamg/detail/row_balance.hpp>
#include <cairn/gamg/detail/thinning.hpp>
#include <cairn/linalg/detail/matrix_facts.hpp>
#include <optional>

namespace cairn::detail {

/// A level during setup, in the precision of the user's matrix.
template <class Scalar>
struct SetupLevel {
  int depth;
  SplitMatrix<Scalar> matrix;
  Scaling<Scalar> scaling;
  Modes<Scalar> modes;
  /// If set, it stands in for `matrix` in the cycle.
  std::optional<SplitMatrix<Scalar>> thin = {};
  /// A^H on the pattern of A, if it is at hand already.
  std::optional<SplitMatrix<Scalar>> adjoint = {};
  /// If set, it stands in for `matrix` in the product that makes the next level.
  std::optional<SplitMatrix<Scalar>> without_far_ties = {};

  const SplitMatrix<Scalar>& thin_matrix() const { return thin ? *thin : matrix; }
  int block_size() const { return matrix.shape().rows; }
  GlobalIndex global_rows() const { return matrix.rows.global_size() * block_size(); }
};

/// The first level, and how its matrix differs from the caller's.
template <class Scalar>
struct FinestLevel {
  SetupLevel<Scalar> level;
  /// If set, each row was multiplied by its weight.
  std::optional<Array<Scalar>> row_weights;
  bool is_hermitian;
  /// Whether it has dropped stored zeros, so that its pattern depends on the values.
  bool has_lost_zeros;
};

/// What leads from one level to the next. Whatever part of it is kept from an earlier setup is used
/// again: the aggregates as they are, and the matrices for their patterns.
template <class Scalar>
struct Transfer {
  std::optional<Aggregates> aggregates;
  Modes<Scalar> coarse_modes;
  std::optional<SplitMatrix<Scalar>> prolongator;
  std::optional<SplitMatrix<Scalar>> restriction;
  /// The ghost block of the restriction's adjoint.
  Csr<Scalar> test_ghost;
  std::optional<SplitMatrix<Scalar>> coarse_matrix;
  std::optional<Blocks<Scalar>> ap_pattern;
  ProductPath path = ProductPath::device;
  /// Whether Lanczos's method could not tighten the fine level's bound, so need not be tried again.
  bool is_bound_tight = false;
  /// Whether P is smoothed. It is not where that would fill the next level.
  bool is_smoothed = true;
  /// Whether the product left out entries, so that the next level's pattern depends on the values.
  bool has_lost_entries = false;

  void keep_only_aggregates() {
    Transfer kept;
    kept.aggregates = aggregates;
    kept.path = path;
    kept.is_bound_tight = is_bound_tight;
    *this = std::move(kept);
  }
};

/// Smoothed aggregation: makes the next level from one. All calls are collective.
template <class Scalar, class Device>
class Coarsening {
 public:
  Coarsening(const Options& options, const MatrixFacts& facts)
      : options_(options.gamg), policy_(options.product_policy), facts_(facts) {}

  static bool gains_by_renumbering(const DistCsrMatrix<Scalar, Device>& matrix);

  /// The matrix as it is.
  SetupLevel<Scalar> finest(const DistCsrMatrix<Scalar, Device>& matrix) const {
    return level_of(matrix.split(), matrix.block_size(), finest_modes(matrix, matrix.block_size()));
  }

  /// The matrix with its rows in like units and without its stored zeros, if it has many. With
  /// `order`, node i of the level is node order[i] of the matrix. An empty one is filled first.
  FinestLevel<Scalar> prepared_finest(const DistCsrMatrix<Scalar, Device>& matrix,
                                      Array<LocalIndex>* order) const;

  /// Sets level.thin, if that pays.
  void thin(SetupLevel<Scalar>& level) const;

  /// Completes `transfer` and returns the next level, or nothing if no smaller one can be made.
  /// `top` bounds the scaled matrix's eigenvalues. Frees fine.thin, to make room for the product.
  std::optional<SetupLevel<Scalar>> coarsen(SetupLevel<Scalar>& fine, double top,
                                            Transfer<Scalar>& transfer) const;

 private:
  using Matrix = SplitMatrix<Scalar>;

  /// What P is made from. Thinning would rob a nonsymmetric matrix of its symmetric pattern.
  const Matrix& couplings(const SetupLevel<Scalar>& level) const {
    return facts_.is_hermitian ? level.thin_matrix() : level.matrix;
  }
  SetupLevel<Scalar> level_of(const Matrix& scalars, int block_size, Modes<Scalar> modes) const;
  StrengthTest strength_test(const SetupLevel<Scalar>& level) const;
  bool aggregate(const SetupLevel<Scalar>& fine, const StrongGraph& graph,
                 Transfer<Scalar>& transfer) const;
  void prevent_fill_in(SetupLevel<Scalar>& fine, Transfer<Scalar>& transfer) const;
  bool choose_pattern(SetupLevel<Scalar>& fine, Transfer<Scalar>& transfer) const;
  bool interpolate(SetupLevel<Scalar>& fine, double top, Products<Scalar, Device>& products,
                   Transfer<Scalar>& transfer) const;

  Options::Gamg options_;
  ProductPolicy policy_;
  MatrixFacts facts_;
};

template <class Scalar, class Device>
bool Coarsening<Scalar, Device>::gains_by_renumbering(const DistCsrMatrix<Scalar, Device>& matrix) {
  // The rows of a block share their columns, which would pass for good order. They also read whole
  // runs of a vector, and suffer less.
  return matrix.block_size() == 1 && is_scattered<Device>(matrix.split());
}

template <class Scalar, class Device>
FinestLevel<Scalar> Coarsening<Scalar, Device>::prepared_finest(
    const DistCsrMatrix<Scalar, Device>& matrix, Array<LocalIndex>* order) const {
  const auto& executor = matrix.context().template executor<Device>();
  Matrix a = matrix.split();
  // Rotations need the nodes.
  const bool has_rotations = matrix.near_null_space().empty() && matrix.dimensions() > 1;
  const bool is_scalar =
      matrix.block_size() == 1 ||
      (!has_rotations && are_blocks_mostly_empty<Device>(a, matrix.block_size()));
  const int block_size = is_scalar ? 1 : matrix.block_size();
  auto modes = finest_modes(matrix, block_size);
  if (larger(block_size, modes.count) > largest_block_size) {
    throw Error(text("GAMG takes a block size and a number of modes of at most ",
                     largest_block_size, ", not ", larger(block_size, modes.count),
                     "; give fewer, or try -pc_type ilu"));
  }
  // A zero may be what makes the pattern of a nonsymmetric matrix symmetric, or a block full.
  const bool drops_zeros =
      is_scalar && facts_.is_hermitian && facts_.zero_share > least_dropped_share;
  if (drops_zeros) a = without_zeros<Device>(a).value_or(a);
  if (order != nullptr) {
    if (order->empty()) *order = patch_order(executor, a.owned);
    a = renumbered<Device>(a, *order);
    modes.values = renumbered(executor, modes.values, *order);
  }
  auto balanced = facts_.is_hermitian || facts_.zero_diagonals > 0
                      ? BalancedMatrix<Scalar>{a, {}, facts_.is_hermitian}
                      : RowBalance<Scalar, Device>(a).run();
  a = balanced.matrix;
  if (!is_scalar) balanced.adjoint.reset();
  FinestLevel<Scalar> finest{level_of(a, block_size, std::move(modes)), balanced.weights,
                             balanced.is_hermitian, drops_zeros};
  finest.level.adjoint = balanced.adjoint;
  return finest;
}

template <class Scalar, class Device>
SetupLevel<Scalar> Coarsening<Scalar, Device>::level_of(const Matrix& scalars, int block_size,
                                                        Modes<Scalar> modes) const {
  const auto blocks = in_blocks<Device>(scalars, block_size);
  const auto scaling = scale_level<Device>(blocks, {});
  if (modes.are_constants && modes.count == 1)
    modes = find_mode<Device>(blocks, scaling, facts_.row_sum_share);
  return {0, blocks, scaling, with_ghosts<Device>(blocks, modes)};
}

// A Krylov method needs the finest level whole, and a W-cycle's second visit every level. Those who
// ask for full precision or a stronger smoother get no approximation either.
template <class Scalar, class Device>
void Coarsening<Scalar, Device>::thin(SetupLevel<Scalar>& level) const {
  if constexpr (!is_complex<Scalar>) {
    const GlobalIndex fewest_rows = level.matrix.context().thresholds().sparsification_rows;
    const bool is_allowed = options_.cycle_type == CycleType::v &&
                            options_.precision != CyclePrecision::full &&
                            options_.smoother_pc.type == PreconditionerType::jacobi;
    if (is_allowed && level.depth > 0 && level.global_rows() >= fewest_rows &&
        level.block_size() == 1 && level.modes.are_constants) {
      level.thin = thinned<Device>(level.matrix, level.scaling);
    }
  }
}

template <class Scalar, class Device>
std::optional<SetupLevel<Scalar>> Coarsening<Scalar, Device>::coarsen(
    SetupLevel<Scalar>& fine, double top, Transfer<Scalar>& transfer) const {
  Products<Scalar, Device> products(fine.matrix.context(), policy_);
  products.trust_old_patterns();
  const bool reuses = transfer.restriction && options_.reuse_interpolation;
  if (!reuses && !interpolate(fine, top, products, transfer)) return std::nullopt;

  fine.thin.reset();
  fine.adjoint.reset();
  auto& coarse = transfer.coarse_matrix;
  coarse = products.triple_product(
      *transfer.restriction, fine.without_far_ties.value_or(fine.matrix), *transfer.prolongator,
      &transfer.test_ghost, coarse ? &*coarse : nullptr,
      options_.keeps_patterns ? &transfer.ap_pattern : nullptr);
  fine.without_far_ties.reset();
  transfer.path = products.agreed_path();
  unpark<Device>(*transfer.restriction);
  unpark<Device>(*coarse);
  return SetupLevel<Scalar>{
      fine.depth + 1, *coarse,
      scale_level<Device>(*coarse, coarse_mass<Device>(*transfer.restriction, fine.scaling)),
      with_ghosts<Device>(*coarse, transfer.coarse_modes)};
}

// A nonsymmetric matrix gets a restriction that is smoothed with A^H. With R = P^H the coarse
// levels of a convective problem soon stop being stable.
template <class Scalar, class Device>
bool Coarsening<Scalar, Device>::interpolate(SetupLevel<Scalar>& fine, double top,
                                             Products<Scalar, Device>& products,
                                             Transfer<Scalar>& transfer) const {
  const auto& executor = fine.matrix.context().template executor<Device>();
  std::optional<Matrix>& adjoint = fine.adjoint;
  if (!facts_.is_hermitian && !adjoint) adjoint = adjoint_on_pattern<Device>(fine.matrix);
  if (!transfer.prolongator && !choose_pattern(fine, transfer)) return false;

  // Above the textbook's 4/3, because `top` and the l1 sums overstate the part of A that P sees.
  const double step = transfer.is_smoothed ? 1.65 / top : 0;
  const auto fill = [&](const Matrix& result, const Matrix& a, bool is_adjoint) {
    fill_prolongator<Device>(result, a, fine.scaling, *transfer.aggregates, fine.modes,
                             transfer.coarse_modes, step, is_adjoint);
  };
  Matrix test_space = *transfer.prolongator;
  fill(test_space, couplings(fine), false);
  if (adjoint) {
    test_space.owned = with_values<Scalar>(executor, test_space.owned, test_space.shape());
    test_space.ghost = with_values<Scalar>(executor, test_space.ghost, test_space.shape());
    fill(test_space, *adjoint, true);
    adjoint.reset();
  }
  auto& restriction = transfer.restriction;
  restriction = products.transpose(test_space, true, restriction ? &*restriction : nullptr);
  transfer.test_ghost = test_space.ghost;
  return true;
}

template <class Scalar, class Device>
StrengthTest Coarsening<Scalar, Device>::strength_test(const SetupLevel<Scalar>& level) const {
  // Coarse stencils are wide, and their weaker edges make poor aggregates.
  constexpr double coarse_strictness = 1.2;
  // But under anisotropy they widen further on each level, until small aggregates fill the next.
  constexpr int first_deep_level = 3;
  constexpr double deep_strictness = 0.3;
  // Several modes with no blocks: the rows are those of a system, whose components must stay
  // together.
  constexpr double system_strictness = 0.3;
  const bool is_system = level.block_size() == 1 && level.modes.count > 1;
  const double strictness = is_system                        ? system_strictness
                            : level.depth == 0               ? 1
                            : level.depth < first_deep_level ? coarse_strictness
                                                             : deep_strictness;
  StrengthTest test{smaller(0.99, options_.relative_strength * strictness), options_.threshold,
                    is_system || options_.threshold};
  if (test.threshold) *test.threshold *= std::pow(options_.threshold_scale, level.depth);
  return test;
}

// Returns whether the next level would be worth having.
template <class Scalar, class Device>
bool Coarsening<Scalar, Device>::aggregate(const SetupLevel<Scalar>& fine, const StrongGraph& graph,
                                           Transfer<Scalar>& transfer) const {
  // A level that shrinks less than this costs more than it gains.
  constexpr double largest_useful_share = 0.8;
  // Where the number of modes keeps it above the first of these, aggregates are made to give the
  // second.
  constexpr double largest_share_for_modes = 0.5;
  constexpr double wanted_share_for_modes = 0.2;
  auto& aggregates = transfer.aggregates;
  const auto share = [&] {
    return static_cast<double>(aggregates->layout.global_size() * fine.modes.count) /
           static_cast<double>(fine.global_rows());
  };
  if (aggregates) {
    aggregates = relabelled<Device>(*aggregates, graph);
  } else {
    const int distance =
        fine.depth < options_.aggressive_coarsening.value_or(fine.depth + 1) ? 2 : 1;
    aggregates = Aggregation<Device>(graph, distance).run();
    if (fine.modes.count > fine.block_size() && share() > largest_share_for_modes)
      aggregates = Aggregation<Device>(graph, distance).run(wanted_share_for_modes / share());
  }
  return share() > 0 && share() <= largest_useful_share;
}

// Far ties that are small act on smooth vectors as the diagonal does, and can be left out of the
// product. With large ones, P stays unsmoothed, and the next level has no more entries than this.
template <class Scalar, class Device>
void Coarsening<Scalar, Device>::prevent_fill_in(SetupLevel<Scalar>& fine,
                                                 Transfer<Scalar>& transfer) const {
  const auto fills = [&](const Matrix& a) {
    return would_fill_in<Device>({a.rows, a.owned, a.ghost, a.halo, {}}, *transfer.aggregates);
  };
  transfer.is_smoothed = options_.agg_nsmooths > 0;
  if (!transfer.is_smoothed || !fills(fine.matrix)) return;
  auto& sparser = fine.without_far_ties;
  if (fine.block_size() == 1)
    sparser = thinned<Device>(fine.matrix, fine.scaling, Lumping::magnitudes);
  if (sparser && fills(*sparser)) sparser.reset();
  transfer.is_smoothed = transfer.has_lost_entries = sparser.has_value();
}

template <class Scalar, class Device>
bool Coarsening<Scalar, Device>::choose_pattern(SetupLevel<Scalar>& fine,
                                                Transfer<Scalar>& transfer) const {
  // Entries of P below this share of their row's largest change no iteration count, but widen the
  // coarse stencil.
  constexpr float least_useful_entry = 0.2F;
  // The nodes of aggregates this large border on few others.
  constexpr GlobalIndex large_aggregate = 30;

  const Matrix& a = couplings(fine);
  const auto& executor = a.context().template executor<Device>();
  Ptr<const Scalar> mode =
      a.shape().rows * fine.modes.count == 1 ? fine.modes.values.ptr() : nullptr;
  StrongGraph graph{
      a.rows, a.owned, a.ghost, a.halo,
      edge_strengths<Device>(a, fine.scaling, fine.adjoint, mode, strength_test(fine))};
  if (!aggregate(fine, graph, transfer)) return false;
  const Aggregates& aggregates = *transfer.aggregates;
  prevent_fill_in(fine, transfer);

  // The products cost the square of P's row length, and mostly on the finest level.
  const bool are_large = a.rows.global_size() > large_aggregate * aggregates.layout.global_size();
  const bool needs_few = are_large || fine.modes.count == 1;
  const int most_useful_entries = fine.depth > 0 ? most_sources : needs_few ? 3 : 4;
  const auto pattern = interpolation_pattern<Device>(
      graph, aggregates, {transfer.is_smoothed ? most_useful_entries : 1, least_useful_entry});
  graph.strength = {};
  transfer.coarse_modes = coarse_modes<Device>(a.rows, a.shape().rows, fine.modes, aggregates);
  const BlockShape shape{a.shape().rows, fine.modes.count};
  transfer.prolongator = {a.rows, aggregates.layout,
                          with_values<Scalar>(executor, pattern.owned, shape),
                          with_values<Scalar>(executor, pattern.ghost, shape), aggregates.halo};
  return true;
}

#define CAIRN_DECLARE(Scalar) extern template class Coarsening<Scalar, DefaultDevice>;
CAIRN_FOR_EACH_SCALAR(CAIRN_DECLARE)
#undef CAIRN_DECLARE

}  // namespace cairn::detail
