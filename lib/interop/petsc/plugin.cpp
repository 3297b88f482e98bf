// The PC and the KSP "cairn" for PETSc, which loads this library with -dll_append.

#include <petscdevice.h>

#include "ksp.hpp"

namespace cairn::petsc {
namespace {

/// The GPU that PETSc has chosen for this rank, or -1.
int gpu_of_petsc() {
  if (!detail::is_gpu<DefaultDevice> || !PetscDefined(HAVE_DEVICE)) return -1;
  PetscDeviceContext current = nullptr;
  PetscDevice device = nullptr;
  PetscInt number = -1;
  check(PetscDeviceContextGetCurrentContext(&current));
  check(PetscDeviceContextGetDevice(current, &device));
  check(PetscDeviceGetDeviceId(device, &number));
  return static_cast<int>(number);
}

void ensure_kokkos() {
  if (Kokkos::is_initialized()) return;
  detail::start_kokkos(gpu_of_petsc());
  check(PetscRegisterFinalize([] {
    Kokkos::finalize();
    return PETSC_SUCCESS;
  }));
}

// The type of `items` differs between PETSc's versions.
template <class Data>
constexpr auto read_options = [](auto self, auto items) {
  return guarded(self, [&] { static_cast<Data*>(self->data)->read_options(items); });
};

void offer_hints(PC pc, bool is_offered) {
  PetscErrorCode (*coordinates)(PC, PetscInt, PetscInt, PetscReal*) = forward<&Pc::set_coordinates>;
  PetscErrorCode (*gradient)(PC, Mat) = forward<&Pc::set_gradient>;
  check(PetscObjectComposeFunction(object(pc), "PCSetCoordinates_C",
                                   is_offered ? coordinates : nullptr));
  check(PetscObjectComposeFunction(object(pc), "PCHYPRESetDiscreteGradient_C",
                                   is_offered ? gradient : nullptr));
}

PetscErrorCode create_pc(PC pc) {
  return guarded(pc, [&] {
    ensure_kokkos();
    pc->data = new Pc(pc);
    pc->ops->setup = forward<&Pc::set_up>;
    pc->ops->apply = forward<&Pc::apply>;
    pc->ops->applytranspose = forward<&Pc::apply_transpose>;
    pc->ops->postsolve = forward<&Pc::end_solve>;
    pc->ops->reset = forward<&Pc::reset>;
    pc->ops->view = forward<&Pc::view>;
    pc->ops->setfromoptions = read_options<Pc>;
    pc->ops->destroy = [](PC self) {
      delete static_cast<Pc*>(std::exchange(self->data, nullptr));
      return guarded(self, [&] { offer_hints(self, false); });
    };
    offer_hints(pc, true);
  });
}

PetscErrorCode create_ksp(KSP ksp) {
  return guarded(ksp, [&] {
    ksp->data = new Ksp(ksp);
    ksp->skippcsetfromoptions = PETSC_TRUE;
    ksp->ops->setup = forward<&Ksp::set_up>;
    ksp->ops->solve = forward<&Ksp::solve>;
    ksp->ops->matsolve = forward<&Ksp::solve_columns>;
    ksp->ops->buildsolution = forward<&Ksp::build_solution>;
    ksp->ops->reset = forward<&Ksp::reset>;
    ksp->ops->view = forward<&Ksp::view>;
    ksp->ops->setfromoptions = read_options<Ksp>;
    ksp->ops->destroy = [](KSP self) {
      self->skippcsetfromoptions = PETSC_FALSE;
      delete static_cast<Ksp*>(std::exchange(self->data, nullptr));
      return PETSC_SUCCESS;
    };
    for (const PCSide side : {PC_LEFT, PC_RIGHT}) {
      check(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, side, side == PC_RIGHT ? 3 : 2));
      check(KSPSetSupportedNorm(ksp, KSP_NORM_NONE, side, 1));
    }
  });
}

}  // namespace
}  // namespace cairn::petsc

/// PETSc calls the function that is named after the library's file.
extern "C" PetscErrorCode PetscDLLibraryRegister_cairnpetsc() {
  PetscFunctionBeginUser;
  PetscCall(PCRegister("cairn", cairn::petsc::create_pc));
  PetscCall(KSPRegister("cairn", cairn::petsc::create_ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}
