#pragma once

// What the tests of the PETSc plug-in share. Their matrix is that of a plane lattice of springs,
// held at one side, so rotations matter.

#include <petscksp.h>

#include <array>
#include <string>
#include <vector>

#define EXPECT(condition) PetscCheck(condition, PETSC_COMM_WORLD, PETSC_ERR_PLIB, #condition)

constexpr PetscInt width = 120;
constexpr PetscInt height = 12;

inline PetscErrorCode make_lattice(MatType type, Mat* a, std::vector<PetscReal>& coordinates) {
  PetscFunctionBeginUser;
  PetscInt first = 0;
  PetscInt end = 0;
  PetscCall(MatCreate(PETSC_COMM_WORLD, a));
  PetscCall(MatSetSizes(*a, PETSC_DECIDE, PETSC_DECIDE, 2 * width * height, 2 * width * height));
  PetscCall(MatSetBlockSize(*a, 2));
  PetscCall(MatSetType(*a, type));
  PetscCall(MatSetFromOptions(*a));  // for -mat_type aijcusparse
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
inline PetscErrorCode solve(KSP ksp, Mat a, PetscInt* iterations) {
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

inline PetscErrorCode expect_in_view(KSP ksp, const char* part) {
  PetscFunctionBeginUser;
  std::string text(8000, '\0');
  PetscViewer viewer = nullptr;
  PetscCall(PetscViewerStringOpen(PETSC_COMM_WORLD, text.data(), text.size(), &viewer));
  PC pc = nullptr;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(KSPView(ksp, viewer));
  PetscCall(PCView(pc, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCheck(text.find(part) != std::string::npos, PETSC_COMM_WORLD, PETSC_ERR_PLIB,
             "'%s' is not in: %s", part, text.c_str());
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Makes the matrix unsymmetric.
inline PetscErrorCode tilt(Mat a) {
  PetscFunctionBeginUser;
  Vec weights = nullptr;
  PetscCall(MatCreateVecs(a, nullptr, &weights));
  PetscCall(VecSetRandom(weights, nullptr));
  PetscCall(VecShift(weights, 2));
  PetscCall(MatShift(a, 0.1));
  PetscCall(MatDiagonalScale(a, weights, nullptr));
  PetscCall(VecDestroy(&weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Whether `call` fails, which it does in silence.
template <class Call>
bool fails(const Call& call) {
  PetscCallAbort(PETSC_COMM_WORLD, PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  const PetscErrorCode code = call();
  PetscCallAbort(PETSC_COMM_WORLD, PetscPopErrorHandler());
  return code != PETSC_SUCCESS;
}

inline bool is_asked(const char* option) {
  PetscBool is_set = PETSC_FALSE;
  PetscCallAbort(PETSC_COMM_WORLD, PetscOptionsHasName(nullptr, nullptr, option, &is_set));
  return is_set == PETSC_TRUE;
}
