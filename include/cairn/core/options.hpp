#pragma once

#include <algorithm>
#include <any>
#include <array>
#include <cairn/core/option_table.hpp>
#include <cairn/core/product_policy.hpp>
#include <map>
#include <optional>
#include <string>
#include <typeindex>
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

/// The names of Cairn's own preconditioners. register_preconditioner() adds to them.
struct PreconditionerType {
  static constexpr const char* automatic = "automatic";
  static constexpr const char* gamg = "gamg";
  static constexpr const char* jacobi = "jacobi";
  static constexpr const char* lu = "lu";
  static constexpr const char* none = "none";
  static constexpr const char* pbjacobi = "pbjacobi";
  static constexpr const char* sor = "sor";
  static constexpr const char* ilu = "ilu";
  static constexpr const char* dilu = "dilu";
  static constexpr const char* bjacobi = "bjacobi";
  static constexpr const char* hypre = "hypre";
  static constexpr const char* fieldsplit = "fieldsplit";
  static constexpr const char* schwarz = "schwarz";
  static constexpr const char* ams = "ams";
  static constexpr const char* shifted_laplacian = "shifted_laplacian";
  static constexpr const char* green = "green";
  static constexpr std::array all{
      automatic, gamg,  jacobi,     lu,      none, pbjacobi,          sor,  ilu, dilu,
      bjacobi,   hypre, fieldsplit, schwarz, ams,  shifted_laplacian, green};
};

enum class SorSweep { symmetric, forward, backward };
inline constexpr std::array sor_sweep_names{"symmetric", "forward", "backward"};
enum class SorOrdering { automatic, natural, multicolor };

enum class SplitType { schur, additive, multiplicative, symmetric_multiplicative };
inline constexpr std::array split_type_names{"schur", "additive", "multiplicative",
                                             "symmetric_multiplicative"};
enum class SchurFactor { diag, lower, upper, full };
inline constexpr std::array schur_factor_names{"diag", "lower", "upper", "full"};
enum class SchurComplement { selfp, a11, lsc, bfbt, automatic };

/// The norm that the stopping test looks at. `both` is the true residual, as it is and divided by
/// A's diagonal; the others are PETSc's.
enum class NormType { both, unpreconditioned, preconditioned, natural, none };

enum class GuessType { none, fischer };

enum class CycleType { v, w };
enum class SmootherType { automatic, chebyshev, richardson };
enum class CyclePrecision { single, full };

/// Everything that can be set on a Solver or an EigenSolver. Each declare() gives its fields their
/// names, ranges and meanings, which docs/options.md lists; it is defined beside the component that
/// reads them.
struct Options {
  struct Krylov {
    KrylovType type = KrylovType::automatic;
    std::optional<double> rtol;
    double atol = 0;
    double divtol = 1e5;
    int max_it = 10000;
    std::optional<double> time_limit = {};
    int gmres_restart = 30;
    int fcg_mmax = 1;
    double richardson_scale = 1;
    std::optional<std::vector<double>> chebyshev_eigenvalues = {};
    std::vector<double> chebyshev_esteig{0.9, 0, 0, 1.1};
    int chebyshev_esteig_steps = 10;
    NormType norm_type = NormType::both;
    bool initial_guess_nonzero = false;
    GuessType guess_type = GuessType::none;
    bool constant_null_space = false;
    bool error_if_not_converged = false;
    bool monitor = false;
    bool monitor_true_residual = false;
    bool progress = false;
    bool converged_reason = false;
    bool view = false;

    void declare(OptionTable& table);
    void declare_inner(OptionTable& table);
  } ksp;

  /// For an EigenSolver.
  struct Eigen {
    int nev = 1;
    std::optional<double> tol;
    int max_it = 1000;
    bool monitor = false;
    bool view = false;

    void declare(OptionTable& table);
  } eps;

  struct Preconditioner {
    std::string type = PreconditionerType::automatic;
    double sor_omega = 1;
    SorSweep sor_sweep = SorSweep::symmetric;
    SorOrdering sor_ordering = SorOrdering::automatic;
    int factor_levels = 0;
    int factor_sweeps = 0;
    /// For a field of a split: the Krylov method around its preconditioner.
    Krylov inner{.type = KrylovType::preonly, .rtol = 1e-5, .max_it = 100};
    /// All that was given as text under this preconditioner's prefix, without the prefix.
    std::vector<OptionTable::Setting> settings = {};
    std::map<std::type_index, std::any> registered_options = {};

    /// Whether any option of the multigrid was given.
    bool names_levels() const;
    bool was_given(const std::string& name) const {
      return std::ranges::any_of(settings, [&](const auto& each) { return each.name == name; });
    }

    /// The options of a registered preconditioner, whose type is `Own`.
    template <class Own>
    Own& of() {
      return std::any_cast<Own&>(registered_options.try_emplace(typeid(Own), Own{}).first->second);
    }

    void declare(OptionTable& table);
  } pc;

  struct Gamg {
    /// No level larger than this is inverted as a dense matrix.
    static constexpr int most_dense_rows = 2000;

    std::optional<double> threshold;
    /// For the levels below the first, as far as they go.
    std::vector<double> coarse_thresholds;
    double threshold_scale = 1;
    double relative_strength = 0.3;
    int agg_nsmooths = 1;
    std::optional<int> aggressive_coarsening;
    std::optional<int> coarse_eq_limit;
    std::optional<int> process_eq_limit;
    bool cpu_pin_coarse_grids = false;
    bool reuse_interpolation = false;
    bool keeps_patterns = false;
    std::optional<int> lanczos_steps;
    int max_levels = 25;
    CycleType cycle_type = CycleType::v;
    CyclePrecision precision = CyclePrecision::single;
    SmootherType smoother = SmootherType::automatic;
    Preconditioner smoother_pc{PreconditionerType::jacobi};
    std::optional<int> smoother_steps;

    std::optional<std::vector<double>> chebyshev_esteig;
    bool solves_coarsest = true;

    void declare_aggregation(OptionTable& table);
    void declare_levels(OptionTable& table);
  } gamg;

  struct Hypre {
    double strong_threshold = 0.25;
    int aggressive_levels = 0;

    void declare(OptionTable& table);
  } hypre;

  struct FieldSplit {
    static constexpr int most_fields = 6;

    SplitType type = SplitType::schur;
    SchurFactor factor = SchurFactor::upper;
    SchurComplement complement = SchurComplement::automatic;
    /// In a saddle point, the velocities come first and the pressures second.
    std::array<Preconditioner, most_fields> fields{{{PreconditionerType::gamg}}};
    std::optional<int> block_size;
    /// The unknowns of a node that each field takes.
    std::array<std::optional<std::vector<double>>, most_fields> components;
    int velocity_block_size = 1;
    /// This rank's pressures, by global row. If no rank lists any, they are found by their
    /// diagonal.
    std::vector<std::int64_t> pressure_rows;
    /// In place of all these, the field of each of this rank's rows.
    std::vector<int> field_of_row;

    void declare(OptionTable& table);
  } fieldsplit;

  struct Schwarz {
    int subdomain_size = 32;
    int region_size = 1000;

    void declare(OptionTable& table);
  } schwarz;

  ProductPolicy product_policy = ProductPolicy::automatic;
  std::optional<Bytes> memory_budget;
  std::optional<bool> use_gpu_aware_mpi;
  bool log_view = false;

  /// Remarks for a Solver's view.
  std::vector<std::string> notes;

  /// What register_preconditioner() has added.
  struct Registered {
    std::string name;
    std::function<void(OptionTable&, Preconditioner&)> declare;
    std::any make;
  };
  std::vector<Registered> registered;

  /// Throw Error for an unknown option or a bad value. None communicates. parse() starts from the
  /// defaults, and read() from what is there.
  static Options parse(const std::string& text);
  static Options parse(int argc, const char* const* argv);
  void read(const std::string& text);
  void read(int argc, const char* const* argv);

  /// Throws Error if a value is out of range.
  void validate() const;
  /// `notes`, and a line for each option given as text that has no effect on the chosen methods.
  /// `chosen` is what an automatic preconditioner has become.
  std::vector<std::string> remarks(bool is_eigenproblem = false,
                                   const std::string& chosen = "") const;

  /// The options of a smoother or of a field's preconditioner: `inner`, which is the member for it,
  /// and for the rest those of this object, unless they were given with its prefix.
  Options nested(const Preconditioner& inner) const;
};

/// Adds every field of `options` to the table.
void declare_options(OptionTable& table, Options& options);

class Communicator;

namespace detail {

/// Collective. Throws if a value is out of range, or if the ranks differ in one that they act on
/// together.
void validate_on_all_ranks(const Communicator& comm, const Options& options);

}  // namespace detail

}  // namespace cairn
