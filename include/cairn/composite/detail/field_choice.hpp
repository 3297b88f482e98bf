#pragma once

#include <cairn/core/options.hpp>
#include <cairn/linalg/dist_csr_matrix.hpp>

namespace cairn::detail {

/// The field of each of a rank's rows.
struct FieldChoice {
  std::vector<int> of_row;
  /// For each field, its unknowns at each of the matrix's nodes, or zero if it does not go by node.
  std::vector<int> at_node;

  int count() const { return static_cast<int>(at_node.size()); }
};

/// Collective. The fields that the options name, if they do.
std::optional<FieldChoice> named_fields(const Layout& layout, int matrix_block_size,
                                        const Options::FieldSplit& options);

/// Collective. Two fields, from a flag for each row that looks like a pressure. With a block size
/// the majority decides for each component, so that a pinned pressure stays one.
FieldChoice saddle_point_fields(const Communicator& comm, int block_size,
                                std::vector<int> is_pressure);

/// Collective. Unless fields are named, the second has the rows whose diagonal is zero or negative.
template <class Scalar, class Device>
FieldChoice choose_fields(const DistCsrMatrix<Scalar, Device>& matrix,
                          const Options::FieldSplit& options) {
  const Layout& layout = matrix.row_layout();
  if (auto named = named_fields(layout, matrix.block_size(), options)) return std::move(*named);
  auto diagonal = DistVector<Scalar, Device>::workspace(layout, "cairn::fieldsplit::diagonal");
  matrix.get_diagonal(diagonal);
  std::vector<int> is_pressure;
  for (const Scalar entry : diagonal.to_host())
    is_pressure.push_back(real_part(entry) < 0 || entry == Scalar{} ? 1 : 0);
  return saddle_point_fields(layout.comm(), options.block_size.value_or(matrix.block_size()),
                             std::move(is_pressure));
}

}  // namespace cairn::detail
