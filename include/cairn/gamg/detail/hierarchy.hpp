#pragma once

#include <cairn/gamg/detail/coarsest.hpp>
#include <cairn/gamg/detail/moved_level.hpp>
#include <cairn/gamg/detail/smoother.hpp>
#include <cairn/gamg/detail/top_eigenvalue.hpp>

namespace cairn::detail {

/// The levels of a cycle in precision T, down to the coarsest or to one that moves elsewhere. Setup
/// works in the matrix's precision, and frees each level's matrices as soon as the cycle has its
/// own.
template <class T, class Scalar, class Device>
class Hierarchy {
 public:
  /// Collective. Starts from the finest level, or from one that has just moved.
  Hierarchy(SetupLevel<Scalar> first, HierarchySetup<Scalar>& setup);

  std::vector<CycleLevel<T, Device>> levels;
  /// The finest level's Scaling::left, if that level is here.
  Array<Scalar> scale;

 private:
  using Level = SetupLevel<Scalar>;
  using Sliced = std::optional<SlicedOperator<T, Device>>;

  void add_levels(Level level);
  void add_report(const Level& level, std::optional<ProductPath> path);
  void begin_level(const Level& level);
  double add_smoother(const Level& level, bool is_bound_tight);
  std::optional<Level> coarsen(Level& level, double top, Transfer<Scalar>& transfer) const;
  static bool is_bound_good_enough(const Level& level, double top_above);
  bool can_spare_room(const Level& finest) const;
  void add_transfer(const Level& fine, const Level& coarse, Transfer<Scalar>& transfer);
  void add_direct_solver(const Level& level);
  void slice_matrix(Sliced& result, int depth, const SplitMatrix<Scalar>& matrix,
                    Ptr<const Scalar> left);
  void slice(Sliced& result, int depth, const SplitMatrix<Scalar>& matrix, Factor<Scalar> left,
             Factor<Scalar> right);

  MemoryPool& pool() const { return context_.executor<Device>().pool(); }

  Context context_;
  HierarchySetup<Scalar>& setup_;
  const Options::Gamg& options_;
  std::vector<LevelReport>& reports_;
  bool is_hermitian_;
};

template <class T, class Scalar, class Device>
Hierarchy<T, Scalar, Device>::Hierarchy(SetupLevel<Scalar> first, HierarchySetup<Scalar>& setup)
    : context_(first.matrix.context()),
      setup_(setup),
      options_(setup.options.gamg),
      reports_(setup.reports),
      is_hermitian_(setup.facts.is_hermitian) {
  std::optional<SplitMatrix<Scalar>> finest;
  if (first.depth == 0) {
    finest = first.matrix;
    scale = first.scaling.left;
    add_report(first, std::nullopt);
  }
  add_levels(std::move(first));
  // The finest matrix comes last, so that until now its room could go to the products.
  if (finest && !levels.front().inverse && !levels.front().matrix)
    slice_matrix(levels.front().matrix, 0, *finest, scale.ptr());
  if (pool().is_parking()) {
    const auto on_device = pool().park_in(nullptr);
    scale = transfer(context_.executor<Device>(), context_.executor<Device>(), "cairn::gamg::scale",
                     scale);
  }
  for (const auto& level : levels) reports_[level.depth].held_bytes += level.bytes();
}

template <class T, class Scalar, class Device>
void Hierarchy<T, Scalar, Device>::add_levels(Level level) {
  for (double top = 0;;) {
    begin_level(level);
    if (const Move move = plan_move<Device>(level, setup_)) {
      levels.back().moved = move_level<T, Device>(std::move(level), move, setup_);
      return;
    }
    const bool is_small = level.global_rows() <= setup_.few_rows;
    if (is_small && options_.solves_coarsest) break;
    setup_.transfers.resize(larger<std::size_t>(setup_.transfers.size(), level.depth + 1));
    auto& transfer = setup_.transfers[level.depth];
    Coarsening<Scalar, Device>(setup_.options, setup_.facts).thin(level);
    top = add_smoother(level, transfer.is_bound_tight || is_bound_good_enough(level, top));
    transfer.is_bound_tight = top == 1;
    if (is_small || level.depth + 1 == options_.max_levels) break;
    auto coarse = coarsen(level, top, transfer);
    if (!coarse) {
      // Other values may coarsen.
      setup_.transfers.resize(level.depth);
      break;
    }
    if (transfer.has_lost_entries) setup_.options.gamg.keeps_patterns = false;
    add_transfer(level, *coarse, transfer);
    level = std::move(*coarse);
    add_report(level, transfer.path);
  }
  if (options_.solves_coarsest &&
      level.global_rows() <=
          larger(setup_.few_rows, context_.thresholds().inverted_rows_after_a_stall)) {
    add_direct_solver(level);
  }
}

template <class T, class Scalar, class Device>
void Hierarchy<T, Scalar, Device>::add_report(const Level& level, std::optional<ProductPath> path) {
  const auto& memory = context_.memory();
  LevelReport& report = reports_.emplace_back();
  report.rows = level.global_rows();
  report.nonzeros = context_.comm().sum(level.matrix.entries()) * level.matrix.shape().size();
  report.block_size = level.block_size();
  report.product = path;
  report.peak_bytes = path ? memory.phase_peak_bytes() : memory.held_bytes();
}

template <class T, class Scalar, class Device>
void Hierarchy<T, Scalar, Device>::begin_level(const Level& level) {
  levels.emplace_back().depth = level.depth;
  levels.back().rows = level.matrix.row_count() * level.block_size();
  reports_.back().ranks = level.matrix.rows.nonempty_ranks();
  reports_.back().is_on_host = context_.is_on_host();
}

template <class T, class Scalar, class Device>
std::optional<SetupLevel<Scalar>> Hierarchy<T, Scalar, Device>::coarsen(
    Level& level, double top, Transfer<Scalar>& transfer) const {
  const Region region(context_, Phase::coarsen, level.depth);
  context_.memory().start_phase();
  auto coarse =
      Coarsening<Scalar, Device>(setup_.options, setup_.facts).coarsen(level, top, transfer);
  if (coarse) {
    region.add_traffic(level.matrix.bytes() + transfer.prolongator->bytes() +
                       transfer.restriction->bytes() + coarse->matrix.bytes());
  }
  return coarse;
}

// Returns the bound on the level's eigenvalues. One always holds; Lanczos's method may tighten it.
template <class T, class Scalar, class Device>
double Hierarchy<T, Scalar, Device>::add_smoother(const Level& level, bool is_bound_tight) {
  const Region region(context_, Phase::smoother, level.depth);
  const bool estimates = is_hermitian_ && options_.lanczos_steps > 0 && !is_bound_tight;
  Sliced& matrix = levels.back().matrix;
  if (estimates || level.depth > 0)
    slice_matrix(matrix, level.depth, level.thin_matrix(), level.scaling.left.ptr());
  const double top =
      estimates
          ? bound_top_eigenvalue(context_, *matrix, level.matrix.rows.begin() * level.block_size(),
                                 options_.lanczos_steps)
          : 1;
  if (level.depth == 0 && !options_.keeps_patterns && !can_spare_room(level)) matrix.reset();

  const double cost = static_cast<double>(reports_.back().nonzeros) /
                      static_cast<double>(larger<Offset>(reports_.front().nonzeros, 1));
  Smoother smoother = choose_smoother(options_, is_hermitian_, top, cost);
  if (options_.smoother_pc.type != PreconditionerType::jacobi) {
    levels.back().smoother = make_preconditioned_smoother<T, Device>(
        level.matrix, level.scaling.left.ptr(), options_, is_hermitian_, cost);
    smoother = levels.back().smoother->polynomial;
  }
  levels.back().smoother_steps = std::move(smoother.weights);
  reports_.back().smoother = std::move(smoother.description);
  return top;
}

// Where the bound was fair on the level above, a small level gains less from Lanczos's method than
// its reductions cost.
template <class T, class Scalar, class Device>
bool Hierarchy<T, Scalar, Device>::is_bound_good_enough(const Level& level, double top_above) {
  const GlobalIndex small = level.matrix.context().thresholds().lanczos_rows;
  constexpr double fair = 0.75;
  return level.block_size() == 1 && level.global_rows() < small && top_above > fair;
}

// Long scalar rows take long to slice a second time, and make large aggregates, whose products need
// little room.
template <class T, class Scalar, class Device>
bool Hierarchy<T, Scalar, Device>::can_spare_room(const Level& finest) const {
  constexpr GlobalIndex long_row = 20;
  return finest.block_size() == 1 && reports_.front().nonzeros > long_row * finest.global_rows() &&
         !context_.comm().any(pool().room() < 2 * finest.matrix.bytes());
}

template <class T, class Scalar, class Device>
void Hierarchy<T, Scalar, Device>::add_transfer(const Level& fine, const Level& coarse,
                                                Transfer<Scalar>& transfer) {
  Ptr<const Scalar> above = fine.scaling.left.ptr();
  Ptr<const Scalar> below = coarse.scaling.left.ptr();
  slice(levels.back().restriction, fine.depth, *transfer.restriction, {below, false, false},
        {above, false, true});
  if (!options_.keeps_patterns) transfer.restriction.reset();
  slice(levels.back().prolongator, fine.depth, *transfer.prolongator, {above, true, true},
        {below, true, false});
  if (!options_.keeps_patterns) transfer.keep_only_aggregates();
}

template <class T, class Scalar, class Device>
void Hierarchy<T, Scalar, Device>::add_direct_solver(const Level& level) {
  const Region region(context_, Phase::invert, level.depth);
  const auto inverse = invert_level<Device>(level.matrix, level.scaling);
  levels.back().matrix.reset();
  slice(levels.back().inverse, level.depth, inverse.matrix, {}, {});
  reports_.back().smoother =
      inverse.nullity == 0 ? "direct" : text("direct, with ", inverse.nullity, " null vectors");
}

template <class T, class Scalar, class Device>
void Hierarchy<T, Scalar, Device>::slice_matrix(Sliced& result, int depth,
                                                const SplitMatrix<Scalar>& matrix,
                                                Ptr<const Scalar> left) {
  slice(result, depth, matrix, {left, false, false}, {left, true, false});
}

// The cycle's matrices go to the device even while everything else is parked on the host.
template <class T, class Scalar, class Device>
void Hierarchy<T, Scalar, Device>::slice(Sliced& result, int depth,
                                         const SplitMatrix<Scalar>& matrix, Factor<Scalar> left,
                                         Factor<Scalar> right) {
  const Region region(context_, Phase::slice, depth);
  const auto on_device = pool().park_in(nullptr);
  result.emplace(matrix, left, right);
  region.add_traffic(matrix.bytes() + result->bytes());
}

}  // namespace cairn::detail
