#pragma once

#include <petsc/private/kspimpl.h>

#include <cairn/solver.hpp>

#include "pc.hpp"

namespace cairn::petsc {

inline KSPConvergedReason reason_in_petsc(Reason reason) {
  switch (reason) {
    case Reason::converged_atol:
      return KSP_CONVERGED_ATOL;
    case Reason::converged_its:
      return KSP_CONVERGED_ITS;
    case Reason::diverged_its:
    case Reason::diverged_time_limit:
      return KSP_DIVERGED_ITS;
    case Reason::diverged_dtol:
      return KSP_DIVERGED_DTOL;
    case Reason::diverged_indefinite_pc:
      return KSP_DIVERGED_INDEFINITE_PC;
    case Reason::diverged_indefinite_mat:
      return KSP_DIVERGED_INDEFINITE_MAT;
    case Reason::diverged_nanorinf:
      return KSP_DIVERGED_NANORINF;
    case Reason::diverged_pc_failed:
      return KSP_DIVERGED_PC_FAILED;
    default:
      return is_converged(reason) ? KSP_CONVERGED_RTOL : KSP_DIVERGED_BREAKDOWN;
  }
}

/// A Mat with no entries, such as a shell or a differenced Jacobian.
inline FunctionOperator<double> as_function(const Layout& layout, Mat mat, bool is_transposed) {
  Vec from = nullptr;
  Vec to = nullptr;
  check(MatCreateVecs(mat, &from, &to));
  const std::array owners{on_exit([from] { return PetscObjectDereference(object(from)); }),
                          on_exit([to] { return PetscObjectDereference(object(to)); })};
  return {layout, [=, owners = owners](const Vector& x, Vector& y) {
            copy(x, from);
            check((is_transposed ? MatMultTranspose : MatMult)(mat, from, to));
            copy(to, y);
          }};
}

/// -ksp_type cairn: the whole Solver. Its PC is Cairn's too, and only holds the system.
class Ksp {
 public:
  explicit Ksp(KSP ksp) : ksp_(ksp) { own_pc(); }
  Ksp(const Ksp&) = delete;
  Ksp& operator=(const Ksp&) = delete;
  ~Ksp() { release_pc(); }

  template <class Items>
  void read_options(Items items) {
    own_pc();
    Settings::print_help(items, {}, true);
    if (settings_.read(object(ksp_))) reset();
  }

  /// The PC's setup comes next, and calls catch_up().
  void set_up() { own_pc(); }

  void solve() {
    const Solver<double>& solver = watched(catch_up());
    const detail::ScopedValue solving(is_solving_, true);
    LentVec b(solver.row_layout(), ksp_->vec_rhs, LentVec::read);
    LentVec x(solver.row_layout(), ksp_->vec_sol, LentVec::change);
    record({solver.solve(*b, *x)});
    x.give_back();
  }

  void solve_columns(Mat loads, Mat solutions) {
    const Solver<double>& solver = watched(catch_up());
    const detail::ScopedValue solving(is_solving_, true);
    // The columns of a dense Mat cannot be lent out together as Vecs.
    DistMultiVector<double> b = copy_columns(solver.row_layout(), loads);
    DistMultiVector<double> x = copy_columns(solver.row_layout(), solutions);
    record(solver.solve(b, x));
    copy_columns(x, solutions);
  }

  void build_solution(Vec place, Vec* solution) const {
    if (is_solving_) {
      throw Error(
          "x is not known before the solve ends; for the true residual at each iteration, use "
          "-cairn_ksp_monitor_true_residual");
    }
    if (place != nullptr) check(VecCopy(ksp_->vec_sol, place));
    if (solution != nullptr) *solution = place != nullptr ? place : ksp_->vec_sol;
  }

  void reset() { built_ = {}; }

  void view(PetscViewer viewer) const {
    view_lines(viewer, detail::text("builds: ", builds_, ", updates: ", updates_));
    for (const auto& built : built_) {
      if (built) view_lines(viewer, detail::text(built->solver));
    }
    view_lines(viewer, advice_);
  }

 private:
  /// What only a new Solver can take up.
  using Fixed = std::tuple<PetscReal, PetscReal, PetscReal, PetscInt, bool, int>;
  /// Which operators they are, how often each has changed, and which null space A has.
  using Versions = std::array<PetscInt64, 5>;

  struct Built {
    Solver<double> solver;
    Fixed fixed;
    Versions versions;
    bool is_watched = false;
  };

  Pc* held_pc() const {
    return pc_ != nullptr && is_of_type(pc_, "cairn") ? static_cast<Pc*>(pc_->data) : nullptr;
  }

  void release_pc() {
    if (Pc* pc = held_pc()) pc->leave_setup_to(nullptr);
    static_cast<void>(PCDestroy(&pc_));
  }

  /// The program may have put another PC there, or given this one another type.
  Pc& own_pc() {
    PC current = nullptr;
    check(KSPGetPC(ksp_, &current));
    if (current != pc_ || held_pc() == nullptr) {
      reset();
      release_pc();
      check(PetscObjectReference(object(current)));
      pc_ = current;
      check(PCSetType(pc_, "cairn"));
    }
    Pc& pc = *static_cast<Pc*>(pc_->data);
    if (!pc.has_other_setup()) pc.leave_setup_to([this] { catch_up(); });
    return pc;
  }

  Options options() const {
    Options options;
    options.ksp.rtol = ksp_->rtol;
    options.ksp.atol = ksp_->abstol;
    options.ksp.divtol = ksp_->divtol;
    options.ksp.max_it = static_cast<int>(std::min<PetscInt>(ksp_->max_it, INT_MAX));
    if (ksp_->normtype == KSP_NORM_NONE) options.ksp.norm_type = NormType::none;
    options = settings_.on_top_of(options);
    // Unless it is a guess, PETSc has filled x with zeros, and those are taken for none.
    options.ksp.initial_guess_nonzero = options.ksp.type != KrylovType::preonly;
    return options;
  }

  Versions versions() const {
    Versions seen{};
    for (std::size_t k = 0; Mat mat : {pc_->mat, pc_->pmat}) {
      check(PetscObjectGetId(object(mat), &seen[k++]));
      check(PetscObjectStateGet(object(mat), &seen[k++]));
    }
    MatNullSpace space = nullptr;
    check(MatGetNullSpace(pc_->mat, &space));
    if (space != nullptr) check(PetscObjectGetId(object(space), &seen.back()));
    return seen;
  }

  /// Collective. The solver for the system as it is now.
  Built& catch_up() {
    Pc& pc = own_pc();
    const bool is_transposed = ksp_->transpose_solve == PETSC_TRUE;
    std::optional<Built>& built = built_[is_transposed ? 1 : 0];
    const Fixed fixed{ksp_->rtol,
                      ksp_->abstol,
                      ksp_->divtol,
                      ksp_->max_it,
                      ksp_->normtype == KSP_NORM_NONE,
                      pc.coordinates_version()};
    if (built && built->fixed != fixed) built.reset();
    if (built && !built->solver.context().comm().any(built->versions != versions())) return *built;

    const Options chosen = options();
    const Context& context = pc.source().context_for(chosen);
    const Matrix p = pc.source().matrix(context, pc_->pmat, is_transposed);
    const auto take = [&](const auto& a) {
      if (built && p.row_layout() == built->solver.row_layout()) {
        built->solver.update(a, p, pc_->reusepreconditioner ? Reuse::keep : Reuse::automatic);
        built->versions = versions();
        ++updates_;
      } else {
        built.reset();
        built.emplace(Built{Solver<double>(a, p, chosen), fixed, versions()});
        ++builds_;
      }
    };
    PetscBool has_entries = PETSC_FALSE;
    check(MatHasOperation(pc_->mat, MATOP_GET_ROW, &has_entries));
    if (pc_->mat == pc_->pmat) {
      take(p);
    } else if (has_entries == PETSC_TRUE) {
      take(pc.source().matrix(context, pc_->mat, is_transposed));
    } else {
      take(as_function(p.row_layout(), pc_->mat, is_transposed));
    }
    return *built;
  }

  const Solver<double>& watched(Built& built) {
    const bool is_wanted = ksp_->numbermonitors > 0 || ksp_->res_hist != nullptr;
    if (is_wanted && !std::exchange(built.is_watched, true))
      built.solver.add_monitor([this](int iteration, double norm) { show(iteration, norm); });
    return built.solver;
  }

  /// PETSc has room for one result, so it gets the worst.
  void record(const std::vector<SolveResult>& results) {
    const SolveResult& worst = *std::ranges::max_element(results, {}, [](const SolveResult& each) {
      return std::pair(!each.converged(), each.iterations);
    });
    ksp_->its = worst.iterations;
    ksp_->rnorm = worst.residual_norm;
    ksp_->reason = reason_in_petsc(worst.reason);
    advice_ = worst.advice;
  }

  void show(int iteration, double norm) const {
    ksp_->its = iteration;
    ksp_->rnorm = norm;
    check(KSPLogResidualHistory(ksp_, norm));
    check(KSPMonitor(ksp_, iteration, norm));
  }

  KSP ksp_;
  /// With a reference of its own.
  PC pc_ = nullptr;
  Settings settings_;
  /// For A, and for its transpose.
  std::array<std::optional<Built>, 2> built_;
  bool is_solving_ = false;
  std::string advice_;
  int builds_ = 0;
  int updates_ = 0;
};

}  // namespace cairn::petsc
