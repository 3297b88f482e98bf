#pragma once

// A small level moves onto fewer ranks, or onto the host. There it starts a hierarchy and a cycle
// of its own, which the level above uses as its coarse solver.

#include <cairn/multigrid/detail/cycle.hpp>
#include <cairn/multigrid/detail/hierarchy_setup.hpp>
#include <cairn/parallel/detail/rank_groups.hpp>

namespace cairn::detail {

template <class T, class Where, class Scalar, class Device>
Cycle<T, Where> build_cycle(Level<Scalar> first, HierarchySetup<Scalar, Device>& setup);

struct Move {
  /// The level goes to every so many-th rank.
  int stride = 1;
  bool is_to_host = false;

  explicit operator bool() const { return stride > 1 || is_to_host; }
};

/// Where a level should go. It stays there if asked again.
template <class Device, class Scalar>
Move plan_move(const Level<Scalar>& level, const Options::Gamg& options, GlobalIndex few_rows) {
  const auto least = [&](bool is_on_gpu) -> GlobalIndex {
    return options.process_eq_limit.value_or(is_on_gpu ? least_rows_on_gpu : least_rows_on_cpu);
  };
  if (level.depth == 0 || options.process_eq_limit == 0) return {};
  const GlobalIndex rows = level.global_rows();
  const int ranks = level.matrix.comm().size();
  const bool is_to_host = options.cpu_pin_coarse_grids && !level.matrix.context().is_on_host() &&
                          rows < least(is_gpu<Device>) * ranks;
  // With a dense inverse, every rank would write to every other.
  const bool is_dense = options.solves_coarsest && rows <= few_rows;
  return {stride_for(rows, ranks, is_dense ? rows : least(is_gpu<Device> && !is_to_host)),
          is_to_host};
}

/// A level on its way: each leader holds the rows of its group, on the host.
template <class Scalar>
struct GatheredLevel {
  int depth;
  bool is_hermitian;
  Lineage lineage;
  LocalIndex nodes;
  BlockShape shape;
  GlobalRows<Scalar> rows;
  std::vector<Real<Scalar>> mass;
  Modes<Scalar> modes;
  std::vector<Scalar> mode_values;
};

/// Collective.
template <class Device, class Scalar>
GatheredLevel<Scalar> gather_level(const Level<Scalar>& level, const RankGroups& groups) {
  const SplitMatrix<Scalar>& matrix = level.matrix;
  const auto& executor = matrix.context().template executor<Device>();
  const auto gather = [&](const auto& array, int width) {
    return gather_values(matrix.comm(), groups,
                         executor.download(array.ptr(), Offset{groups.own_size} * width), width);
  };
  const auto own_rows = pack_rows(executor, matrix, matrix.columns.begin(), matrix.halo->ghosts);
  const int block = level.block_size();
  const Modes<Scalar>& modes = level.modes;
  return {level.depth,
          level.is_hermitian,
          level.lineage,
          groups.gathered_size,
          matrix.shape(),
          gather_rows(matrix.comm(), executor, groups, own_rows, matrix.shape().size(),
                      matrix.columns.global_size()),

          gather(level.scaling.mass, block),
          {modes.count, modes.are_constants, {}},
          gather(modes.values, modes.are_constants ? 0 : block * modes.count)};
}

/// Collective over the leaders, whose context is `context`.
template <class Where, class Scalar>
Level<Scalar> settle_level(const Context& context, GatheredLevel<Scalar> level) {
  const auto& executor = context.executor<Where>();
  const Layout nodes(context, level.nodes);
  const auto matrix =
      make_split_matrix(nodes, nodes, unpack_rows(executor, level.rows, level.shape, nodes));

  const auto scaling =
      scale_level<Where>(matrix, executor.upload("cairn::multigrid::mass", level.mass));
  level.modes.values = executor.upload("cairn::multigrid::modes", level.mode_values);
  return {level.depth,        matrix,       scaling, with_ghosts<Where>(matrix, level.modes),
          level.is_hermitian, level.lineage};
}

/// Solves on a level that has moved from Device to Where, and on all below it.
template <class T, class Device, class Where>
class MovedLevel {
 public:
  /// Collective. Frees `level` before it builds the rest.
  template <class Scalar, class Setup>
  MovedLevel(Level<Scalar> level, Move move, Setup& setup)
      : above_(Workspace(level.matrix.context()).results),
        here_(move.is_to_host ? above_.at(Place::host) : above_),
        depth_(level.depth),
        rows_(level.matrix.row_count() * level.block_size()) {
    const Region region(above_, Phase::move, depth_);
    const Context temporaries = move.is_to_host ? here_ : level.matrix.context();
    const RankGroups groups(level.matrix.rows, move.stride);
    auto gathered = gather_level<Device>(Level<Scalar>(std::move(level)), groups);
    const int block = gathered.shape.rows;
    const std::optional<Context> leaders = temporaries.every(move.stride);
    inward_.emplace(here_, groups.inward, block);
    outward_.emplace(here_, groups.outward, block);
    if (!leaders)
      own_part_ = here_.executor<Where>().template allocate<T>("cairn::multigrid::vector", rows_);

    // The leaders have votes of their own, which a rank that failed before would never join.
    above_.comm().vote();
    std::optional<Region> idle;
    if (leaders) {
      leaders->comm().collectively([&] {
        cycle_ = build_cycle<T, Where>(settle_level<Where>(*leaders, std::move(gathered)), setup);
      });
    } else {
      idle.emplace(above_, Phase::idle_in_setup, depth_);
    }
    above_.comm().vote();
  }

  /// Collective.
  void solve(Ptr<const T> b, Ptr<T> x) {
    const Region region(above_, Phase::gather, depth_);
    const auto& above = above_.executor<Device>();
    const auto& here = here_.executor<Where>();
    Ptr<T> gathered = cycle_ ? cycle_->finest().b.ptr() : own_part_.ptr();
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
  /// The same ranks, at Where.
  Context here_;
  int depth_;
  LocalIndex rows_;
  std::optional<HaloExchange<T, Where>> inward_;
  std::optional<HaloExchange<T, Where>> outward_;
  /// A leader has the cycle, and the other ranks room for their part of b.
  std::optional<Cycle<T, Where>> cycle_;
  Array<T> own_part_;
};

/// Collective. Moves a level, and returns its solver.
template <class T, class Device, class Scalar, class Setup>
auto move_level(Level<Scalar> level, Move move, Setup& setup) {
  const auto as_solver = [](const auto& moved) -> std::function<void(Ptr<const T>, Ptr<T>)> {
    return [moved](Ptr<const T> b, Ptr<T> x) { moved->solve(b, x); };
  };
  if (move.is_to_host && is_gpu<Device>) setup.coarsener = setup.coarsener->on_host();
  using ToHost = MovedLevel<T, Device, std::conditional_t<is_gpu<Device>, HostDevice, Device>>;
  if (move.is_to_host) return as_solver(std::make_shared<ToHost>(std::move(level), move, setup));
  return as_solver(std::make_shared<MovedLevel<T, Device, Device>>(std::move(level), move, setup));
}

}  // namespace cairn::detail
