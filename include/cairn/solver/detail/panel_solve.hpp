#pragma once

#include <cairn/krylov/detail/panel_cg.hpp>
#include <cairn/linalg/dist_multi_vector.hpp>
#include <cairn/precond/preconditioner.hpp>
#include <cairn/solver/detail/system.hpp>

namespace cairn::detail {

/// What has been done for an x before its own solve, which gives the verdict.
struct HeadStart {
  int iterations = 0;
  /// The norm of the residual before them.
  double first_norm = 0;
};

/// Collective. Runs CG for the columns from `first` on that one panel holds, and adds the steps to
/// those of x that seem to meet the tolerance. The others are left to be solved alone, as are all
/// if there is no room or `m` has no form for panels. The system must be a matrix with no declared
/// null space. `poll` is called after each step of each column.
template <class Scalar, class Device>
PerColumn<HeadStart> run_in_step(const System<Scalar, Device>& system,
                                 const Preconditioner<Scalar, Device>& m,
                                 const Options::Krylov& options,
                                 const DistMultiVector<Scalar, Device>& b,
                                 DistMultiVector<Scalar, Device>& x, int first,
                                 const std::function<void()>& poll) {
  using Vector = DistVector<Scalar, Device>;
  const Layout& layout = b.layout();
  std::optional<PanelCg<Scalar, Device>> cg;
  std::optional<Vector> r;
  const auto shortage = layout.comm().shortage_in([&] {
    if (auto wide = m.for_panels())
      cg.emplace(layout, system.matrix->panel_map(), std::move(*wide));
    r = Vector::workspace(layout, "cairn::residual");
  });
  if (shortage || !cg) return {};

  PerColumn<std::optional<Progress>> progress;
  PerColumn<bool> is_running{};
  PerColumn<Norms> first_sizes{};
  for (int c = 0; c < smaller(pack_width, b.columns() - first); ++c) {
    const Vector own_b = b.column(first + c);
    Vector own_x = x.column(first + c);
    const Norms b_sizes = system.norms(own_b);
    if (!(b_sizes.plain > 0 && std::isfinite(b_sizes.plain))) continue;
    const auto take_residual = [&] { system.a->residual(own_b, own_x, *r); };
    if (!options.initial_guess_nonzero) own_x.fill(0);
    options.initial_guess_nonzero ? take_residual() : r->copy_from(own_b);
    if (system.has_decoupled_rows()) {
      system.solve_decoupled_rows(*r, own_x);
      take_residual();
      system.drop_rounding(own_b, *r);
    }
    first_sizes[c] = system.norms(*r);
    progress[c].emplace(options, epsilon<Scalar>, b_sizes).begin_method(long_patience, nullptr);
    is_running[c] = !progress[c]->judge(first_sizes[c]);
    if (!is_running[c]) continue;
    const double scale = scale_for<Scalar>(first_sizes[c]);
    pack_columns<Device>(layout, PanelColumns<Scalar>().set(c, *r, 1 / scale), cg->r());
  }

  PerColumn<HeadStart> starts{};
  PanelColumns<Scalar> solved;
  cg->run(is_running, system.rows->inverse_diagonal.ptr(), [&](int c, double plain, double scaled) {
    poll();
    const double scale = scale_for<Scalar>(first_sizes[c]);
    if (!progress[c]->ends_run(scale * plain, [&] { return scale * scaled; })) return false;
    if (progress[c]->has_met_run_target()) {
      starts[c] = {progress[c]->iterations(), first_sizes[c].plain};
      solved.set(c, x.column(first + c), scale);
    }
    return true;
  });
  unpack_columns<Device, Scalar>(layout, cg->e(), solved, true);
  return starts;
}

}  // namespace cairn::detail
