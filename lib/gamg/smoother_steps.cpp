#include <algorithm>
#include <cairn/core/knob.hpp>
#include <cairn/gamg/detail/smoother_steps.hpp>
#include <cmath>

namespace cairn::detail {

std::vector<double> smoother_steps(const Options::Gamg& options, int count, double top) {
  if (options.smoother == SmootherType::richardson) {
    return std::vector<double>(static_cast<std::size_t>(count), knob("RICH", 1.5) / top);
  }
  // The more steps, the further down the spectrum they can reach.
  double lower = top * (count == 1 ? 2 / knob("JW", 1.7) - 1 : knob("LOWER", 0.3) / count);
  double upper = top;
  if (const auto& bounds = options.chebyshev_esteig) {
    lower = top * (*bounds)[1];
    upper = top * (*bounds)[3];
  }
  const double pi = std::acos(-1.0);
  std::vector<double> roots;
  roots.reserve(count);
  for (int k = 0; k < count; ++k) {
    roots.push_back((upper + lower) / 2 + (upper - lower) / 2 * std::cos(pi * (k + 0.5) / count));
  }
  // Leja's order, each root far from those before it, keeps the partial products small.
  for (auto next = roots.begin() + 1; next < roots.end(); ++next) {
    const auto distance = [&](double root) {
      double product = 1;
      for (auto used = roots.begin(); used != next; ++used) product *= std::abs(root - *used);
      return product;
    };
    std::iter_swap(next, std::max_element(next, roots.end(), [&](double a, double b) {
                     return distance(a) < distance(b);
                   }));
  }
  for (double& root : roots) root = 1 / root;
  return roots;
}

}  // namespace cairn::detail
