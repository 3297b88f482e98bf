#pragma once

#include <array>
#include <cairn/core/option_table.hpp>
#include <cairn/core/product_policy.hpp>
#include <optional>
#include <string>
#include <vector>

namespace cairn {

enum class KrylovType {
  automatic,
  cg,
  gmres,
  fgmres,
  bcgs,
  pipecg,
  fcg,
  minres,
  richardson,
  chebyshev,
  preonly
};
inline constexpr std::array krylov_names{"automatic",  "cg",        "gmres",  "fgmres",
                                         "bcgs",       "pipecg",    "fcg",    "minres",
                                         "richardson", "chebyshev", "preonly"};

enum class PreconditionerType {
  automatic,
  gamg,
  jacobi,
  lu,
  none,
  pbjacobi,
  sor,
  ilu,
  bjacobi,
  hypre,
  fieldsplit,
  schwarz
};
inline constexpr std::array preconditioner_names{"automatic", "gamg",     "jacobi",     "lu",
                                                 "none",      "pbjacobi", "sor",        "ilu",
                                                 "bjacobi",   "hypre",    "fieldsplit", "schwarz"};

enum class SorSweep { symmetric, forward, backward };
inline constexpr std::array sor_sweep_names{"symmetric", "forward", "backward"};
enum class SorOrdering { automatic, natural, multicolor };

enum class SchurFactor { diag, lower, upper, full };
inline constexpr std::array schur_factor_names{"diag", "lower", "upper", "full"};
enum class SchurComplement { selfp, a11 };

/// The norm that the stopping test looks at. `both` is the true residual, as it is and divided by
/// A's diagonal; the others are PETSc's.
enum class NormType { both, unpreconditioned, preconditioned, natural, none };

enum class CycleType { v, w };
enum class SmootherType { automatic, chebyshev, richardson };
enum class CyclePrecision { single, full };

/// Everything that can be set on a Solver. docs/options.md describes each field under the name in
/// declare_options().
struct Options {
  struct Krylov {
    KrylovType type = KrylovType::automatic;
    std::optional<double> rtol;
    double atol = 0;
    double divtol = 1e5;
    int max_it = 10000;
    int gmres_restart = 30;
    int fcg_mmax = 1;
    double richardson_scale = 1;
    std::optional<std::vector<double>> chebyshev_eigenvalues;
    std::vector<double> chebyshev_esteig{0.9, 0, 0, 1.1};
    int chebyshev_esteig_steps = 10;
    NormType norm_type = NormType::both;
    bool initial_guess_nonzero = false;
    bool constant_null_space = false;
    bool error_if_not_converged = false;
    bool monitor = false;
    bool monitor_true_residual = false;
    bool converged_reason = false;
    bool view = false;
  } ksp;

  struct Preconditioner {
    PreconditionerType type = PreconditionerType::automatic;
    double sor_omega = 1;
    SorSweep sor_sweep = SorSweep::symmetric;
    SorOrdering sor_ordering = SorOrdering::automatic;
    int factor_levels = 0;
  } pc;

  struct Gamg {
    /// No level larger than this is inverted as a dense matrix.
    static constexpr int most_dense_rows = 2000;

    std::optional<double> threshold;
    double threshold_scale = 1;
    double relative_strength = 0.3;
    int agg_nsmooths = 1;
    std::optional<int> aggressive_coarsening;
    std::optional<int> coarse_eq_limit;
    std::optional<int> process_eq_limit;
    bool cpu_pin_coarse_grids = false;
    bool reuse_interpolation = false;
    bool keeps_patterns = false;
    int lanczos_steps = 10;
    int max_levels = 25;
    CycleType cycle_type = CycleType::v;
    CyclePrecision precision = CyclePrecision::single;
    SmootherType smoother = SmootherType::automatic;
    Preconditioner smoother_pc{PreconditionerType::jacobi};
    std::optional<int> smoother_steps;

    std::optional<std::vector<double>> chebyshev_esteig;
    bool solves_coarsest = true;
  } gamg;

  struct Hypre {
    double strong_threshold = 0.25;
    int aggressive_levels = 0;
  } hypre;

  struct FieldSplit {
    SchurFactor factor = SchurFactor::upper;
    SchurComplement complement = SchurComplement::selfp;
    Preconditioner velocity{PreconditionerType::gamg};
    Preconditioner pressure{PreconditionerType::jacobi};
    int velocity_block_size = 1;
    /// This rank's pressures, by global row. If no rank lists any, they are found by their
    /// diagonal.
    std::vector<std::int64_t> pressure_rows;
  } fieldsplit;

  struct Schwarz {
    int subdomain_size = 32;
    int region_size = 1000;
  } schwarz;

  ProductPolicy product_policy = ProductPolicy::automatic;
  std::optional<Bytes> memory_budget;
  std::optional<bool> use_gpu_aware_mpi;
  bool log_view = false;

  /// Remarks on options that were accepted but have no effect. A Solver's view shows them.
  std::vector<std::string> notes;

  /// Throw Error for an unknown option or a bad value. Neither communicates.
  static Options parse(const std::string& text);
  static Options parse(int argc, const char* const* argv);

  /// Throws Error if a value is out of range.
  void validate() const;
};

/// Adds every field of `options` to the table.
void declare_options(OptionTable& table, Options& options);

class Communicator;

namespace detail {

/// Collective. Throws if a value is out of range, or if the ranks differ in one that they act on
/// together.
void validate_on_all_ranks(const Communicator& comm, Options options);

}  // namespace detail

}  // namespace cairn
