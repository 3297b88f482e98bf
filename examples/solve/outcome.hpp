#pragma once

#include <cairn/solver/report.hpp>
#include <string>

/// One setup and solve.
struct Outcome {
  /// One for each column of b. An eigenproblem has one, with the largest residual.
  std::vector<cairn::SolveResult> results;
  cairn::SolverReport report;
  double setup_seconds = 0;
  double solve_seconds = 0;
  /// Setup and solve of the first run, which pays for loading kernels and touching pages.
  double first_seconds = 0;

  std::vector<double> eigenvalues = {};
  std::vector<double> eigen_residuals = {};

  /// The worst reason, the most iterations and the largest residual.
  cairn::SolveResult worst() const;
  double seconds() const { return setup_seconds + solve_seconds; }
};

std::string to_summary(const Outcome& outcome);
std::string to_json(const Outcome& outcome);
