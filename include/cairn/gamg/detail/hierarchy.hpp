#pragma once

#include <cairn/gamg/detail/coarsening.hpp>
#include <cairn/gamg/detail/coarsest.hpp>
#include <cairn/gamg/detail/cycle.hpp>
#include <cairn/gamg/detail/smoother.hpp>
#include <cairn/gamg/detail/top_eigenvalue.hpp>
#include <cairn/precond/preconditioner.hpp>

namespace cairn::detail {

/// The levels of a cycle in precision T. Setup works in the matrix's precision, and frees each
/// level's matrices as soon as the cycle has its own.
template <class T, class Scalar, class Device>
class Hierarchy {
 public:
  /// Collective. Uses what `transfers` hold from an earlier setup, and leaves in them the
  /// aggregates and, if the options say so, the patterns.
  Hierarchy(const DistCsrMatrix<Scalar, Device>& matrix, const Options& options,
            const MatrixFacts& facts, std::vector<Transfer<Scalar>>& transfers);

  std::vector<CycleLevel<T, Device>> levels;
  std::vector<LevelReport> reports;
  /// The finest level's Scaling::left.
  Array<Scalar> scale;

 private:
  using Level = SetupLevel<Scalar>;
  using Sliced = std::optional<SlicedOperator<T, Device>>;

  void begin_level(const Level& level, std::optional<ProductPath> path);
  double add_smoother(const Level& level, bool is_bound_tight);
  void add_transfer(const Level& fine, const Level& coarse, Transfer<Scalar>& transfer);
  void add_direct_solver(const Level& level);
  void slice_matrix(Sliced& result, const SplitMatrix<Scalar>& matrix, const Scalar* left);
  void slice(Sliced& result, const SplitMatrix<Scalar>& matrix, Factor<Scalar> left,
             Factor<Scalar> right);

  MemoryPool& pool() const { return context_.executor<Device>().pool(); }

  Context context_;
  Options::Gamg options_;
  bool is_hermitian_;
};

template <class T, class Scalar, class Device>
Hierarchy<T, Scalar, Device>::Hierarchy(const DistCsrMatrix<Scalar, Device>& matrix,
                                        const Options& options, const MatrixFacts& facts,
                                        std::vector<Transfer<Scalar>>& transfers)
    : context_(matrix.context()), options_(options.gamg), is_hermitian_(facts.is_hermitian) {
  // Where coarsening stalls, a level this small is still inverted rather than left to the smoother.
  constexpr GlobalIndex most_rows_after_a_stall = 400;
  // The larger the problem, the less a dense inverse counts beside the launches of another level.
  const GlobalIndex few_rows = options_.coarse_eq_limit.value_or(static_cast<int>(
      std::clamp<GlobalIndex>(matrix.row_layout().global_size() / 1500, 100, 250)));
  const Coarsening<Scalar, Device> coarsening(options, facts);
  Level level = coarsening.finest(matrix);
  const SplitMatrix<Scalar> finest = level.matrix;
  scale = level.scaling.left;

  for (std::optional<ProductPath> path;;) {
    begin_level(level, path);
    const bool is_small = level.global_rows() <= few_rows;
    if (is_small && options_.solves_coarsest) break;
    transfers.resize(larger<std::size_t>(transfers.size(), levels.size()));
    auto& transfer = transfers[levels.size() - 1];
    const double top = add_smoother(level, transfer.is_bound_tight);
    transfer.is_bound_tight = top == 1;
    if (is_small || level.depth + 1 == options_.max_levels) break;
    context_.memory().start_phase();
    auto coarse = coarsening.coarsen(level, top, transfer);
    if (!coarse) break;
    add_transfer(level, *coarse, transfer);
    path = transfer.path;
    level = std::move(*coarse);
  }
  if (options_.solves_coarsest &&
      level.global_rows() <= larger(few_rows, most_rows_after_a_stall)) {
    add_direct_solver(level);
  }
  // The finest matrix comes last, so that until now its room could go to the products.
  if (!levels.front().inverse && !levels.front().matrix)
    slice_matrix(levels.front().matrix, finest, scale.data());
  if (pool().is_parking()) {
    const MemoryPool::Parking on_device(pool(), nullptr);
    scale = transfer(context_.executor<Device>(), context_.executor<Device>(), "cairn::gamg::scale",
                     scale);
  }
  for (std::size_t depth = 0; depth < levels.size(); ++depth) {
    reports[depth].held_bytes = context_.comm().max(levels[depth].bytes());
  }
}

template <class T, class Scalar, class Device>
void Hierarchy<T, Scalar, Device>::begin_level(const Level& level,
                                               std::optional<ProductPath> path) {
  const int block = level.block_size();
  const auto& comm = context_.comm();
  const auto& memory = context_.memory();
  levels.emplace_back().rows = level.matrix.row_count() * block;
  reports.push_back({level.global_rows(),
                     comm.sum(level.matrix.entries()) * block * block,
                     block,
                     level.matrix.rows.nonempty_ranks(),
                     path,
                     0,
                     comm.max(path ? memory.phase_peak_bytes() : memory.held_bytes()),
                     {}});
}

// Returns the bound on the level's eigenvalues. One always holds; Lanczos's method may tighten it.
template <class T, class Scalar, class Device>
double Hierarchy<T, Scalar, Device>::add_smoother(const Level& level, bool is_bound_tight) {
  const bool estimates = is_hermitian_ && options_.lanczos_steps > 0 && !is_bound_tight;
  Sliced& matrix = levels.back().matrix;
  if (estimates || level.depth > 0) slice_matrix(matrix, level.matrix, level.scaling.left.data());
  const double top =
      estimates
          ? bound_top_eigenvalue(context_, *matrix, level.matrix.rows.begin() * level.block_size(),
                                 options_.lanczos_steps)
          : 1;
  if (level.depth == 0 && !options_.keeps_patterns) matrix.reset();

  const double cost = static_cast<double>(reports.back().nonzeros) /
                      static_cast<double>(larger<Offset>(reports.front().nonzeros, 1));
  Smoother smoother = choose_smoother(options_, is_hermitian_, top, cost);
  levels.back().smoother_steps = std::move(smoother.weights);
  reports.back().smoother = std::move(smoother.description);
  return top;
}

template <class T, class Scalar, class Device>
void Hierarchy<T, Scalar, Device>::add_transfer(const Level& fine, const Level& coarse,
                                                Transfer<Scalar>& transfer) {
  const Scalar* above = fine.scaling.left.data();
  const Scalar* below = coarse.scaling.left.data();
  slice(levels.back().restriction, *transfer.restriction, {below, false, false},
        {above, false, true});
  if (!options_.keeps_patterns) transfer.restriction.reset();
  slice(levels.back().prolongator, *transfer.prolongator, {above, true, true},
        {below, true, false});
  if (!options_.keeps_patterns)
    transfer = {transfer.aggregates, {}, {}, {}, {}, {}, transfer.path, transfer.is_bound_tight};
}

template <class T, class Scalar, class Device>
void Hierarchy<T, Scalar, Device>::add_direct_solver(const Level& level) {
  const auto inverse = invert_level<Device>(level.matrix, level.scaling);
  levels.back().matrix.reset();
  slice(levels.back().inverse, inverse.matrix, {}, {});
  reports.back().smoother =
      inverse.nullity == 0 ? "direct" : text("direct, with ", inverse.nullity, " null vectors");
}

template <class T, class Scalar, class Device>
void Hierarchy<T, Scalar, Device>::slice_matrix(Sliced& result, const SplitMatrix<Scalar>& matrix,
                                                const Scalar* left) {
  slice(result, matrix, {left, false, false}, {left, true, false});
}

// The cycle's matrices go to the device even while everything else is parked on the host.
template <class T, class Scalar, class Device>
void Hierarchy<T, Scalar, Device>::slice(Sliced& result, const SplitMatrix<Scalar>& matrix,
                                         Factor<Scalar> left, Factor<Scalar> right) {
  const MemoryPool::Parking on_device(pool(), nullptr);
  result.emplace(matrix, left, right);
}

}  // namespace cairn::detail
