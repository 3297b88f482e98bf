#pragma once

#include <cairn/core/scalar.hpp>
#include <cmath>
#include <vector>

namespace cairn::detail {

/// Minimises |beta e_1 - H y| as the Hessenberg matrix H gains columns, by Givens rotations.
template <class T>
class HessenbergLeastSquares {
 public:
  void restart(double beta) {
    columns_.clear();
    rotations_.clear();
    rhs_.assign(1, beta);
  }

  /// Adds a column with `below` under its last entry. Returns false, adding nothing, if it depends
  /// on the earlier ones.
  bool add_column(std::vector<T> column, double below) {
    for (std::size_t i = 0; i < rotations_.size(); ++i)
      rotate(rotations_[i], column[i], column[i + 1]);
    const double length = std::hypot(magnitude(column.back()), below);
    if (length == 0) return false;
    rotations_.push_back({column.back() / length, below / length});
    column.back() = length;
    columns_.push_back(std::move(column));
    rhs_.emplace_back();
    rotate(rotations_.back(), rhs_[rhs_.size() - 2], rhs_.back());
    return true;
  }

  double residual_norm() const { return magnitude(rhs_.back()); }

  std::vector<T> solution() const {
    std::vector<T> y(rhs_.begin(), rhs_.end() - 1);
    for (std::size_t j = y.size(); j-- > 0;) {
      y[j] /= columns_[j][j];
      for (std::size_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    return y;
  }

 private:
  struct Rotation {
    T cosine;
    double sine;
  };

  static void rotate(const Rotation& rotation, T& upper, T& lower) {
    const T rotated = conjugate(rotation.cosine) * upper + rotation.sine * lower;
    lower = rotation.cosine * lower - rotation.sine * upper;
    upper = rotated;
  }

  std::vector<std::vector<T>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<T> rhs_;
};

}  // namespace cairn::detail
