#pragma once

#include <cairn/cairn.hpp>
#include <cairn/linalg/assembly.hpp>
#include <support/models.hpp>

// Sequences of systems on a unit cube of n^3 nodes, as a time-stepping program makes them.

namespace cairn::bench {

using test::Point;

struct Evolution {
  const char* name;
  /// Of one cell, whose corners go with x fastest.
  test::Reference<double> element;
  /// The factor of a cell's matrix, from its centre, the time from 0 to 1, and the last solution
  /// there.
  std::function<double(Point, double, double)> coefficient;
  /// What is added to a node's diagonal.
  std::function<double(Point)> shift;
  /// The entry of b, from the node, the component, the time and the last solution there.
  std::function<double(Point, int, double, double)> load;

  int block_size() const { return static_cast<int>(element.size() / 8); }
};

inline double distance(Point a, Point b) {
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

/// Finite volumes: a conductance along each edge of the cell.
inline test::Reference<double> cell_edges() {
  return test::laplacian({2, 2, 2}, test::Walls::neumann);
}

/// A bubble, a thousand times as light, rises a tenth of a cell in each of 50 steps. It is
/// singular.
inline Evolution rising_bubble(int n) {
  const auto density = [n](Point p, double time) {
    const double outside = distance(p, {0.5, 0.5, 0.3 + 5 * time / n}) - 0.2;
    return std::pow(1e-3, 0.5 - 0.5 * std::tanh(outside * n / 2));
  };
  const auto lift = [=](Point p, double offset, double time) {
    p[2] += offset / (n - 1);
    return p[2] < 0 || p[2] > 1 ? 0 : 1 - density(p, time);
  };
  return {
      "bubble", cell_edges(), [=](Point p, double time, double) { return 1 / density(p, time); },
      [](Point) { return 0; },
      [=](Point p, int, double time, double) { return lift(p, 0.5, time) - lift(p, -0.5, time); }};
}

/// Backward Euler with a conductivity of 1 + u^2, and a source that moves.
inline Evolution nonlinear_heat(int n) {
  const double capacity = 800.0 / (n * n);
  return {"heat", cell_edges(), [](Point, double, double u) { return 1 + u * u; },
          [=](Point p) { return capacity + (p[2] == 0 ? 4 : 0); },
          [=](Point p, int, double time, double u) {
            const double away = distance(p, {0.3 + 0.4 * time, 0.5, 0.6}) / 0.15;
            return capacity * (u + 3 * std::exp(-away * away));
          }};
}

/// A zone of a sheared block loses 99% of its stiffness, and spreads.
inline Evolution softening_block() {
  return {"softening", test::elasticity({{1, 1, 1}, 3}).matrix,
          [](Point p, double time, double) {
            const double away = distance(p, {0.2, 0.5, 0.3}) / (0.15 + 0.15 * time);
            return std::pow(0.01, time * std::exp(-away * away));
          },
          [](Point p) { return p[2] == 0 ? 10 : 0; },
          [](Point p, int component, double time, double) {
            return p[2] == 1 && component == 0 ? 1 + time : 0;
          }};
}

/// Assembles the steps of an Evolution into one matrix.
class Stepper {
 public:
  Stepper(const Context& context, Evolution run, int n)
      : run_(std::move(run)),
        n_(n),
        block_(run_.block_size()),
        layout_(Layout::even(context, GlobalIndex{n} * n * n * block_, block_)) {
    std::vector<GlobalIndex> rows;
    std::vector<GlobalIndex> columns;
    for_each_entry(0, std::vector<double>(layout_.global_size()),
                   [&](GlobalIndex i, GlobalIndex j, double) {
                     rows.push_back(i);
                     columns.push_back(j);
                   });
    assembly_.emplace(layout_, rows, columns);
    if (block_ == 1) return;
    std::vector<double> coordinates;
    for (GlobalIndex row = layout_.begin(); row < layout_.end(); ++row)
      coordinates.push_back(position(row / block_)[row % block_]);
    matrix().set_block_size(block_);
    matrix().set_coordinates(3, coordinates);
  }

  DistCsrMatrix<double>& matrix() { return assembly_->matrix(); }

  /// Sets the matrix's values, and returns b.
  DistVector<double> assemble(double time, const DistVector<double>& last_solution) {
    const auto u = layout_.comm().all_gather(last_solution.to_host());
    entries_.clear();
    for_each_entry(time, u,
                   [&](GlobalIndex, GlobalIndex, double value) { entries_.push_back(value); });
    assembly_->set_values(entries_);
    std::vector<double> values;
    for (GlobalIndex row = layout_.begin(); row < layout_.end(); ++row)
      values.push_back(
          run_.load(position(row / block_), static_cast<int>(row % block_), time, u[row]));
    return {layout_, values};
  }

 private:
  Point position(GlobalIndex node, double offset = 0) const {
    const auto along = [&](GlobalIndex index) {
      return (static_cast<double>(index % n_) + offset) / static_cast<double>(n_ - 1);
    };
    return {along(node), along(node / n_), along(node / n_ / n_)};
  }

  // Each rank takes the cells whose first corner it owns.
  template <class Visit>
  void for_each_entry(double time, const std::vector<double>& u, const Visit& visit) const {
    for (GlobalIndex node = layout_.begin() / block_; node < layout_.end() / block_; ++node) {
      for (int c = 0; c < block_; ++c)
        visit(node * block_ + c, node * block_ + c, run_.shift(position(node)));
      const Point centre = position(node, 0.5);
      if (std::ranges::max(centre) > 1) continue;
      const auto global = [&](GlobalIndex local) {
        const GlobalIndex corner = local / block_;
        return (node + corner % 2 + n_ * (corner / 2 % 2 + n_ * (corner / 4))) * block_ +
               local % block_;
      };
      const double factor = run_.coefficient(centre, time, u[node * block_]);
      run_.element.for_each([&](GlobalIndex i, GlobalIndex j, double value) {
        visit(global(i), global(j), factor * value);
      });
    }
  }

  Evolution run_;
  GlobalIndex n_;
  int block_;
  Layout layout_;
  std::optional<CooMatrix<double>> assembly_;
  std::vector<double> entries_;
};

}  // namespace cairn::bench
