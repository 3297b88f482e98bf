#pragma once

// The same solve in PETSc, if it was found.

#include <cairn/gallery/gallery.hpp>

#include "../harness.hpp"

#if defined(CAIRN_WITH_PETSC)
#include <petscksp.h>
#endif

namespace cairn::bench {

struct Timed {
  bool is_converged = false;
  int iterations = 0;
  /// Setup and solve.
  double seconds = 0;
  /// The monitor's norms.
  std::vector<double> history;
};

#if defined(CAIRN_WITH_PETSC)

inline constexpr bool has_petsc = true;

// In a field split they go to the velocities' preconditioner, which exists only after the setup.
inline PetscErrorCode give_coordinates(KSP ksp, int dimensions, std::vector<double>& points) {
  PC pc = nullptr;
  PetscBool is_split = PETSC_FALSE;
  PetscFunctionBeginUser;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PetscObjectTypeCompare(reinterpret_cast<PetscObject>(pc), PCFIELDSPLIT, &is_split));
  if (is_split == PETSC_TRUE) {
    KSP* fields = nullptr;
    PetscInt count = 0;
    PetscCall(KSPSetUp(ksp));
    PetscCall(PCFieldSplitGetSubKSP(pc, &count, &fields));
    PetscCall(KSPGetPC(fields[0], &pc));
    PetscCall(PetscFree(fields));
  }
  PetscCall(PCSetCoordinates(pc, dimensions, static_cast<PetscInt>(points.size() / dimensions),
                             points.data()));
  PetscFunctionReturn(PETSC_SUCCESS);
}

inline PetscErrorCode run_petsc(const LinearSystem<>& system, const std::string& options,
                                Timed& timed) {
  const auto& given = system.matrix;
  const auto rows = given.to_host();
  const std::vector<PetscInt> offsets(rows.offsets.begin(), rows.offsets.end());
  const std::vector<PetscInt> columns(rows.columns.begin(), rows.columns.end());
  const auto rhs = system.rhs.to_host();
  const PetscInt size = system.rhs.local_size();
  Mat a = nullptr;
  Vec b = nullptr;
  Vec x = nullptr;
  KSP ksp = nullptr;
  auto points = given.coordinates() ? given.coordinates()->to_host() : std::vector<double>{};
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsClear(nullptr));
  PetscCall(PetscOptionsInsertString(nullptr, options.c_str()));
  PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, nullptr, given.block_size(), size, size,
                                 PETSC_DECIDE, PETSC_DECIDE, &a));
  PetscCall(MatSeqAIJSetPreallocationCSR(a, offsets.data(), columns.data(), rows.values.data()));
  PetscCall(MatMPIAIJSetPreallocationCSR(a, offsets.data(), columns.data(), rows.values.data()));
  PetscCall(MatCreateVecs(a, &x, &b));
  PetscCall(VecPlaceArray(b, rhs.data()));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, a, a));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSetResidualHistory(ksp, nullptr, PETSC_DECIDE, PETSC_TRUE));
  PetscErrorCode code = PETSC_SUCCESS;
  timed.seconds = seconds_of(given.context(), [&] {
    if (given.coordinates()) code = give_coordinates(ksp, given.dimensions(), points);
    if (code == PETSC_SUCCESS) code = KSPSolve(ksp, b, x);
  });
  PetscCall(code);

  KSPConvergedReason reason{};
  const PetscReal* norms = nullptr;
  PetscInt count = 0;
  PetscCall(KSPGetResidualHistory(ksp, &norms, &count));
  timed.history.assign(norms, norms + count);
  PetscCall(KSPGetIterationNumber(ksp, &count));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  timed.iterations = static_cast<int>(count);
  timed.is_converged = reason > 0;
  PetscCall(VecResetArray(b));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&a));
  PetscFunctionReturn(PETSC_SUCCESS);
}

inline Timed solve_with_petsc(const LinearSystem<>& system, const std::string& options) {
  if (PetscInitializeCalled == PETSC_FALSE) {
    PetscCallAbort(MPI_COMM_WORLD, PetscInitializeNoArguments());
    Kokkos::push_finalize_hook([] { PetscCallAbort(MPI_COMM_WORLD, PetscFinalize()); });
  }
  Timed timed;
  PetscCallAbort(PETSC_COMM_WORLD, run_petsc(system, options, timed));
  return timed;
}

#else

inline constexpr bool has_petsc = false;

inline Timed solve_with_petsc(const LinearSystem<>& /*system*/, const std::string& /*options*/) {
  throw Error("this program was built without PETSc");
}

#endif

}  // namespace cairn::bench
