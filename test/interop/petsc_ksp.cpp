// A PETSc program that knows nothing of Cairn. It is run with -dll_append and -ksp_type cairn.

#include "lattice.hpp"

namespace {

PetscErrorCode count_call(KSP /*ksp*/, PetscInt /*iteration*/, PetscReal /*norm*/, void* calls) {
  ++*static_cast<PetscInt*>(calls);
  return PETSC_SUCCESS;
}

// PETSc's own figure for the last solve.
PetscErrorCode relative_residual(KSP ksp, PetscReal* relative) {
  PetscFunctionBeginUser;
  Vec b = nullptr;
  Vec r = nullptr;
  PetscReal size = 0;
  PetscCall(KSPGetRhs(ksp, &b));
  PetscCall(VecNorm(b, NORM_2, &size));
  PetscCall(KSPBuildResidual(ksp, nullptr, nullptr, &r));
  PetscCall(VecNorm(r, NORM_2, relative));
  *relative /= size;
  PetscCall(VecDestroy(&r));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode test_changes(KSP ksp, Mat a, std::vector<PetscReal>& coordinates, PetscInt plain) {
  PetscFunctionBeginUser;
  PC pc = nullptr;
  PetscInt iterations = 0;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(
      PCSetCoordinates(pc, 2, static_cast<PetscInt>(coordinates.size() / 2), coordinates.data()));
  PetscCall(solve(ksp, a, &iterations));
  EXPECT(iterations < plain);
  PetscCall(expect_in_view(ksp, "builds: 2, updates: 0"));

  for (const PetscBool keeps : {PETSC_TRUE, PETSC_FALSE}) {
    PetscCall(KSPSetReusePreconditioner(ksp, keeps));
    PetscCall(MatShift(a, 0.01));
    PetscCall(solve(ksp, a, &iterations));
  }
  PetscCall(solve(ksp, a, &iterations));
  PetscCall(expect_in_view(ksp, "builds: 2, updates: 2"));

  PetscCall(PCSetType(pc, PCNONE));
  PetscCall(solve(ksp, a, &iterations));
  EXPECT(iterations < 2 * plain);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode test_stopping(KSP ksp, Vec b, Vec x) {
  PetscFunctionBeginUser;
  PetscInt iterations = 0;
  PetscInt calls = 0;
  PetscReal relative = 0;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  PetscCall(KSPMonitorSet(ksp, count_call, &calls, nullptr));
  PetscCall(KSPSetTolerances(ksp, 1e-3, 0, 1e5, 500));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(relative_residual(ksp, &relative));
  EXPECT(reason == KSP_CONVERGED_RTOL && relative > 1e-6 && relative <= 1e-3);
  EXPECT(calls == iterations + 1);
  PetscCall(KSPMonitorCancel(ksp));

  PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  EXPECT(iterations == 0);
  PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_FALSE));

  PetscCall(KSPSetTolerances(ksp, 1e-10, 0, 1e5, 2));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  EXPECT(reason == KSP_DIVERGED_ITS);
  PetscCall(KSPSetTolerances(ksp, 1e-10, 0, 1e5, 500));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode test_columns(KSP ksp, Mat a) {
  PetscFunctionBeginUser;
  Mat exact = nullptr;
  Mat b = nullptr;
  Mat x = nullptr;
  PetscInt rows = 0;
  PetscReal error = 0;
  PetscCall(MatGetLocalSize(a, &rows, nullptr));
  PetscCall(
      MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DETERMINE, 4, nullptr, &exact));
  PetscCall(MatSetRandom(exact, nullptr));
  PetscCall(MatMatMult(a, exact, MAT_INITIAL_MATRIX, 1, &b));
  PetscCall(MatDuplicate(exact, MAT_DO_NOT_COPY_VALUES, &x));
  PetscCall(KSPMatSolve(ksp, b, x));
  PetscCall(MatAXPY(x, -1, exact, SAME_NONZERO_PATTERN));
  PetscCall(MatNorm(x, NORM_INFINITY, &error));
  EXPECT(error < 1e-6);
  for (Mat* each : {&exact, &b, &x}) PetscCall(MatDestroy(each));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A is twice the matrix that the preconditioner is built from, first with entries and then without.
PetscErrorCode test_two_operators(KSP ksp, Mat p) {
  PetscFunctionBeginUser;
  Mat a = nullptr;
  Mat product = nullptr;
  PetscInt iterations = 0;
  PetscCall(MatDuplicate(p, MAT_COPY_VALUES, &a));
  PetscCall(MatScale(a, 2));
  PetscCall(MatCreateComposite(PETSC_COMM_WORLD, 1, &a, &product));
  for (Mat each : {a, product}) {
    PetscCall(KSPSetOperators(ksp, each, p));
    PetscCall(solve(ksp, each, &iterations));
  }
  PetscCall(KSPSetOperators(ksp, p, p));
  PetscCall(MatDestroy(&product));
  PetscCall(MatDestroy(&a));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode test_unsymmetric(KSP ksp, Mat a, Vec b, Vec x) {
  PetscFunctionBeginUser;
  PetscInt iterations = 0;
  PetscReal error = 0;
  PetscCall(tilt(a));
  PetscCall(solve(ksp, a, &iterations));
  PetscCall(expect_in_view(ksp, "bcgs"));
  PetscCall(VecSet(x, 1));
  PetscCall(MatMultTranspose(a, x, b));
  PetscCall(KSPSolveTranspose(ksp, b, x));
  PetscCall(VecShift(x, -1));
  PetscCall(VecNorm(x, NORM_INFINITY, &error));
  EXPECT(error < 1e-6);

  PetscCall(PetscOptionsSetValue(nullptr, "-cairn_ksp_type", "gmres"));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(solve(ksp, a, &iterations));
  PetscCall(expect_in_view(ksp, "gmres"));
  PetscCall(PetscOptionsSetValue(nullptr, "-cairn_memory_budget", "1K"));
  PetscCall(KSPSetFromOptions(ksp));
  EXPECT(fails([&] { return KSPSolve(ksp, b, x); }));
  PetscCall(PetscOptionsClearValue(nullptr, "-cairn_memory_budget"));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(solve(ksp, a, &iterations));

  // The PC stays, and now works for PETSc's method.
  PetscCall(KSPSetType(ksp, KSPFGMRES));
  PetscCall(solve(ksp, a, &iterations));
  PetscCall(expect_in_view(ksp, "builds: 1, refreshes: 0"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Curl curl + mass on a square grid. Edge 2 v + d leaves vertex v along axis d; those that would
// leave the grid are fixed.
[[maybe_unused]] PetscErrorCode test_edge_elements() {
  PetscFunctionBeginUser;
  constexpr PetscInt n = 30;
  PetscInt vertices = PETSC_DECIDE;
  PetscInt all = n * n;
  PetscInt first = 0;
  Mat a = nullptr;
  Mat gradient = nullptr;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &vertices, &all));
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, nullptr, 1, 2 * vertices, 2 * vertices, 2 * all,
                                 2 * all, &a));
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, nullptr, 1, 2 * vertices, vertices, 2 * all, all,
                                 &gradient));
  PetscCall(MatGetOwnershipRange(a, &first, nullptr));
  std::vector<PetscReal> coordinates;
  for (PetscInt edge = first; edge < first + 2 * vertices; ++edge) {
    const PetscInt v = edge / 2;
    coordinates.push_back(static_cast<PetscReal>(edge % 2 == 0 ? v % n : v / n));
    const bool is_fixed = coordinates.back() == n - 1;
    PetscCall(MatSetValue(a, edge, edge, is_fixed ? 1 : 1e-2, ADD_VALUES));
    if (is_fixed) continue;
    PetscCall(MatSetValue(gradient, edge, v, -1, ADD_VALUES));
    PetscCall(MatSetValue(gradient, edge, v + (edge % 2 == 0 ? 1 : n), 1, ADD_VALUES));
    if (edge % 2 == 1 || v / n == n - 1) continue;
    const std::array around{edge, edge + 3, edge + 2 * n, edge + 1};
    for (int k = 0; k < 16; ++k)
      PetscCall(
          MatSetValue(a, around[k / 4], around[k % 4], k / 8 == k % 4 / 2 ? 1 : -1, ADD_VALUES));
  }
  for (Mat each : {a, gradient}) {
    PetscCall(MatAssemblyBegin(each, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(each, MAT_FINAL_ASSEMBLY));
  }
  KSP ksp = nullptr;
  PC pc = nullptr;
  PetscInt iterations = 0;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetTolerances(ksp, 1e-10, 0, 1e5, 40));
  PetscCall(KSPSetOperators(ksp, a, a));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCHYPRESetDiscreteGradient(pc, gradient));
  PetscCall(PCSetCoordinates(pc, 2, vertices, coordinates.data()));
  PetscCall(solve(ksp, a, &iterations));
  PetscCall(expect_in_view(ksp, "ams"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&gradient));
  PetscCall(MatDestroy(&a));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  Mat a = nullptr;
  KSP ksp = nullptr;
  Vec b = nullptr;
  Vec x = nullptr;
  PetscInt plain = 0;
  std::vector<PetscReal> coordinates;
  PetscCall(make_lattice(MATAIJ, &a, coordinates));
  PetscCall(MatCreateVecs(a, &x, &b));
  PetscCall(VecSetRandom(b, nullptr));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetTolerances(ksp, 1e-10, 0, 1e5, 500));
  PetscCall(KSPSetOperators(ksp, a, a));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(solve(ksp, a, &plain));
  if (!is_asked("-once")) {
    PetscCall(test_changes(ksp, a, coordinates, plain));
    PetscCall(test_columns(ksp, a));
    PetscCall(test_stopping(ksp, b, x));
    PetscCall(test_two_operators(ksp, a));
#if defined(PETSC_HAVE_HYPRE)
    PetscCall(test_edge_elements());
#endif
    PetscCall(test_unsymmetric(ksp, a, b, x));
  }
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&a));
  PetscCall(PetscFinalize());
  return 0;
}
