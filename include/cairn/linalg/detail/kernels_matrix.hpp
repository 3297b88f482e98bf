#pragma once

// Between Cairn's local matrices and those of Kokkos Kernels, with no copy either way.

#include <KokkosSparse_CrsMatrix.hpp>
#include <cairn/linalg/detail/split_rows.hpp>

namespace cairn::detail {

template <class Scalar, class Device>
using KernelsMatrix = KokkosSparse::CrsMatrix<Scalar, LocalIndex, Device, void, Offset>;

template <class Device, class Scalar>
KernelsMatrix<Scalar, Device> as_kernels_matrix(const Executor<Device>& executor,
                                                const Csr<Scalar>& matrix) {
  using Matrix = KernelsMatrix<Scalar, Device>;
  using Offsets = typename Matrix::row_map_type::non_const_type;
  const auto entries = static_cast<std::size_t>(matrix.entries());
  Offsets offsets(matrix.offsets.data(), matrix.offsets.size());
  if (matrix.offsets.empty()) {
    const Offset count = Offset{matrix.row_count} + 1;
    offsets = executor.template make_view<Offset>("cairn::no_entries", count);
    executor.fill(ptr_to(offsets.data(), count), count, Offset{0});
  }
  executor.fence();
  return Matrix("cairn::block", matrix.row_count, matrix.column_count, matrix.entries(),
                typename Matrix::values_type(matrix.values.data(), entries), offsets,
                typename Matrix::index_type(matrix.columns.data(), entries));
}

/// An array that keeps the caller's View alive and counts its bytes.
template <class View>
auto adopt_view(MemoryAccount& account, const View& view) {
  using T = typename View::non_const_value_type;
  const auto size = static_cast<Offset>(view.size());
  auto charge = account.charge("cairn::adopted", size * Offset{sizeof(T)});
  return Array<T>(const_cast<T*>(view.data()), size,
                  std::make_shared<std::pair<View, std::shared_ptr<void>>>(view, charge));
}

/// Shares the block's memory. Its rows may be unsorted.
template <class Scalar, class Device>
Csr<Scalar> adopt_block(const Layout& rows, LocalIndex columns,
                        const KernelsMatrix<Scalar, Device>& block) {
  const auto& executor = rows.context().executor<Device>();
  Csr<Scalar> matrix{{rows.local_size(), columns, {}, {}}, {}, {}};
  if (block.nnz() == 0) return matrix;
  if (block.numRows() != rows.local_size() || block.values.size() != block.graph.entries.size()) {
    throw Error(text("rank ", rows.comm().rank(), " owns ", rows.local_size(),
                     " rows but gave a block of ", block.numRows(), " rows, ",
                     block.graph.entries.size(), " columns and ", block.values.size(), " values"));
  }
  check_rows(executor, rows, columns, IndexSpan(block.graph.row_map).ref(),
             IndexSpan(block.graph.entries).ref(), static_cast<Offset>(block.nnz()));
  auto& account = rows.context().memory();
  matrix.offsets = adopt_view(account, block.graph.row_map);
  matrix.columns = adopt_view(account, block.graph.entries);
  matrix.values = adopt_view(account, block.values);
  return matrix;
}

}  // namespace cairn::detail
