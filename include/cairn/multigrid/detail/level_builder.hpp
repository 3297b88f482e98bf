#pragma once

#include <cairn/multigrid/detail/block_form.hpp>
#include <cairn/multigrid/detail/cycle.hpp>
#include <cairn/multigrid/detail/hierarchy_setup.hpp>
#include <cairn/multigrid/detail/smoother.hpp>
#include <cairn/multigrid/detail/sparsification.hpp>

namespace cairn::detail {

/// Collective. Tightens the bound of one on the eigenvalues of a scaled Hermitian level.
template <class T, class Device>
double bound_eigenvalues(const SlicedOperator<T, Device>& a, const Context& context, int steps) {
  Spectrum<T, Device> spectrum(a.row_layout().on(context), false);
  spectrum.start();
  const auto extend = [&](const auto& v, Real<T> beta, auto& w, auto& /*same*/) {
    a.update({1, v.ptr()}, {-beta, w.ptr()}, {}, w.ptr());
  };
  const double bound =
      eigenvalue_margin * spectrum.lanczos(steps, nearly_one / eigenvalue_margin, extend).upper;
  return bound > 0 && bound < nearly_one ? bound : 1;
}

/// Collective. What is known of a level as soon as it has a matrix.
template <class Scalar>
LevelReport first_report(const Level<Scalar>& level, std::optional<ProductPath> path) {
  const auto& memory = level.matrix.context().memory();
  LevelReport report;
  report.rows = level.global_rows();
  report.nonzeros = level.matrix.comm().sum(level.matrix.entries()) * level.matrix.shape().size();
  report.block_size = level.block_size();
  report.product = path;
  report.peak_bytes = path ? memory.phase_peak_bytes() : memory.held_bytes();
  return report;
}

/// Makes the parts of one CycleLevel, whose setup runs at `Where`. All calls are collective.
template <class T, class Where, class Scalar, class Device>
class LevelBuilder {
 public:
  LevelBuilder(Level<Scalar>& level, HierarchySetup<Scalar, Device>& setup,
               CycleLevel<T, Where>& result)
      : level_(level),
        setup_(setup),
        options_(setup.options.gamg),
        result_(result),
        workspace_(level.matrix.context()) {
    setup.memory.resize(larger<std::size_t>(setup.memory.size(), level.depth + 1));
    report().ranks = level.matrix.rows.nonempty_ranks();
    report().is_on_host = context().is_on_host();
  }

  /// For a level that is to be coarsened.
  void look_for_groups() {
    only_regroups_ = setup_.coarsener->only_regroups(level_, memory().coarsener_state);
  }

  /// Slices the matrix, and finds Level::top.
  void add_matrix(double top_above) {
    if (setup_.make_local_solver || only_regroups_) return;
    sparsify();
    const Region region(context(), Phase::smoother, level_.depth);
    const int steps =
        options_.lanczos_steps.value_or(is_bound_fair(top_above) ? 0 : usual_lanczos_steps);
    const bool estimates = level_.is_hermitian && steps > 0 && !memory().is_bound_tight;
    // What sparsification leaves depends on the values.
    if (is_sparsified_) memory().matrix_slices = {};
    if (estimates || level_.depth > 0 || options_.keeps_patterns) {
      slice_matrix(result_, level_.sparsified.value_or(level_.matrix), level_.scaling.left,
                   is_sparsified_ ? nullptr : if_kept(memory().matrix_slices));
    }
    if (estimates) level_.top = bound_eigenvalues(*result_.matrix, context(), steps);
    memory().is_bound_tight = level_.top == 1;
    if (estimates && (level_.depth == 0 || is_regrouped()) && !options_.keeps_patterns &&
        !can_spare_room())
      result_.matrix.reset();
  }

  /// Adds the prolongator and the restriction and returns the next level, if there is one.
  std::optional<Level<Scalar>> coarsen() {
    auto coarse = next_level();
    auto& transfer = memory().transfer;
    if (!coarse) return coarse;
    if (level_.depth == 0) setup_.is_thin_wall = transfer->is_thin;
    if (transfer->has_lost_entries) {
      setup_.options.gamg.keeps_patterns = false;
      memory().plan = {};
    }
    const ProductPath path = transfer->path;
    Ptr<const Scalar> above = level_.scaling.left.ptr();
    Ptr<const Scalar> below = coarse->scaling.left.ptr();
    slice(result_.restriction, level_.depth, transfer->restriction, {below, false, false},
          {above, false, true}, if_kept(memory().restriction_slices));
    if (!options_.keeps_patterns) transfer->restriction.owned = {};
    slice(result_.prolongator, level_.depth, transfer->prolongator, {above, true, true},
          {below, true, false}, if_kept(memory().prolongator_slices));
    if (!options_.keeps_patterns) transfer.reset();
    setup_.reports.push_back(first_report(*coarse, path));
    return coarse;
  }

  void add_smoother() {
    if (only_regroups_) {
      report().smoother =
          level_.block_size() == 1 ? "none; regrouped into nodes" : "none; regrouped into fibres";
      return;
    }
    if (is_regrouped() && !result_.matrix && !setup_.make_local_solver)
      slice_matrix(result_, level_.matrix, level_.scaling.left);
    const Region region(context(), Phase::smoother, level_.depth);
    const double cost = static_cast<double>(report().nonzeros) /
                        static_cast<double>(larger<Offset>(setup_.reports.front().nonzeros, 1));
    const Polynomial polynomial =
        is_jacobi()
            ? choose_polynomial(options_, level_.is_hermitian, level_.top, cost, setup_.is_dominant)
            : add_preconditioner(cost);
    result_.smoother_weights = polynomial.weights;
    report().smoother = polynomial.description + (is_sparsified_ ? ", sparsified" : "");
  }

  void add_direct_solver() {
    const Region region(context(), Phase::invert, level_.depth);
    result_.matrix.reset();
    const auto& inverse = result_.inverse.emplace(level_.matrix, level_.scaling, result_.unknowns);
    report().smoother =
        inverse.nullity == 0 ? "direct" : text("direct, with ", inverse.nullity, " null vectors");
  }

  static void slice_matrix(CycleLevel<T, Where>& result, const SplitMatrix<Scalar>& matrix,
                           const Array<Scalar>& left, SlicePlans* kept = nullptr) {
    slice(result.matrix, result.depth, matrix, {left.ptr(), false, false},
          {left.ptr(), true, false}, kept);
  }

 private:
  const Context& context() const { return workspace_.temporaries; }
  LevelMemory<Scalar>& memory() { return setup_.memory[level_.depth]; }
  SlicePlans* if_kept(SlicePlans& plans) const {
    return options_.keeps_patterns ? &plans : nullptr;
  }
  auto use_arena() const {
    return context().template executor<Where>().pool().use_arena(setup_.arena_bytes);
  }
  bool is_jacobi() const { return smooths_by_jacobi(setup_.options, setup_.make_local_solver); }
  /// Whether it is the finest matrix in larger nodes.
  bool is_regrouped() const {
    return level_.depth > 0 && level_.lineage.coarsenings == 0 && level_.block_size() > 1;
  }
  LevelReport& report() { return setup_.reports[level_.depth]; }

  static void slice(std::optional<SlicedOperator<T, Where>>& result, int depth,
                    const SplitMatrix<Scalar>& matrix, Factor<Scalar> left, Factor<Scalar> right,
                    SlicePlans* kept) {
    const Region region(matrix.context(), Phase::slice, depth);
    result.emplace(matrix, left, right, kept);
    region.add_traffic(matrix.bytes() + result->bytes());
  }

  // A Krylov method needs the finest level whole, and a W-cycle's second visit every level. Those
  // who ask for full precision or a stronger smoother get no approximation either.
  void sparsify() {
    if constexpr (!is_complex<Scalar>) {
      if (options_.cycle_type == CycleType::v && options_.precision != CyclePrecision::full &&
          is_jacobi() && level_.depth > 0 &&
          level_.global_rows() >= context().thresholds().sparsification_rows &&
          level_.block_size() == 1 && level_.modes.are_constants) {
        const auto arena = use_arena();
        level_.sparsified = sparsified<Where>(level_.matrix, level_.scaling);
        is_sparsified_ = level_.sparsified.has_value();
      }
    }
  }

  bool is_bound_fair(double top_above) {
    if (level_.block_size() > 1) return false;
    if (level_.depth == 0) return report().nonzeros <= long_scalar_row * level_.global_rows();
    return top_above > fair_bound && level_.global_rows() < context().thresholds().lanczos_rows;
  }

  // The finest matrix is otherwise sliced again later, so that its room can go to the products.
  // Long scalar rows take long to slice again, and make large aggregates, whose products need
  // little room.
  bool can_spare_room() {
    return level_.block_size() == 1 &&
           !context().comm().any(workspace_.room<Where>() < 2 * level_.matrix.bytes());
  }

  std::optional<Level<Scalar>> next_level() {
    const Region region(context(), Phase::coarsen, level_.depth);
    const auto arena = use_arena();
    context().memory().start_phase();
    auto& transfer = memory().transfer;
    level_.keeps_transfer = options_.keeps_patterns;
    level_.plan = setup_.plan_at(level_.depth);
    if (transfer) setup_.coarsener->refresh(*transfer, level_, memory().coarsener_state);
    if (!transfer) transfer = setup_.coarsener->build(level_, memory().coarsener_state);
    if (!transfer) return std::nullopt;

    auto& coarse = transfer->coarse_matrix;
    bring_to_device<Where>(transfer->restriction);
    bring_to_device<Where>(coarse);
    region.add_traffic(level_.matrix.bytes() + transfer->prolongator.bytes() +
                       transfer->restriction.bytes() + coarse.bytes());
    const Lineage& above = level_.lineage;
    const Lineage lineage{above.coarsenings + (only_regroups_ ? 0 : 1),
                          above.is_thin || transfer->is_thin, setup_.reports.front().nonzeros};
    return {{level_.depth + 1, coarse,
             scale_level<Where>(coarse, coarse_mass<Where>(transfer->restriction, level_.scaling)),
             with_ghosts<Where>(coarse, transfer->coarse_modes), level_.is_hermitian, lineage}};
  }

  Polynomial add_preconditioner(double cost) {
    const auto a =
        in_scalars<Where>(level_.matrix, workspace_.results).with_facts({level_.is_hermitian});
    const auto held = context().memory().held_bytes();
    PreconditionerPtr<Scalar, Where> m;
    if constexpr (std::is_same_v<Where, Device>) {
      if (setup_.make_local_solver)
        m = setup_.make_local_solver(a, level_, memory().coarsener_state);
    }
    if (!m)
      m = Registry<Scalar, Where>::make_by_name(a, setup_.options.nested(options_.smoother_pc));
    const auto smoother = std::make_shared<Smoother<Scalar, Where>>(m, level_.scaling.left.ptr());
    result_.smoother = [smoother](auto... arguments) { smoother->template step<T>(arguments...); };
    result_.smoother_bytes = context().memory().held_bytes() - held;
    setup_.keeps_symmetry = setup_.keeps_symmetry && m->keeps_symmetry();
    if (setup_.make_local_solver) return {{1}, m->description()};
    return smoother->polynomial(a, options_, level_.is_hermitian, cost);
  }

  Level<Scalar>& level_;
  HierarchySetup<Scalar, Device>& setup_;
  const Options::Gamg& options_;
  CycleLevel<T, Where>& result_;
  Workspace workspace_;
  bool is_sparsified_ = false;
  bool only_regroups_ = false;
};

}  // namespace cairn::detail
