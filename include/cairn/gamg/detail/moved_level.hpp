#pragma once

// A small level moves onto fewer ranks, or onto the host. There it starts a hierarchy and a cycle
// of its own, which the level above uses as its coarse solver.

#include <cairn/gamg/detail/cycle.hpp>
#include <cairn/gamg/detail/hierarchy_setup.hpp>
#include <cairn/parallel/rank_groups.hpp>

namespace cairn::detail {

template <class T, class Scalar, class Device>
class Hierarchy;

struct Move {
  /// The level goes to every so many-th rank.
  int stride = 1;
  bool is_to_host = false;

  explicit operator bool() const { return stride > 1 || is_to_host; }
};

/// Where a level should go. It stays there if asked again.
template <class Device, class Scalar>
Move plan_move(const SetupLevel<Scalar>& level, const HierarchySetup<Scalar>& setup) {
  // About the rows whose product takes as long as a halo exchange: a few microseconds between
  // CPUs, and some tens between GPUs, which must also stop and start their queues.
  constexpr int least_on_cpu = 200;
  constexpr int least_on_gpu = 5000;
  const Options::Gamg& options = setup.options.gamg;
  const auto least = [&](bool is_on_gpu) -> GlobalIndex {
    return options.process_eq_limit.value_or(is_on_gpu ? least_on_gpu : least_on_cpu);
  };
  if (level.depth == 0 || options.process_eq_limit == 0) return {};
  const GlobalIndex rows = level.global_rows();
  const int ranks = level.matrix.comm().size();
  const bool is_to_host = options.cpu_pin_coarse_grids && !level.matrix.context().is_on_host() &&
                          rows < least(is_gpu<Device>) * ranks;
  // With a dense inverse, every rank would write to every other.
  const bool is_dense = options.solves_coarsest && rows <= setup.few_rows;
  return {stride_for(rows, ranks, is_dense ? rows : least(is_gpu<Device> && !is_to_host)),
          is_to_host};
}

/// A level on its way: each leader holds the rows of its group, on the host.
template <class Scalar>
struct GatheredLevel {
  int depth;
  LocalIndex nodes;
  BlockShape shape;
  GlobalRows<Scalar> rows;
  std::vector<Scalar> left;
  std::vector<Real<Scalar>> inverse_root;
  std::vector<Real<Scalar>> mass;
  Modes<Scalar> modes;
  std::vector<Scalar> mode_values;
};

/// Collective.
template <class Device, class Scalar>
GatheredLevel<Scalar> gather_level(const SetupLevel<Scalar>& level, const RankGroups& groups) {
  const SplitMatrix<Scalar>& matrix = level.matrix;
  const auto& executor = matrix.context().template executor<Device>();
  const auto gather = [&](const auto& array, int width) {
    return gather_values(matrix.comm(), groups,
                         executor.download(array.ptr(), Offset{groups.own_size} * width), width);
  };
  const auto own_rows =
      pack_rows(executor, matrix.owned, matrix.ghost, matrix.columns.begin(), matrix.halo->ghosts);
  const int block = level.block_size();
  const Modes<Scalar>& modes = level.modes;
  return {level.depth,
          groups.gathered_size,
          matrix.shape(),
          gather_rows(matrix.comm(), executor, groups, own_rows, matrix.shape().size(),
                      matrix.columns.global_size()),
          gather(level.scaling.left, block),
          gather(level.scaling.inverse_root, block),
          gather(level.scaling.mass, block),
          {modes.count, modes.are_constants, {}},
          gather(modes.values, modes.are_constants ? 0 : block * modes.count)};
}

/// Collective over the leaders, whose context is `context`.
template <class Place, class Scalar>
SetupLevel<Scalar> settle_level(const Context& context, GatheredLevel<Scalar> level) {
  const auto& executor = context.executor<Place>();
  const Layout nodes(context, level.nodes);
  const auto matrix =
      make_split_matrix(nodes, nodes, unpack_rows(executor, level.rows, level.shape, nodes));

  const int block = level.shape.rows;
  level.inverse_root.resize(static_cast<std::size_t>(matrix.column_count()) * block);
  const Scaling<Scalar> scaling{executor.upload("cairn::gamg::scale", level.left),
                                executor.upload("cairn::gamg::inverse_root", level.inverse_root),
                                executor.upload("cairn::gamg::mass", level.mass)};
  update_ghosts<Place>(matrix, scaling.inverse_root, block);
  level.modes.values = executor.upload("cairn::gamg::modes", level.mode_values);
  return {level.depth, matrix, scaling, with_ghosts<Place>(matrix, level.modes)};
}

/// Solves on a level that has moved from Device to Place, and on all below it.
template <class T, class Device, class Place>
class MovedLevel {
 public:
  /// Collective. Frees `level` before it builds the rest.
  template <class Scalar>
  MovedLevel(SetupLevel<Scalar> level, Move move, HierarchySetup<Scalar>& setup);

  /// Collective.
  void solve(Ptr<const T> b, Ptr<T> x);

 private:
  /// Copies this rank's own rows, and waits only if they cross between host and device.
  template <class To, class From>
  void carry(const Executor<To>& to, const Executor<From>& from, Ptr<T> target,
             Ptr<const T> source) const {
    if constexpr (std::is_same_v<To, From>) {
      to.copy(target, source, rows_);
    } else {
      copy_between(to, from, target, source, rows_);
    }
  }

  Context above_;
  /// The same ranks, at Place.
  Context here_;
  int depth_;
  LocalIndex rows_;
  std::optional<HaloExchange<T, Place>> inward_;
  std::optional<HaloExchange<T, Place>> outward_;
  /// A leader has the cycle, and the other ranks room for their part of b.
  std::optional<Cycle<T, Place>> cycle_;
  Array<T> own_part_;
};

template <class T, class Device, class Place>
template <class Scalar>
MovedLevel<T, Device, Place>::MovedLevel(SetupLevel<Scalar> level, Move move,
                                         HierarchySetup<Scalar>& setup)
    : above_(level.matrix.context()),
      here_(move.is_to_host ? above_.on_host() : above_),
      depth_(level.depth),
      rows_(level.matrix.row_count() * level.block_size()) {
  const Region region(above_, Phase::move, depth_);
  const auto& executor = here_.executor<Place>();
  const RankGroups groups(level.matrix.rows, move.stride);
  auto gathered = gather_level<Device>(SetupLevel<Scalar>(std::move(level)), groups);
  const int block = gathered.shape.rows;
  const std::optional<Context> leaders = here_.every(move.stride);
  {
    const auto on_device = executor.pool().park_in(nullptr);
    inward_.emplace(here_, groups.inward, block);
    outward_.emplace(here_, groups.outward, block);
    if (!leaders) own_part_ = executor.template allocate<T>("cairn::gamg::vector", rows_);
  }

  // The leaders have votes of their own, which a rank that failed before would never join.
  above_.comm().vote();
  std::optional<Region> idle;
  if (leaders) {
    leaders->comm().collectively([&] {
      auto settled = settle_level<Place>(*leaders, std::move(gathered));
      auto levels = Hierarchy<T, Scalar, Place>(std::move(settled), setup).levels;
      const auto on_device = executor.pool().park_in(nullptr);
      cycle_.emplace(*leaders, std::move(levels), setup.options.gamg.cycle_type);
    });
  } else {
    idle.emplace(above_, Phase::idle_in_setup, depth_);
  }
  above_.comm().vote();
}

template <class T, class Device, class Place>
void MovedLevel<T, Device, Place>::solve(Ptr<const T> b, Ptr<T> x) {
  const Region region(above_, Phase::gather, depth_);
  const auto& above = above_.executor<Device>();
  const auto& here = here_.executor<Place>();
  Ptr<T> gathered = cycle_ ? cycle_->rhs() : own_part_.ptr();
  carry(here, above, gathered, b);
  inward_->update_ghosts(gathered, rows_ / inward_->width());
  above_.comm().vote();  // only if the caller has put the solve inside collectively()

  std::optional<Region> idle;
  if (!cycle_) idle.emplace(above_, Phase::idle_in_solve, depth_);
  Ptr<const T> whole = cycle_ ? cycle_->run_as_coarse_solver() : nullptr;
  outward_->start(whole);
  Ptr<const T> part = outward_->finish();
  carry(above, here, x, cycle_ ? whole : part);
}

/// Collective. Moves a level, and returns its solver.
template <class T, class Device, class Scalar>
CoarseSolver<T> move_level(SetupLevel<Scalar> level, Move move, HierarchySetup<Scalar>& setup) {
  const auto as_solver = [](auto moved) -> CoarseSolver<T> {
    return [moved](Ptr<const T> b, Ptr<T> x) { moved->solve(b, x); };
  };
  using ToHost = MovedLevel<T, Device, std::conditional_t<is_gpu<Device>, HostDevice, Device>>;
  if (move.is_to_host) return as_solver(std::make_shared<ToHost>(std::move(level), move, setup));
  return as_solver(std::make_shared<MovedLevel<T, Device, Device>>(std::move(level), move, setup));
}

#if defined(CAIRN_HAS_GPU)
#define CAIRN_DECLARE(Scalar) extern template class Coarsening<Scalar, HostDevice>;
CAIRN_FOR_EACH_SCALAR(CAIRN_DECLARE)
#undef CAIRN_DECLARE
#endif

}  // namespace cairn::detail
