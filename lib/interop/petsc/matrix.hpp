#pragma once

// Copies a Mat. One that lies on Cairn's GPU does not pass through the host.

#include <cairn/linalg/dist_csr_matrix.hpp>

#include "vectors.hpp"

namespace cairn::petsc {

using Matrix = DistCsrMatrix<double>;

/// global[columns[e]] for each e, in the memory of `executor`, where `columns` lies.
template <class Device>
detail::Array<PetscInt> global_columns(const detail::Executor<Device>& executor,
                                       const PetscInt* columns, Offset entries, IS global) {
  PetscInt count = 0;
  const PetscInt* numbers = nullptr;
  check(ISGetLocalSize(global, &count));
  check(ISGetIndices(global, &numbers));
  const auto restore = on_exit([&] { return ISRestoreIndices(global, &numbers); });
  const auto table = executor.upload("cairn::petsc::numbers", numbers, count);
  const auto result = executor.template allocate<PetscInt>("cairn::petsc::columns", entries);
  const detail::Ptr<const PetscInt> from = detail::ptr_to(columns, entries);
  const detail::Ptr<const PetscInt> number = table.ptr();
  const detail::Ptr<PetscInt> to = result.ptr();
  executor.for_each(
      "cairn::petsc::global_columns", entries, CAIRN_LAMBDA(Offset e) { to[e] = number[from[e]]; });
  executor.fence();
  return result;
}

/// Collective. Whether the CSR arrays of a Mat can be used where they lie.
inline bool is_usable_in_place(Mat given) {
  if (!is_of_type(given, MATSEQAIJ) && !is_of_type(given, MATMPIAIJ)) return false;
  // PETSc keeps no 64-bit indices on a GPU.
  if (detail::is_gpu<DefaultDevice> && sizeof(PetscInt) == 4) return true;
  VecType vectors = nullptr;
  check(MatGetVecType(given, &vectors));
  const std::string_view name = vectors;
  return name == VECSTANDARD || name == VECSEQ || name == VECMPI;
}

/// Collective.
inline Matrix copy_of(const Context& context, Mat given) {
  PetscInt rows = 0;
  PetscInt local_columns = 0;
  check(MatGetLocalSize(given, &rows, &local_columns));
  const Layout layout(context, rows);
  const Layout column_layout(context, local_columns);

  Mat converted = nullptr;
  Mat joined = nullptr;
  IS global = nullptr;
  const auto free_converted = on_exit([&] { return MatDestroy(&converted); });
  const auto free_joined = on_exit([&] { return MatDestroy(&joined); });
  const auto free_global = on_exit([&] { return ISDestroy(&global); });
  if (!is_usable_in_place(given)) check(MatConvert(given, MATAIJ, MAT_INITIAL_MATRIX, &converted));
  Mat local = converted != nullptr ? converted : given;
  if (is_of_type(local, MATMPIAIJ)) {
    check(MatMPIAIJGetLocalMatMerge(local, MAT_INITIAL_MATRIX, &global, &joined));
    local = joined;
  }

  const PetscInt* offsets = nullptr;
  const PetscInt* columns = nullptr;
  PetscScalar* values = nullptr;
  PetscMemType memory = PETSC_MEMTYPE_HOST;
  check(MatSeqAIJGetCSRAndMemType(local, &offsets, &columns, &values, &memory));
  const bool is_on_host = PetscMemTypeHost(memory);
  const auto span = [&](const auto* data, Offset size) {
    return detail::span_of(data, size, is_on_host);
  };
  return context.comm().collectively([&] {
    const IndexSpan starts(span(offsets, rows + 1));
    const Offset entries =
        is_on_host ? offsets[rows] : context.executor().download(offsets + rows, 1).front();
    detail::Array<PetscInt> renumbered;
    if (global != nullptr) {
      const auto on = [&](const auto& each) {
        return global_columns(each, columns, entries, global);
      };
      renumbered = is_on_host ? on(context.host_executor()) : on(context.executor());
      columns = renumbered.data();
    }
    return Matrix(layout, column_layout, starts, IndexSpan(span(columns, entries)),
                  span(values, entries));
  });
}

}  // namespace cairn::petsc
