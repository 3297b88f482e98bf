#include <algorithm>
#include <cairn/solver/detail/strategy.hpp>

namespace cairn::detail {

namespace {

// Slower by several times, but with nothing left to estimate or to round.
Options with_cautious_gamg(Options options, bool is_hermitian) {
  options.gamg.precision = CyclePrecision::full;
  options.gamg.lanczos_steps = 0;
  options.gamg.smoother_steps = std::max(options.gamg.smoother_steps.value_or(0), 3);
  // Plain aggregates keep an M-matrix one on every level, however strong the wind.
  if (!is_hermitian) options.gamg.agg_nsmooths = 0;
  return options;
}

}  // namespace

std::vector<Strategy> plan_strategies(const Options& options, bool is_hermitian,
                                      bool builds_preconditioner) {
  using When = Strategy::When;
  // A healthy cycle gains a digit in two to ten iterations. The last resorts get much longer.
  constexpr int short_patience = 60;
  constexpr int long_patience = 300;
  constexpr int direct_patience = 5;
  const bool chooses_method = options.ksp.type == KrylovType::automatic;
  const bool chooses_preconditioner =
      builds_preconditioner && options.pc.type == PreconditionerType::automatic;
  const auto with_gmres = [&](Options changed, int restart) {
    if (chooses_method) changed.ksp.type = KrylovType::fgmres;
    if (chooses_method) changed.ksp.gmres_restart = restart;
    return changed;
  };

  Options first = options;
  if (options.ksp.type == KrylovType::preonly) first.ksp.norm_type = NormType::none;
  // The norm that MINRES minimises is what PETSc's calls preconditioned.
  if (options.ksp.type == KrylovType::minres && options.ksp.norm_type == NormType::preconditioned) {
    first.ksp.norm_type = NormType::natural;
  }
  if (chooses_preconditioner) first.pc.type = PreconditionerType::gamg;
  const bool is_one_sided =
      options.pc.type == PreconditionerType::sor && options.pc.sor_sweep != SorSweep::symmetric;
  if (chooses_method) {
    first.ksp.type = is_hermitian && !is_one_sided ? KrylovType::cg : KrylovType::bcgs;
  }
  // Nothing is known of the user's preconditioner, which may even vary.
  if (!builds_preconditioner) return {{with_gmres(first, options.ksp.gmres_restart)}};
  // A saddle point is indefinite, and most block factorisations are not symmetric.
  if (first.pc.type == PreconditionerType::fieldsplit) {
    return {{with_gmres(first, options.ksp.gmres_restart)}};
  }
  Options direct = with_gmres(first, direct_patience);
  direct.pc.type = PreconditionerType::lu;
  if (first.pc.type == PreconditionerType::lu) return {{direct, direct_patience}};

  const bool is_gamg = first.pc.type == PreconditionerType::gamg;
  std::vector<Strategy> plan{{first, is_gamg ? short_patience : 0}};
  if (chooses_preconditioner) plan.push_back({direct, direct_patience, When::if_cheap});
  const Options cautious = is_gamg ? with_cautious_gamg(first, is_hermitian) : first;
  if (is_gamg && is_hermitian) plan.push_back({cautious, long_patience});
  if (chooses_method || (is_gamg && !is_hermitian)) {
    plan.push_back({with_gmres(cautious, options.ksp.gmres_restart),
                    is_gamg ? 2 * short_patience : 0,
                    is_hermitian ? When::after_breakdown : When::always});
  }
  if (chooses_preconditioner) plan.push_back({direct, direct_patience});
  // With nothing else to try, only the limit on iterations may end a method that the user named.
  if (!chooses_preconditioner && !chooses_method) plan.back().patience = 0;
  return plan;
}

std::string advise(const SolveResult& result, const Strategy& strategy, const MatrixFacts& facts,
                   Diagnosis diagnosis, bool has_stalled) {
  const KrylovType method = strategy.options.ksp.type;
  const std::string reached = text("the true relative residual is ", result.relative_residual);
  if (result.converged()) return "";
  if (!facts.is_finite) return "the matrix holds NaN or Inf; check its assembly";
  if (result.reason == Reason::diverged_nanorinf && result.iterations == 0) {
    return "b, the first guess or the preconditioner's result holds NaN or Inf";
  }
  if (diagnosis == Diagnosis::incompatible_b) {
    return reached +
           "; A is singular and b has a part in its null space, so no solution exists; take that "
           "part out of b";
  }
  if (diagnosis == Diagnosis::runaway) {
    return reached +
           "; A is singular to working precision and b lies outside its range, so no solution "
           "exists; look for a part of the model that nothing holds in place, or for sources that "
           "do "
           "not balance";
  }
  if (result.reason == Reason::diverged_stagnation &&
      strategy.options.ksp.norm_type == NormType::both &&
      strategy.options.pc.type == PreconditionerType::fieldsplit) {
    return reached +
           "; divided by a tiny pressure diagonal, the residual may be beyond reach; try "
           "-ksp_norm_type unpreconditioned";
  }
  if (result.reason == Reason::diverged_stagnation && !has_stalled) {
    return reached +
           ", and rounding keeps it there; raise -ksp_rtol or scale the system better, and if A is "
           "singular check that b lies in its range";
  }
  if (strategy.is_cg() && !facts.is_hermitian) {
    return reached + "; CG needs a Hermitian matrix and this one is not; try -ksp_type gmres";
  }
  if (method == KrylovType::minres &&
      (!facts.is_hermitian || result.reason == Reason::diverged_indefinite_pc)) {
    return reached +
           "; MINRES needs a Hermitian matrix and a definite preconditioner; try -ksp_type gmres";
  }
  if ((method == KrylovType::chebyshev || method == KrylovType::richardson) &&
      result.reason != Reason::diverged_its) {
    return reached +
           "; the method's steps do not suit the eigenvalues; set "
           "-ksp_chebyshev_eigenvalues or -ksp_richardson_scale, or leave out -ksp_type";
  }
  if (facts.zero_diagonals > 0 && strategy.options.pc.type != PreconditionerType::fieldsplit) {
    return text(
        reached, "; ", facts.zero_diagonals,
        " rows have no diagonal entry, as in a saddle point problem; try -pc_type fieldsplit, "
        "a preconditioner that splits the fields");
  }
  if (result.reason == Reason::diverged_indefinite_mat ||
      result.reason == Reason::diverged_indefinite_pc) {
    return reached + "; CG found the system to be indefinite; try -ksp_type gmres";
  }
  if (result.reason == Reason::diverged_its) return reached + "; raise -ksp_max_it";
  return reached +
         "; if A is singular, check that b lies in its range; for a system of equations, give the "
         "block size and the coordinates or near-null space";
}

}  // namespace cairn::detail
