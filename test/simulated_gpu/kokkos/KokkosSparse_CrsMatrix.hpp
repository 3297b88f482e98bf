#pragma once

#include "Kokkos_Core.hpp"

namespace KokkosSparse {

template <class Scalar, class Index, class Device, class Traits, class Offset>
struct CrsMatrix {
  using non_const_value_type = Scalar;
  using row_map_type = Kokkos::View<const Offset*, Device>;
  using index_type = Kokkos::View<Index*, Device>;
  using values_type = Kokkos::View<Scalar*, Device>;

  CrsMatrix() = default;
  CrsMatrix(const std::string& /*label*/, Index /*rows*/, Index columns, Offset /*entries*/,
            values_type given, row_map_type offsets, index_type indices)
      : graph{std::move(offsets), std::move(indices)},
        values(std::move(given)),
        column_count(columns) {}

  Index numRows() const { return std::max(static_cast<Index>(graph.row_map.size()) - 1, 0); }
  Index numCols() const { return column_count; }
  Offset nnz() const { return graph.entries.size(); }

  struct {
    row_map_type row_map;
    index_type entries;
  } graph;
  values_type values;
  Index column_count = 0;
};

}  // namespace KokkosSparse
