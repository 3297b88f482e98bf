// BoomerAMG and AMS, called directly, at the best settings known for each kind of problem.

#include "peers.hpp"

#if defined(CAIRN_WITH_HYPRE)

#include <HYPRE_lobpcg.h>

#include "../../lib/interop/hypre_system.hpp"
#include "../harness.hpp"

namespace cairn::bench {
namespace {

using detail::Owned;
constexpr bool is_on_gpu = detail::runs_on_gpu;

/// The numbers are those of hypre's manual.
struct Setting {
  int interpolation;
  bool is_aggressive = false;
  double threshold = 0.25;
  int entries_per_row = 4;
  bool uses_own_matrix_vector = false;
  /// Elimination fails on a singular matrix.
  bool relaxes_coarsest = false;
  /// On a GPU, the weight of Jacobi's method. Zero stands for l1 Jacobi, which blocks always get.
  double jacobi_weight = 0.85;
  int sweeps = 1;
  /// Whether a block's components are coarsened with no regard to each other.
  bool filters_functions = true;
  /// If not zero, the kind of AIR.
  int restriction = 0;

  std::string description() const {
    return detail::text("interpolation ", interpolation, ", threshold ", threshold,
                        is_aggressive ? ", aggressive" : "", jacobi_weight == 0 ? ", l1" : "",
                        sweeps > 1 ? ", two sweeps" : "", filters_functions ? "" : ", unfiltered",
                        restriction > 0 ? detail::text(", AIR ", restriction) : "");
  }
};

/// The best on most problems, and the only one for runs that are too long to try several.
Setting usual_setting(int block_size) {
  if (!is_on_gpu) return {6, block_size == 1, block_size > 1 ? 0.5 : 0.25};
  return block_size > 1 ? Setting{18, false, 0.1, 6} : Setting{14, true, 0.25, 4, true};
}

std::vector<Setting> settings_on_gpu(int block_size, bool is_symmetric) {
  if (block_size > 1) {
    return {usual_setting(block_size),
            {18, false, 0.25, 6},
            {.interpolation = 6, .threshold = 0.5, .filters_functions = false}};
  }
  std::vector<Setting> settings{
      {.interpolation = 18, .threshold = 0.5, .jacobi_weight = 0},
      {.interpolation = 18, .is_aggressive = true, .threshold = 0.5, .jacobi_weight = 0}};
  if (is_symmetric) {
    settings.insert(settings.end(), {usual_setting(block_size),
                                     {.interpolation = 18, .threshold = 0.5, .jacobi_weight = 0.7},
                                     {.interpolation = 6, .threshold = 0.5, .jacobi_weight = 0}});
    return settings;
  }
  settings.push_back({.interpolation = 6, .jacobi_weight = 0, .sweeps = 2});
  // With one-point interpolation, and Neumann series of the degrees 0 and 1.
  for (const int kind : {3, 4})
    settings.push_back(
        {.interpolation = 100, .jacobi_weight = 0, .sweeps = 2, .restriction = kind});
  return settings;
}

std::vector<Setting> settings_for(const Case& problem, int block_size, bool is_symmetric) {
  if (!is_on_gpu && block_size > 1) return {usual_setting(block_size), {6, false, 0.25}};
  if (!is_on_gpu) return {usual_setting(block_size), {6, true, 0.5}, {6, false, 0.5}};
  if (!problem.n) return settings_on_gpu(block_size, is_symmetric);
  constexpr int small = 64;
  if (problem.name == "poisson7" && problem.n > small) return {{6, true}};
  if (problem.name == "poisson7" || problem.name == "poisson27")
    return {{14, false, 0.25, 4, true}};
  if (problem.name == "stretched") return {{18, true, 0.5, 2}};
  if (problem.name == "convection") return {{14, false, 0.25, 3}};
  return {usual_setting(block_size)};
}

Owned<HYPRE_Solver> make_boomer_amg(const Setting& setting, int block_size) {
  HYPRE_Solver amg = nullptr;
  HYPRE_BoomerAMGCreate(&amg);
  HYPRE_BoomerAMGSetMaxIter(amg, 1);
  HYPRE_BoomerAMGSetTol(amg, 0);
  HYPRE_BoomerAMGSetInterpType(amg, setting.interpolation);
  HYPRE_BoomerAMGSetPMaxElmts(amg, setting.entries_per_row);
  HYPRE_BoomerAMGSetStrongThreshold(amg, setting.threshold);
  HYPRE_BoomerAMGSetAggNumLevels(amg, setting.is_aggressive ? 1 : 0);
  HYPRE_BoomerAMGSetNumFunctions(amg, block_size);
  // On a CPU the defaults are the best: HMIS and l1 Gauss-Seidel.
  if (is_on_gpu) {
    HYPRE_SetSpMVUseVendor(setting.uses_own_matrix_vector ? 0 : 1);
    HYPRE_BoomerAMGSetCoarsenType(amg, 8);
    HYPRE_BoomerAMGSetAggInterpType(amg, 8);
    HYPRE_BoomerAMGSetKeepTranspose(amg, 1);
    HYPRE_BoomerAMGSetModuleRAP2(amg, 1);
    HYPRE_BoomerAMGSetFilterFunctions(amg, block_size > 1 && setting.filters_functions ? 1 : 0);
    const bool is_l1 = block_size > 1 || setting.jacobi_weight == 0;
    HYPRE_BoomerAMGSetRelaxType(amg, is_l1 ? 18 : 7);
    HYPRE_BoomerAMGSetRelaxWt(amg, is_l1 ? 1 : setting.jacobi_weight);
    HYPRE_BoomerAMGSetNumSweeps(amg, setting.sweeps);
    HYPRE_BoomerAMGSetRestriction(amg, setting.restriction);
  }
  if (setting.relaxes_coarsest) HYPRE_BoomerAMGSetCycleRelaxType(amg, is_on_gpu ? 18 : 8, 3);
  return {amg, HYPRE_BoomerAMGDestroy};
}

/// A preconditioner with its calls, and what it refers to.
struct HyprePreconditioner {
  std::vector<std::unique_ptr<detail::HypreSystem>> inputs;
  Owned<HYPRE_Solver> solver;
  decltype(&HYPRE_BoomerAMGSetup) set_up = HYPRE_BoomerAMGSetup;
  decltype(&HYPRE_BoomerAMGSolve) apply = HYPRE_BoomerAMGSolve;
};

HyprePreconditioner make_ams(const Setting& setting, const detail::EdgeMesh<double>& mesh) {
  HYPRE_Solver ams = nullptr;
  HYPRE_AMSCreate(&ams);
  HyprePreconditioner made{{}, {ams, HYPRE_AMSDestroy}, HYPRE_AMSSetup, HYPRE_AMSSolve};
  const auto tangents = mesh.gradient.context().executor().download(mesh.tangents);
  std::array<HYPRE_ParVector, 3> components{};
  for (int d = 0; d < mesh.dimensions; ++d) {
    std::vector<double> component;
    for (Offset e = d; e < std::ssize(tangents); e += mesh.dimensions)
      component.push_back(tangents[e]);
    const auto& copy =
        made.inputs.emplace_back(std::make_unique<detail::HypreSystem>(mesh.gradient));
    copy->write_b(DistVector<double>(mesh.gradient.rows, component));
    components[d] = copy->b;
  }
  HYPRE_AMSSetDimension(ams, mesh.dimensions);
  HYPRE_AMSSetDiscreteGradient(ams, made.inputs.front()->a);
  HYPRE_AMSSetEdgeConstantVectors(ams, components[0], components[1], components[2]);
  HYPRE_AMSSetMaxIter(ams, 1);
  HYPRE_AMSSetTol(ams, 0);
  HYPRE_AMSSetPrintLevel(ams, 0);
  HYPRE_AMSSetSmoothingOptions(ams, is_on_gpu ? 1 : 2, 1, 1, 1);
  const int smoother = is_on_gpu ? 18 : 8;
  for (const auto set : {HYPRE_AMSSetAlphaAMGOptions, HYPRE_AMSSetBetaAMGOptions}) {
    set(ams, is_on_gpu ? 8 : 10, setting.is_aggressive && !is_on_gpu ? 1 : 0, smoother,
        setting.threshold, setting.interpolation, setting.entries_per_row);
  }
  HYPRE_AMSSetAlphaAMGCoarseRelaxType(ams, smoother);
  HYPRE_AMSSetBetaAMGCoarseRelaxType(ams, smoother);
  return made;
}

/// The calls of one of hypre's Krylov methods.
struct Method {
  decltype(&HYPRE_ParCSRPCGCreate) create;
  decltype(&HYPRE_ParCSRPCGDestroy) destroy;
  decltype(&HYPRE_ParCSRPCGSetTol) set_tolerance;
  decltype(&HYPRE_ParCSRPCGSetMaxIter) set_max_iterations;
  decltype(&HYPRE_ParCSRPCGSetPrecond) set_preconditioner;
  decltype(&HYPRE_ParCSRPCGSetup) set_up;
  decltype(&HYPRE_ParCSRPCGSolve) solve;
  decltype(&HYPRE_ParCSRPCGGetNumIterations) get_iterations;
};

constexpr Method cg{HYPRE_ParCSRPCGCreate,     HYPRE_ParCSRPCGDestroy,
                    HYPRE_ParCSRPCGSetTol,     HYPRE_ParCSRPCGSetMaxIter,
                    HYPRE_ParCSRPCGSetPrecond, HYPRE_ParCSRPCGSetup,
                    HYPRE_ParCSRPCGSolve,      HYPRE_ParCSRPCGGetNumIterations};
constexpr Method bicgstab{HYPRE_ParCSRBiCGSTABCreate,     HYPRE_ParCSRBiCGSTABDestroy,
                          HYPRE_ParCSRBiCGSTABSetTol,     HYPRE_ParCSRBiCGSTABSetMaxIter,
                          HYPRE_ParCSRBiCGSTABSetPrecond, HYPRE_ParCSRBiCGSTABSetup,
                          HYPRE_ParCSRBiCGSTABSolve,      HYPRE_ParCSRBiCGSTABGetNumIterations};

/// A Krylov method under BoomerAMG or AMS. It keeps the copy of the system that it was set up for.
class Krylov {
 public:
  Krylov(std::shared_ptr<const detail::HypreSystem> copy, const DistCsrMatrix<double>& matrix,
         bool is_symmetric, const Setting& setting)
      : copy_(std::move(copy)),
        method_(is_symmetric ? cg : bicgstab),
        preconditioner_(
            matrix.edge_mesh() != nullptr
                ? make_ams(setting, *matrix.edge_mesh())
                : HyprePreconditioner{{}, make_boomer_amg(setting, matrix.block_size())}),
        solver_(nullptr, method_.destroy) {
    HYPRE_Solver solver = nullptr;
    method_.create(MPI_COMM_WORLD, &solver);
    solver_.reset(solver);
    method_.set_tolerance(solver, tolerance);
    method_.set_preconditioner(solver, preconditioner_.apply, preconditioner_.set_up,
                               preconditioner_.solver.get());
    method_.set_max_iterations(solver, 2000);
    if (is_symmetric) HYPRE_ParCSRPCGSetTwoNorm(solver, 1);
  }

  void set_up() const { method_.set_up(solver_.get(), copy_->a, copy_->b, copy_->x); }

  /// Improves the x of `copy`, which holds `system` and may have other values than at setup.
  Run solve(const LinearSystem<>& system, const detail::HypreSystem& copy) const {
    Run run;
    run.solve_seconds = seconds_of(system.matrix.context(),
                                   [&] { method_.solve(solver_.get(), copy.a, copy.b, copy.x); });
    HYPRE_Int iterations = 0;
    method_.get_iterations(solver_.get(), &iterations);
    run.iterations = static_cast<int>(iterations);
    run.reason = detail::text("error flags ", HYPRE_GetError());
    HYPRE_ClearAllErrors();
    DistVector<double> solution(system.rhs.layout());
    copy.read_x(solution);
    run.relative_residual = true_residual(system, solution);
    return run;
  }

 private:
  std::shared_ptr<const detail::HypreSystem> copy_;
  Method method_;
  HyprePreconditioner preconditioner_;
  Owned<HYPRE_Solver> solver_;
};

/// With x = 0.
std::shared_ptr<const detail::HypreSystem> copy_of(const LinearSystem<>& system) {
#if defined(HYPRE_USING_GPU)
  HYPRE_DeviceInitialize();
  HYPRE_SetSpGemmUseVendor(0);
#endif
  auto copy = std::make_shared<const detail::HypreSystem>(system.matrix.split());
  copy->write_b(system.rhs);
  hypre_ParVectorSetConstantValues(copy->x, 0);
  return copy;
}

}  // namespace

std::optional<Run> run_tuned_hypre(const Case& problem, const LinearSystem<>& system,
                                   bool is_symmetric, int runs) {
  const detail::HypreCalls calls;
  const auto copy = copy_of(system);
  const auto settings = settings_for(problem, system.matrix.block_size(), is_symmetric);
  return best_setting(settings, runs, [&](const Setting& setting) {
    hypre_ParVectorSetConstantValues(copy->x, 0);
    const Krylov solver(copy, system.matrix, is_symmetric, setting);
    const double setup_seconds = seconds_of(system.matrix.context(), [&] { solver.set_up(); });
    Run run = solver.solve(system, *copy);
    run.setup_seconds = setup_seconds;
    run.setting = setting.description();
    return run;
  });
}

StepSolver hypre_for_steps(int interval) {
  return
      [interval, step = 0, solver = std::shared_ptr<Krylov>(),
       last = std::shared_ptr<const detail::HypreSystem>()](const LinearSystem<>& system) mutable {
        const detail::HypreCalls calls;
        const auto copy = copy_of(system);
        if (last) HYPRE_ParVectorCopy(last->x, copy->x);
        last = copy;
        double setup_seconds = 0;
        if (step++ % interval == 0) {
          const int block_size = system.matrix.block_size();
          Setting setting = usual_setting(block_size);
          setting.relaxes_coarsest = true;
          solver = std::make_shared<Krylov>(copy, system.matrix, true, setting);
          setup_seconds = seconds_of(system.matrix.context(), [&] { solver->set_up(); });
        }
        Run run = solver->solve(system, *copy);
        run.setup_seconds = setup_seconds;
        return run;
      };
}

std::optional<PeerModes> hypre_modes(const DistCsrMatrix<double>& matrix, int count,
                                     double relative_tolerance) {
  const detail::HypreCalls calls;
  const auto copy = copy_of({matrix, DistVector<double>(matrix.row_layout())});
  mv_InterfaceInterpreter vectors;
  HYPRE_MatvecFunctions products;
  HYPRE_ParCSRSetupInterpreter(&vectors);
  HYPRE_ParCSRSetupMatvec(&products);
  const std::unique_ptr<mv_MultiVector, decltype(&mv_MultiVectorDestroy)> x(
      mv_MultiVectorCreateFromSampleVector(&vectors, count, copy->x), mv_MultiVectorDestroy);
  mv_MultiVectorSetRandom(x.get(), 1 + matrix.context().comm().rank());

  const auto amg = make_boomer_amg(usual_setting(matrix.block_size()), matrix.block_size());
  HYPRE_Solver solver = nullptr;
  HYPRE_LOBPCGCreate(&vectors, &products, &solver);
  const Owned<HYPRE_Solver> owner(solver, HYPRE_LOBPCGDestroy);
  HYPRE_LOBPCGSetPrecond(solver, reinterpret_cast<HYPRE_PtrToSolverFcn>(HYPRE_BoomerAMGSolve),
                         reinterpret_cast<HYPRE_PtrToSolverFcn>(HYPRE_BoomerAMGSetup), amg.get());
  HYPRE_LOBPCGSetMaxIter(solver, 1000);
  HYPRE_LOBPCGSetTol(solver, 0);
  HYPRE_LOBPCGSetRTol(solver, relative_tolerance);
  HYPRE_LOBPCGSetPrintLevel(solver, 0);

  PeerModes modes{{}, std::vector<double>(static_cast<std::size_t>(count))};
  modes.run.setup_seconds = seconds_of(matrix.context(), [&] {
    HYPRE_LOBPCGSetup(solver, reinterpret_cast<HYPRE_Matrix>(copy->a),
                      reinterpret_cast<HYPRE_Vector>(copy->b),
                      reinterpret_cast<HYPRE_Vector>(copy->x));
  });
  modes.run.solve_seconds = seconds_of(
      matrix.context(), [&] { HYPRE_LOBPCGSolve(solver, nullptr, x.get(), modes.values.data()); });
  modes.run.iterations = static_cast<int>(HYPRE_LOBPCGIterations(solver));
  HYPRE_ClearAllErrors();
  return modes;
}

}  // namespace cairn::bench

#else

namespace cairn::bench {

std::optional<Run> run_tuned_hypre(const Case& /*problem*/, const LinearSystem<>& /*system*/,
                                   bool /*is_symmetric*/, int /*runs*/) {
  return std::nullopt;
}
StepSolver hypre_for_steps(int /*interval*/) { return {}; }
std::optional<PeerModes> hypre_modes(const DistCsrMatrix<double>& /*matrix*/, int /*count*/,
                                     double /*relative_tolerance*/) {
  return std::nullopt;
}

}  // namespace cairn::bench

#endif
