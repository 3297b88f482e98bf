#pragma once

#include <cairn/core/detail/log.hpp>
#include <cairn/linalg/detail/sliced_operator.hpp>
#include <cairn/multigrid/detail/direct_solve.hpp>

namespace cairn::detail {

/// One level as the cycle sees it: scaled, sliced and in precision T. It is smoothed, or else
/// solved directly, or else moved.
template <class T, class Device>
struct CycleLevel {
  using Sliced = std::optional<
      std::conditional_t<is_pack<T>, SlicedProduct<T, Device>, SlicedOperator<T, Device>>>;

  /// Counted from the finest level of all.
  int depth;
  Layout unknowns;

  /// Unset on a level of an additive cycle, which takes no residuals.
  Sliced matrix = {};
  std::vector<double> smoother_weights = {};
  /// Smoother::step(). Unset for Jacobi, which the scaling makes the identity.
  std::function<void(double, Ptr<const T>, Addend<T>, Ptr<T>)> smoother = {};
  std::int64_t smoother_bytes = 0;
  /// From and to the next level, if there is one.
  Sliced prolongator = {};
  Sliced restriction = {};

  std::optional<DenseInverse<Unpacked<T>, Device>> inverse = {};
  /// Collective. Writes x for b, on other ranks or on the host, with all the levels below.
  std::function<void(Ptr<const T> b, Ptr<T> x)> moved = {};

  Array<T> b = {};
  Array<T> x = {};
  Array<T> spare = {};

  std::int64_t vector_bytes() const { return 3 * Offset{sizeof(T)} * unknowns.local_size(); }
  std::int64_t bytes() const {
    std::int64_t total = vector_bytes() + smoother_bytes + (inverse ? inverse->bytes() : 0);
    for (const Sliced* part : {&matrix, &prolongator, &restriction})
      total += *part ? (*part)->bytes() : 0;
    return total;
  }

  /// About the bytes that a visit reads and writes.
  std::int64_t traffic() const {
    const auto further_passes = 2 * static_cast<Offset>(smoother_weights.size()) - 1;
    return bytes() +
           (matrix ? vector_bytes() + further_passes * (matrix->bytes() + vector_bytes()) : 0);
  }
};

/// From a finest level, or one that has just moved, to the coarsest or to one that moves.
template <class T, class Device>
using Hierarchy = std::vector<CycleLevel<T, Device>>;

/// A multigrid cycle from a zero guess. It allocates nothing and reads nothing back to the host.
/// T may be a Pack.
template <class T, class Device>
class Cycle {
 public:
  using Stage = CycleLevel<T, Device>;

  Cycle(Hierarchy<T, Device> levels, const Options& options)
      : levels_(std::move(levels)),
        type_(options.gamg.cycle_type),
        may_throw_(!options.registered.empty() &&
                   std::any_of(levels_.begin(), levels_.end(),
                               [](const Stage& level) { return bool(level.smoother); })) {
    for (auto& level : levels_) {
      constexpr Offset line = 32;  // so that each vector starts on a cache line
      const Offset rows = level.unknowns.local_size();
      const Offset size = divide_up(rows, line) * line;
      const auto all = context().template executor<Device>().template allocate<T>(
          "cairn::multigrid::vectors", 3 * size);
      level.b = all.slice(0, rows);
      level.x = all.slice(size, rows);
      level.spare = all.slice(2 * size, rows);
    }
  }

  const Stage& finest() const { return levels_.front(); }
  const Layout& row_layout() const { return finest().unknowns; }
  const Hierarchy<T, Device>& levels() const { return levels_; }

  /// Collective. Returns where the solution is: in `result`, or in a vector of the cycle's.
  Ptr<const T> run(Ptr<const T> b, Ptr<T> result = nullptr) const {
    return guarded([&] { return visit(0, b, {}, result); });
  }
  /// Collective. The same for the finest level's own b, as a level above would ask for it.
  Ptr<const T> run_as_coarse_solver() const {
    return guarded([&] { return correct(0); });
  }

 private:
  const Context& context() const { return row_layout().context(); }

  template <class Work>
  Ptr<const T> guarded(const Work& work) const {
    if (!may_throw_) return work().values;
    Addend<T> x;
    context().comm().call_application([&] { x = work(); });
    return x.values;
  }

  /// A level with no matrix needs no second visit, or makes it where it has moved to.
  Addend<T> correct(std::size_t index) const {
    const Stage& level = levels_[index];
    const Addend<T> x = visit(index, level.b.ptr(), {}, nullptr);
    return type_ == CycleType::w && level.matrix ? visit(index, level.b.ptr(), x, nullptr) : x;
  }

  /// What it returns has a weight of one. That goes to `result`, or if that is null to one of the
  /// level's vectors.
  Addend<T> visit(std::size_t index, Ptr<const T> b, Addend<T> x, Ptr<T> result) const {
    const Stage& level = levels_[index];
    if (level.moved) {
      level.moved(b, level.x.ptr());
      return {1, level.x.ptr()};
    }
    const Region region(context(), Phase::cycle, level.depth);
    region.add_traffic(level.traffic());
    if constexpr (!is_pack<T>) {
      if (level.inverse) {
        level.inverse->solve(b, level.x.ptr());
        return {1, level.x.ptr()};
      }
    }

    for (const double weight : level.smoother_weights) {
      if (level.matrix) x = smooth(level, b, weight, x, other_than(x, level));
    }
    if (level.restriction) {
      Ptr<T> work =
          result != nullptr && level.smoother_weights.empty() ? result : other_than(x, level);
      if (x.weight != 0) level.matrix->update({-x.weight, x.values}, {1, b}, {}, work);
      level.restriction->update({1, x.weight != 0 ? work : b}, {}, {}, levels_[index + 1].b.ptr());
      level.prolongator->update(correct(index + 1), x, {}, work);
      x = {1, work};
    }
    for (const double& weight : level.smoother_weights) {
      const bool is_result = result != nullptr && &weight == &level.smoother_weights.back();
      x = smooth(level, b, weight, x, is_result ? result : other_than(x, level));
    }
    return x;
  }

  /// An iterate is kept as a weight and a vector. Jacobi's first step from zero gives a multiple of
  /// b, which then needs no pass over memory. A weight of zero stands for the zero vector.
  Addend<T> smooth(const Stage& level, Ptr<const T> b, double weight, Addend<T> x,
                   Ptr<T> next) const {
    const Addend<T> pushed{static_cast<Real<T>>(weight), b};
    if (level.smoother) {
      const bool takes_residual = x.weight != 0 && level.matrix;
      if (takes_residual) level.matrix->update({-x.weight, x.values}, {1, b}, {}, next);
      level.smoother(weight, takes_residual ? next : b, x, next);
    } else {
      if (x.weight == 0) return pushed;
      level.matrix->update({-pushed.weight * x.weight, x.values}, x, pushed, next);
    }
    return {1, next};
  }

  /// Whichever of a level's two vectors does not hold x.
  static Ptr<T> other_than(Addend<T> x, const Stage& level) {
    return x.values == level.x.ptr() ? level.spare.ptr() : level.x.ptr();
  }

  Hierarchy<T, Device> levels_;
  CycleType type_;
  /// An application's smoother may, on a level that some ranks have left.
  bool may_throw_;
};

}  // namespace cairn::detail
