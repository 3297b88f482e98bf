#include <cairn/core/options.hpp>

namespace cairn {

void Options::Krylov::declare_inner(OptionTable& table) {
  table.group("Inner solve");
  table.add_choice("-ksp_type", type, krylov_names, "The Krylov method. Automatic is FGMRES.");
  table.only_for(
      {"cg", "gmres", "fgmres", "bcgs", "pipecg", "fcg", "minres", "richardson", "chebyshev"});
  table.add("-ksp_rtol", rtol, "", "Tolerance for the method's own residual.", {0, 1});
  table.add("-ksp_max_it", max_it, "The most iterations.", {1});
  table.only_for({"gmres", "fgmres"});
  table.add("-ksp_gmres_restart", gmres_restart, "Iterations between restarts.", {1, 10000});
}

void Options::Krylov::declare(OptionTable& table) {
  table.group("Method");
  table.add_choice("-ksp_type", type, krylov_names,
                   "The Krylov method. Automatic is CG if A is Hermitian, and otherwise BiCGStab.");
  table.only_for({"gmres", "fgmres"});
  table.add("-ksp_gmres_restart", gmres_restart, "Iterations between restarts of (F)GMRES.",
            {1, 10000});
  table.only_for({"fcg"});
  table.add("-ksp_fcg_mmax", fcg_mmax, "The most directions that flexible CG keeps.", {1, 10000});
  table.only_for({"richardson"});
  table.add("-ksp_richardson_scale", richardson_scale, "The weight of Richardson's steps.");
  table.only_for({"chebyshev"});
  table.add("-ksp_chebyshev_eigenvalues", chebyshev_eigenvalues, "estimated",
            "min,max: the interval of eigenvalues that Chebyshev damps.");
  table.require([this] {
    const auto ends = chebyshev_eigenvalues.value_or(std::vector{0.0, 1.0});
    return ends.size() == 2 && 0 <= ends[0] && ends[0] < ends[1]
               ? ""
               : "needs min,max with 0 <= min < max";
  });
  table.add("-ksp_chebyshev_esteig", chebyshev_esteig,
            "a,b,c,d: without that, the interval is from a min + b max to c min + d max, for "
            "Lanczos's estimates.");
  table.require([this] { return chebyshev_esteig.size() == 4 ? "" : "needs a,b,c,d"; });
  table.add("-ksp_chebyshev_esteig_steps", chebyshev_esteig_steps,
            "Lanczos steps for those estimates.", {1, 1000});
  table.only_for({});
  table.add_fixed("-ksp_pc_side", "right",
                  "The side of preconditioning. For the left, use -ksp_norm_type preconditioned.");
  table.add("-ksp_initial_guess_nonzero", initial_guess_nonzero,
            "Starts from the given x instead of zero.");
  table.require([this] {
    return initial_guess_nonzero && type == KrylovType::preonly
               ? "does not go with -ksp_type preonly, which takes no first guess; use richardson "
                 "with -ksp_max_it 1"
               : "";
  });
  table.add_choice("-ksp_guess_type", guess_type, std::array{"none", "fischer"},
                   "Fischer starts from the best combination of the last eight solutions, once "
                   "there is one. It holds 17 more vectors.");
  table.require([this] {
    return guess_type != GuessType::none && type == KrylovType::preonly
               ? "does not go with -ksp_type preonly, which takes no first guess"
               : "";
  });
  table.add("-ksp_constant_null_space", constant_null_space,
            "Declares that A annihilates the constant vector.");

  table.group("Stopping");
  table.add(
      "-ksp_rtol", rtol, "1e-8, or 1e-3 for float",
      "Tolerance relative to b. If none is given and rounding bars 1e-8, up to 1e-6 is accepted.",
      {0, 1});
  table.add("-ksp_atol", atol, "Absolute tolerance.", {0});
  table.add("-ksp_divtol", divtol, "Gives up when the residual has grown by this factor.", {1});
  table.add("-ksp_max_it", max_it, "Gives up after this many iterations.", {0});
  table.add("-ksp_time_limit", time_limit, "none",
            "Gives up at the first iteration after a solve has taken this many seconds.", {0});
  table.add_choice(
      "-ksp_norm_type", norm_type,
      std::array{"both", "unpreconditioned", "preconditioned", "natural", "none"},
      "The residual that is tested. Both is the true residual, as it is and divided by "
      "A's diagonal; the others select PETSc's single test.");
  table.add("-ksp_error_if_not_converged", error_if_not_converged,
            "Throws cairn::Error if a solve does not converge.");

  table.group("Output");
  table.add("-ksp_monitor", monitor, "Prints the residual norm at each iteration.");
  table.add("-ksp_monitor_true_residual", monitor_true_residual,
            "Also computes and prints the norm of b - A x at each iteration.");
  table.add("-ksp_progress", progress,
            "Keeps one line up to date once a solve has taken a second, and names each change of "
            "method. `cairn-solve` sets it on a terminal.");
  table.add("-ksp_converged_reason", converged_reason, "Prints why the solve ended.");
  table.add("-ksp_view", view, "Prints the method and the hierarchy after each solve.");
}

}  // namespace cairn
