// A PETSc program that knows nothing of Cairn. It is run with -dll_append and -pc_type cairn.
//
// Its matrix is that of a plane lattice of springs, held at one side, so rotations matter.

#include <petscdmshell.h>
#include <petscksp.h>

#include <array>
#include <string>
#include <vector>

#define EXPECT(condition) PetscCheck(condition, PETSC_COMM_WORLD, PETSC_ERR_PLIB, #condition)

namespace {

constexpr PetscInt width = 120;
constexpr PetscInt height = 12;

PetscErrorCode make_lattice(MatType type, Mat* a, std::vector<PetscReal>& coordinates) {
  PetscFunctionBeginUser;
  PetscInt first = 0;
  PetscInt end = 0;
  PetscCall(MatCreate(PETSC_COMM_WORLD, a));
  PetscCall(MatSetSizes(*a, PETSC_DECIDE, PETSC_DECIDE, 2 * width * height, 2 * width * height));
  PetscCall(MatSetBlockSize(*a, 2));
  PetscCall(MatSetType(*a, type));
  PetscCall(MatSetUp(*a));
  PetscCall(MatGetOwnershipRange(*a, &first, &end));
  coordinates.clear();
  for (PetscInt node = first / 2; node < end / 2; ++node) {
    const PetscInt x = node / height;
    const PetscInt y = node % height;
    coordinates.insert(coordinates.end(), {PetscReal(x), PetscReal(y)});
    for (PetscInt k = 0; k < 9; ++k) {
      const PetscInt dx = k / 3 - 1;
      const PetscInt dy = k % 3 - 1;
      if (x + dx == width || y + dy < 0 || y + dy == height) continue;
      std::array spring{PetscScalar(dx * dx), PetscScalar(dx * dy), PetscScalar(dx * dy),
                        PetscScalar(dy * dy)};
      const PetscInt other = node + dx * height + dy;  // negative in the wall, and so left out
      PetscCall(MatSetValuesBlocked(*a, 1, &node, 1, &node, spring.data(), ADD_VALUES));
      for (auto& entry : spring) entry = -entry;
      PetscCall(MatSetValuesBlocked(*a, 1, &node, 1, &other, spring.data(), ADD_VALUES));
    }
  }
  PetscCall(MatAssemblyBegin(*a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*a, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Solves for a known x, and checks it.
PetscErrorCode solve(KSP ksp, Mat a, PetscInt* iterations) {
  PetscFunctionBeginUser;
  Vec x = nullptr;
  Vec b = nullptr;
  PetscReal error = 0;
  PetscCall(MatCreateVecs(a, &x, &b));
  PetscCall(VecSet(x, 1));
  PetscCall(MatMult(a, x, b));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, iterations));
  PetscCall(VecShift(x, -1));
  PetscCall(VecNorm(x, NORM_INFINITY, &error));
  EXPECT(error < 1e-6);
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode expect_in_view(PC pc, const char* part) {
  PetscFunctionBeginUser;
  std::string text(4000, '\0');
  PetscViewer viewer = nullptr;
  PetscCall(PetscViewerStringOpen(PETSC_COMM_WORLD, text.data(), text.size(), &viewer));
  PetscCall(PCView(pc, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCheck(text.find(part) != std::string::npos, PETSC_COMM_WORLD, PETSC_ERR_PLIB,
             "'%s' is not in: %s", part, text.c_str());
  PetscFunctionReturn(PETSC_SUCCESS);
}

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
  PetscCall(expect_in_view(pc, "2880 rows in blocks of 2"));
  if (hint >= Hint::coordinates) PetscCall(expect_in_view(pc, "in blocks of 3"));

  // With the old numbers, the shifted matrix would take far longer.
  PetscInt later = 0;
  PetscCall(MatShift(a, 1));
  PetscCall(solve(ksp, a, &later));
  PetscCall(expect_in_view(pc, "builds: 1, refreshes: 1"));
  EXPECT(later < *iterations);

  const PetscInt corner = 2 * width * height - 1;
  PetscCall(MatSetOption(a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetValue(a, 0, corner, 0.01, ADD_VALUES));
  PetscCall(MatSetValue(a, corner, 0, 0.01, ADD_VALUES));
  PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
  PetscCall(solve(ksp, a, &later));
  PetscCall(expect_in_view(pc, "builds: 2, refreshes: 1"));

  PetscCall(PetscOptionsSetValue(nullptr, "-cairn_pc_type", "ilu"));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(solve(ksp, a, &later));
  PetscCall(expect_in_view(pc, "ilu(0)"));
  PetscCall(PetscOptionsSetValue(nullptr, "-cairn_pc_type", "magic"));
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  const PetscErrorCode refusal = PCSetFromOptions(pc);
  PetscCall(PetscPopErrorHandler());
  EXPECT(refusal != PETSC_SUCCESS);
  PetscCall(PetscOptionsClearValue(nullptr, "-cairn_pc_type"));
  PetscCall(KSPDestroy(&ksp));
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
  PetscCall(PetscFinalize());
  return 0;
}
