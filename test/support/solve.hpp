#pragma once

#include <cairn/solver.hpp>
#include <support/catch.hpp>
#include <support/models.hpp>
#include <support/world.hpp>

namespace cairn::test {

/// A solve, checked by a serial loop.
template <class Scalar = double>
struct Solved : SolveResult {
  std::vector<Scalar> x;
  /// |b - A x| / |b|, computed without the library.
  double checked_residual;
  SolverReport report;

  bool is_solved(double tolerance = 1e-8) const {
    return converged() && checked_residual <= 1.01 * tolerance;
  }
};

template <class Scalar>
double relative_residual(const Reference<Scalar>& a, const std::vector<Scalar>& b,
                         const std::vector<Scalar>& x) {
  const auto product = a * x;
  double residual = 0;
  double size = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    residual = std::hypot(residual, detail::magnitude(b[i] - product[i]));
    size = std::hypot(size, detail::magnitude(b[i]));
  }
  return residual == 0 ? 0 : residual / size;
}

template <class Scalar>
Solved<Scalar> solve(const Solver<Scalar>& solver, const Reference<Scalar>& a,
                     const std::vector<Scalar>& b) {
  DistVector<Scalar> x(solver.row_layout());
  const SolveResult result = solver.solve(distribute(solver.row_layout(), b), x);
  const auto whole = gather(x);
  return {result, whole, relative_residual(a, b, whole), solver.report()};
}

template <class Scalar>
Solved<Scalar> solve(const Reference<Scalar>& a, const std::vector<Scalar>& b,
                     const std::string& options = "") {
  return solve(Solver(a.distribute(world()), Options::parse(options)), a, b);
}

/// The same pseudo-random vector at each call.
template <class Scalar = double>
std::vector<Scalar> some_vector(GlobalIndex size) {
  std::mt19937 random(11);
  return random_values<Scalar>(size, random);
}

/// Solves with a right-hand side that lies in the range of A.
inline Solved<> solve(const Reference<double>& a, const std::string& options = "") {
  return solve(a, a * some_vector(a.size()), options);
}

inline Solved<> solve(const Model& model, const std::string& options = "") {
  return solve(Solver(model.distribute(world()), Options::parse(options)), model.matrix,
               model.matrix * some_vector(model.matrix.size()));
}

template <class Scalar>
DistMultiVector<Scalar> distribute_columns(const Layout& layout,
                                           const std::vector<std::vector<Scalar>>& whole) {
  std::vector<DistVector<Scalar>> columns;
  columns.reserve(whole.size());
  for (const auto& column : whole) columns.push_back(distribute(layout, column));
  return DistMultiVector<Scalar>(columns);
}

/// Like iterations: within one for CG, and within 10% for the nonsymmetric methods.
inline bool are_like(int a, int b) { return std::abs(a - b) <= std::max(1, std::max(a, b) / 10); }

}  // namespace cairn::test
