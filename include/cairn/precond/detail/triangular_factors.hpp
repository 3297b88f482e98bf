#pragma once

// Kokkos Kernels' ILU takes a workspace of the rows times the widest level, which is 30 GB for a
// cube of 100^3 nodes, and takes it outside the memory account. Hence these kernels.

#include <cairn/core/context.hpp>
#include <cairn/device/detail/row_kernels.hpp>
#include <cairn/precond/detail/factor_row.hpp>
#include <cairn/precond/detail/sweep_plan.hpp>

namespace cairn::detail {

/// One row of (I + T) x = weight D^-1 b. Without inverse pivots, D is the identity.
template <class Scalar, class Device, bool IsLower>
struct SolveRow {
  FactorsRef<Scalar> factors;
  Real<Scalar> weight;
  Ptr<const Scalar> b;
  Ptr<Scalar> x;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex place) const {
    const LocalIndex i = factors.row_at(place);
    const auto row = (IsLower ? factors.lower : factors.upper).row(place, {});
    Scalar value = weight * b[i];
    if (factors.inverse_pivots != nullptr) value *= factors.inverse_pivots[place];
    const auto term = [&](int e) { return row.values[e] * x[row.columns[e]]; };
    if constexpr (is_gpu<Device>) {
      value -= lanes.template sum<Scalar, 4>(row.length, term);
    } else {
      // A sweep waits on its chain of additions. So far columns are summed in fours on the side,
      // and the nearest comes last, since it needs the row just before.
      const auto inward = [&](int e) { return term(IsLower ? e : row.length - 1 - e); };
      int k = 0;
      for (; k + 4 < row.length; k += 4) {
        value -= (inward(k) + inward(k + 1)) + (inward(k + 2) + inward(k + 3));
      }
      for (; k < row.length; ++k) value -= inward(k);
    }
    lanes.once([&] { x[i] = value; });
  }
};

/// Runs a body on the places of one stage.
template <class Device, class Body>
struct OnStage {
  Body body;
  Stage stage;
  bool is_forward;

  /// One place of a parallel stage.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex k) const {
    body(lanes, stage.first + k);
  }

  /// All of any other.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset /*only*/) const {
    const LocalIndex first = is_forward ? stage.first : stage.first + stage.count - 1;
    const LocalIndex step = is_forward ? 1 : -1;
    for (LocalIndex k = 0; k < stage.count; ++k) body(Lanes<Device>{}, first + k * step);
  }
};

/// D (I + L) (I + U) on a pattern that covers a rank's owned block: the form of both ILU and
/// symmetric SOR in the natural order. The pattern is worked out on the host, and the numbers on
/// the device.
template <class Scalar, class Device>
class TriangularFactors {
 public:
  TriangularFactors(const Context& context, const Graph& graph, int fill_levels)
      : context_(context) {
    HostGraph pattern = download_graph(executor(), graph);
    if (fill_levels > 0) pattern = with_fill(pattern, fill_levels);
    // Below this many rows, a launch takes longer than one thread would.
    const LocalIndex least_parallel_rows = is_gpu<Device> ? 2 : has_one_thread(context) ? 0 : 512;
    SweepPlan plan = plan_sweeps(pattern, least_parallel_rows);
    const auto upload = [&](const HostGraph& triangle) {
      return with_values<Scalar>(executor(), upload_graph(executor(), triangle, graph.row_count),
                                 {});
    };
    lower_ = upload(plan.lower);
    upper_ = upload(plan.upper);
    inverse_pivots_ = executor().template allocate<Scalar>("cairn::pivots", graph.row_count);
    rows_ = executor().upload("cairn::sweep_rows", plan.rows);
    places_ = executor().upload("cairn::sweep_places", plan.places);
    stages_ = std::move(plan.stages);
  }

  static bool has_one_thread(const Context& context) {
    return !is_gpu<Device> && context.executor<Device>().space().concurrency() == 1;
  }

  /// Incomplete LU.
  void eliminate(const Csr<Scalar>& a) { factor("cairn::ilu::factor", a, true, 1); }

  /// A's own triangles, with its diagonal over omega as D.
  void split(const Csr<Scalar>& a, double omega) { factor("cairn::sor::split", a, false, omega); }

  /// x = (I + L)^-1 D^-1 b.
  void solve_lower(Ptr<const Scalar> b, Ptr<Scalar> x) const {
    sweep("cairn::solve_lower", true, &lower_, SolveRow<Scalar, Device, true>{ref(), 1, b, x});
  }

  /// x = (I + U)^-1 D^-1 b.
  void solve_upper(Ptr<const Scalar> b, Ptr<Scalar> x) const {
    sweep("cairn::solve_upper", false, &upper_, SolveRow<Scalar, Device, false>{ref(), 1, b, x});
  }

  /// x = weight (I + U)^-1 (I + L)^-1 D^-1 b.
  void solve(Ptr<const Scalar> b, Ptr<Scalar> x, double weight = 1) const {
    solve_lower(b, x);
    SolveRow<Scalar, Device, false> row{ref(), static_cast<Real<Scalar>>(weight), x, x};
    row.factors.inverse_pivots = nullptr;
    sweep("cairn::solve_upper", false, &upper_, row);
  }

 private:
  const Executor<Device>& executor() const { return context_.executor<Device>(); }

  FactorsRef<Scalar> ref() const {
    return {lower_.ref(), upper_.ref(), inverse_pivots_.ptr(), rows_.ptr(), places_.ptr()};
  }

  void factor(const char* label, const Csr<Scalar>& a, bool eliminates, double omega) {
    const auto slots = executor().filled("cairn::column_slots",
                                         has_one_thread(context_) ? a.column_count : 0, Scalar{});
    sweep(label, true, nullptr,
          FactorRow<Scalar, Device>{a.ref(), ref(), upper_.ref(), eliminates,
                                    static_cast<Real<Scalar>>(omega), nullptr, slots.ptr()});
  }

  // Lanes share the rows of `triangle`. Without one, each row has a single lane.
  template <class Body>
  void sweep(const char* label, bool is_forward, const Graph* triangle, const Body& body) const {
    const double mean_length = triangle != nullptr ? triangle->mean_length() : 0;
    for (std::size_t s = 0; s < stages_.size(); ++s) {
      const Stage& stage = stages_[is_forward ? s : stages_.size() - 1 - s];
      const OnStage<Device, Body> kernel{body, stage, is_forward};
      if (stage.is_parallel) {
        const auto entries = static_cast<Offset>(mean_length * stage.count);
        for_each_row(executor(), label, stage.count, shape_for(stage.count, entries), kernel);
      } else {
        executor().for_each(label, 1, kernel);
      }
    }
  }

  Context context_;
  Csr<Scalar> lower_;
  Csr<Scalar> upper_;
  Array<Scalar> inverse_pivots_;
  Array<LocalIndex> rows_;
  Array<LocalIndex> places_;
  std::vector<Stage> stages_;
};

}  // namespace cairn::detail
