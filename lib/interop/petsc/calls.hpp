#pragma once

// Calls into PETSc and from it: its error codes become exceptions, and the other way round.

#include <petsc/private/petscimpl.h>

#include <cairn/core/context.hpp>

namespace cairn::petsc {

struct Failure {
  PetscErrorCode code;
};

inline void check(PetscErrorCode code) {
  if (code != PETSC_SUCCESS) throw Failure{code};
}

template <class Handle>
PetscObject object(Handle handle) {
  return reinterpret_cast<PetscObject>(handle);
}

/// Runs `undo` when it goes out of scope, to give back what was borrowed from PETSc.
template <class Undo>
auto on_exit(const Undo& undo) {
  return std::shared_ptr<void>(nullptr, [undo](void* /*none*/) { static_cast<void>(undo()); });
}

template <class Handle>
bool is_of_type(Handle handle, const char* type) {
  PetscBool matches = PETSC_FALSE;
  check(PetscObjectBaseTypeCompare(object(handle), type, &matches));
  return matches == PETSC_TRUE;
}

/// No exception may unwind through C.
template <class Handle, class Work>
PetscErrorCode guarded(Handle handle, const Work& work) {
  MPI_Comm comm = PetscObjectComm(object(handle));
  try {
    work();
  } catch (const Failure& failure) {
    return failure.code;
  } catch (const std::exception& error) {
    SETERRQ(comm, PETSC_ERR_LIB, "Cairn: %s", error.what());
  }
  return PETSC_SUCCESS;
}

template <class Class, class Type>
Class* class_of(Type Class::* member);

/// Calls a member of what a PC or a KSP holds as its data.
template <auto Member, class Handle, class... Arguments>
PetscErrorCode forward(Handle handle, Arguments... arguments) {
  using Pointer = decltype(class_of(Member));
  return guarded(handle, [&] { (static_cast<Pointer>(handle->data)->*Member)(arguments...); });
}

inline void view_lines(PetscViewer viewer, const std::string& lines) {
  if (is_of_type(viewer, PETSCVIEWERSTRING))
    check(PetscViewerStringSPrintf(viewer, "%s", lines.c_str()));
  if (!is_of_type(viewer, PETSCVIEWERASCII)) return;
  std::istringstream in(lines);
  for (std::string line; std::getline(in, line);)
    check(PetscViewerASCIIPrintf(viewer, "  %s\n", line.c_str()));
}

}  // namespace cairn::petsc
