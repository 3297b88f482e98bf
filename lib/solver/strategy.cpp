#include <cairn/solver/detail/strategy.hpp>

namespace cairn::detail {

std::vector<Strategy> plan_strategies(const Options& options, const MatrixFacts& facts,
                                      bool is_symmetry_known, bool builds_preconditioner) {
  Options first = options;
  if (options.ksp.type == KrylovType::automatic) {
    first.ksp.type = facts.is_hermitian && is_symmetry_known && builds_preconditioner
                         ? KrylovType::cg
                         : KrylovType::bcgs;
  }
  if (options.pc.type == PreconditionerType::automatic) first.pc.type = PreconditionerType::gamg;
  return {{first, 0}};
}

std::string advise(const SolveResult& result, const Strategy& strategy, const MatrixFacts& facts,
                   bool has_stalled) {
  const bool is_cg = strategy.options.ksp.type == KrylovType::cg;
  const std::string reached = text("the true relative residual is ", result.relative_residual);
  if (result.converged()) return "";
  if (!facts.is_finite) return "the matrix holds NaN or Inf; check its assembly";
  if (result.reason == Reason::diverged_nanorinf && result.iterations == 0) {
    return "b, the first guess or the preconditioner's result holds NaN or Inf";
  }
  if (result.reason == Reason::diverged_stagnation && !has_stalled) {
    return reached + ", and rounding keeps it there; raise -ksp_rtol or scale the system better";
  }
  if (is_cg && !facts.is_hermitian) {
    return reached + "; CG needs a Hermitian matrix and this one is not; try -ksp_type gmres";
  }
  if (facts.zero_diagonals > 0) {
    return text(reached, "; ", facts.zero_diagonals,
                " rows have no diagonal entry, as in a saddle point problem; try a preconditioner "
                "that splits the fields");
  }
  if (result.reason == Reason::diverged_indefinite_mat ||
      result.reason == Reason::diverged_indefinite_pc) {
    return reached + "; CG found the system to be indefinite; try -ksp_type gmres";
  }
  if (result.reason == Reason::diverged_its) return reached + "; raise -ksp_max_it";
  return reached +
         "; if A is singular, check that b lies in its range; for a system of equations, give the "
         "block size and the coordinates or near-null space";
}

}  // namespace cairn::detail
