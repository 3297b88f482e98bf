#include <algorithm>
#include <cairn/solver/detail/strategy.hpp>
#include <cmath>
#include <numbers>

namespace cairn::detail {

namespace {

using When = Configuration::When;

// Slower by several times, but with nothing left to estimate or to round.
Options with_cautious_gamg(Options options, bool is_hermitian) {
  options.gamg.precision = CyclePrecision::full;
  options.gamg.lanczos_steps = 0;
  options.gamg.smoother_steps = std::max(options.gamg.smoother_steps.value_or(0), 3);
  // Plain aggregates keep an M-matrix one on every level, however strong the wind.
  if (!is_hermitian) options.gamg.agg_nsmooths = 0;
  return options;
}

// The iterations in which it must gain a digit to beat the shifted Laplacian. A row sums to about
// (k h)^2 / (2 dimensions) of its diagonal.
int patience_with_green(const MatrixFacts& facts, const Means& means) {
  const double dimensions = means.summed_dimensions;
  const double wavelengths = std::sqrt(2 * dimensions * facts.row_sum_share) *
                             std::pow(means.rows, 1 / dimensions) / (2 * std::numbers::pi);
  return static_cast<int>(std::clamp<double>(green_patience_per_wavelength * wavelengths,
                                             least_green_patience, long_patience));
}

// The user's options with the usual choices made, and the configurations that differ from them.
struct Choices {
  Choices(const Options& given, bool is_hermitian, bool is_built)
      : first(given), chooses_method(given.ksp.type == KrylovType::automatic) {
    if (given.ksp.type == KrylovType::preonly) first.ksp.norm_type = NormType::none;
    // The norm that MINRES minimises is what PETSc's calls preconditioned.
    if (given.ksp.type == KrylovType::minres && given.ksp.norm_type == NormType::preconditioned)
      first.ksp.norm_type = NormType::natural;
    if (is_built && given.pc.type == PreconditionerType::automatic)
      first.pc.type = PreconditionerType::gamg;
    if (chooses_method) first.ksp.type = is_hermitian ? KrylovType::cg : KrylovType::bcgs;
  }

  Options under(const char* preconditioner) const {
    Options changed = first;
    changed.pc.type = preconditioner;
    return changed;
  }

  Options with_gmres(Options changed, int restart = 0) const {
    if (chooses_method) changed.ksp.type = KrylovType::fgmres;
    if (chooses_method && restart > 0) changed.ksp.gmres_restart = restart;
    return changed;
  }

  Configuration direct(When when = When::always) const {
    return {with_gmres(under(PreconditionerType::lu), direct_patience), direct_patience, when};
  }

  Configuration shifted() const {
    return {with_gmres(under(PreconditionerType::shifted_laplacian)), long_patience};
  }

  Configuration split() const {
    const bool names_restart = first.pc.was_given("-ksp_gmres_restart") ||
                               first.ksp.gmres_restart != Options::Krylov().gmres_restart;
    Options options =
        with_gmres(under(PreconditionerType::fieldsplit), names_restart ? 0 : saddle_point_restart);
    // MINRES needs a definite preconditioner.
    if (options.ksp.type == KrylovType::minres &&
        !options.pc.was_given("-pc_fieldsplit_schur_fact_type"))
      options.fieldsplit.factor = SchurFactor::diag;
    return {options, 2 * short_patience};
  }

  Options first;
  bool chooses_method;
};

// An inner solve is no fixed operator, and a split within a split may hold one.
bool may_vary(const Options::FieldSplit& split) {
  return std::ranges::any_of(split.fields, [](const auto& field) {
    return field.inner.type != KrylovType::preonly || field.type == PreconditionerType::fieldsplit;
  });
}

// The first step, where that is not the usual GAMG.
std::optional<Configuration> for_family(const Choices& choices, const MatrixFacts& facts,
                                        bool has_gradient, const Means& means) {
  if (has_gradient) return {{choices.under(PreconditionerType::ams), long_patience}};
  if (facts.is_saddle_point) {
    Configuration split = choices.split();
    if (choices.chooses_method && facts.is_hermitian && !may_vary(choices.first.fieldsplit) &&
        facts.row_length < shortest_row_for_gmres) {
      split.options.ksp.type = KrylovType::bcgs;
      split.patience = short_patience;
    }
    return split;
  }
  if (facts.has_damped_waves) {
    if (means.summed_dimensions == 0) return choices.shifted();
    return {{choices.with_gmres(choices.under(PreconditionerType::green)),
             patience_with_green(facts, means)}};
  }
  if (facts.is_one_way) return {{choices.under(PreconditionerType::ilu), short_patience}};
  Options options = choices.first;
  if (facts.has_inflow) {
    options.pc.type = PreconditionerType::ilu;
    if (!means.is_nearly_serial) options.pc.factor_sweeps = usual_sweeps;
    return {{options, trial_patience}};
  }
  if (!facts.has_dominant_mass || options.ksp.type != KrylovType::cg || options.pc.names_levels())
    return std::nullopt;
  options.gamg.max_levels = 1;
  options.gamg.lanczos_steps = 0;
  return {{options, trial_patience}};
}

std::vector<Configuration> automatic_steps(const Choices& choices, bool is_hermitian,
                                           const MatrixFacts& facts, bool has_gradient,
                                           const Means& means) {
  const Configuration usual{choices.first, is_hermitian ? long_patience : short_patience};
  const Options cautious = with_cautious_gamg(choices.first, is_hermitian);
  const auto special = for_family(choices, facts, has_gradient, means);
  std::vector steps{special.value_or(usual),
                    choices.direct(facts.lacks_diagonal ? When::always : When::if_cheap)};
  // LU cannot come first, since it may refuse. nvcc 13.0 crashes if this is a conditional above.
  if (facts.lacks_diagonal) steps.front() = {choices.first, direct_patience};
  if (has_gradient && choices.chooses_method)
    steps.push_back({choices.with_gmres(choices.under(PreconditionerType::ams)), long_patience,
                     When::after_breakdown});
  if (facts.is_saddle_point && !facts.lacks_diagonal) {
    steps.push_back(
        {choices.with_gmres(choices.split().options, 4 * choices.first.ksp.gmres_restart),
         long_patience});
    steps.back().options.gamg.precision = CyclePrecision::full;
  }
  if (facts.has_damped_waves && means.summed_dimensions > 0) steps.push_back(choices.shifted());
  if (special) steps.push_back(usual);
  if (facts.has_mixed_signs && !facts.is_saddle_point) steps.push_back(choices.split());
  if (facts.has_negative_mass && !facts.has_damped_waves) steps.push_back(choices.shifted());
  if (is_hermitian) steps.push_back({cautious, long_patience});
  if (choices.chooses_method || !is_hermitian)
    steps.push_back({choices.with_gmres(cautious), 2 * short_patience,
                     is_hermitian ? When::after_breakdown : When::always});
  if (!is_hermitian && !facts.is_one_way)
    steps.push_back({choices.under(PreconditionerType::ilu), long_patience});
  if (!facts.lacks_diagonal) steps.push_back(choices.direct(When::if_dear));
  return steps;
}

std::vector<Configuration> steps_under_named(const Choices& choices, bool is_hermitian,
                                             bool is_gamg) {
  const Options& first = choices.first;
  // With nothing else to try, only the limit on iterations may end a method.
  std::vector<Configuration> steps{
      {first, choices.chooses_method && !is_hermitian && is_gamg ? short_patience : 0}};
  // Rounding and estimates are not part of the method that was named, and may be what broke it.
  Options exact = first;
  if (!first.pc.was_given("-pc_mg_precision")) exact.gamg.precision = CyclePrecision::full;
  exact.gamg.lanczos_steps = first.gamg.lanczos_steps.value_or(0);
  if (is_gamg && is_hermitian && exact.gamg.precision != first.gamg.precision)
    steps.push_back({exact, 0, When::after_breakdown});
  if (choices.chooses_method) steps.push_back({choices.with_gmres(exact)});
  return steps;
}

}  // namespace

Strategy::Strategy(const Options& options, bool is_hermitian, const MatrixFacts& facts,
                   Source source, Means means) {
  const bool is_built = source == Source::matrix || source == Source::matrix_with_gradient;
  const Choices choices(options, is_hermitian, is_built);
  const std::string type = is_built ? options.pc.type : "";
  // An unknown operator may vary. Saddle points and waves are indefinite, and their preconditioners
  // are mostly not symmetric.
  if (source == Source::other_operator || type == PreconditionerType::fieldsplit ||
      type == PreconditionerType::shifted_laplacian ||
      (type == PreconditionerType::green && facts.has_negative_mass)) {
    steps_ = {{choices.with_gmres(choices.first)}};
  } else if (type == PreconditionerType::lu) {
    steps_ = {choices.direct()};
  } else if (type == PreconditionerType::automatic) {
    steps_ = automatic_steps(choices, is_hermitian, facts, source == Source::matrix_with_gradient,
                             means);
  } else {
    steps_ = steps_under_named(choices, is_hermitian, type == PreconditionerType::gamg);
  }
}

std::size_t Strategy::next(std::size_t from, bool has_stalled,
                           const std::function<bool()>& is_lu_cheap) const {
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
  if (result.reason == Reason::diverged_stagnation &&
      (!has_stalled || diagnosis == Diagnosis::rounding)) {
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
