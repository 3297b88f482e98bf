#pragma once

// A copy of A, b and x in hypre's form, for -pc_type hypre and for the benchmarks.

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <_hypre_parcsr_mv.h>

#include <cairn/linalg/dist_csr_matrix.hpp>

namespace cairn::detail {

static_assert(std::is_same_v<HYPRE_Complex, double>, "hypre must be built for real doubles");

// hypre works on the GPU only if both libraries can. Otherwise data goes through the host.
#if defined(HYPRE_USING_GPU)
inline constexpr bool runs_on_gpu = is_gpu<DefaultDevice>;
#else
inline constexpr bool runs_on_gpu = false;
#endif
inline constexpr bool is_staged = is_gpu<DefaultDevice> && !runs_on_gpu;
inline constexpr HYPRE_MemoryLocation location =
    runs_on_gpu ? HYPRE_MEMORY_DEVICE : HYPRE_MEMORY_HOST;
using HypreMemory = std::conditional_t<is_staged, Kokkos::HostSpace, DefaultDevice::memory_space>;

/// Brackets calls to hypre, whose settings are global and may be the application's too, and whose
/// stream is its own.
class HypreCalls {
 public:
  HypreCalls() {
    if (HYPRE_Initialized() == 0) {
      HYPRE_Initialize();
      Kokkos::push_finalize_hook([] { HYPRE_Finalize(); });
    }
    HYPRE_GetMemoryLocation(&location_);
    HYPRE_GetExecutionPolicy(&policy_);
    HYPRE_SetMemoryLocation(location);
    HYPRE_SetExecutionPolicy(runs_on_gpu ? HYPRE_EXEC_DEVICE : HYPRE_EXEC_HOST);
    Kokkos::fence();
  }
  HypreCalls(const HypreCalls&) = delete;
  HypreCalls& operator=(const HypreCalls&) = delete;
  ~HypreCalls() {
    Kokkos::fence();
    HYPRE_SetMemoryLocation(location_);
    HYPRE_SetExecutionPolicy(policy_);
  }

 private:
  HYPRE_MemoryLocation location_{};
  HYPRE_ExecutionPolicy policy_{};
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, HYPRE_Int (*)(Handle)>;

/// A rank's rows as hypre's IJ interface takes them.
struct IjRows {
  Array<HYPRE_BigInt> rows;
  Array<HYPRE_Int> lengths;
  Array<HYPRE_BigInt> columns;
  Array<double> values;
};

inline IjRows ij_rows(const SplitMatrix<double>& matrix) {
  if (matrix.rows.global_size() > std::numeric_limits<HYPRE_BigInt>::max() ||
      matrix.entries() > std::numeric_limits<HYPRE_Int>::max()) {
    throw Error("the matrix is too large for the integers that hypre was built with");
  }
  const auto& executor = matrix.context().executor();
  const char* label = "cairn::hypre::rows";
  const LocalIndex size = matrix.row_count();
  IjRows ij{executor.allocate<HYPRE_BigInt>(label, size), executor.allocate<HYPRE_Int>(label, size),
            executor.allocate<HYPRE_BigInt>(label, matrix.entries()),
            executor.allocate<double>(label, matrix.entries())};
  const auto ghost_columns = executor.upload(label, matrix.halo->ghosts);
  const SplitRef<double> a = matrix.ref();
  const GlobalIndex first = matrix.rows.begin();
  const GlobalIndex first_column = matrix.columns.begin();
  const LocalIndex owned = matrix.columns.local_size();
  const GlobalIndex* ghosts = ghost_columns.data();
  HYPRE_BigInt* rows = ij.rows.data();
  HYPRE_Int* lengths = ij.lengths.data();
  HYPRE_BigInt* columns = ij.columns.data();
  double* values = ij.values.data();
  const auto from_end = executor.max<LocalIndex>(
      label, size, CAIRN_LAMBDA(LocalIndex i, LocalIndex & earliest_fault) {
        const auto row = a.row(i);
        rows[i] = static_cast<HYPRE_BigInt>(first + i);
        lengths[i] = row.length();
        bool has_diagonal = false;
        for (int k = 0; k < row.length(); ++k) {
          const LocalIndex j = row.column(k);
          columns[row.begin() + k] =
              static_cast<HYPRE_BigInt>(j < owned ? first_column + j : ghosts[j - owned]);
          values[row.begin() + k] = row.value(k);
          if (j == i && row.value(k) != 0) has_diagonal = true;
        }
        if (!has_diagonal) earliest_fault = larger(earliest_fault, size - i);
      });
  if (from_end > 0 && matrix.rows == matrix.columns) {
    throw Error(text("row ", first + size - from_end, " has a zero diagonal; hypre needs one"));
  }
  if (!is_staged) return ij;
  const auto stage = [&](const auto& array) {
    return transfer(matrix.context().host_executor(), executor, label, array);
  };
  return {stage(ij.rows), stage(ij.lengths), stage(ij.columns), stage(ij.values)};
}

class HypreSystem {
 public:
  /// Collective. Both vectors have the layout of the rows.
  explicit HypreSystem(const SplitMatrix<double>& matrix)
      : layout_(matrix.rows), comm_(layout_.comm().raw()) {
    // hypre takes no votes, so no rank may have failed by the time it is called.
    const IjRows rows = layout_.comm().collectively([&] { return ij_rows(matrix); });
    const HypreCalls calls;
    HYPRE_ClearAllErrors();
    make_matrix(rows, matrix.columns);
    b = make_vector(ij_b_);
    x = make_vector(ij_x_);
  }

  void write_b(const DistVector<double>& from) const {
    from.executor().copy<HypreMemory, DefaultDevice::memory_space>(entries_of(b), from.data(),
                                                                   from.local_size());
  }
  void read_x(DistVector<double>& to) const {
    to.executor().copy<DefaultDevice::memory_space, HypreMemory>(to.data(), entries_of(x),
                                                                 to.local_size());
    to.executor().fence();
  }

  HYPRE_ParCSRMatrix a = nullptr;
  HYPRE_ParVector b = nullptr;
  HYPRE_ParVector x = nullptr;

 private:
  HYPRE_BigInt first() const { return static_cast<HYPRE_BigInt>(layout_.begin()); }
  HYPRE_BigInt last() const { return static_cast<HYPRE_BigInt>(layout_.end() - 1); }

  static double* entries_of(HYPRE_ParVector vector) {
    return hypre_VectorData(hypre_ParVectorLocalVector(vector));
  }

  void make_matrix(const IjRows& ij, const Layout& columns) {
    HYPRE_IJMatrix matrix = nullptr;
    HYPRE_IJMatrixCreate(comm_.raw(), first(), last(), static_cast<HYPRE_BigInt>(columns.begin()),
                         static_cast<HYPRE_BigInt>(columns.end() - 1), &matrix);
    ij_a_.reset(matrix);
    HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
    if (!runs_on_gpu && !ij.rows.empty()) HYPRE_IJMatrixSetRowSizes(matrix, ij.lengths.data());
    HYPRE_IJMatrixInitialize_v2(matrix, location);
    if (!ij.rows.empty()) {
      HYPRE_IJMatrixSetValues(matrix, static_cast<HYPRE_Int>(ij.rows.size()), ij.lengths.data(),
                              ij.rows.data(), ij.columns.data(), ij.values.data());
    }
    HYPRE_IJMatrixAssemble(matrix);
    HYPRE_IJMatrixGetObject(matrix, reinterpret_cast<void**>(&a));
  }

  HYPRE_ParVector make_vector(Owned<HYPRE_IJVector>& owner) const {
    HYPRE_IJVector vector = nullptr;
    HYPRE_IJVectorCreate(comm_.raw(), first(), last(), &vector);
    owner.reset(vector);
    HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize_v2(vector, location);
    HYPRE_IJVectorAssemble(vector);
    void* object = nullptr;
    HYPRE_IJVectorGetObject(vector, &object);
    return static_cast<HYPRE_ParVector>(object);
  }

  Layout layout_;
  Communicator comm_;  // keeps hypre's messages apart from Cairn's
  Owned<HYPRE_IJMatrix> ij_a_{nullptr, HYPRE_IJMatrixDestroy};
  Owned<HYPRE_IJVector> ij_b_{nullptr, HYPRE_IJVectorDestroy};
  Owned<HYPRE_IJVector> ij_x_{nullptr, HYPRE_IJVectorDestroy};
};

}  // namespace cairn::detail
