// AMGCL's smoothed aggregation in single precision, under a Krylov method in double.

#include "peers.hpp"

#if defined(CAIRN_WITH_AMGCL)

#include <amgcl/adapter/crs_tuple.hpp>
#include <amgcl/amg.hpp>
#include <amgcl/coarsening/rigid_body_modes.hpp>
#include <amgcl/coarsening/smoothed_aggregation.hpp>
#include <amgcl/make_solver.hpp>
#include <amgcl/relaxation/spai0.hpp>
#include <amgcl/solver/bicgstab.hpp>
#include <amgcl/solver/cg.hpp>

#include "../harness.hpp"

namespace cairn::bench {
namespace {

using Backend = amgcl::backend::builtin<double>;
using Amg = amgcl::amg<amgcl::backend::builtin<float>, amgcl::coarsening::smoothed_aggregation,
                       amgcl::relaxation::spai0>;

template <class Method>
Run run_once(const LinearSystem<>& system, const Backend::matrix& a, float threshold) {
  using AmgclSolver = amgcl::make_solver<Amg, Method>;
  typename AmgclSolver::params settings;
  settings.solver.tol = tolerance;
  settings.solver.maxiter = 300;
  auto& coarsening = settings.precond.coarsening;
  coarsening.aggr.eps_strong = threshold;
  if (const auto& points = system.matrix.coordinates()) {
    coarsening.nullspace.cols = amgcl::coarsening::rigid_body_modes(
        system.matrix.dimensions(), points->to_host(), coarsening.nullspace.B);
  }
  const std::vector<double> b = system.rhs.to_host();
  std::vector<double> x(b.size());
  std::optional<AmgclSolver> solver;
  const Context& context = system.matrix.context();
  Run run;
  run.setup_seconds = seconds_of(context, [&] { solver.emplace(a, settings); });
  run.solve_seconds = seconds_of(
      context, [&] { run.iterations = static_cast<int>(std::get<0>((*solver)(a, b, x))); });
  run.setting = detail::text("threshold ", threshold);
  run.relative_residual = true_residual(system, DistVector<double>(system.rhs.layout(), x));
  return run;
}

}  // namespace

std::optional<Run> run_tuned_amgcl(const LinearSystem<>& system, bool is_symmetric, int runs) {
  if (system.matrix.context().comm().size() > 1) return std::nullopt;
  const auto [offsets, columns, values] = system.matrix.to_host();
  const Backend::matrix a(std::make_tuple(offsets.size() - 1, offsets, columns, values));
  return best_setting(std::vector{0.08F, 0.02F, 0.0F}, runs, [&](float threshold) {
    return is_symmetric ? run_once<amgcl::solver::cg<Backend>>(system, a, threshold)
                        : run_once<amgcl::solver::bicgstab<Backend>>(system, a, threshold);
  });
}

}  // namespace cairn::bench

#else

std::optional<cairn::bench::Run> cairn::bench::run_tuned_amgcl(const LinearSystem<>& /*system*/,
                                                               bool /*is_symmetric*/,
                                                               int /*runs*/) {
  return std::nullopt;
}

#endif
