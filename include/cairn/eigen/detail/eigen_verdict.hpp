#pragma once

#include <cairn/core/options.hpp>
#include <cairn/krylov/reason.hpp>

namespace cairn::detail {

/// A column x of LOBPCG's block, with r = K x - value M x. D is K's diagonal.
struct RitzPair {
  double value = 0;
  /// x^H M x, which is one, or zero for a column that the space has no room for.
  double mass = 0;
  /// The norms of D^-1/2 r, D^-1/2 M x and D^1/2 x.
  double residual = 0;
  double weighted_mass = 0;
  double diagonal_size = 0;
};

/// How far a block has come.
struct EigenVerdict {
  EigenVerdict(const std::vector<RitzPair>& pairs, const Options::Eigen& options, double epsilon);

  /// For each pair: its relative residual, and whether more steps would be of no use to it.
  std::vector<double> residuals;
  std::vector<bool> is_locked;
  /// Set once all wanted pairs are locked.
  std::optional<Reason> reason;
};

}  // namespace cairn::detail
