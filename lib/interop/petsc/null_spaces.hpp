#pragma once

#include <petsc/private/pcimpl.h>
#include <petscdm.h>

#include "vectors.hpp"

namespace cairn::petsc {

/// Collective.
inline bool fits(const Layout& layout, MatNullSpace space) {
  PetscInt count = 0;
  const Vec* vectors = nullptr;
  check(MatNullSpaceGetVecs(space, nullptr, &count, &vectors));
  PetscInt size = layout.local_size();
  if (count > 0) check(VecGetLocalSize(vectors[0], &size));
  return !layout.comm().any(size != layout.local_size());
}

inline std::vector<Vector> copy_of(const Layout& layout, MatNullSpace space) {
  std::vector<Vector> modes;
  if (space == nullptr) return modes;
  PetscBool has_constant = PETSC_FALSE;
  PetscInt count = 0;
  const Vec* vectors = nullptr;
  check(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  if (has_constant == PETSC_TRUE) modes.emplace_back(layout).fill(1);
  if (!fits(layout, space)) throw Error("a null space's vectors do not have the matrix's layout");
  for (PetscInt k = 0; k < count; ++k) copy(vectors[k], modes.emplace_back(layout));
  return modes;
}

/// Where PETSc's GAMG looks: on the matrix, and then on the first field of its DM.
inline MatNullSpace near_null_space_of(PC pc, const Layout& layout) {
  MatNullSpace space = nullptr;
  check(MatGetNearNullSpace(pc->pmat, &space));
  DM mesh = pc->dm;
  if (mesh == nullptr) check(MatGetDM(pc->pmat, &mesh));
  PetscInt fields = 0;
  if (space == nullptr && mesh != nullptr) check(DMGetNumFields(mesh, &fields));
  PetscObject field = nullptr;
  if (fields > 0) check(DMGetField(mesh, 0, nullptr, &field));
  for (const char* name : {"nearnullspace", "nullspace"}) {
    if (field == nullptr || space != nullptr) break;
    check(PetscObjectQuery(field, name, reinterpret_cast<PetscObject*>(&space)));
  }
  // One field's modes are for its block in a field split, and not for the whole.
  return fields > 1 && space != nullptr && !fits(layout, space) ? nullptr : space;
}

}  // namespace cairn::petsc
