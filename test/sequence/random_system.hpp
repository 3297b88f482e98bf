#pragma once

#include <support/models.hpp>

namespace cairn::test {

/// Random choices that are in step on all ranks.
struct Dice {
  explicit Dice(unsigned seed) : engine(seed) {}

  int below(GlobalIndex limit) { return static_cast<int>(engine() % limit); }
  bool one_in(int count) { return below(count) == 0; }
  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(engine);
  }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<GlobalIndex>(choices.size()))];
  }

  std::mt19937 engine;
};

/// A pattern, and as many matrices on it as are asked for.
class RandomSystem {
 public:
  /// A grid, a shuffled one, a graph or an elastic body, of 1 to about 5000 unknowns.
  explicit RandomSystem(Dice& dice);

  GlobalIndex size() const { return model_.matrix.size(); }
  int block_size() const { return model_.block_size; }

  /// Adds entries between random unknowns.
  void change_pattern(Dice& dice);

  /// Uneven values for which the system is well posed. Says what they are like in `kind`.
  Reference<double> values(Dice& dice, std::string& kind) const;

  /// Values with the constants as a null vector.
  Reference<double> singular_values(Dice& dice) const;

  /// With the block size and coordinates, if there are any.
  DistCsrMatrix<double> distribute(const Reference<double>& values, const Layout& layout) const;

 private:
  Reference<double> network(Dice& dice, double contrast, double wind, int cut_one_in) const;

  Model model_;
};

}  // namespace cairn::test
