#pragma once

#include <cairn/core/context.hpp>
#include <cairn/device/detail/fft.hpp>
#include <cairn/sparse/detail/group_by_key.hpp>

namespace cairn::detail {

/// The sums over j of G(x_i - x_j) q_j, for the free-space Green's function of -Laplace - k^2. The
/// charges are spread linearly onto a grid, convolved there by FFTs, and interpolated back. Within
/// a cell or two of its pole G is smoothed; further away the error is of second order.
///
/// Every rank holds and transforms the whole grid. All calls are collective.
class FastSum {
 public:
  using Complex = Fft::Complex;

  /// `coordinates` are this rank's points, in 2 or 3 dimensions. Waves go out as exp(i k r), and k
  /// may be negative or zero. The grid has the given spacing, or a wider one if it would have more
  /// than `most_points`.
  FastSum(const Context& context, const std::vector<double>& coordinates, int dimensions,
          double wave_number, double spacing, double most_points);

  const Executor<FftDevice>& executor() const;
  /// One for each point: the charges before run(), and the sums after.
  const Array<Complex>& values() const { return values_; }
  void run() const;

  GridSize grid_size() const { return grid_.size; }

  // CUDA allows kernels only in public members.
  void sort_points(const std::vector<double>& coordinates);
  void transform_kernel(double wave_number);
  void spread() const;

 private:
  struct Grid {
    Grid(const Communicator& comm, const std::vector<double>& coordinates, int dimensions,
         double least_spacing, double most_points);

    std::array<double, 3> origin{};
    double spacing;
    GridSize size{1, 1, 1};
    /// With as many zeros again, so that no source sees its periodic images.
    GridSize padded{1, 1, 1};
  };

  Context context_;
  int dimensions_;
  Grid grid_;
  Fft fft_;
  Array<Complex> values_;
  /// The points in each cell, which has the number of its lowest corner.
  Groups cells_;
  /// In the order of the cells' members: three numbers from 0 to 1, and the charge.
  Array<float> offsets_;
  Array<Complex> charges_;
  Array<Complex> spread_;
  Array<Complex> field_;
  Array<Complex> kernel_;
  /// For the sum over the ranks.
  mutable std::vector<Complex> staged_;
};

}  // namespace cairn::detail
