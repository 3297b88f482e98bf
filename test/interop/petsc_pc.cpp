// A PETSc program that knows nothing of Cairn. It is run with -dll_append and -pc_type cairn.

#include <petscdmshell.h>

#include "lattice.hpp"

namespace {

// As PETSc's elasticity tutorials do.
PetscErrorCode attach_to_field(Mat a, MatNullSpace modes) {
  PetscFunctionBeginUser;
  DM mesh = nullptr;
  PetscObject field = nullptr;
  PetscCall(DMShellCreate(PETSC_COMM_WORLD, &mesh));
  PetscCall(DMSetNumFields(mesh, 1));
  PetscCall(DMGetField(mesh, 0, nullptr, &field));
  PetscCall(PetscObjectCompose(field, "nearnullspace", reinterpret_cast<PetscObject>(modes)));
  PetscCall(MatSetDM(a, mesh));
  PetscCall(DMDestroy(&mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

enum class Hint { none, null_coordinates, coordinates, near_null_space, modes_on_field };

PetscErrorCode run(MatType type, Hint hint, PetscInt* iterations) {
  PetscFunctionBeginUser;
  Mat a = nullptr;
  KSP ksp = nullptr;
  PC pc = nullptr;
  std::vector<PetscReal> coordinates;
  PetscCall(make_lattice(type, &a, coordinates));
  const auto size = static_cast<PetscInt>(coordinates.size());
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetTolerances(ksp, 1e-10, 0, 1e5, 500));
  PetscCall(KSPSetOperators(ksp, a, a));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  if (hint == Hint::coordinates) PetscCall(PCSetCoordinates(pc, 2, size / 2, coordinates.data()));
  if (hint == Hint::null_coordinates) PetscCall(PCSetCoordinates(pc, 2, size / 2, nullptr));
  if (hint == Hint::near_null_space || hint == Hint::modes_on_field) {
    Vec points = nullptr;
    MatNullSpace modes = nullptr;
    PetscCall(VecCreateMPIWithArray(PETSC_COMM_WORLD, 2, size, PETSC_DECIDE, coordinates.data(),
                                    &points));
    PetscCall(MatNullSpaceCreateRigidBody(points, &modes));
    PetscCall(hint == Hint::near_null_space ? MatSetNearNullSpace(a, modes)
                                            : attach_to_field(a, modes));
    PetscCall(MatNullSpaceDestroy(&modes));
    PetscCall(VecDestroy(&points));
  }
  PetscCall(solve(ksp, a, iterations));
  PetscCall(expect_in_view(ksp, "2880 rows in blocks of 2"));
  if (hint >= Hint::coordinates) PetscCall(expect_in_view(ksp, "in blocks of 3"));

  // With the old numbers, the shifted matrix would take far longer.
  PetscInt later = 0;
  PetscCall(MatShift(a, 1));
  PetscCall(solve(ksp, a, &later));
  PetscCall(expect_in_view(ksp, "builds: 1, refreshes: 1"));
  EXPECT(later < *iterations);

  const PetscInt corner = 2 * width * height - 1;
  PetscCall(MatSetOption(a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetValue(a, 0, corner, 0.01, ADD_VALUES));
  PetscCall(MatSetValue(a, corner, 0, 0.01, ADD_VALUES));
  PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
  PetscCall(solve(ksp, a, &later));
  PetscCall(expect_in_view(ksp, "builds: 2, refreshes: 1"));

  PetscCall(PetscOptionsSetValue(nullptr, "-cairn_pc_type", "ilu"));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(solve(ksp, a, &later));
  PetscCall(expect_in_view(ksp, "ilu(0)"));
  PetscCall(PetscOptionsSetValue(nullptr, "-cairn_pc_type", "magic"));
  EXPECT(fails([&] { return PCSetFromOptions(pc); }));
  PetscCall(PetscOptionsClearValue(nullptr, "-cairn_pc_type"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&a));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// y . M x = x . M^T y, with M x from PCMatApply.
PetscErrorCode test_transpose_and_columns(const char* method, bool is_symmetric) {
  PetscFunctionBeginUser;
  Mat a = nullptr;
  PC pc = nullptr;
  std::vector<PetscReal> coordinates;
  PetscCall(make_lattice(MATAIJ, &a, coordinates));
  if (!is_symmetric) PetscCall(tilt(a));
  PetscCall(PetscOptionsSetValue(nullptr, "-level_CAIRN_pc_type", method));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetOptionsPrefix(pc, "level_3_"));  // the option has no number, and other letters
  PetscCall(PCSetType(pc, "cairn"));
  PetscCall(PCSetOperators(pc, a, a));
  PetscCall(PCSetFromOptions(pc));

  Mat given = nullptr;
  Mat applied = nullptr;
  Vec* v = nullptr;
  Vec column = nullptr;
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, static_cast<PetscInt>(coordinates.size()),
                           PETSC_DECIDE, PETSC_DETERMINE, 2, nullptr, &given));
  PetscCall(MatSetRandom(given, nullptr));
  PetscCall(MatDuplicate(given, MAT_DO_NOT_COPY_VALUES, &applied));
  PetscCall(PCMatApply(pc, given, applied));
  PetscCall(MatCreateVecs(a, &column, nullptr));
  PetscCall(VecDuplicateVecs(column, 3, &v));
  PetscCall(MatGetColumnVector(given, v[0], 0));
  PetscCall(MatGetColumnVector(given, v[1], 1));
  PetscCall(MatGetColumnVector(applied, column, 1));
  PetscScalar forward = 0;
  PetscScalar backward = 0;
  PetscCall(VecDot(v[0], column, &forward));
  PetscCall(PCApplyTranspose(pc, v[0], v[2]));
  PetscCall(VecDot(v[1], v[2], &backward));
  EXPECT(forward > 0 && PetscAbsReal(forward - backward) < 1e-9 * forward);

  PetscCall(VecDestroyVecs(3, &v));
  PetscCall(VecDestroy(&column));
  for (Mat* each : {&a, &given, &applied}) PetscCall(MatDestroy(each));
  PetscCall(PCDestroy(&pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// MPICH has 2,048 communicators.
PetscErrorCode test_many_preconditioners() {
  PetscFunctionBeginUser;
  Mat a = nullptr;
  Vec r = nullptr;
  Vec z = nullptr;
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, 1, 1, 1, nullptr, &a));
  PetscCall(MatSetValue(a, 0, 0, 4, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(a, &r, &z));
  PetscCall(VecSet(r, 1));
  std::vector<PC> all(2100);
  for (PC& pc : all) {
    PetscCall(PCCreate(PETSC_COMM_SELF, &pc));
    PetscCall(PCSetType(pc, "cairn"));
    PetscCall(PCSetOperators(pc, a, a));
  }
  for (PC pc : {all.front(), all.back()}) {
    PetscScalar sum = 0;
    PetscCall(PCApply(pc, r, z));
    PetscCall(VecSum(z, &sum));
    EXPECT(PetscAbsReal(sum - 0.25) < 1e-12);
  }
  for (PC& pc : all) PetscCall(PCDestroy(&pc));
  PetscCall(VecDestroy(&r));
  PetscCall(VecDestroy(&z));
  PetscCall(MatDestroy(&a));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscInt plain = 0;
  PetscInt with_coordinates = 0;
  PetscInt with_modes = 0;
  PetscCall(run(MATAIJ, Hint::none, &plain));
  if (is_asked("-once")) return PetscFinalize();
  PetscCall(run(MATAIJ, Hint::coordinates, &with_coordinates));
  PetscCall(run(MATBAIJ, Hint::near_null_space, &with_modes));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "iterations: %d plain, %d with coordinates, %d with modes\n", int(plain),
                        int(with_coordinates), int(with_modes)));
  EXPECT(with_coordinates < plain && PetscAbsInt(with_modes - with_coordinates) <= 2);
  PetscInt iterations = 0;
  PetscCall(run(MATAIJPERM, Hint::null_coordinates, &iterations));
  EXPECT(PetscAbsInt(iterations - plain) <= 2);
  PetscCall(run(MATAIJ, Hint::modes_on_field, &iterations));
  EXPECT(PetscAbsInt(iterations - with_modes) <= 2);
  PetscCall(test_transpose_and_columns("gamg", true));
  PetscCall(test_transpose_and_columns("ilu", false));
  PetscCall(test_many_preconditioners());
  PetscCall(PetscFinalize());
  return 0;
}
