#include "random_system.hpp"

#include <numeric>

namespace cairn::test {
namespace {

Reference<double> shuffled(const Reference<double>& matrix, Dice& dice) {
  std::vector<GlobalIndex> place(matrix.rows.size());
  std::iota(place.begin(), place.end(), 0);
  std::shuffle(place.begin(), place.end(), dice.engine);
  return permuted(matrix, place);
}

Model random_model(Dice& dice) {
  const int size = dice.one_of({1, 2, 4, 7, 10, 13, 17});
  const auto near_size = [&] { return size + dice.below(2); };
  const auto scalar = [](const Reference<double>& matrix) { return Model{matrix, 0, 1, {}}; };
  switch (dice.below(7)) {
    case 0:
      return scalar(laplacian({size * near_size(), size, 1}));
    case 1:
      return scalar(shuffled(laplacian({size, near_size(), size}), dice));
    case 2:
      return scalar(diffusion({{size, near_size(), 1 + size / 3}, 3}).matrix);
    case 3: {
      const GlobalIndex nodes = GlobalIndex{size} * size * 8;
      Reference<double> graph = laplacian({static_cast<int>(nodes), 1, 1});
      for (GlobalIndex k = 0; k < 4 * nodes; ++k) {
        const GlobalIndex i = dice.below(nodes);
        const GlobalIndex j = dice.below(dice.one_in(8) ? 3 : nodes);
        graph(i, j) = graph(j, i) = 1;
      }
      return scalar(graph);
    }
    case 4:
      return dice.one_in(2) ? elasticity({{2 * size, size, 1}, 2})
                            : elasticity({{size, 1 + size / 3, 1 + size / 4}, 3});
    default:
      return scalar(laplacian({size, near_size(), near_size()}));
  }
}

}  // namespace

RandomSystem::RandomSystem(Dice& dice) : model_(random_model(dice)) {
  for (GlobalIndex i = 0; i < size(); ++i) model_.matrix(i, i) += 0;
}

void RandomSystem::change_pattern(Dice& dice) {
  for (GlobalIndex k = dice.one_of<GlobalIndex>({1, size() / 20, size()}); k > 0; --k) {
    const GlobalIndex i = dice.below(size());
    const GlobalIndex j = dice.below(size());
    model_.matrix(i, j) += 0;
    model_.matrix(j, i) += 0;
  }
}

// Each row sums to zero.
Reference<double> RandomSystem::network(Dice& dice, double contrast, double wind,
                                        int cut_one_in) const {
  Reference<double> a = scaled(model_.matrix, [](auto, auto) { return 0; });
  model_.matrix.for_each([&](GlobalIndex i, GlobalIndex j, double) {
    if (j >= i || (cut_one_in > 0 && dice.one_in(cut_one_in))) return;
    const double weight = dice.between(1, contrast);
    a(i, j) = -weight - wind;
    a(i, i) += weight + wind;
    a(j, i) = -weight;
    a(j, j) += weight;
  });
  return a;
}

Reference<double> RandomSystem::singular_values(Dice& dice) const {
  return network(dice, 10, 0, 0);
}

Reference<double> RandomSystem::values(Dice& dice, std::string& kind) const {
  const double contrast = dice.one_of({1.5, 10.0, 100.0});
  const double wind = dice.one_in(4) ? contrast * dice.one_of({0.1, 1.0}) : 0;
  const int cut_one_in = dice.one_of({0, 0, 0, 2, 10});
  const bool is_solid = block_size() > 1;
  const double shift = (is_solid ? 1 : contrast) * dice.one_of({0.003, 0.03, 10.0, 0.003});
  Reference<double> a = is_solid ? model_.matrix : network(dice, contrast, wind, cut_one_in);
  for (GlobalIndex i = 0; i < size(); ++i) a(i, i) += shift * dice.between(1, 3);

  const int twist = dice.below(8);
  const double unit = dice.one_of({1.0, 1.0, 1.0, -1.0, 2e11, 1e-9});
  std::vector<double> factors(a.rows.size(), unit);
  for (GlobalIndex i = 0; i < size(); ++i) {
    const bool is_wall = twist < 2 && dice.one_in(12);
    if (is_wall && twist == 0) a(i, i) += 1e10;
    if (is_wall && twist == 1) {
      for (auto& [j, value] : a.rows[i]) value = j == i ? 1 / unit : 0;
    }
    if (twist == 2) factors[i] *= dice.between(1, 100);
  }
  constexpr std::array twists{"penalties", "identity rows", "scaled rows", "plain"};
  kind = detail::text(twists[std::min(twist, 3)], ", contrast ", contrast, ", wind ", wind,
                      ", shift ", shift, ", cuts ", cut_one_in, ", unit ", unit);
  return scaled(a, [&](auto i, auto) { return factors[i]; });
}

DistCsrMatrix<double> RandomSystem::distribute(const Reference<double>& values,
                                               const Layout& layout) const {
  auto matrix = values.distribute(layout, layout);
  if (block_size() == 1) return matrix;
  matrix.set_block_size(block_size());
  matrix.set_coordinates(model_.dimensions, model_.local_coordinates(layout));
  return matrix;
}

}  // namespace cairn::test
