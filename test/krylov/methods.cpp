#include <numeric>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

using Values = std::vector<double>;

double dot(const Values& x, const Values& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

Values plus(Values x, double factor, const Values& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += factor * y[i];
  return x;
}

// The least residual norms over growing Krylov spaces, by the generalised conjugate residual
// method.
Values least_residuals(const Reference<double>& a, Values r, int steps) {
  Values norms{std::sqrt(dot(r, r))};
  std::vector<Values> images;
  for (int step = 0; step < steps; ++step) {
    Values q = a * r;
    for (const auto& earlier : images)
      q = plus(q, -dot(q, earlier) / dot(earlier, earlier), earlier);
    r = plus(r, -dot(r, q) / dot(q, q), q);
    images.push_back(q);
    norms.push_back(std::sqrt(dot(r, r)));
  }
  return norms;
}

Values history(const Reference<double>& a, const Values& b, const std::string& options) {
  Solver solver(a.distribute(world()), Options::parse(options + " -ksp_max_it 10"));
  Values norms;
  solver.add_monitor([&](int iteration, double norm) {
    CHECK(iteration == static_cast<int>(norms.size()));
    norms.push_back(norm);
  });
  CHECK(solve(solver, a, b).iterations == 10);
  return norms;
}

// With a diagonal that varies, so that Jacobi is more than a factor.
Reference<double> uneven_laplacian() {
  return scaled(laplacian({12, 11, 1}), [](auto i, auto j) { return (1 + i % 3) * (1 + j % 3); });
}

template <class Scalar>
Reference<Scalar> as(const Reference<double>& a, [[maybe_unused]] bool is_hermitian) {
  Reference<Scalar> result(a.size(), a.size());
  a.for_each([&](GlobalIndex i, GlobalIndex j, double value) {
    result(i, j) = static_cast<Real<Scalar>>(value);
    if constexpr (is_complex<Scalar>) {
      const auto side = static_cast<double>(std::clamp<GlobalIndex>(i - j, -1, 1));
      const double angle = 0.05 * (is_hermitian ? side : 1 - std::abs(side));
      result(i, j) *= Scalar(std::cos(angle), std::sin(angle));
    }
  });
  return result;
}

}  // namespace

TEST_CASE("GMRES and CG have the residuals that theory gives", "[krylov]") {
  const auto windy = laplacian({12, 11, 1}, Walls::dirichlet, {2, 1, 0});
  const auto b = some_vector(windy.size());
  for (const std::string method : {"gmres", "fgmres"}) {
    CHECK(difference(history(windy, b, "-pc_type none -ksp_type " + method),
                     least_residuals(windy, b, 10)) < 1e-12);
  }
  // On a symmetric matrix, 1 / |r_k|^2 of CG is the step in 1 / |r_k|^2 of the least residuals.
  const auto a = laplacian({12, 11, 1});
  const auto least = least_residuals(a, b, 10);
  Values expected{least[0]};
  for (int k = 1; k <= 10; ++k)
    expected.push_back(1 / std::sqrt(std::pow(least[k], -2) - std::pow(least[k - 1], -2)));
  CHECK(difference(history(a, b, "-pc_type none -ksp_type cg"), expected) < 1e-10);

  // The diagonal is 4, so Jacobi's norms are fixed multiples of the plain one.
  const Values zero(expected.size());
  CHECK(difference(history(a, b, "-pc_type jacobi -ksp_norm_type preconditioned"),
                   plus(zero, 0.25, expected)) < 1e-10);
  CHECK(difference(history(a, b, "-pc_type jacobi -ksp_norm_type natural"),
                   plus(zero, 0.5, expected)) < 1e-10);
  CHECK(difference(history(a, b, "-pc_type jacobi -ksp_type gmres -ksp_norm_type preconditioned"),
                   plus(zero, 0.25, least)) < 1e-10);
}

TEMPLATE_LIST_TEST_CASE("every method solves with every preconditioner", "[krylov]", AllScalars) {
  const double tolerance = std::is_same_v<TestType, float> ? 1e-3 : 1e-8;
  for (const std::string method : {"automatic", "cg", "gmres", "fgmres", "bcgs"}) {
    const bool is_hermitian = method == "cg" || method == "automatic";
    const auto a = as<TestType>(
        laplacian({20, 15, 1}, Walls::dirichlet, {is_hermitian ? 0.0 : 2.0, 0, 0}), is_hermitian);
    for (const std::string preconditioner : {"gamg", "jacobi", "lu", "none"}) {
      const auto solved = solve(
          a, some_vector<TestType>(a.size()),
          detail::text("-ksp_gmres_restart 8 -ksp_type ", method, " -pc_type ", preconditioner));
      CAPTURE(method, preconditioner, solved.report);
      CHECK(solved.is_solved(tolerance));
      CHECK_THAT(detail::text(solved.report), !contains("moved on"));
      if (preconditioner == "lu") CHECK(solved.iterations == 1);
      if (preconditioner == "gamg") CHECK(solved.iterations <= 22);
      if (preconditioner == "gamg" && is_hermitian) CHECK(solved.report.method == "cg");
    }
  }
}

TEST_CASE("pipelined CG follows CG, and outlasts a cycle in single precision", "[krylov]") {
  const auto a = uneven_laplacian();
  const auto b = some_vector(a.size());
  for (const std::string norm : {"both", "preconditioned", "natural"}) {
    const auto options = "-pc_type jacobi -ksp_norm_type " + norm;
    CHECK(difference(history(a, b, options + " -ksp_type pipecg"), history(a, b, options)) < 1e-10);
  }
  const auto large = laplacian({150, 150, 1});
  const Values smooth(large.rows.size(), 1.0);
  const auto solved = solve(large, smooth, "-ksp_type pipecg -ksp_rtol 1e-10");
  CHECK(solved.is_solved(1e-10));
  CHECK(solved.report.notes.empty());
  CHECK(solved.iterations <= 1.5 * solve(large, smooth, "-ksp_rtol 1e-10").iterations);
}

TEST_CASE("flexible CG follows CG, and bears a preconditioner that varies", "[krylov]") {
  const auto a = uneven_laplacian();
  const auto b = some_vector(a.size());
  for (const std::string setting : {"-ksp_fcg_mmax 1", "-ksp_fcg_mmax 3 -ksp_norm_type natural",
                                    "-ksp_fcg_mmax 30 -ksp_norm_type preconditioned"}) {
    const auto options = "-pc_type jacobi " + setting;
    CHECK(difference(history(a, b, options + " -ksp_type fcg"), history(a, b, options)) < 1e-10);
  }
  const auto matrix = a.distribute(world());
  const Solver inner(matrix, Options::parse("-pc_type none -ksp_rtol 0.3"));
  const auto solved = solve(Solver(matrix, inner, Options::parse("-ksp_type fcg")), a, b);
  CHECK(solved.is_solved());
  CHECK(solved.iterations <= 16);  // 0.3^16 < 1e-8
}

TEST_CASE("MINRES has the least residuals of an indefinite system", "[krylov]") {
  const auto a = scaled(laplacian({12, 11, 1}), [](auto i, auto j) { return i == j ? 0.8 : 1; });
  const auto b = some_vector(a.size());
  const auto least = least_residuals(a, b, 10);
  CHECK(difference(history(a, b, "-ksp_type minres -pc_type jacobi"), least) < 1e-10);
  // PETSc's MINRES calls the natural norm preconditioned.
  CHECK(difference(history(a, b, "-ksp_type minres -pc_type jacobi -ksp_norm_type preconditioned"),
                   plus(Values(least.size()), 1 / std::sqrt(3.2), least)) < 1e-10);
  CHECK(solve(a, b, "-ksp_type minres -pc_type jacobi").is_solved());
  const auto mixed = scaled(a, [](auto i, auto j) { return i == j && i % 2 == 0 ? -1 : 1; });
  CHECK(solve(mixed, b, "-ksp_type minres -pc_type jacobi").reason ==
        Reason::diverged_indefinite_pc);
}

TEST_CASE("Richardson and Chebyshev apply their polynomials", "[krylov]") {
  const auto a = laplacian({12, 11, 1});
  const auto b = some_vector(a.size());
  // T_k(Y) b for Y = (1.1 - A / 4) / 0.9, which maps the eigenvalues from 0.2 to 2 onto [-1, 1].
  const auto y = [&](const Values& v) { return plus(plus(v, 0.2 / 0.9, v), -0.25 / 0.9, a * v); };
  Values richardson{std::sqrt(dot(b, b))};
  Values chebyshev = richardson;
  Values r = b;
  Values before = b;
  Values t = y(b);
  for (int k = 1; k <= 10; ++k) {
    r = plus(r, -0.7 / 4, a * r);
    richardson.push_back(std::sqrt(dot(r, r)));
    chebyshev.push_back(std::sqrt(dot(t, t)) / std::cosh(k * std::acosh(1.1 / 0.9)));
    before = std::exchange(t, plus(plus(y(t), 1, y(t)), -1, before));
  }
  CHECK(difference(history(a, b, "-pc_type jacobi -ksp_type richardson -ksp_richardson_scale 0.7"),
                   richardson) < 1e-12);
  CHECK(difference(
            history(a, b, "-pc_type jacobi -ksp_type chebyshev -ksp_chebyshev_eigenvalues 0.2,2"),
            chebyshev) < 1e-12);
  CHECK(solve(a, b, "-pc_type jacobi -ksp_type richardson -ksp_richardson_scale 3").reason ==
        Reason::diverged_dtol);
}

TEST_CASE("preonly applies the preconditioner once", "[krylov]") {
  const auto a = laplacian({12, 11, 1});
  const auto b = some_vector(a.size());
  const auto once = solve(a, b, "-ksp_type preonly -pc_type jacobi");
  CHECK(once.reason == Reason::converged_its);
  CHECK(once.iterations == 1);
  CHECK(once.x == plus(Values(b.size()), 0.25, b));
  CHECK(std::abs(once.relative_residual - once.checked_residual) < 1e-14);
  CHECK(solve(a, b, "-ksp_type preonly -pc_type lu").is_solved(1e-13));
  CHECK_THAT(error_of([] { Options::parse("-ksp_type preonly -ksp_initial_guess_nonzero"); }),
             contains("richardson"));
}

TEMPLATE_LIST_TEST_CASE("the methods for Hermitian systems take either sign", "[krylov]",
                        AllScalars) {
  const double tolerance = std::is_same_v<TestType, float> ? 1e-3 : 1e-8;
  for (const double sign : {1, -1}) {
    const auto a =
        as<TestType>(scaled(laplacian({20, 15, 1}), [&](auto, auto) { return sign; }), true);
    for (const std::string method : {"pipecg", "fcg", "minres", "richardson", "chebyshev"}) {
      for (const std::string preconditioner : {"gamg", "lu"}) {
        const auto solved = solve(a, some_vector<TestType>(a.size()),
                                  detail::text("-ksp_type ", method, " -pc_type ", preconditioner));
        CAPTURE(sign, method, preconditioner, solved.iterations, solved.report);
        CHECK(solved.is_solved(tolerance));
        CHECK(solved.report.notes.empty());
      }
    }
  }
}

TEST_CASE("monitors and reasons are printed as PETSc prints them", "[krylov]") {
  const auto context = world();
  std::ostringstream out;
  context.set_output(out);
  const auto a = laplacian({3, 3, 1});
  const auto print = [&](const std::string& options) {
    out.str("");
    (void)solve(Solver(a.distribute(context), Options::parse(options)), a, Values(9, 1.0));
    return out.str();
  };
  const auto expect = [&](const std::string& printed, const std::string& line) {
    if (context.comm().rank() == 0) {
      CHECK_THAT(printed, contains(line));
    } else {
      CHECK(printed.empty());
    }
  };
  CHECK(print("").empty());
  expect(print("-ksp_monitor"), "  0 KSP Residual norm 3.000000000000e+00\n");
  expect(print("-ksp_monitor_true_residual -ksp_type gmres"), "true resid norm 3.000000000000e+00");
  expect(print("-ksp_converged_reason -pc_type none"), "Linear solve converged due to CONVERGED_");
  expect(print("-ksp_converged_reason -pc_type none -ksp_max_it 1"),
         "Linear solve did not converge due to DIVERGED_ITS iterations 1\n");
  expect(print("-ksp_converged_reason -pc_type none -ksp_max_it 2 -ksp_norm_type none"),
         "due to CONVERGED_ITS iterations 2\n");
  expect(print("-ksp_converged_reason -pc_type none -ksp_atol 2.5"),
         "due to CONVERGED_ATOL iterations 1\n");
  expect(print("-ksp_view -mat_type aijcusparse"), "Note: -mat_type aijcusparse is ignored");
}

}  // namespace cairn::test
