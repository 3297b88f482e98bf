#pragma once

#include <cairn/composite/detail/fast_sum.hpp>
#include <cairn/composite/detail/outer_smoother.hpp>
#include <cairn/precond/preconditioner.hpp>
#include <numbers>

namespace cairn::detail {

/// The operator c (-Laplace - k^2) that a matrix is nearest to, and the usual length of its edges.
struct UniformMedium {
  double coefficient;
  /// Its sign is that of the damping.
  double wave_number;
  double edge_length;
};

/// Collective. A row's sum is -c k^2 times its node's volume, and its second moment is -2 c times
/// that volume in each dimension.
template <class Scalar, class Device>
UniformMedium nearest_medium(const DistCsrMatrix<Scalar, Device>& matrix, bool has_waves) {
  using Parts = Sums<double, 5>;
  using Totals = Sums<double, 7>;
  const int dimensions = matrix.dimensions();
  const SplitMatrix<Scalar>& split = matrix.split();
  const auto positions =
      with_ghost_values<Device, Scalar, double>(split, matrix.coordinates()->ptr(), dimensions);
  const SplitRef<Scalar> a = split.ref();
  Ptr<const double> position = positions.ptr();
  const auto [nodes, volume, moment, mass, moment_with_mass, damping, signs] =
      sum_over_ranks(split.comm(),
                     sum_over_rows<Totals>(
                         split.context().template executor<Device>(), "cairn::green::moments",
                         split.row_count(), split.row_shape(),
                         CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
                           const auto row = a.row(i, {});
                           const Parts sums =
                               lanes.template sum<Parts, 2>(row.length(), [&](int k) {
                                 const Offset j = row.column(k);
                                 const Kokkos::complex<double> value(row.value(k));
                                 double squares = 0;
                                 for (int d = 0; d < dimensions; ++d)
                                   squares += squared(position[j * dimensions + d] -
                                                      position[Offset{i} * dimensions + d]);
                                 return Parts{{j == i ? value.real() : 0, j == i ? 0 : value.real(),
                                               value.real() * squares, value.imag(), value.real()}};
                               });
                           const double edge_squared = sums[2] / sums[1];
                           if (!(edge_squared > 0 && is_finite(edge_squared))) return Totals{};
                           const double sign = phase(sums[0]);
                           // Beside a fixed wall a row sums to more than zero.
                           const double has_mass = sign * sums[4] < 0 ? 1 : 0;
                           return Totals{{1, math::pow(edge_squared, dimensions / 2.0),
                                          -sign * sums[2], -has_mass * sign * sums[4],
                                          -has_mass * sign * sums[2], -sign * sums[3], sign}};
                         }))
          .value;
  if (!(volume > 0 && moment > 0)) {
    throw Error(
        "-pc_type green finds nothing like a Laplacian in this matrix; check that the coordinates "
        "are finite and belong to its rows");
  }
  const double squared_wave_number =
      has_waves && moment_with_mass > 0 ? 2 * dimensions * mass / moment_with_mass : 0;
  return {phase(signs) * moment / (2 * dimensions * volume),
          phase(damping) * std::sqrt(squared_wave_number),
          std::pow(volume / nodes, 1.0 / dimensions)};
}

/// A real Scalar takes the real part.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar of_kind(Kokkos::complex<double> value) {
  if constexpr (is_complex<Scalar>) {
    return Scalar(value);
  } else {
    return static_cast<Scalar>(value.real());
  }
}

/// Solves the nearest problem with constant coefficients, in free space, by fast summation. A step
/// of l1-Jacobi before and after deals with what the grid does not resolve.
template <class Scalar, class Device>
class Green : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  /// Collective, and belongs inside Communicator::collectively().
  explicit Green(const Matrix& matrix);

  void apply(const Vector& r, Vector& z) const override;

  std::string description() const override {
    const auto [x, y, z] = grid_size_;
    return text("green (",
                medium_.wave_number == 0
                    ? "Laplace"
                    : text("Helmholtz with k = ", std::abs(medium_.wave_number)),
                ", on a grid of ", x, " x ", y, z > 1 ? text(" x ", z) : "", ")");
  }

  bool keeps_symmetry() const override { return medium_.wave_number == 0; }

 private:
  using Complex = FastSum::Complex;

  bool take_values(const Matrix& matrix) override;

  UniformMedium medium_{};
  GridSize grid_size_{};
  std::optional<FastSum> sum_;
  std::optional<OuterSmoother<Scalar, Device>> smoother_;
  /// The sum's own values, or their copy on this device.
  Array<Complex> values_;
};

template <class Scalar, class Device>
Green<Scalar, Device>::Green(const Matrix& matrix) : Preconditioner<Scalar, Device>(matrix) {
  if (matrix.dimensions() < 2 || matrix.block_size() > 1) {
    throw Error(
        "-pc_type green needs one unknown at each node, and the nodes' coordinates in 2 or 3 "
        "dimensions: call set_coordinates, or give cairn-solve -coordinates");
  }
  Green::take_values(matrix);
}

template <class Scalar, class Device>
bool Green<Scalar, Device>::take_values(const Matrix& matrix) {
  smoother_.reset();
  values_ = {};
  sum_.reset();
  medium_ = nearest_medium(matrix, this->facts().has_negative_mass);
  const double wavelength = 2 * std::numbers::pi / std::abs(medium_.wave_number);
  const double spacing = std::clamp(wavelength / grid_points_per_wavelength, medium_.edge_length,
                                    edges_per_grid_cell * medium_.edge_length);
  sum_.emplace(this->context(), matrix.coordinates()->to_host(), matrix.dimensions(),
               medium_.wave_number, spacing,
               2.0 * static_cast<double>(this->row_layout().global_size()));
  values_ = std::is_same_v<Device, FftDevice> ? sum_->values()
                                              : this->executor().template allocate<Complex>(
                                                    "cairn::green", sum_->values().size());
  grid_size_ = sum_->grid_size();
  smoother_.emplace(matrix.split());
  return true;
}

template <class Scalar, class Device>
void Green<Scalar, Device>::apply(const Vector& r, Vector& z) const {
  this->require_operands(r, z);
  smoother_->begin(r, z);
  Ptr<const Scalar> rest = smoother_->residual(r, z).ptr();
  Ptr<Complex> values = values_.ptr();
  Ptr<Scalar> result = z.ptr();
  const double inverse = 1 / medium_.coefficient;
  z.for_each(
      "cairn::green::charges",
      CAIRN_LAMBDA(LocalIndex i) { values[i] = inverse * Complex(rest[i]); });
  const bool is_apart = values_.data() != sum_->values().data();
  if (is_apart)
    copy_between(sum_->executor(), this->executor(), sum_->values().ptr(), values, values_.size());
  sum_->run();
  if (is_apart)
    copy_between(this->executor(), sum_->executor(), values, sum_->values().ptr(), values_.size());
  z.for_each(
      "cairn::green::correct",
      CAIRN_LAMBDA(LocalIndex i) { result[i] += of_kind<Scalar>(values[i]); });
  smoother_->end(r, z);
}

CAIRN_EXTERN(Green, DefaultDevice)

}  // namespace cairn::detail
