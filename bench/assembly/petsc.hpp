#pragma once

// The same routes through PETSc, on the CPU. PETSc's error handler aborts, so no code is checked.

#include <petscmat.h>

#include "mesh.hpp"
#include "route.hpp"

namespace cairn::bench::petsc {

template <class Index>
std::vector<PetscInt> indices_of(const std::vector<Index>& indices) {
  return {indices.begin(), indices.end()};
}

template <class T>
std::vector<T> on_host(const Mesh& mesh, const Kokkos::View<T*>& view) {
  return mesh.unknowns.context().executor().download(view.data(), static_cast<Offset>(view.size()));
}

inline double norm_of(Vec vector) {
  PetscReal norm = 0;
  VecNorm(vector, NORM_2, &norm);
  return norm;
}

inline double norm_of(Mat matrix) {
  Vec sums = nullptr;
  MatCreateVecs(matrix, nullptr, &sums);
  MatGetRowSum(matrix, sums);
  const double norm = norm_of(sums);
  VecDestroy(&sums);
  return norm;
}

inline void recreate(const Mesh& mesh, Mat& matrix) {
  const PetscInt rows = mesh.unknowns.local_size();
  MatDestroy(&matrix);
  MatCreate(PETSC_COMM_WORLD, &matrix);
  MatSetSizes(matrix, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE);
  MatSetType(matrix, MATAIJ);
}

/// The first assembly counts the better of preallocating the longest row and of not preallocating.
inline std::pair<Result, Result> time_set_values(const Mesh& mesh, Mat& matrix,
                                                 PetscInt longest_row,
                                                 const std::function<void()>& set_values) {
  const auto& context = mesh.unknowns.context();
  const auto assemble = [&] {
    set_values();
    MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY);
    MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY);
  };
  const double hashed = best_time(context, [&] {
    recreate(mesh, matrix);
    MatSetUp(matrix);
    assemble();
  });
  const double preallocated = best_time(context, [&] {
    recreate(mesh, matrix);
    const PetscInt owned = std::min<PetscInt>(longest_row, mesh.unknowns.local_size());
    MatSeqAIJSetPreallocation(matrix, owned, nullptr);
    MatMPIAIJSetPreallocation(matrix, owned, nullptr, longest_row, nullptr);
    assemble();
  });
  const Result first{std::min(hashed, preallocated), norm_of(matrix)};
  const double again = best_time(context, [&] {
    MatZeroEntries(matrix);
    assemble();
  });
  return {first, {again, norm_of(matrix)}};
}

inline void time_matrices(const Mesh& mesh, const HostRows<double>& csr, Results& results) {
  const auto& context = mesh.unknowns.context();
  Mat matrix = nullptr;
  const auto time = [&](Route route, const std::function<void()>& work) {
    results[route] = {best_time(context, work), norm_of(matrix)};
  };
  std::tie(results[Route::entries_first], results[Route::entries_again]) =
      time_set_values(mesh, matrix, 7, [&] {
        mesh.for_each_stencil_entry(
            [&](int i, int j, double value) { MatSetValue(matrix, i, j, value, ADD_VALUES); });
      });
  std::tie(results[Route::blocks_first], results[Route::blocks_again]) =
      time_set_values(mesh, matrix, 81, [&] {
        mesh.for_each_element<PetscInt>([&](const auto& indices, const auto& values) {
          MatSetValues(matrix, element_size, indices.data(), element_size, indices.data(),
                       values.data(), ADD_VALUES);
        });
      });

  const CooArrays coo = coo_arrays(mesh, element_values);
  const auto rows = indices_of(on_host(mesh, coo.rows));
  const auto columns = indices_of(on_host(mesh, coo.columns));
  const auto values = on_host(mesh, coo.values);
  // PETSc overwrites the indices. Copying them is not counted.
  std::array<std::vector<PetscInt>, 2> copies;
  const auto copy = [&] {
    copies[0] = rows;
    copies[1] = columns;
  };
  const double with_copy = best_time(context, [&] {
    copy();
    recreate(mesh, matrix);
    MatSetPreallocationCOO(matrix, static_cast<PetscCount>(rows.size()), copies[0].data(),
                           copies[1].data());
  });
  results[Route::coo_pattern] = {with_copy - best_time(context, copy), 0};
  time(Route::coo_values, [&] { MatSetValuesCOO(matrix, values.data(), INSERT_VALUES); });

  const auto csr_offsets = indices_of(csr.offsets);
  const auto csr_columns = indices_of(csr.columns);
  const PetscInt size = mesh.unknowns.local_size();
  time(Route::csr_arrays, [&] {
    MatDestroy(&matrix);
    MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, size, size, PETSC_DETERMINE, PETSC_DETERMINE,
                              csr_offsets.data(), csr_columns.data(), csr.values.data(), &matrix);
  });

  const auto face = indices_of(face_unknowns(mesh));
  Vec x = nullptr;
  Vec b = nullptr;
  MatCreateVecs(matrix, &x, &b);
  time(Route::dirichlet, [&] {
    MatZeroRowsColumns(matrix, static_cast<PetscInt>(face.size()), face.data(), 1, x, b);
  });
  VecDestroy(&x);
  VecDestroy(&b);
  MatDestroy(&matrix);
}

inline void time_vectors(const Mesh& mesh, Results& results) {
  Vec vector = nullptr;
  VecCreate(PETSC_COMM_WORLD, &vector);
  VecSetSizes(vector, mesh.unknowns.local_size(), PETSC_DETERMINE);
  VecSetType(vector, VECSTANDARD);
  const auto time = [&](Route route, const std::function<void()>& work) {
    results[route] = {best_time(mesh.unknowns.context(), work), norm_of(vector)};
  };
  const auto time_elements = [&](Route route, const auto& set_values) {
    time(route, [&] {
      VecZeroEntries(vector);
      mesh.for_each_element<PetscInt>(set_values);
      VecAssemblyBegin(vector);
      VecAssemblyEnd(vector);
    });
  };
  time_elements(Route::vector_blocks, [&](const auto& indices, const auto& values) {
    VecSetValues(vector, element_size, indices.data(), values.data(), ADD_VALUES);
  });
  time_elements(Route::vector_entries, [&](const auto& indices, const auto& values) {
    for (int k = 0; k < element_size; ++k) VecSetValue(vector, indices[k], values[k], ADD_VALUES);
  });

  const CooArrays coo = coo_arrays(mesh, element_size);
  const auto indices = indices_of(on_host(mesh, coo.columns));
  const auto values = on_host(mesh, coo.values);
  time(Route::vector_coo_pattern, [&] {
    VecSetPreallocationCOO(vector, static_cast<PetscCount>(indices.size()), indices.data());
  });
  time(Route::vector_coo_values, [&] { VecSetValuesCOO(vector, values.data(), INSERT_VALUES); });
  VecDestroy(&vector);
}

inline Results time_routes(const Mesh& mesh, const HostRows<double>& csr) {
  PetscInitializeNoArguments();
  PetscPushErrorHandler(PetscAbortErrorHandler, nullptr);
  Results results;
  time_matrices(mesh, csr, results);
  time_vectors(mesh, results);
  PetscPopErrorHandler();
  PetscFinalize();
  return results;
}

}  // namespace cairn::bench::petsc
