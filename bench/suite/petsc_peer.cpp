// PETSc's GAMG, and hypre's BoomerAMG at PETSc's defaults.

#include "peers.hpp"

#if defined(CAIRN_WITH_PETSC)

#include <petscksp.h>

#include "../harness.hpp"

namespace cairn::bench {
namespace {

void check(PetscErrorCode code) {
  if (code == 0) return;
  const char* message = nullptr;
  static_cast<void>(PetscErrorMessage(code, &message, nullptr));
  throw Error(detail::text("PETSc error ", code, ": ", message != nullptr ? message : ""));
}

/// Owns a PETSc object, which create(&handle) makes.
template <class Handle>
class Owned {
 public:
  template <class Create>
  explicit Owned(const Create& create) {
    Handle handle = nullptr;
    check(create(&handle));
    object_.reset(handle, [](Handle old) {
      auto* object = reinterpret_cast<PetscObject>(old);
      static_cast<void>(PetscObjectDestroy(&object));
    });
  }
  operator Handle() const { return object_.get(); }

 private:
  std::shared_ptr<std::remove_pointer_t<Handle>> object_;
};

Owned<Vec> to_petsc(const DistVector<double>& vector, int block_size) {
  Owned<Vec> copy([&](Vec* made) { return VecCreate(PETSC_COMM_WORLD, made); });
  check(VecSetSizes(copy, vector.local_size(), PETSC_DETERMINE));
  check(VecSetBlockSize(copy, block_size));
  check(VecSetType(copy, VECSTANDARD));
  const auto values = vector.to_host();
  double* entries = nullptr;
  check(VecGetArrayWrite(copy, &entries));
  std::copy(values.begin(), values.end(), entries);
  check(VecRestoreArrayWrite(copy, &entries));
  return copy;
}

DistVector<double> from_petsc(const Layout& layout, Vec vector) {
  const double* entries = nullptr;
  check(VecGetArrayRead(vector, &entries));
  DistVector<double> copy(layout, Span<double>(entries, layout.local_size()));
  check(VecRestoreArrayRead(vector, &entries));
  return copy;
}

// PETSc wants the modes orthonormal.
Owned<MatNullSpace> given_modes(const DistCsrMatrix<double>& matrix) {
  std::vector<DistVector<double>> modes;
  std::vector<Owned<Vec>> copies;
  for (const auto& given : matrix.near_null_space()) {
    auto mode = given.clone();
    for (const auto& earlier : modes) mode.axpy(-earlier.dot(mode), earlier);
    mode.scale(1 / mode.norm());
    modes.push_back(mode);
    copies.push_back(to_petsc(mode, matrix.block_size()));
  }
  const std::vector<Vec> handles(copies.begin(), copies.end());
  return Owned<MatNullSpace>([&](MatNullSpace* made) {
    return MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, static_cast<PetscInt>(handles.size()),
                              handles.data(), made);
  });
}

Owned<MatNullSpace> rigid_body_modes(const DistCsrMatrix<double>& matrix) {
  const auto coordinates = to_petsc(*matrix.coordinates(), matrix.dimensions());
  return Owned<MatNullSpace>(
      [&](MatNullSpace* made) { return MatNullSpaceCreateRigidBody(coordinates, made); });
}

Owned<Mat> to_petsc(const DistCsrMatrix<double>& matrix) {
  if (matrix.global_entries() > std::numeric_limits<PetscInt>::max()) {
    throw Error("too many entries for PETSc's indices");
  }
  const auto rows = matrix.to_host();
  const std::vector<PetscInt> offsets(rows.offsets.begin(), rows.offsets.end());
  const std::vector<PetscInt> columns(rows.columns.begin(), rows.columns.end());
  const PetscInt size = matrix.row_layout().local_size();
  Owned<Mat> copy([&](Mat* made) { return MatCreate(PETSC_COMM_WORLD, made); });
  check(MatSetSizes(copy, size, size, PETSC_DETERMINE, PETSC_DETERMINE));
  check(MatSetBlockSize(copy, matrix.block_size()));
  check(MatSetType(copy, MATAIJ));
  // Whichever of the two does not fit the number of ranks does nothing.
  check(MatSeqAIJSetPreallocationCSR(copy, offsets.data(), columns.data(), rows.values.data()));
  check(MatMPIAIJSetPreallocationCSR(copy, offsets.data(), columns.data(), rows.values.data()));
  if (!matrix.near_null_space().empty()) {
    check(MatSetNearNullSpace(copy, given_modes(matrix)));
  } else if (matrix.block_size() > 1 && matrix.block_size() == matrix.dimensions()) {
    check(MatSetNearNullSpace(copy, rigid_body_modes(matrix)));
  }
  return copy;
}

// hypre's own users would start from its format, so the conversion stays outside the clock.
Owned<Mat> in_format_of(PetscPeer peer, const Owned<Mat>& matrix) {
  if (peer != PetscPeer::hypre) return matrix;
  Owned<Mat> copy(
      [&](Mat* made) { return MatConvert(matrix, MATHYPRE, MAT_INITIAL_MATRIX, made); });
  // The conversion drops the block size, from which hypre learns the unknowns at each node.
  check(MatSetBlockSizesFromMats(copy, matrix, matrix));
  return copy;
}

Run run_once(PetscPeer peer, const LinearSystem<>& system, const std::string& setting) {
  const Context& context = system.matrix.context();
  Run run;
  run.setting = setting;
  try {
    // Made anew for each run, since PETSc keeps what it learns about a matrix.
    const auto matrix = to_petsc(system.matrix);
    const auto preconditioning = in_format_of(peer, matrix);
    const auto b = to_petsc(system.rhs, system.matrix.block_size());
    const Owned<Vec> x([&](Vec* made) { return VecDuplicate(b, made); });
    check(VecZeroEntries(x));
    check(PetscOptionsClear(nullptr));
    check(PetscOptionsInsertString(nullptr, setting.c_str()));
    const Owned<KSP> solver([&](KSP* made) { return KSPCreate(PETSC_COMM_WORLD, made); });
    check(KSPSetOperators(solver, matrix, preconditioning));
    check(KSPSetFromOptions(solver));
    run.setup_seconds = seconds_of(context, [&] { check(KSPSetUp(solver)); });
    run.solve_seconds = seconds_of(context, [&] { check(KSPSolve(solver, b, x)); });

    PetscInt iterations = 0;
    const char* reason = nullptr;
    check(KSPGetIterationNumber(solver, &iterations));
    check(KSPGetConvergedReasonString(solver, &reason));
    run.iterations = static_cast<int>(iterations);
    run.reason = reason;
    run.relative_residual = true_residual(system, from_petsc(system.rhs.layout(), x));
  } catch (const Error& error) {
    run.reason = error.what();
  }
  return run;
}

std::vector<std::string> settings_of(PetscPeer peer, bool is_symmetric) {
  const std::string defaults =
      detail::text("-ksp_rtol ", tolerance, " -ksp_max_it 1000 -ksp_norm_type unpreconditioned",
                   is_symmetric ? " -ksp_type cg" : " -ksp_type gmres -ksp_pc_side right",
                   peer != PetscPeer::hypre ? " -pc_type gamg" : " -pc_type hypre");
  if (peer != PetscPeer::tuned_gamg) return {defaults};
  return {defaults,
          defaults + (is_symmetric ? "" : " -ksp_type bcgs") + " -pc_gamg_threshold 0.02"};
}

}  // namespace

std::optional<Run> run_petsc(PetscPeer peer, const LinearSystem<>& system, bool is_symmetric,
                             int runs) {
#if !defined(PETSC_HAVE_HYPRE)
  if (peer == PetscPeer::hypre) return std::nullopt;
#endif
  if (PetscInitializeCalled == PETSC_FALSE) {
    check(PetscInitializeNoArguments());
    check(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  }
  return best_setting(settings_of(peer, is_symmetric), runs,
                      [&](const std::string& setting) { return run_once(peer, system, setting); });
}

void finalize_petsc() {
  if (PetscInitializeCalled == PETSC_TRUE) check(PetscFinalize());
}

}  // namespace cairn::bench

#else

namespace cairn::bench {

std::optional<Run> run_petsc(PetscPeer /*peer*/, const LinearSystem<>& /*system*/,
                             bool /*is_symmetric*/, int /*runs*/) {
  return std::nullopt;
}

void finalize_petsc() {}

}  // namespace cairn::bench

#endif
