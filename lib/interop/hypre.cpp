#include <cairn/precond/hypre.hpp>

#if defined(CAIRN_WITH_HYPRE)

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <_hypre_parcsr_mv.h>

#include <array>

namespace cairn::detail {
namespace {

static_assert(std::is_same_v<HYPRE_Complex, double>, "hypre must be built for real doubles");

// hypre works on the GPU only if both libraries can. Otherwise data goes through the host.
#if defined(HYPRE_USING_GPU)
constexpr bool runs_on_gpu = is_gpu<DefaultDevice>;
#else
constexpr bool runs_on_gpu = false;
#endif
constexpr bool is_staged = is_gpu<DefaultDevice> && !runs_on_gpu;
constexpr HYPRE_MemoryLocation location = runs_on_gpu ? HYPRE_MEMORY_DEVICE : HYPRE_MEMORY_HOST;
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

IjRows ij_rows(const SplitMatrix<double>& matrix) {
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
              static_cast<HYPRE_BigInt>(j < size ? first + j : ghosts[j - size]);
          values[row.begin() + k] = row.value(k);
          if (j == i && row.value(k) != 0) has_diagonal = true;
        }
        if (!has_diagonal) earliest_fault = larger(earliest_fault, size - i);
      });
  if (from_end > 0) {
    throw Error(text("row ", first + size - from_end, " has a zero diagonal; hypre needs one"));
  }
  if (!is_staged) return ij;
  const auto stage = [&](const auto& array) {
    return transfer(matrix.context().host_executor(), executor, label, array);
  };
  return {stage(ij.rows), stage(ij.lengths), stage(ij.columns), stage(ij.values)};
}

class BoomerAmg : public Preconditioner<double> {
 public:
  /// Collective. No rank may have failed, since hypre takes no votes.
  BoomerAmg(const Layout& layout, const IjRows& rows, int block_size, const Options::Hypre& options)
      : Preconditioner<double>(layout), comm_(layout.comm().raw()) {
    const HypreCalls calls;
    HYPRE_ClearAllErrors();
    make_matrix(rows);
    b_ = make_vector(ij_b_);
    x_ = make_vector(ij_x_);
    HYPRE_Solver amg = nullptr;
    HYPRE_BoomerAMGCreate(&amg);
    amg_.reset(amg);
    HYPRE_BoomerAMGSetMaxIter(amg, 1);
    HYPRE_BoomerAMGSetTol(amg, 0);
    HYPRE_BoomerAMGSetNumFunctions(amg, block_size);
    HYPRE_BoomerAMGSetStrongThreshold(amg, options.strong_threshold);
    HYPRE_BoomerAMGSetAggNumLevels(amg, options.aggressive_levels);
    if (runs_on_gpu) {
      // What hypre has kernels for: PMIS, l1 Jacobi, and interpolation by matrix products.
      HYPRE_BoomerAMGSetCoarsenType(amg, 8);
      HYPRE_BoomerAMGSetRelaxType(amg, 18);
      HYPRE_BoomerAMGSetAggInterpType(amg, 5);
      HYPRE_BoomerAMGSetKeepTranspose(amg, 1);
    }
#if defined(HYPRE_USING_CURAND) || defined(HYPRE_USING_ROCRAND)
    // PMIS draws from one stream for the whole process. From its start, every setup is the same.
    constexpr int default_seed = 1234;
    hypre_ResetDeviceRandGenerator(default_seed, 0);
#endif
    if (const HYPRE_Int code = HYPRE_BoomerAMGSetup(amg, a_, b_, x_); code != 0) {
      std::array<char, 2048> message{};  // hypre's longest
      HYPRE_DescribeError(code, message.data());
      HYPRE_ClearAllErrors();
      throw Error(text("hypre's setup failed: ", message.data()));
    }
  }

  void apply(const Vector& r, Vector& z) const override {
    using Memory = DefaultDevice::memory_space;
    const auto& executor = r.executor();
    executor.copy<HypreMemory, Memory>(entries_of(b_), r.data(), r.local_size());
    {
      const HypreCalls calls;
      hypre_ParVectorSetZeros(x_);
      // A failure shows in z, and so in the solve's reason.
      if (HYPRE_BoomerAMGSolve(amg_.get(), a_, b_, x_) != 0) HYPRE_ClearAllErrors();
    }
    executor.copy<Memory, HypreMemory>(z.data(), entries_of(x_), z.local_size());
    executor.fence();
  }

  std::string description() const override {
    return text("hypre (BoomerAMG ", HYPRE_RELEASE_VERSION,
                runs_on_gpu ? ", on the device)" : ", on the host)");
  }

 private:
  HYPRE_BigInt first() const { return static_cast<HYPRE_BigInt>(row_layout().begin()); }
  HYPRE_BigInt last() const { return static_cast<HYPRE_BigInt>(row_layout().end() - 1); }

  static double* entries_of(HYPRE_ParVector vector) {
    return hypre_VectorData(hypre_ParVectorLocalVector(vector));
  }

  void make_matrix(const IjRows& ij) {
    HYPRE_IJMatrix matrix = nullptr;
    HYPRE_IJMatrixCreate(comm_.raw(), first(), last(), first(), last(), &matrix);
    ij_a_.reset(matrix);
    HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
    if (!runs_on_gpu && !ij.rows.empty()) HYPRE_IJMatrixSetRowSizes(matrix, ij.lengths.data());
    HYPRE_IJMatrixInitialize_v2(matrix, location);
    if (!ij.rows.empty()) {
      HYPRE_IJMatrixSetValues(matrix, static_cast<HYPRE_Int>(ij.rows.size()), ij.lengths.data(),
                              ij.rows.data(), ij.columns.data(), ij.values.data());
    }
    HYPRE_IJMatrixAssemble(matrix);
    HYPRE_IJMatrixGetObject(matrix, reinterpret_cast<void**>(&a_));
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

  Communicator comm_;  // keeps hypre's messages apart from Cairn's
  Owned<HYPRE_IJMatrix> ij_a_{nullptr, HYPRE_IJMatrixDestroy};
  Owned<HYPRE_IJVector> ij_b_{nullptr, HYPRE_IJVectorDestroy};
  Owned<HYPRE_IJVector> ij_x_{nullptr, HYPRE_IJVectorDestroy};
  Owned<HYPRE_Solver> amg_{nullptr, HYPRE_BoomerAMGDestroy};
  HYPRE_ParCSRMatrix a_ = nullptr;
  HYPRE_ParVector b_ = nullptr;
  HYPRE_ParVector x_ = nullptr;
};

}  // namespace

std::shared_ptr<Preconditioner<double>> make_boomeramg(const DistCsrMatrix<double>& matrix,
                                                       const Options::Hypre& options) {
  const IjRows rows = matrix.context().comm().collectively([&] { return ij_rows(matrix.split()); });
  return std::make_shared<BoomerAmg>(matrix.row_layout(), rows, matrix.block_size(), options);
}

}  // namespace cairn::detail

#else

std::shared_ptr<cairn::Preconditioner<double>> cairn::detail::make_boomeramg(
    const DistCsrMatrix<double>& /*matrix*/, const Options::Hypre& /*options*/) {
  throw Error("this Cairn was built without hypre; add hypre's prefix to CMAKE_PREFIX_PATH");
}

#endif
