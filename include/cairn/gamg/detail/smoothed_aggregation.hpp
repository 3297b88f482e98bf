#pragma once

#include <cairn/gamg/detail/fill_in.hpp>
#include <cairn/gamg/detail/node_basis.hpp>
#include <cairn/gamg/detail/prolongator.hpp>
#include <cairn/gamg/detail/truncation.hpp>
#include <cairn/multigrid/detail/adjoint.hpp>
#include <cairn/multigrid/detail/coarsener.hpp>
#include <cairn/multigrid/detail/sparsification.hpp>

namespace cairn::detail {

/// What smoothed aggregation remembers of a level.
struct AggregationState {
  Aggregates aggregates;
  /// Whether P is smoothed. It is not where that would fill the next level.
  bool is_smoothed = true;
};

/// Vanek, Mandel and Brezina's smoothed aggregation, with MIS-2 aggregates and a truncated P.
template <class Scalar, class Device>
class SmoothedAggregation : public Coarsener<Scalar> {
 public:
  SmoothedAggregation(Options::Gamg options, ProductPolicy policy)
      : options_(std::move(options)), policy_(policy) {}

  std::optional<Transfer<Scalar>> build(Level<Scalar>& level, std::any& state) const override;
  void refresh(Transfer<Scalar>& transfer, Level<Scalar>& level,
               const std::any& state) const override;
  std::shared_ptr<const Coarsener<Scalar>> on_host() const override {
    using Host = std::conditional_t<is_gpu<Device>, HostDevice, Device>;
    return std::make_shared<SmoothedAggregation<Scalar, Host>>(options_, policy_);
  }

 private:
  using Matrix = SplitMatrix<Scalar>;

  /// What P is made from. Sparsification would rob a nonsymmetric matrix of its symmetric pattern.
  static const Matrix& couplings(const Level<Scalar>& level) {
    return level.is_hermitian && level.sparsified ? *level.sparsified : level.matrix;
  }
  static void add_adjoint(Level<Scalar>& level) {
    if (!level.is_hermitian && !level.adjoint)
      level.adjoint =
          adjoint_on_pattern<Device>(level.matrix, level.plan ? &level.plan->adjoint_map : nullptr);
  }
  static bool has_coupled_nodes(const Level<Scalar>& level, const Transfer<Scalar>& transfer) {
    return level.is_hermitian && !transfer.coarse_modes.are_constants &&
           transfer.coarse_modes.count > 1;
  }
  static double share_of_rows(const Level<Scalar>& level, const Aggregates& aggregates) {
    return static_cast<double>(aggregates.layout.global_size() * level.modes.count) /
           static_cast<double>(level.global_rows());
  }

  StrongGraph strength(const Level<Scalar>& level) const;
  Aggregates aggregate(const Level<Scalar>& level, const StrongGraph& graph,
                       const std::any& state) const;
  std::optional<Matrix> prevent_fill_in(const Level<Scalar>& level, AggregationState& state) const;
  /// It takes the graph, whose room is needed next.
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  Split<Graph> truncated_pattern(const Level<Scalar>& level, StrongGraph graph,
                                 const AggregationState& state) const;
  Matrix smooth(const Level<Scalar>& level, const AggregationState& state,
                const Modes<Scalar>& coarse, const Matrix& p) const;

  Options::Gamg options_;
  ProductPolicy policy_;
};

template <class Scalar, class Device>
std::optional<Transfer<Scalar>> SmoothedAggregation<Scalar, Device>::build(Level<Scalar>& level,
                                                                           std::any& state) const {
  add_adjoint(level);
  StrongGraph graph = strength(level);

  state = AggregationState{aggregate(level, graph, state)};
  auto& own = std::any_cast<AggregationState&>(state);
  const double share = share_of_rows(level, own.aggregates);
  if (share == 0 || share > largest_useful_share) return std::nullopt;

  const auto without_far_ties = prevent_fill_in(level, own);
  const Split<Graph> pattern = truncated_pattern(level, std::move(graph), own);
  const auto coarse_modes = tentative_prolongator<Device>(level.matrix.rows, level.block_size(),
                                                          level.modes, own.aggregates);

  const auto& executor = level.matrix.context().template executor<Device>();
  const Matrix p{with_values<Scalar>(executor, pattern, {level.block_size(), level.modes.count}),
                 level.matrix.rows, own.aggregates.layout, own.aggregates.halo};
  Matrix q = smooth(level, own, coarse_modes, p);

  auto transfer =
      Galerkin<Scalar, Device>(level, policy_)
          .build(without_far_ties.value_or(level.matrix), p, std::move(q), coarse_modes);
  transfer.has_lost_entries = without_far_ties.has_value();
  if (has_coupled_nodes(level, transfer)) uncouple_nodes<Device>(transfer);
  return transfer;
}

template <class Scalar, class Device>
void SmoothedAggregation<Scalar, Device>::refresh(Transfer<Scalar>& transfer, Level<Scalar>& level,
                                                  const std::any& state) const {
  std::optional<Matrix> q;
  if (!options_.reuse_interpolation) {
    add_adjoint(level);
    q = smooth(level, std::any_cast<const AggregationState&>(state), transfer.coarse_modes,
               transfer.prolongator);
  }
  Galerkin<Scalar, Device>(level, policy_).refresh(transfer, std::move(q));
  // A kept P keeps its coarse unknowns too, which stay nearly uncoupled.
  if (!options_.reuse_interpolation && has_coupled_nodes(level, transfer))
    uncouple_nodes<Device>(transfer);
}

template <class Scalar, class Device>
StrongGraph SmoothedAggregation<Scalar, Device>::strength(const Level<Scalar>& level) const {
  const bool is_system = level.block_size() == 1 && level.modes.count > 1;
  const double strictness = is_system                                      ? system_strictness
                            : level.lineage.coarsenings == 0               ? 1
                            : level.lineage.coarsenings < first_deep_level ? coarse_strictness
                                                                           : deep_strictness;
  StrengthTest test{
      smaller(0.99, options_.relative_strength * strictness), options_.threshold,
      is_system || options_.threshold,
      level.lineage.coarsenings == 0 && level.is_hermitian ? finest_cancelling : cancelling};
  if (test.threshold) {
    const int listed =
        smaller(level.lineage.coarsenings, static_cast<int>(options_.coarse_thresholds.size()));
    test.threshold = (listed > 0 ? options_.coarse_thresholds[listed - 1] : *test.threshold) *
                     std::pow(options_.threshold_scale, level.lineage.coarsenings - listed);
  }
  const Matrix& a = couplings(level);
  Ptr<const Scalar> mode =
      level.block_size() * level.modes.count == 1 ? level.modes.values.ptr() : nullptr;
  const auto strengths = edge_strengths<Device>(a, level.scaling, level.adjoint, mode, test);
  return {{a.owned, a.ghost}, a.rows, a.halo, strengths};
}

template <class Scalar, class Device>
Aggregates SmoothedAggregation<Scalar, Device>::aggregate(const Level<Scalar>& level,
                                                          const StrongGraph& graph,
                                                          const std::any& state) const {
  if (const auto* old = std::any_cast<AggregationState>(&state))
    return relabelled<Device>(old->aggregates, graph);
  // A wall bends in ways that large aggregates cannot follow: they take twice the iterations.
  const int aggressive = options_.aggressive_coarsening.value_or(
      level.lineage.is_thin ? 0 : level.lineage.coarsenings + 1);
  const bool is_nearly_done = !options_.aggressive_coarsening && level.lineage.coarsenings > 0 &&
                              level.modes.count > 1 && !level.modes.are_constants &&
                              level.matrix.rows.global_size() < fewest_nodes_for_large_aggregates;
  const int distance = level.lineage.coarsenings < aggressive && !is_nearly_done ? 2 : 1;
  Aggregates aggregates = Aggregation<Device>(graph, distance).run();
  const double share = share_of_rows(level, aggregates);
  if (level.modes.count <= level.block_size() || share <= largest_share_for_modes)
    return aggregates;
  return Aggregation<Device>(graph, distance).run(wanted_share_for_modes / share);
}

// Far ties that are small act on smooth vectors as the diagonal does, so the product can take the
// matrix that this returns. With large ones, P stays unsmoothed, and the next level has no more
// entries than this.
template <class Scalar, class Device>
auto SmoothedAggregation<Scalar, Device>::prevent_fill_in(const Level<Scalar>& level,
                                                          AggregationState& state) const
    -> std::optional<Matrix> {
  // Both remedies cost iterations, which a level that is small beside the finest is not worth.
  const double harmless = harmless_fill * static_cast<double>(level.lineage.finest_nonzeros) /
                          (level.modes.count * level.modes.count);
  const auto fills = [&](const Matrix& a) {
    return would_fill_in<Device>({{a.owned, a.ghost}, a.rows, a.halo, {}}, state.aggregates,
                                 harmless);
  };
  state.is_smoothed = options_.agg_nsmooths > 0;
  if (!state.is_smoothed || !fills(level.matrix)) return std::nullopt;
  std::optional<Matrix> sparser;
  if (level.block_size() == 1)
    sparser = sparsified<Device>(level.matrix, level.scaling, Lumping::magnitudes);
  state.is_smoothed = sparser && !fills(*sparser);
  return state.is_smoothed ? sparser : std::nullopt;
}

template <class Scalar, class Device>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
Split<Graph> SmoothedAggregation<Scalar, Device>::truncated_pattern(
    const Level<Scalar>& level, StrongGraph graph, const AggregationState& state) const {
  // The products cost the square of P's row length, and mostly on the finest level.
  const bool are_large =
      graph.nodes.global_size() > large_aggregate * state.aggregates.layout.global_size();
  const int most_entries = level.lineage.coarsenings > 0         ? most_sources
                           : are_large || level.modes.count == 1 ? 3
                                                                 : 4;
  return prolongator_pattern<Device>(graph, state.aggregates,
                                     {state.is_smoothed ? most_entries : 1, least_useful_entry});
}

// Fills P and returns the test space. For a nonsymmetric matrix that is smoothed with A^H: with
// R = P^H the coarse levels of a convective problem soon stop being stable.
template <class Scalar, class Device>
auto SmoothedAggregation<Scalar, Device>::smooth(const Level<Scalar>& level,
                                                 const AggregationState& state,
                                                 const Modes<Scalar>& coarse, const Matrix& p) const
    -> Matrix {
  const double step = state.is_smoothed ? prolongator_damping / level.top : 0;
  fill_prolongator<Device>(p, couplings(level), level.scaling, state.aggregates, level.modes,
                           coarse, step, false);
  if (!level.adjoint) return p;
  Matrix q = p.with(with_values<Scalar>(p.context().template executor<Device>(), p, p.shape()));
  fill_prolongator<Device>(q, *level.adjoint, level.scaling, state.aggregates, level.modes, coarse,
                           step, true);
  return q;
}

#if defined(CAIRN_HAS_GPU)
CAIRN_EXTERN(SmoothedAggregation, HostDevice)
#endif
CAIRN_EXTERN(SmoothedAggregation, DefaultDevice)

}  // namespace cairn::detail
