#pragma once

// The finite-difference and finite-volume problems.

#include <algorithm>
#include <cairn/gallery/detail/problem.hpp>
#include <cmath>
#include <numeric>

namespace cairn::detail::gallery {

inline std::vector<int> all_slots() {
  std::vector<int> slots(slot_count);
  std::iota(slots.begin(), slots.end(), 0);
  return slots;
}

class Poisson27 : public Problem {
 public:
  explicit Poisson27(int n) : Problem(n, all_slots()) {}

  void couple(const Cell& /*cell*/, Couplings& blocks) const override {
    std::fill_n(blocks.begin(), slot_count, -1.0);
    blocks[centre_slot] = slot_count - 1;
  }
};

class SevenPoint : public Problem {
 public:
  explicit SevenPoint(int n) : Problem(n, {4, 10, 12, centre_slot, 14, 16, 22}) {}

 protected:
  /// face(axis, side) adds to the diagonal and, negated, couples to the neighbour on that side.
  template <class Face>
  static void couple_faces(Couplings& blocks, const Face& face) {
    double diagonal = 0;
    for (int axis = 0; axis < 3; ++axis) {
      for (const int side : {-1, 1}) {
        const double flux = face(axis, side);
        diagonal += flux;
        blocks[centre_slot + side * slot_stride[axis]] = -flux;
      }
    }
    blocks[centre_slot] = diagonal;
  }
};

class Poisson7 : public SevenPoint {
 public:
  using SevenPoint::SevenPoint;

  void couple(const Cell& /*cell*/, Couplings& blocks) const override {
    couple_faces(blocks, [](int, int) { return 1.0; });
  }
};

/// Conductivity spans 1e-3 to 1e3 between regions of 8^3 cells, times 1 to 2 for each cell.
class Jumps : public SevenPoint {
 public:
  using SevenPoint::SevenPoint;

  void couple(const Cell& cell, Couplings& blocks) const override {
    const double own_region = region_factor(cell);
    const double own = own_region * cell_factor(cell);
    couple_faces(blocks, [&](int axis, int side) {
      Cell next = cell;
      next[axis] += side;
      if (!grid().holds(next[axis])) return 2 * own;
      const bool same_region = next[axis] / region == cell[axis] / region;
      const double other = (same_region ? own_region : region_factor(next)) * cell_factor(next);
      return 2 * own * other / (own + other);
    });
  }

 private:
  static constexpr int region = 8;

  double region_factor(const Cell& c) const {
    const GlobalIndex index = grid().index({c[0] / region, c[1] / region, c[2] / region});
    return std::pow(10.0, 6 * uniform(index, 1) - 3);
  }
  double cell_factor(const Cell& c) const { return 1 + uniform(grid().index(c), 2); }
};

/// The pressure equation in a duct. Cells thin 100-fold toward the y and z walls, which are
/// Neumann; the x ends are Dirichlet.
class Stretched : public SevenPoint {
 public:
  explicit Stretched(int n) : SevenPoint(n) {
    for (int j = 0; j < n; ++j) widths_.push_back(std::pow(0.01, std::abs(2.0 * j / (n - 1) - 1)));
  }

  void couple(const Cell& cell, Couplings& blocks) const override {
    couple_faces(blocks, [&](int axis, int side) {
      const int u = (axis + 1) % 3;
      const int v = (axis + 2) % 3;
      const int next = cell[axis] + side;
      const double area = width(u, cell[u]) * width(v, cell[v]);
      if (!grid().holds(next)) return axis == 0 ? 2 * area : 0.0;
      return 2 * area / (width(axis, cell[axis]) + width(axis, next));
    });
  }

 private:
  double width(int axis, int j) const { return axis == 0 ? 1.0 : widths_[j]; }

  std::vector<double> widths_;
};

/// Upwind convection and diffusion in a rising vortex, with cell Peclet numbers up to 10.
class Convection : public SevenPoint {
 public:
  using SevenPoint::SevenPoint;

  void couple(const Cell& cell, Couplings& blocks) const override {
    const double x = 2 * (cell[0] + 0.5) / grid().n - 1;
    const double y = 2 * (cell[1] + 0.5) / grid().n - 1;
    const std::array<double, 3> velocity{10 * y * (1 - x * x), -10 * x * (1 - y * y), 1.0};
    couple_faces(blocks,
                 [&](int axis, int side) { return 1 + std::max(0.0, -side * velocity[axis]); });
  }
};

}  // namespace cairn::detail::gallery
