#pragma once

#include <cairn/linalg/detail/matrix_facts.hpp>
#include <cairn/solver/detail/diagnosis.hpp>
#include <cairn/solver/solve_result.hpp>

namespace cairn::detail {

/// Options with every automatic choice made, and when to use them.
struct Configuration {
  enum class When {
    always,
    /// For LU, if it costs less than iterating on.
    if_cheap,
    /// For LU, as the last resort.
    if_dear,
    /// Not after a mere stall, which this method would only prolong.
    after_breakdown
  };

  Options options;
  /// It has stalled if this many iterations gain less than a digit. With zero it never does.
  int patience = 0;
  When when = When::always;

  bool is_cg() const {
    const KrylovType type = options.ksp.type;
    return type == KrylovType::cg || type == KrylovType::pipecg || type == KrylovType::fcg;
  }
};

/// What a Solver was given to precondition with.
enum class Source {
  matrix,
  matrix_with_gradient,

  preconditioner,
  other_operator
};

/// What the ranks and their hardware are suited to.
struct Means {
  /// The dimensions of the matrix's coordinates, if a fast sum over them would be quick.
  int summed_dimensions = 0;
  GlobalIndex rows = 0;
  /// There are so few threads in all that triangles are best solved exactly.
  bool is_nearly_serial = false;
};

/// The order in which to try methods, from what is known of A and of the failures so far. A method
/// that the user has named is never replaced.
class Strategy {
 public:
  Strategy() = default;
  /// `is_hermitian` covers the operator and the preconditioner's matrix. `facts` are the latter's.
  Strategy(const Options& options, bool is_hermitian, const MatrixFacts& facts, Source source,
           Means means = {});

  std::size_t size() const { return steps_.size(); }
  const Configuration& operator[](std::size_t step) const { return steps_[step]; }

  /// The first step from `from` on that is worth trying after a failure, or else size().
  std::size_t next(std::size_t from, bool has_stalled,
                   const std::function<bool()>& is_lu_cheap) const;
  /// Whether a step that is merely slow should give way to a cheap LU.
  bool has_lu_after(std::size_t step) const {
    return step + 1 < size() && steps_[step + 1].when == Configuration::When::if_cheap;
  }

 private:
  std::vector<Configuration> steps_;
};

/// What was seen in a solve that did not converge, and what to try.
std::string advise(const SolveResult& result, const Configuration& tried, const MatrixFacts& facts,
                   Diagnosis diagnosis, bool has_stalled);

}  // namespace cairn::detail
