#pragma once

#include <cairn/core/options.hpp>
#include <cairn/gamg/detail/sliced_operator.hpp>
#include <optional>
#include <vector>

namespace cairn::detail {

/// One level as the cycle sees it: scaled, sliced and in precision T.
template <class T, class Device>
struct CycleLevel {
  using Sliced = std::optional<SlicedOperator<T, Device>>;

  LocalIndex rows = 0;
  Sliced matrix;
  std::vector<double> smoother_steps;
  /// From and to the next level, if there is one.
  Sliced prolongator;
  Sliced restriction;
  /// Takes the place of all the above on a coarsest level that is solved directly.
  Sliced inverse;

  Array<T> b;
  Array<T> x;
  Array<T> spare;

  std::int64_t bytes() const {
    std::int64_t total = 3 * Offset{sizeof(T)} * rows;
    for (const Sliced* part : {&matrix, &prolongator, &restriction, &inverse})
      total += *part ? (*part)->bytes() : 0;
    return total;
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

 private:
  using R = Real<T>;

  Addend<T> visit(std::size_t depth, Addend<T> x) const;
  Addend<T> smooth(const Level& level, double step, Addend<T> x) const;

  /// Whichever of a level's two vectors does not hold x.
  static T* other_than(Addend<T> x, const Level& level) {
    return x.values == level.x.data() ? level.spare.data() : level.x.data();
  }

  std::vector<Level> levels_;
  CycleType type_;
};

template <class T, class Device>
Cycle<T, Device>::Cycle(const Context& context, std::vector<Level> levels, CycleType type)
    : levels_(std::move(levels)), type_(type) {
  for (auto& level : levels_) {
    for (auto* vector : {&level.b, &level.x, &level.spare}) {
      *vector = context.executor<Device>().template allocate<T>("cairn::gamg::vector", level.rows);
    }
  }
}

// An iterate is kept as a weight and a vector. The first step from zero gives a multiple of b,
// which then needs no pass over memory. A weight of zero stands for the zero vector.
template <class T, class Device>
Addend<T> Cycle<T, Device>::smooth(const Level& level, double step, Addend<T> x) const {
  const Addend<T> pushed{static_cast<R>(step), level.b.data()};
  if (x.weight == 0) return pushed;
  T* next = other_than(x, level);
  level.matrix->apply({-pushed.weight * x.weight, x.values}, x, pushed, next);
  return {1, next};
}

template <class T, class Device>
Addend<T> Cycle<T, Device>::visit(std::size_t depth, Addend<T> x) const {
  const Level& level = levels_[depth];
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
    Addend<T> correction = visit(depth + 1, {});
    if (type_ == CycleType::w && !coarse.inverse) correction = visit(depth + 1, correction);
    level.prolongator->apply(correction, x, {}, work);
    x = {1, work};
  }
  for (const double step : level.smoother_steps) x = smooth(level, step, x);
  return x;
}

}  // namespace cairn::detail
