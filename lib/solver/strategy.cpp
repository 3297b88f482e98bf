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

Strategy::Strategy(const Options& options, bool is_hermitian, const MatrixFacts& facts,
                   Source source, Means means) {
  using When = Configuration::When;
  const bool chooses_method = options.ksp.type == KrylovType::automatic;
  const bool is_built = source == Source::matrix || source == Source::matrix_with_gradient;
  const bool chooses_preconditioner = is_built && options.pc.type == PreconditionerType::automatic;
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
  if (chooses_method) first.ksp.type = is_hermitian ? KrylovType::cg : KrylovType::bcgs;
  const std::string type = is_built ? first.pc.type : "";
  Options direct = with_gmres(first, direct_patience);
  direct.pc.type = PreconditionerType::lu;

  // An unknown operator may vary. A saddle point is indefinite, and most block factorisations are
  // not symmetric.
  if (source == Source::other_operator || type == PreconditionerType::fieldsplit ||
      type == PreconditionerType::shifted_laplacian ||
      (type == PreconditionerType::green && facts.has_negative_mass)) {
    steps_ = {{with_gmres(first, options.ksp.gmres_restart)}};
  } else if (type == PreconditionerType::lu) {
    steps_ = {{direct, direct_patience}};
  } else if (chooses_preconditioner) {
    const bool is_one_way = facts.is_one_way;
    const Options cautious = with_cautious_gamg(first, is_hermitian);
    const auto under = [&](const char* name) {
      Options changed = first;
      changed.pc.type = name;
      return changed;
    };
    const Options incomplete = under(PreconditionerType::ilu);
    Configuration swept{incomplete, sweep_patience};
    if (!means.is_nearly_serial) swept.options.pc.factor_sweeps = usual_sweeps;
    const Configuration usual{first, is_hermitian ? long_patience : short_patience};
    Configuration split{
        with_gmres(under(PreconditionerType::fieldsplit), options.ksp.gmres_restart),
        2 * short_patience};
    // MINRES needs a definite preconditioner.
    if (options.ksp.type == KrylovType::minres &&
        !options.pc.was_given("-pc_fieldsplit_schur_fact_type"))
      split.options.fieldsplit.factor = SchurFactor::diag;
    const Configuration shifted{
        with_gmres(under(PreconditionerType::shifted_laplacian), options.ksp.gmres_restart),
        long_patience};
    const Configuration green{
        with_gmres(under(PreconditionerType::green), options.ksp.gmres_restart), short_patience};
    const bool sums_waves = facts.has_damped_waves && means.can_sum;
    const bool has_gradient = source == Source::matrix_with_gradient;
    const bool is_special = has_gradient || facts.is_saddle_point || facts.has_damped_waves ||
                            is_one_way || facts.has_inflow;

    // LU cannot come first, since it may refuse.
    steps_.push_back(facts.lacks_diagonal ? Configuration{first, direct_patience}
                     : has_gradient ? Configuration{under(PreconditionerType::ams), long_patience}
                     : facts.is_saddle_point  ? split
                     : sums_waves             ? green
                     : facts.has_damped_waves ? shifted
                     : is_one_way             ? Configuration{incomplete, usual.patience}
                     : facts.has_inflow       ? swept
                                              : usual);
    steps_.push_back(
        {direct, direct_patience, facts.lacks_diagonal ? When::always : When::if_cheap});
    if (has_gradient && chooses_method)
      steps_.push_back({with_gmres(under(PreconditionerType::ams), options.ksp.gmres_restart),
                        long_patience, When::after_breakdown});
    if (facts.is_saddle_point && !facts.lacks_diagonal) {
      steps_.push_back({with_gmres(split.options, 4 * options.ksp.gmres_restart), long_patience});
      steps_.back().options.gamg.precision = CyclePrecision::full;
    }
    if (sums_waves) steps_.push_back(shifted);
    if (is_special) steps_.push_back(usual);
    if (facts.has_mixed_signs && !facts.is_saddle_point) steps_.push_back(split);
    if (facts.has_negative_mass && !facts.has_damped_waves) steps_.push_back(shifted);
    if (is_hermitian) steps_.push_back({cautious, long_patience});
    if (chooses_method || !is_hermitian) {
      steps_.push_back({with_gmres(cautious, options.ksp.gmres_restart), 2 * short_patience,
                        is_hermitian ? When::after_breakdown : When::always});
    }
    if (!is_hermitian && !is_one_way) steps_.push_back({incomplete, long_patience});
    if (!facts.lacks_diagonal) steps_.push_back({direct, direct_patience, When::if_dear});
  } else {
    // With nothing else to try, only the limit on iterations may end a method.
    steps_ = {{first, chooses_method && !is_hermitian && type == PreconditionerType::gamg
                          ? short_patience
                          : 0}};
    // Rounding and estimates are not part of the method that was named, and may be what broke it.
    Options exact = first;
    if (!options.pc.was_given("-pc_mg_precision")) exact.gamg.precision = CyclePrecision::full;
    if (!options.pc.was_given("-pc_gamg_esteig_ksp_max_it")) exact.gamg.lanczos_steps = 0;
    if (type == PreconditionerType::gamg && is_hermitian &&
        exact.gamg.precision != first.gamg.precision)
      steps_.push_back({exact, 0, When::after_breakdown});
    if (chooses_method) steps_.push_back({with_gmres(exact, options.ksp.gmres_restart)});
  }
}

std::size_t Strategy::next(std::size_t from, bool has_stalled,
                           const std::function<bool()>& is_lu_cheap) const {
  using When = Configuration::When;
  for (; from < size(); ++from) {
    const When when = steps_[from].when;
    if (when == When::always) break;
    if (when == When::after_breakdown ? !has_stalled : is_lu_cheap() == (when == When::if_cheap))
      break;
  }
  return from;
}

std::string advise(const SolveResult& result, const Configuration& tried, const MatrixFacts& facts,
                   Diagnosis diagnosis, bool has_stalled) {
  const KrylovType method = tried.options.ksp.type;
  const std::string reached = text("the true relative residual is ", result.relative_residual);
  if (result.converged()) return "";
  if (!facts.is_finite) return "the matrix holds NaN or Inf; check its assembly";
  if (result.reason == Reason::diverged_nanorinf && result.iterations == 0) {
    return "b, the first guess or the preconditioner's result holds NaN or Inf";
  }
  if (result.reason == Reason::diverged_time_limit) return reached + "; raise -ksp_time_limit";
  if (diagnosis == Diagnosis::incompatible_b) {
    return reached +
           "; A is singular and b has a part in its null space, so no solution exists; take that "
           "part out of b";
  }
  if (diagnosis == Diagnosis::runaway) {
    return reached +
           "; A is singular to working precision and b lies outside its range, so no solution "
           "exists; look for a part of the model that nothing holds in place, or for sources that "
           "do not balance";
  }
  if (result.reason == Reason::diverged_stagnation && !has_stalled) {
    return reached +
           ", and rounding keeps it there; raise -ksp_rtol or scale the system better, and if A is "
           "singular check that b lies in its range";
  }
  if (tried.is_cg() && !facts.is_hermitian) {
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
  if (tried.options.pc.type == PreconditionerType::ams && result.iterations >= short_patience)
    return reached +
           "; check that the discrete gradient's rows have the order and the orientation of A's "
           "edges";
  if (facts.zero_diagonals > 0 && tried.options.pc.type != PreconditionerType::fieldsplit) {
    return text(
        reached, "; ", facts.zero_diagonals,
        " rows have no diagonal entry, as in a saddle point problem; -pc_type fieldsplit suits "
        "that, "
        "and does best when it is given the pressure rows and the velocities' near-null space");
  }
  if (result.reason == Reason::diverged_indefinite_mat ||
      result.reason == Reason::diverged_indefinite_pc) {
    return reached + "; CG found the system to be indefinite; try -ksp_type gmres";
  }
  if (result.reason == Reason::diverged_its) {
    if (result.iterations < long_patience || result.relative_residual < 0.1)
      return reached + "; raise -ksp_max_it";
    return reached +
           "; more iterations will hardly help; leave out -ksp_type and -pc_type, or for a small "
           "system try -pc_type lu";
  }
  return reached +
         "; if A is singular, check that b lies in its range; for a system of equations, give the "
         "block size and the coordinates or near-null space";
}

}  // namespace cairn::detail
