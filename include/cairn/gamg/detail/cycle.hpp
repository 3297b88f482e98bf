#pragma once

#include <cairn/core/log.hpp>
#include <cairn/core/options.hpp>
#include <cairn/gamg/detail/preconditioned_smoother.hpp>
#include <cairn/gamg/detail/sliced_operator.hpp>
#include <functional>
#include <optional>
#include <vector>

namespace cairn::detail {

/// Collective. Writes x for b.
template <class T>
using CoarseSolver = std::function<void(const T* b, T* x)>;

/// One level as the cycle sees it: scaled, sliced and in precision T.
template <class T, class Device>
struct CycleLevel {
  using Sliced = std::optional<SlicedOperator<T, Device>>;

  /// Counted from the finest level of all.
  int depth = 0;
  LocalIndex rows = 0;
  Sliced matrix;
  std::vector<double> smoother_steps;
  /// Unset for Jacobi, which the scaling makes the identity.
  std::shared_ptr<PreconditionedSmoother<T, Device>> smoother;
  /// From and to the next level, if there is one.
  Sliced prolongator;
  Sliced restriction;
  /// Takes the place of all the above on a coarsest level that is solved directly.
  Sliced inverse;
  /// The same on a level that has moved to other ranks, with all below it.
  CoarseSolver<T> moved;

  Array<T> b;
  Array<T> x;
  Array<T> spare;

  std::int64_t bytes() const {
    std::int64_t total = 3 * Offset{sizeof(T)} * rows + (smoother ? smoother->bytes : 0);
    for (const Sliced* part : {&matrix, &prolongator, &restriction, &inverse})
      total += *part ? (*part)->bytes() : 0;
    return total;
  }

  /// About the bytes that a visit reads and writes.
  std::int64_t traffic() const {
    const std::int64_t vectors = 3 * Offset{sizeof(T)} * rows;
    const auto further_passes = 2 * static_cast<Offset>(smoother_steps.size()) - 1;
    return bytes() + (matrix ? vectors + further_passes * (matrix->bytes() + vectors) : 0);
  }
};

/// A multigrid cycle from a zero guess. It allocates nothing and reads nothing back to the host.
template <class T, class Device>
class Cycle {
 public:
  using Level = CycleLevel<T, Device>;

  Cycle(const Context& context, std::vector<Level> levels, CycleType type);

  T* rhs() const { return levels_.front().b.data(); }

  /// Collective. Returns the solution for rhs().
  Addend<T> run() const { return visit(0, {}); }

  /// Collective. The same as a finer level would ask for it. A visit ends with a product, so the
  /// result needs no weight.
  const T* run_as_coarse_solver() const { return correct(0).values; }

 private:
  using R = Real<T>;

  Addend<T> visit(std::size_t depth, Addend<T> x) const;
  Addend<T> correct(std::size_t depth) const;
  Addend<T> smooth(const Level& level, double step, Addend<T> x) const;

  /// Whichever of a level's two vectors does not hold x.
  static T* other_than(Addend<T> x, const Level& level) {
    return x.values == level.x.data() ? level.spare.data() : level.x.data();
  }

  Context context_;
  std::vector<Level> levels_;
  CycleType type_;
};

template <class T, class Device>
Cycle<T, Device>::Cycle(const Context& context, std::vector<Level> levels, CycleType type)
    : context_(context), levels_(std::move(levels)), type_(type) {
  for (auto& level : levels_) {
    constexpr Offset line = 32;  // so that each vector starts on a cache line
    const Offset size = divide_up(level.rows, line) * line;
    const auto all =
        context.executor<Device>().template allocate<T>("cairn::gamg::vectors", 3 * size);
    level.b = all.slice(0, level.rows);
    level.x = all.slice(size, level.rows);
    level.spare = all.slice(2 * size, level.rows);
  }
}

// An iterate is kept as a weight and a vector. The first step from zero gives a multiple of b,
// which then needs no pass over memory. A weight of zero stands for the zero vector.
template <class T, class Device>
Addend<T> Cycle<T, Device>::smooth(const Level& level, double step, Addend<T> x) const {
  if (level.smoother) {
    return level.smoother->smooth(*level.matrix, level.b.data(), step, x, other_than(x, level));
  }
  const Addend<T> pushed{static_cast<R>(step), level.b.data()};
  if (x.weight == 0) return pushed;
  T* next = other_than(x, level);
  level.matrix->apply({-pushed.weight * x.weight, x.values}, x, pushed, next);
  return {1, next};
}

template <class T, class Device>
Addend<T> Cycle<T, Device>::visit(std::size_t depth, Addend<T> x) const {
  const Level& level = levels_[depth];
  if (level.moved) {
    level.moved(level.b.data(), level.x.data());
    return {1, level.x.data()};
  }
  const Region region(context_, Phase::cycle, level.depth);
  region.add_traffic(level.traffic());
  if (level.inverse) {
    level.inverse->apply({1, level.b.data()}, {}, {}, level.x.data());
    return {1, level.x.data()};
  }
  for (const double step : level.smoother_steps) x = smooth(level, step, x);
  if (level.restriction) {
    const Level& coarse = levels_[depth + 1];
    T* work = other_than(x, level);
    level.matrix->apply({-x.weight, x.values}, {1, level.b.data()}, {}, work);
    level.restriction->apply({1, work}, {}, {}, coarse.b.data());
    level.prolongator->apply(correct(depth + 1), x, {}, work);
    x = {1, work};
  }
  for (const double step : level.smoother_steps) x = smooth(level, step, x);
  return x;
}

// A level with no matrix is solved exactly, or makes its second visit where it has moved to.
template <class T, class Device>
Addend<T> Cycle<T, Device>::correct(std::size_t depth) const {
  const Addend<T> x = visit(depth, {});
  return type_ == CycleType::w && levels_[depth].matrix ? visit(depth, x) : x;
}

}  // namespace cairn::detail
