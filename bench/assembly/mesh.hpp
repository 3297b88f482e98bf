#pragma once

// The work that Cairn and PETSc both assemble.

#include <array>
#include <cairn/linalg/assembly.hpp>
#include <vector>

namespace cairn::bench {

inline constexpr int element_size = 24;
inline constexpr int element_values = element_size * element_size;

/// A cube of n x n x n Q1 elements with three unknowns at each node, as in elasticity. A rank has a
/// run of the elements and a run of the nodes, so some of its rows belong to its neighbours.
struct Mesh {
  Mesh(const Context& context, int cells)
      : n(cells),
        elements(Layout::even(context, GlobalIndex{n} * n * n)),
        unknowns(Layout::even(context, GlobalIndex{3} * (n + 1) * (n + 1) * (n + 1), 3)) {}

  /// Calls use(unknowns, values) for each of this rank's elements.
  template <class Index, class Use>
  void for_each_element(const Use& use) const {
    std::array<double, element_values> values{};
    for (int k = 0; k < element_values; ++k) values[k] = value(k);
    std::array<Index, element_size> indices{};
    for (GlobalIndex e = elements.begin(); e < elements.end(); ++e) {
      for (int k = 0; k < element_size; ++k) indices[k] = unknown(n, static_cast<int>(e), k);
      use(indices, values);
    }
  }

  /// Calls use(row, column, value) for each entry of a seven-point stencil on this rank's unknowns.
  template <class Use>
  void for_each_stencil_entry(const Use& use) const {
    const int line = 3 * (n + 1);
    const int plane = line * (n + 1);
    const auto size = static_cast<int>(unknowns.global_size());
    for (auto i = static_cast<int>(unknowns.begin()); i < unknowns.end(); ++i) {
      for (const int step : {0, -1, 1, -line, line, -plane, plane}) {
        if (i + step >= 0 && i + step < size) use(i, i + step, step == 0 ? 7.0 : -1.0);
      }
    }
  }

  KOKKOS_INLINE_FUNCTION static int unknown(int n, int element, int k) {
    const int corner = k / 3;
    const int x = element % n + corner % 2;
    const int y = element / n % n + corner / 2 % 2;
    const int z = element / (n * n) + corner / 4;
    return 3 * ((z * (n + 1) + y) * (n + 1) + x) + k % 3;
  }

  /// The time does not depend on the values, so they need only differ.
  KOKKOS_INLINE_FUNCTION static double value(int k) { return 1.0 + 0.001 * k; }

  int n;
  Layout elements;
  Layout unknowns;
};

/// The first `per_element` values of each element in coordinate form, on the device. For a vector
/// that is element_size, and `columns` are the indices.
struct CooArrays {
  Kokkos::View<int*> rows;
  Kokkos::View<int*> columns;
  Kokkos::View<double*> values;
};

inline CooArrays coo_arrays(const Mesh& mesh, int per_element) {
  const Offset count = Offset{mesh.elements.local_size()} * per_element;
  const auto size = static_cast<std::size_t>(count);
  const Kokkos::View<int*> rows("bench::rows", size);
  const Kokkos::View<int*> columns("bench::columns", size);
  const Kokkos::View<double*> values("bench::values", size);
  const int n = mesh.n;
  const GlobalIndex first = mesh.elements.begin();
  mesh.elements.context().executor().for_each(
      "bench::coo_arrays", count, KOKKOS_LAMBDA(Offset i) {
        const auto element = static_cast<int>(first + i / per_element);
        const auto k = static_cast<int>(i % per_element);
        rows(i) = Mesh::unknown(n, element, k / element_size);
        columns(i) = Mesh::unknown(n, element, k % element_size);
        values(i) = Mesh::value(k);
      });
  Kokkos::fence();
  return {rows, columns, values};
}

/// This rank's unknowns on the face x = 0.
inline std::vector<int> face_unknowns(const Mesh& mesh) {
  std::vector<int> face;
  for (auto i = static_cast<int>(mesh.unknowns.begin()); i < mesh.unknowns.end(); ++i) {
    if (i / 3 % (mesh.n + 1) == 0) face.push_back(i);
  }
  return face;
}

}  // namespace cairn::bench
