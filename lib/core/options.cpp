#include <cairn/core/communicator.hpp>
#include <cairn/core/options.hpp>
#include <set>

namespace cairn {
namespace {

// For an option of PETSc's that can have only one value here.
void declare_only_choice(OptionTable& table, const char* name, const std::string& only,
                         const char* help) {
  table.declare(name, only, only, help, [only](const std::string& word) {
    if (word != only) throw Error(detail::text("'", word, "' is not offered; only ", only, " is"));
  });
}

void declare_krylov(OptionTable& table, Options::Krylov& ksp) {
  table.group("Method");
  table.add_choice("-ksp_type", ksp.type, krylov_names,
                   "The Krylov method. Automatic is CG if A is Hermitian, and otherwise BiCGStab.");
  table.add("-ksp_gmres_restart", ksp.gmres_restart, "Iterations between restarts of (F)GMRES.");
  table.add("-ksp_fcg_mmax", ksp.fcg_mmax, "The most directions that flexible CG keeps.");
  table.add("-ksp_richardson_scale", ksp.richardson_scale, "The weight of Richardson's steps.");
  table.add("-ksp_chebyshev_eigenvalues", ksp.chebyshev_eigenvalues, "estimated",
            "min,max: the interval of eigenvalues that Chebyshev damps.");
  table.add("-ksp_chebyshev_esteig", ksp.chebyshev_esteig,
            "a,b,c,d: without that, the interval is from a min + b max to c min + d max, for "
            "Lanczos's estimates.");
  table.add("-ksp_chebyshev_esteig_steps", ksp.chebyshev_esteig_steps,
            "Lanczos steps for those estimates.");
  table.add("-ksp_initial_guess_nonzero", ksp.initial_guess_nonzero,
            "Starts from the given x instead of zero.");
  table.add("-ksp_constant_null_space", ksp.constant_null_space,
            "Declares that A annihilates the constant vector.");

  table.group("Stopping");
  table.add(
      "-ksp_rtol", ksp.rtol, "1e-8, or 1e-3 for float",
      "Tolerance relative to b. If none is given and rounding bars 1e-8, up to 1e-6 is accepted.");
  table.add("-ksp_atol", ksp.atol, "Absolute tolerance.");
  table.add("-ksp_divtol", ksp.divtol, "Gives up when the residual has grown by this factor.");
  table.add("-ksp_max_it", ksp.max_it, "Gives up after this many iterations.");
  table.add_choice(
      "-ksp_norm_type", ksp.norm_type,
      std::array{"both", "unpreconditioned", "preconditioned", "natural", "none"},
      "The residual that is tested. Both is the true residual, as it is and divided by "
      "A's diagonal; the others select PETSc's single test.");
  table.add("-ksp_error_if_not_converged", ksp.error_if_not_converged,
            "Throws cairn::Error if a solve does not converge.");

  table.group("Output");
  table.add("-ksp_monitor", ksp.monitor, "Prints the residual norm at each iteration.");
  table.add("-ksp_monitor_true_residual", ksp.monitor_true_residual,
            "Also computes and prints the norm of b - A x at each iteration.");
  table.add("-ksp_converged_reason", ksp.converged_reason, "Prints why the solve ended.");
  table.add("-ksp_view", ksp.view, "Prints the method and the hierarchy after each solve.");
}

void declare_one_level(OptionTable& table, Options::Preconditioner& pc) {
  table.add("-pc_sor_omega", pc.sor_omega, "SOR's relaxation factor. With 1 it is Gauss-Seidel.");
  for (const SorSweep sweep : {SorSweep::symmetric, SorSweep::forward, SorSweep::backward}) {
    const char* name = sor_sweep_names[static_cast<std::size_t>(sweep)];
    table.declare(detail::text("-pc_sor_local_", name), "", sweep == pc.sor_sweep ? "on" : "off",
                  detail::text("SOR makes one ", name, " sweep on each rank."),
                  [&pc, sweep](const std::string& word) {
                    if (OptionTable::is_true(word)) pc.sor_sweep = sweep;
                  });
  }
  table.add_choice(
      "-pc_sor_ordering", pc.sor_ordering, std::array{"automatic", "natural", "multicolor"},
      "The order of the sweep. Automatic is natural on one thread, and otherwise by colours.");
  table.add("-pc_factor_levels", pc.factor_levels, "The levels of fill, k, of ILU(k).");
  table.add("-sub_pc_factor_levels", pc.factor_levels,
            "The same, since bjacobi is ILU on each rank.");
  declare_only_choice(table, "-sub_pc_type", "ilu", "What bjacobi does on each rank.");
}

constexpr std::array smoother_types{PreconditionerType::jacobi, PreconditionerType::pbjacobi,
                                    PreconditionerType::sor, PreconditionerType::ilu,
                                    PreconditionerType::bjacobi};

PreconditionerType smoother_named(const std::string& word) {
  for (const PreconditionerType type : smoother_types) {
    if (word == preconditioner_names[static_cast<std::size_t>(type)]) return type;
  }
  throw Error("'" + word + "' is not one of jacobi, pbjacobi, sor, ilu, bjacobi");
}

void declare_gamg(OptionTable& table, Options::Gamg& gamg) {
  table.group("GAMG");
  table.add(
      "-pc_gamg_relative_strength", gamg.relative_strength,
      "An edge is strong if -a_ij is at least this share of the row's largest, at both ends.");
  table.add(
      "-pc_gamg_threshold", gamg.threshold, "unset",
      "Replaces that test by PETSc's: drops an edge if abs(a_ij) / sqrt(abs(a_ii a_jj)) is at "
      "or below this. Negative keeps all.");
  table.add("-pc_gamg_threshold_scale", gamg.threshold_scale,
            "Multiplies -pc_gamg_threshold at each coarser level.");
  table.add("-pc_gamg_agg_nsmooths", gamg.agg_nsmooths,
            "Smoothing steps for the prolongator: 1, or 0 for plain aggregation.");
  table.add("-pc_gamg_aggressive_coarsening", gamg.aggressive_coarsening, "all",
            "How many levels take aggregates from the square of the graph.");
  table.add("-pc_gamg_coarse_eq_limit", gamg.coarse_eq_limit, "100 to 250, by size",
            "Stops coarsening at this many rows, at most 2000.");
  table.add(
      "-pc_gamg_process_eq_limit", gamg.process_eq_limit, "200 on a CPU, 5000 on a GPU",
      "A coarse level with fewer rows a rank than this moves onto fewer ranks. With 0 none moves.");
  table.add("-pc_gamg_cpu_pin_coarse_grids", gamg.cpu_pin_coarse_grids,
            "Coarse levels below that limit are set up and applied on the host.");
  table.add("-pc_gamg_reuse_interpolation", gamg.reuse_interpolation,
            "A refresh keeps the prolongators' values as well as their patterns.");
  table.add("-pc_gamg_keep_patterns", gamg.keeps_patterns,
            "Keeps what a refresh needs from the first setup on, not from the first refresh on.");
  table.add(
      "-pc_gamg_esteig_ksp_max_it", gamg.lanczos_steps,
      "Lanczos steps that tighten each level's eigenvalue bound. With 0 the bound is the l1 sum.");
  table.add("-pc_mg_levels", gamg.max_levels, "The most levels, the finest included.");
  table.add_choice("-pc_mg_cycle_type", gamg.cycle_type, std::array{"v", "w"}, "The cycle.");
  table.add_choice(
      "-pc_mg_precision", gamg.precision, std::array{"single", "full"},
      "The precision of the cycle, and of CG's steps under it. Full is that of the matrix.");

  table.group("Levels");
  table.add_choice("-mg_levels_ksp_type", gamg.smoother,
                   std::array{"automatic", "chebyshev", "richardson"},
                   "The smoother. Automatic is Chebyshev if A is Hermitian, and otherwise damped "
                   "Richardson steps.");
  table.add("-mg_levels_ksp_max_it", gamg.smoother_steps, "by level",
            "Smoothing steps before and after each coarse correction, at most 16.");
  table.declare("-mg_levels_pc_type", "jacobi, pbjacobi, sor, ilu, bjacobi",
                preconditioner_names[static_cast<std::size_t>(gamg.smoother_pc.type)],
                "The smoother's preconditioner. Jacobi uses l1 row sums, and SOR is symmetric.",
                [&gamg](const std::string& word) { gamg.smoother_pc.type = smoother_named(word); });
  table.add("-mg_levels_pc_sor_omega", gamg.smoother_pc.sor_omega,
            "The smoother's relaxation factor.");
  table.add("-mg_levels_pc_factor_levels", gamg.smoother_pc.factor_levels,
            "The smoother's levels of fill.");
  table.add(
      "-mg_levels_ksp_chebyshev_esteig", gamg.chebyshev_esteig, "by degree",
      "a,b,c,d: Chebyshev damps eigenvalues from a min + b max to c min + d max, where min is "
      "taken as zero.");
  table.add_choice("-mg_coarse_pc_type", gamg.solves_coarsest, std::array{"jacobi", "lu"},
                   "The coarsest level's solver. A singular level gets the pseudo-inverse.");
}

void declare_composites(OptionTable& table, Options& options) {
  auto& split = options.fieldsplit;
  table.group("Field split");
  declare_only_choice(table, "-pc_fieldsplit_type", "schur", "The kind of split.");
  table.add_choice("-pc_fieldsplit_schur_fact_type", split.factor, schur_factor_names,
                   "The part of the block factorisation that is applied.");
  table.add_choice("-pc_fieldsplit_schur_precondition", split.complement,
                   std::array{"selfp", "a11"},
                   "What stands for the Schur complement: A11 - A10 diag(A00)^-1 A01, or A11.");
  table.add_choice("-fieldsplit_0_pc_type", split.velocity.type, preconditioner_names,
                   "The velocity block's preconditioner. GAMG takes the options above.");
  table.add("-fieldsplit_0_mat_block_size", split.velocity_block_size,
            "The velocities at a node, unless the matrix's own block size tells.");
  table.add_choice("-fieldsplit_1_pc_type", split.pressure.type, preconditioner_names,
                   "The Schur complement's preconditioner.");
  for (const char* name : {"-fieldsplit_0_ksp_type", "-fieldsplit_1_ksp_type"}) {
    declare_only_choice(table, name, "preonly", "The block's preconditioner is applied once.");
  }

  table.group("Schwarz");
  table.add("-pc_schwarz_subdomain_size", options.schwarz.subdomain_size,
            "The most unknowns in a subdomain, overlap included. Two nodes always fit.");
  table.add("-pc_schwarz_region_size", options.schwarz.region_size,
            "The most unknowns in a rank's region, and in the global level.");
}

void declare_hypre(OptionTable& table, Options::Hypre& hypre) {
  table.group("hypre");
  declare_only_choice(table, "-pc_hypre_type", "boomeramg", "hypre's method.");
  table.add("-pc_hypre_boomeramg_strong_threshold", hypre.strong_threshold,
            "A connection is strong at this share of the row's largest.");
  table.add("-pc_hypre_boomeramg_agg_nl", hypre.aggressive_levels,
            "How many levels are coarsened aggressively.");
}

void declare_device(OptionTable& table, Options& options) {
  table.group("Device");
  table.add_choice("-product_policy", options.product_policy,
                   std::array{"automatic", "device", "host"}, "Where GAMG's matrix products run.");
  for (const char* name : {"-matptap_backend_cpu", "-matmatmult_backend_cpu"}) {
    table.declare(name, "", "off", "The same as -product_policy host.",
                  [&options](const std::string& word) {
                    if (OptionTable::is_true(word)) options.product_policy = ProductPolicy::host;
                  });
  }
  table.add("-memory_budget", options.memory_budget, "what the device has free",
            "The most device memory that each rank's Context may hold, A, b and x included.");
  table.add("-use_gpu_aware_mpi", options.use_gpu_aware_mpi, "what the MPI library claims",
            "Whether to give MPI device memory during iterations, once a checked exchange has "
            "passed. Otherwise messages are staged through the host.");
  for (const std::string name : {"-mat_type", "-vec_type"}) {
    table.declare(name, "TEXT", "", "Ignored, with a note: the build fixes the back end.",
                  [&options, name](const std::string& word) {
                    options.notes.push_back(
                        detail::text(name, " ", word, " is ignored: the build fixes the back end"));
                  });
  }
}

template <class... Source>
Options parsed(const Source&... source) {
  Options options;
  OptionTable table;
  declare_options(table, options);
  table.parse(source...);
  options.validate();
  return options;
}

void require_range(const char* name, double value, double lowest, double highest = 1e308) {
  if (lowest <= value && value <= highest) return;
  throw Error(highest < 1e308
                  ? detail::text(name, " must be from ", lowest, " to ", highest, ", not ", value)
                  : detail::text(name, " must be at least ", lowest, ", not ", value));
}

void validate_methods(const Options::Krylov& ksp) {
  require_range("-ksp_fcg_mmax", ksp.fcg_mmax, 1, 10000);
  require_range("-ksp_chebyshev_esteig_steps", ksp.chebyshev_esteig_steps, 1, 1000);
  if (const auto& ends = ksp.chebyshev_eigenvalues) {
    if (ends->size() != 2 || !(0 <= ends->front() && ends->front() < ends->back())) {
      throw Error("-ksp_chebyshev_eigenvalues needs min,max with 0 <= min < max");
    }
  }
  if (ksp.chebyshev_esteig.size() != 4) throw Error("-ksp_chebyshev_esteig needs a,b,c,d");
  if (ksp.type == KrylovType::preonly && ksp.initial_guess_nonzero) {
    throw Error("-ksp_type preonly takes no first guess; use richardson with -ksp_max_it 1");
  }
}

void validate_one_level(const std::string& prefix, const Options::Preconditioner& pc) {
  require_range((prefix + "pc_factor_levels").c_str(), pc.factor_levels, 0);
  if (!(0 < pc.sor_omega && pc.sor_omega < 2)) {
    throw Error(detail::text(prefix, "pc_sor_omega must lie between 0 and 2, not ", pc.sor_omega));
  }
}

}  // namespace

void declare_options(OptionTable& table, Options& options) {
  declare_krylov(table, options.ksp);
  table.add("-log_view", options.log_view,
            "Prints the time, traffic and memory of each phase and level after each solve.");
  table.group("Preconditioner");
  table.add_choice("-pc_type", options.pc.type, preconditioner_names,
                   "Automatic is GAMG, and moves on to a stronger method if that stalls.");
  declare_one_level(table, options.pc);
  declare_gamg(table, options.gamg);
  declare_composites(table, options);
  declare_hypre(table, options.hypre);
  declare_device(table, options);
}

Options Options::parse(const std::string& text) { return parsed(text); }
Options Options::parse(int argc, const char* const* argv) { return parsed(argc, argv); }

void detail::validate_on_all_ranks(const Communicator& comm, Options options) {
  comm.collectively([&] { options.validate(); });
  if (comm.size() == 1) return;
  const std::set<std::string> free_to_differ{"-ksp_monitor", "-ksp_converged_reason", "-ksp_view",
                                             "-memory_budget", "-use_gpu_aware_mpi"};
  OptionTable table;
  declare_options(table, options);
  std::vector<Communicator::Setting> settings;
  for (const auto& [name, value] : table.values()) {
    const auto fingerprint = static_cast<std::uint32_t>(std::hash<std::string>{}(value));
    if (free_to_differ.count(name) == 0)
      settings.push_back({name, static_cast<double>(fingerprint)});
  }
  comm.require_equal(settings);
}

void Options::validate() const {
  validate_methods(ksp);
  validate_one_level("-", pc);
  for (const auto& inner : {fieldsplit.velocity, fieldsplit.pressure}) {
    validate_one_level("a field's -", inner);
    if (inner.type == PreconditionerType::fieldsplit) throw Error("a field cannot be split again");
  }
  require_range("-fieldsplit_0_mat_block_size", fieldsplit.velocity_block_size, 1);
  require_range("-pc_schwarz_subdomain_size", schwarz.subdomain_size, 2, 512);
  require_range("-pc_schwarz_region_size", schwarz.region_size, 1, 5000);
  validate_one_level("-mg_levels_", gamg.smoother_pc);
  require_range("-pc_hypre_boomeramg_strong_threshold", hypre.strong_threshold, 0, 1);
  require_range("-pc_hypre_boomeramg_agg_nl", hypre.aggressive_levels, 0);
  require_range("-ksp_rtol", ksp.rtol.value_or(0), 0, 1);
  require_range("-ksp_atol", ksp.atol, 0);
  require_range("-ksp_divtol", ksp.divtol, 1);
  require_range("-ksp_max_it", ksp.max_it, 0);
  require_range("-ksp_gmres_restart", ksp.gmres_restart, 1, 10000);
  require_range("-pc_gamg_relative_strength", gamg.relative_strength, 0, 1);
  require_range("-pc_gamg_threshold_scale", gamg.threshold_scale, 0);
  require_range("-pc_gamg_agg_nsmooths", gamg.agg_nsmooths, 0, 1);
  require_range("-pc_gamg_aggressive_coarsening", gamg.aggressive_coarsening.value_or(0), 0);
  require_range("-pc_gamg_coarse_eq_limit", gamg.coarse_eq_limit.value_or(1), 1,
                Gamg::most_dense_rows);
  require_range("-pc_gamg_process_eq_limit", gamg.process_eq_limit.value_or(0), 0);
  require_range("-pc_gamg_esteig_ksp_max_it", gamg.lanczos_steps, 0, 1000);
  require_range("-pc_mg_levels", gamg.max_levels, 1);
  require_range("-mg_levels_ksp_max_it", gamg.smoother_steps.value_or(1), 1, 16);
  if (const auto& bounds = gamg.chebyshev_esteig) {
    if (bounds->size() != 4 || !(0 <= (*bounds)[1] && (*bounds)[1] < (*bounds)[3])) {
      throw Error("-mg_levels_ksp_chebyshev_esteig needs a,b,c,d with 0 <= b < d");
    }
  }
}

}  // namespace cairn
