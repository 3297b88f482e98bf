#include "kernels.hpp"

#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spgemm.hpp>
#include <KokkosSparse_spmv.hpp>
#include <algorithm>
#include <limits>
#include <memory>
#include <stdexcept>

#if KOKKOS_VERSION >= 40000
#include <KokkosSparse_SortCrs.hpp>
#include <KokkosSparse_Utils.hpp>
using KokkosSparse::Impl::transpose_matrix;
#else
#include <KokkosKernels_SparseUtils.hpp>
using KokkosKernels::Impl::transpose_matrix;
#endif

#if KOKKOS_VERSION >= 40000 && defined(KOKKOSKERNELS_ENABLE_TPL_CUSPARSE)
#define CAIRN_WITH_CUSPARSE
#endif

namespace cairn::bench {
namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Memory = Space::memory_space;
using Device = Space::device_type;
using Vector = Kokkos::View<double*, Device>;

/// The type of the offsets chooses the path: int goes to cuSPARSE, and std::size_t cannot.
template <class Offset>
using Matrix = KokkosSparse::CrsMatrix<double, int, Device, void, Offset>;

/// Shares the columns and values, and converts the offsets.
template <class Offset>
Matrix<Offset> to_kernels(const CsrArrays& given) {
  using Result = Matrix<Offset>;
  const auto count = static_cast<std::size_t>(given.row_count) + 1;
  const auto entries = static_cast<std::size_t>(given.entries);
  const auto wide = Kokkos::create_mirror_view_and_copy(
      Kokkos::HostSpace(), Kokkos::View<const std::int64_t*, Device>(given.offsets, count));
  const typename Result::row_map_type::non_const_type offsets("offsets", count);
  const auto on_host = Kokkos::create_mirror_view(offsets);
  std::copy_n(wide.data(), count, on_host.data());
  Kokkos::deep_copy(offsets, on_host);
  return Result("given", given.row_count, given.column_count, static_cast<Offset>(entries),
                typename Result::values_type(given.values, entries), offsets,
                typename Result::index_type(given.columns, entries));
}

template <class Offset>
AnyMatrix erased(const Matrix<Offset>& matrix) {
#if KOKKOS_VERSION >= 40300
  // The handle keeps the analysis of the matrix from one call to the next.
  const auto handle =
      std::make_shared<KokkosSparse::SPMVHandle<Device, Matrix<Offset>, Vector, Vector>>();
#endif
  const auto apply = [=](double* x_entries, double* y_entries) {
    const Vector x(x_entries, static_cast<std::size_t>(matrix.numCols()));
    const Vector y(y_entries, static_cast<std::size_t>(matrix.numRows()));
#if KOKKOS_VERSION >= 40300
    KokkosSparse::spmv(handle.get(), "N", 1.0, matrix, x, 0.0, y);
#else
    KokkosSparse::spmv("N", 1.0, matrix, x, 0.0, y);
#endif
  };
  return {static_cast<std::int64_t>(matrix.nnz()), apply};
}

Matrix<std::size_t> product(const Matrix<std::size_t>& left, const Matrix<std::size_t>& right) {
  KokkosKernels::Experimental::KokkosKernelsHandle<std::size_t, int, double, Space, Memory, Memory>
      handle;
  handle.create_spgemm_handle(KokkosSparse::SPGEMM_KK);  // the default is sequential on a CPU
  Matrix<std::size_t> result;
  KokkosSparse::spgemm_symbolic(handle, left, false, right, false, result);
  KokkosSparse::spgemm_numeric(handle, left, false, right, false, result);
  return result;
}

Matrix<std::size_t> transposed(const Matrix<std::size_t>& matrix) {
  return transpose_matrix(matrix);
}

#if defined(CAIRN_WITH_CUSPARSE)
// The call for a single product, which keeps no plan for a second.
Matrix<int> product(const Matrix<int>& left, const Matrix<int>& right) {
  return KokkosSparse::spgemm<Matrix<int>>(left, false, right, false);
}

Matrix<int> transposed(const Matrix<int>& matrix) {
  const Matrix<int> result = transpose_matrix(matrix);
  KokkosSparse::sort_crs_matrix(result);  // cuSPARSE needs sorted rows
  return result;
}
#endif

template <class Offset>
Contender contender(const char* name, const CsrArrays& given_a, const CsrArrays& given_p) {
  const auto a = to_kernels<Offset>(given_a);
  const auto p = to_kernels<Offset>(given_p);
  return {name, erased(a), [a, p] { return erased(product(a, p)); },
          [a, p] {
            const auto ap = product(a, p);
            return erased(product(transposed(p), ap));
          }};
}

}  // namespace

std::vector<Contender> kernels_contenders(const CsrArrays& a, const CsrArrays& p) {
  std::vector<Contender> contenders{contender<std::size_t>("Kernels", a, p)};
#if defined(CAIRN_WITH_CUSPARSE)
  if (std::max(a.entries, p.entries) > std::numeric_limits<int>::max()) {
    throw std::length_error("A and P must have fewer than 2^31 entries, for cuSPARSE");
  }
  contenders.push_back(contender<int>("cuSPARSE", a, p));
#endif
  return contenders;
}

}  // namespace cairn::bench
