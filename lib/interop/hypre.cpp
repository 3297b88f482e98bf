#include <cairn/precond/detail/hypre.hpp>

#if defined(CAIRN_WITH_HYPRE)

#include <array>

#include "hypre_system.hpp"

namespace cairn::detail {
namespace {

class BoomerAmg : public Preconditioner<double> {
 public:
  BoomerAmg(const Matrix& matrix, const Options::Hypre& options)
      : Preconditioner<double>(matrix), system_(matrix.split()) {
    const HypreCalls calls;
    HYPRE_Solver amg = nullptr;
    HYPRE_BoomerAMGCreate(&amg);
    amg_.reset(amg);
    HYPRE_BoomerAMGSetMaxIter(amg, 1);
    HYPRE_BoomerAMGSetTol(amg, 0);
    HYPRE_BoomerAMGSetNumFunctions(amg, matrix.block_size());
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
    if (const HYPRE_Int code = HYPRE_BoomerAMGSetup(amg, system_.a, system_.b, system_.x);
        code != 0) {
      std::array<char, 2048> message{};  // hypre's longest
      HYPRE_DescribeError(code, message.data());
      HYPRE_ClearAllErrors();
      throw Error(text("hypre's setup failed: ", message.data()));
    }
  }

  void apply(const Vector& r, Vector& z) const override {
    system_.write_b(r);
    {
      const HypreCalls calls;
      hypre_ParVectorSetZeros(system_.x);
      // A failure shows in z, and so in the solve's reason.
      if (HYPRE_BoomerAMGSolve(amg_.get(), system_.a, system_.b, system_.x) != 0)
        HYPRE_ClearAllErrors();
    }
    system_.read_x(z);
  }

  std::string description() const override {
    return text("hypre (BoomerAMG ", HYPRE_RELEASE_VERSION,
                runs_on_gpu ? ", on the device)" : ", on the host)");
  }

 private:
  HypreSystem system_;
  Owned<HYPRE_Solver> amg_{nullptr, HYPRE_BoomerAMGDestroy};
};

}  // namespace

std::shared_ptr<Preconditioner<double>> make_boomeramg(const DistCsrMatrix<double>& matrix,
                                                       const Options& options) {
  return std::make_shared<BoomerAmg>(matrix, options.hypre);
}

}  // namespace cairn::detail

#else

std::shared_ptr<cairn::Preconditioner<double>> cairn::detail::make_boomeramg(
    const DistCsrMatrix<double>& /*matrix*/, const Options& /*options*/) {
  throw Error("this Cairn was built without hypre; add hypre's prefix to CMAKE_PREFIX_PATH");
}

#endif
