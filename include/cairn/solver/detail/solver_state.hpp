#pragma once

#include <cairn/solver/detail/checkpoint.hpp>
#include <cairn/solver/detail/halo_route.hpp>
#include <cairn/solver/detail/iteration.hpp>
#include <cairn/solver/detail/operators.hpp>
#include <cairn/solver/detail/panel_solve.hpp>
#include <cairn/solver/detail/projected_guess.hpp>
#include <cairn/solver/detail/reuse_policy.hpp>
#include <cairn/solver/detail/solver_log.hpp>
#include <cairn/solver/detail/strategy.hpp>
#include <cairn/solver/make_preconditioner.hpp>

namespace cairn::detail {

/// What a Solver is: a system, the strategy for it, and the configuration that is set up now. All
/// calls but the accessors are collective.
template <class Scalar, class Device>
class SolverState {
 public:
  using Vector = DistVector<Scalar, Device>;
  using MultiVector = DistMultiVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;
  using Given = Operators<Scalar, Device>;

  SolverState(const Given& operators, Options options);

  void update(const Given& operators, Reuse reuse);

  /// A solve that `is_inner` to another starts from zero, and keeps whatever its iterations allow.
  SolveResult solve(const Vector& b, Vector& x, bool is_inner);
  std::vector<SolveResult> solve(const MultiVector& b, MultiVector& x);

  const Given& operators() const { return operators_; }
  const SolverReport& report() const { return report_; }
  void clear_monitors() { monitors_.clear(); }
  void add_monitor(Monitor monitor) { monitors_.push_back(std::move(monitor)); }
  void set_interrupt(std::function<void()> interrupt) { interrupt_ = std::move(interrupt); }

 private:
  using Problem = typename Iteration<Scalar, Device>::Problem;

  /// How one configuration ended.
  struct Attempt {
    Reason reason;
    Diagnosis diagnosis;
    /// Of the x that it left.
    Norms sizes;
  };

  const Context& context() const { return operators_.layout().context(); }
  const Communicator& comm() const { return context().comm(); }
  const Matrix* matrix() const { return operators_.source_matrix(); }
  /// The preconditioner, whether built or given, unless that is some other operator.
  const Preconditioner<Scalar, Device>* known_preconditioner() const {
    return preconditioner_ ? preconditioner_.get() : operators_.source_preconditioner();
  }
  bool is_finite() const { return system_.facts().is_finite && source_facts_.is_finite; }

  // Setup.
  void set_operators(const Given& operators, Reuse reuse);
  void take_operators(const Given& operators, Reuse reuse);
  Reuse automatic_reuse(bool has_new_penalties);
  void examine_system();
  void set_up();
  void set_up_iteration();
  std::vector<std::string> remarks() const;
  void write_report();
  bool catch_up();

  // Solving.
  PerColumn<HeadStart> start_panel(const MultiVector& b, MultiVector& x, int first,
                                   bool is_watched);
  SolveResult solve_one(const Vector& b, Vector& x, bool is_watched, bool is_inner,
                        HeadStart head_start);
  bool take_guess(const Problem& problem, bool is_inner);
  SolveResult iterate(const Problem& problem, bool has_guess, bool is_inner, HeadStart head_start);
  double work_of(double iterations) const;
  Attempt try_configuration(const Problem& problem, Progress& progress, bool is_inner);
  Reason run_on_trusted_route(const Problem& problem, Progress& progress);
  double lu_cost();
  bool can_adapt() const;
  bool adapt(const Progress& progress);
  bool move_on(Reason reason, const Progress& progress);
  Monitor joined_monitors() const;
  void poll() const;
  void finish(const std::vector<SolveResult>& results);

  Options options_;
  Given operators_;
  System<Scalar, Device> system_;
  MatrixFacts source_facts_;
  /// Of the values that were examined.
  typename Given::Checksums checksums_{};
  /// What the preconditioner was built as, and the values that it was built from or refreshed with.
  struct {
    std::string type;
    int max_levels = 0;
    std::uint64_t checksum = 0;
  } built_;
  /// Whether those differ from the present ones.
  bool is_stale_ = false;
  /// Whether modes had to be found, so that each new preconditioner looks for them at once.
  bool has_adapted_ = false;
  Strategy strategy_;
  std::size_t current_ = 0;
  /// In iterations: what LU would cost, once that has been asked, and what it may cost to be next.
  std::optional<double> lu_cost_;
  double lu_allowance_ = 0;
  std::shared_ptr<Preconditioner<Scalar, Device>> preconditioner_;
  /// Unset after a failure. The next solve then sets up whatever is missing.
  std::optional<Iteration<Scalar, Device>> iteration_;
  Checkpoint<Scalar, Device> checkpoint_;
  std::optional<ProjectedGuess<Scalar, Device>> guess_;
  ReusePolicy reuse_policy_;
  /// Whether the last update left the choice to that.
  bool is_reuse_automatic_ = false;
  std::vector<Monitor> monitors_;
  std::function<void()> interrupt_;
  /// Whether any rank has one, in the present solve.
  bool is_interruptible_ = false;
  HaloRoute route_;
  SolverLog log_;
  SolverReport report_;
};

}  // namespace cairn::detail

#include <cairn/solver/detail/solver_setup.hpp>
#include <cairn/solver/detail/solver_solve.hpp>

CAIRN_EXTERN(cairn::detail::SolverState, cairn::DefaultDevice)
