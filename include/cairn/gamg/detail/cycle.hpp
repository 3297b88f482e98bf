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
using CoarseSolver = std::function<void(Ptr<const T> b, Ptr<T> x)>;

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

  const Level& finest() const { return levels_.front(); }
  Ptr<T> rhs() const { return finest().b.ptr(); }

  /// Collective. Returns the solution for rhs().
  Ptr<const T> run() const { return visit(0, rhs(), {}, nullptr).values; }

  /// Collective. The same as a finer level would ask for it.
  Ptr<const T> run_as_coarse_solver() const { return correct(0).values; }

  /// Collective. The same as run() for other vectors, if the finest level has a matrix.
  void run(Ptr<const T> b, Ptr<T> x) const { visit(0, b, {}, x); }

 private:
  using R = Real<T>;

  Addend<T> visit(std::size_t depth, Ptr<const T> b, Addend<T> x, Ptr<T> result) const;
  Addend<T> correct(std::size_t depth) const;
  Addend<T> smooth(const Level& level, Ptr<const T> b, double step, Addend<T> x, Ptr<T> next) const;

  /// Whichever of a level's two vectors does not hold x.
  static Ptr<T> other_than(Addend<T> x, const Level& level) {
    return x.values == level.x.ptr() ? level.spare.ptr() : level.x.ptr();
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
Addend<T> Cycle<T, Device>::smooth(const Level& level, Ptr<const T> b, double step, Addend<T> x,
                                   Ptr<T> next) const {
  if (level.smoother) return level.smoother->smooth(*level.matrix, b, step, x, next);
  const Addend<T> pushed{static_cast<R>(step), b};
  if (x.weight == 0) return pushed;
  level.matrix->apply({-pushed.weight * x.weight, x.values}, x, pushed, next);
  return {1, next};
}

// A visit ends with a product, so what it returns has a weight of one. That goes to `result`, or if
// that is null to one of the level's vectors.
template <class T, class Device>
Addend<T> Cycle<T, Device>::visit(std::size_t depth, Ptr<const T> b, Addend<T> x,
                                  Ptr<T> result) const {
  const Level& level = levels_[depth];
  if (level.moved) {
    level.moved(b, level.x.ptr());
    return {1, level.x.ptr()};
  }
  const Region region(context_, Phase::cycle, level.depth);
  region.add_traffic(level.traffic());
  if (level.inverse) {
    level.inverse->apply({1, b}, {}, {}, level.x.ptr());
    return {1, level.x.ptr()};
  }
  for (const double step : level.smoother_steps)
    x = smooth(level, b, step, x, other_than(x, level));
  if (level.restriction) {
    const Level& coarse = levels_[depth + 1];
    Ptr<T> work = other_than(x, level);
    level.matrix->apply({-x.weight, x.values}, {1, b}, {}, work);
    level.restriction->apply({1, work}, {}, {}, coarse.b.ptr());
    level.prolongator->apply(correct(depth + 1), x, {}, work);
    x = {1, work};
  }
  for (const double& step : level.smoother_steps) {
    const bool is_result = result != nullptr && &step == &level.smoother_steps.back();
    x = smooth(level, b, step, x, is_result ? result : other_than(x, level));
  }
  return x;
}

// A level with no matrix is solved exactly, or makes its second visit where it has moved to.
template <class T, class Device>
Addend<T> Cycle<T, Device>::correct(std::size_t depth) const {
  const Level& level = levels_[depth];
  const Addend<T> x = visit(depth, level.b.ptr(), {}, nullptr);
  return type_ == CycleType::w && level.matrix ? visit(depth, level.b.ptr(), x, nullptr) : x;
}

}  // namespace cairn::detail
