#pragma once

#include <cairn/linalg/function_operator.hpp>
#include <cairn/multigrid/detail/finest_level.hpp>
#include <cairn/multigrid/detail/hierarchy.hpp>
#include <cairn/multigrid/detail/panel_cycle.hpp>

namespace cairn::detail {

/// Multigrid with any coarsening. It is a handle: copies share the hierarchy.
///
/// Setup normally needs less than the finished solver. Where it does not, it first stops
/// renumbering and keeping patterns, and then spills its temporaries.
template <class Scalar, class Device>
class Multigrid : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  /// With `make_local_solver` the cycle is additive.
  Multigrid(const Matrix& matrix, const Options& options,
            std::shared_ptr<const Coarsener<Scalar>> coarsener,
            LocalSolverMaker<Scalar, Device> make_local_solver = {});

  void apply(const Vector& r, Vector& z) const override;
  std::optional<PanelPreconditioner<Scalar, Device>> for_panels() const override;
  std::string description() const override;
  std::vector<LevelReport> levels() const override { return state_->reports; }
  bool keeps_symmetry() const override { return state_->keeps_symmetry; }
  bool rebuild_in_less_memory(const Matrix& matrix) override;

  const SinglePrecisionSystem<Scalar, Device>* scaled_system() const override {
    const auto& built = state_->in_single;
    return built && built->system.matrix && !state_->has_row_weights ? &built->system : nullptr;
  }

 protected:
  const std::vector<LevelReport>& reports() const { return state_->reports; }
  /// Whether it was given no modes and has looked for none, and could do so with panels.
  bool may_lack_modes() const {
    return state_->lacks_hints && this->facts().is_hermitian && takes_panels();
  }
  /// Collective. Builds it again with these modes, if there are any.
  bool take_modes(const Matrix& matrix, const std::vector<Vector>& modes);

 private:
  bool is_jacobi() const { return smooths_by_jacobi(state_->options, state_->make_local_solver); }
  bool takes_panels() const { return state_->in_single && is_jacobi(); }

  template <class T>
  struct Built {
    Built(Cycle<T, Device> given, const Array<Scalar>& scale, const Array<Scalar>& row_scale,
          const Array<LocalIndex>& order)
        : cycle(std::move(given)),
          as_operator(cycle.row_layout(),
                      [this](const auto& b, auto& x) { cycle.run(b.ptr(), x.ptr()); }),
          system{scale,
                 row_scale,
                 order,
                 DistVector<T, Device>::workspace(cycle.row_layout(), cycle.finest().b),
                 cycle.finest().matrix ? &*cycle.finest().matrix : nullptr,
                 &as_operator} {}

    void apply(const Vector& r, Vector& z) const {
      system.take_residual(r);
      system.template give_solution<T, Scalar>(cycle.run(system.residual.ptr()), z.ptr());
    }

    Cycle<T, Device> cycle;
    /// For a finest level that is smoothed.
    FunctionOperator<T, Device> as_operator;
    ScaledSystem<T, Scalar, Device> system;
  };

  struct State {
    Options options;
    /// Of the first matrix, so that a refresh prepares the finest level in the same way.
    MatrixFacts facts;
    std::shared_ptr<const Coarsener<Scalar>> coarsener;
    LocalSolverMaker<Scalar, Device> make_local_solver;

    bool lacks_hints = false;
    /// They take the place of the matrix's own.
    std::vector<Vector> found_modes = {};
    bool is_short_of_memory = false;
    bool is_spilled = false;
    /// A plan costs about what it saves in two refreshes, so one alone does not call for it.
    int refreshes_before_plan = options.gamg.keeps_patterns ? 0 : 2;
    /// Set on all ranks if the nodes are renumbered. It is found by the first build.
    std::optional<Array<LocalIndex>> order = {};
    std::vector<LevelMemory<Scalar>> memory = {};

    /// One of them is set, unless a refresh has failed.
    std::unique_ptr<Built<Single<Scalar>>> in_single = {};
    std::unique_ptr<Built<Scalar>> in_full = {};
    bool has_row_weights = false;
    bool keeps_symmetry = true;
    std::vector<LevelReport> reports = {};
  };

  /// The first call works out the patterns again, unless the options had them kept.
  bool take_values(const Matrix& matrix) override;
  void require_room(const Matrix& matrix) const;
  void build_with_nothing_spare(const Matrix& matrix);
  bool try_to_build(const Matrix& matrix, bool is_last_try);
  template <class T>
  void build(const Matrix& matrix, std::unique_ptr<Built<T>>& built);

  std::shared_ptr<State> state_;
};

/// The elementwise product, in new memory.
template <class Scalar, class Device>
Array<Scalar> weighted(const Executor<Device>& executor, const Array<Scalar>& values,
                       const Array<Scalar>& weights) {
  auto result = executor.template allocate<Scalar>("cairn::multigrid::scale", values.size());
  Ptr<const Scalar> value = values.ptr();
  Ptr<const Scalar> weight = weights.ptr();
  Ptr<Scalar> product = result.ptr();
  executor.for_each(
      "cairn::multigrid::weigh_scale", values.size(),
      CAIRN_LAMBDA(LocalIndex i) { product[i] = value[i] * weight[i]; });
  return result;
}

template <class Scalar, class Device>
Multigrid<Scalar, Device>::Multigrid(const Matrix& matrix, const Options& options,
                                     std::shared_ptr<const Coarsener<Scalar>> coarsener,
                                     LocalSolverMaker<Scalar, Device> make_local_solver)
    : Preconditioner<Scalar, Device>(matrix, options),
      state_(std::make_shared<State>(
          State{options, this->facts(), std::move(coarsener), std::move(make_local_solver)})) {
  this->context().comm().collectively([&] { require_room(matrix); });
  state_->lacks_hints =
      matrix.near_null_space().empty() && matrix.dimensions() == 0 && matrix.null_space().empty();
  // Other smoothers than Jacobi depend on the order, or would keep the copy alive.
  if (is_jacobi() && FinestLevel<Scalar, Device>::gains_by_renumbering(matrix))
    state_->order.emplace();
  if ((state_->order || options.gamg.keeps_patterns) && try_to_build(matrix, false)) return;
  build_with_nothing_spare(matrix);
}

template <class Scalar, class Device>
void Multigrid<Scalar, Device>::apply(const Vector& r, Vector& z) const {
  this->require_operands(r, z);
  if (state_->in_single) return state_->in_single->apply(r, z);
  if (!state_->in_full)
    throw Error("the last refresh failed, so this multigrid must be built anew");
  state_->in_full->apply(r, z);
}

template <class Scalar, class Device>
std::optional<PanelPreconditioner<Scalar, Device>> Multigrid<Scalar, Device>::for_panels() const {
  if (!takes_panels()) return std::nullopt;
  const auto cycle = widened(state_->in_single->cycle, state_->options);
  const auto b = cycle.finest().b.ptr();
  return {{&state_->in_single->system, b, [cycle, b] { return cycle.run(b); }}};
}

template <class Scalar, class Device>
std::string Multigrid<Scalar, Device>::description() const {
  const bool is_single = state_->in_single || sizeof(Real<Scalar>) == sizeof(float);
  return text(state_->make_local_solver                         ? "additive "
              : state_->options.gamg.cycle_type == CycleType::v ? "V-"
                                                                : "W-",
              "cycle in ", is_single ? "single" : "double", " precision",
              state_->order ? ", renumbered" : "", state_->has_row_weights ? ", rows weighted" : "",
              state_->found_modes.empty() ? "" : ", rotations found",
              state_->is_spilled ? ", set up in host memory" : "");
}

template <class Scalar, class Device>
bool Multigrid<Scalar, Device>::take_values(const Matrix& matrix) {
  if (state_->is_short_of_memory) return false;
  state_->options.gamg.keeps_patterns = true;
  if (state_->refreshes_before_plan > 0) --state_->refreshes_before_plan;
  return try_to_build(matrix, false);
}

template <class Scalar, class Device>
bool Multigrid<Scalar, Device>::rebuild_in_less_memory(const Matrix& matrix) {
  if (std::exchange(state_->is_short_of_memory, true)) return false;
  state_->memory.clear();
  build_with_nothing_spare(matrix);
  return true;
}

template <class Scalar, class Device>
bool Multigrid<Scalar, Device>::take_modes(const Matrix& matrix, const std::vector<Vector>& modes) {
  state_->lacks_hints = false;
  if (modes.empty()) return false;
  state_->found_modes = modes;
  state_->memory.clear();
  if (!try_to_build(matrix, false)) build_with_nothing_spare(matrix);
  return true;
}

// Refuses at once what cannot hold even the finest level.
template <class Scalar, class Device>
void Multigrid<Scalar, Device>::require_room(const Matrix& matrix) const {
  const Offset each = state_->options.gamg.precision == CyclePrecision::full
                          ? sizeof(Scalar)
                          : sizeof(Single<Scalar>);
  // A stencil's slices need next to nothing for their columns, and stored zeros may be dropped.
  const Offset entries =
      state_->facts.zero_share > least_dropped_share ? 0 : matrix.local_entries();
  const Offset bytes =
      entries * each + matrix.row_layout().local_size() * (Offset{sizeof(Scalar)} + 3 * each);
  const Offset room = this->executor().pool().room();
  if (bytes > room) this->context().memory().refuse("GAMG's finest level", bytes, room);
}

template <class Scalar, class Device>
void Multigrid<Scalar, Device>::build_with_nothing_spare(const Matrix& matrix) {
  state_->order.reset();
  state_->options.gamg.keeps_patterns = false;
  if (try_to_build(matrix, state_->options.product_policy == ProductPolicy::device)) return;
  state_->is_spilled = true;
  try_to_build(matrix, true);
}

template <class Scalar, class Device>
bool Multigrid<Scalar, Device>::try_to_build(const Matrix& matrix, bool is_last_try) {
  State& state = *state_;
  const MemoryPool::Recycling recycling(this->executor().pool());
  state.in_single.reset();
  state.in_full.reset();
  const bool is_full = state.options.gamg.precision == CyclePrecision::full;
  const auto shortage = this->context().comm().shortage_in(
      [&] { is_full ? build(matrix, state.in_full) : build(matrix, state.in_single); });
  if (shortage && is_last_try) std::rethrow_exception(shortage);
  state.is_short_of_memory = state.is_short_of_memory || shortage;
  if (state.is_short_of_memory) state.memory.clear();
  return !shortage;
}

template <class Scalar, class Device>
template <class T>
void Multigrid<Scalar, Device>::build(const Matrix& matrix, std::unique_ptr<Built<T>>& built) {
  State& state = *state_;
  const Workspace workspace(state.is_spilled ? this->context().at(Place::spilled)
                                             : this->context());
  const auto& results = workspace.results.executor<Device>();
  HierarchySetup<Scalar, Device> setup{
      state.options,
      state.coarsener,
      state.make_local_solver,
      few_rows_for(state.options.gamg, matrix.row_layout().global_size()),
      state.facts.is_dominant,
      state.refreshes_before_plan == 0,
      state.memory};
  const Offset arena_bytes =
      smaller<Offset>(matrix.split().bytes(),
                      arena_bytes_per_row * matrix.row_layout().local_size() * matrix.block_size());
  // Kept patterns would keep the arena, and so would a smoother that shares a level's arrays.
  if (!workspace.is_spilled() && is_jacobi() && !state.options.gamg.keeps_patterns &&
      workspace.room<Device>() > room_for_an_arena * matrix.split().bytes())
    setup.arena_bytes = arena_bytes;
  state.memory.resize(larger<std::size_t>(state.memory.size(), 1));
  FinestLevel<Scalar, Device> finest(matrix, state.facts, state.found_modes, workspace.temporaries,
                                     state.order ? &*state.order : nullptr, setup.plan_at(0),
                                     state.options.gamg.max_levels > 1);
  if (finest.has_lost_entries) setup.options.gamg.keeps_patterns = false;
  Array<Scalar> scale = finest.level->scaling.left;
  auto cycle = build_cycle<T, Device>(*std::exchange(finest.level, std::nullopt), setup);

  if (workspace.is_spilled()) scale = transfer(results, results, "cairn::multigrid::scale", scale);
  const auto row_scale = finest.row_weights ? weighted(results, scale, *finest.row_weights) : scale;
  state.has_row_weights = finest.row_weights.has_value();
  state.keeps_symmetry = !this->context().comm().any(!setup.keeps_symmetry);
  state.reports = join_reports(this->context().comm(), std::move(setup.reports));
  this->context().comm().vote();  // so that all ranks have a cycle, or none
  built = std::make_unique<Built<T>>(std::move(cycle), scale, row_scale,
                                     state.order.value_or(Array<LocalIndex>{}));
}

CAIRN_EXTERN(Multigrid, DefaultDevice)

}  // namespace cairn::detail
