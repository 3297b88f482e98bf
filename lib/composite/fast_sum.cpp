#include <cairn/composite/detail/fast_sum.hpp>
#include <cairn/device/detail/sums.hpp>
#include <cmath>
#include <numbers>

namespace cairn::detail {

namespace {

using GridPoint = Sums<int, 3>;

// What a kernel sees of a GridSize.
struct Box {
  explicit Box(GridSize given) : size{{given[0], given[1], given[2]}} {}

  KOKKOS_FORCEINLINE_FUNCTION Offset count() const { return Offset{size[0]} * size[1] * size[2]; }
  KOKKOS_FORCEINLINE_FUNCTION Offset index(const GridPoint& at) const {
    return (Offset{at[2]} * size[1] + at[1]) * size[0] + at[0];
  }
  KOKKOS_FORCEINLINE_FUNCTION GridPoint point(Offset index) const {
    const auto line = static_cast<int>(index) / size[0];
    return {{static_cast<int>(index) % size[0], line % size[1], line / size[1]}};
  }
  KOKKOS_FORCEINLINE_FUNCTION bool holds(const GridPoint& at) const {
    return at[0] >= 0 && at[1] >= 0 && at[2] >= 0 && at[0] < size[0] && at[1] < size[1] &&
           at[2] < size[2];
  }

  GridPoint size;
};

// One of a cell's corners, whose bits are the axes along which it lies at the far end.
KOKKOS_FORCEINLINE_FUNCTION GridPoint towards(const GridPoint& at, int corner, int step) {
  return {{at[0] + step * (corner & 1), at[1] + step * (corner >> 1 & 1),
           at[2] + step * (corner >> 2)}};
}

KOKKOS_FORCEINLINE_FUNCTION double share_of(int corner, Ptr<const float> offset) {
  double share = 1;
  for (int d = 0; d < 3; ++d) share *= (corner >> d & 1) != 0 ? offset[d] : 1.0 - offset[d];
  return share;
}

// The Laplace kernel in two dimensions is zero at `reach`, and so positive within.
KOKKOS_INLINE_FUNCTION Fft::Complex greens_function(double r, int dimensions, double k,
                                                    double reach) {
  constexpr double pi = std::numbers::pi;
  if (dimensions == 3) return Fft::Complex(math::cos(k * r), math::sin(k * r)) / (4 * pi * r);
  if (k == 0) return -math::log(r / reach) / (2 * pi);
  return {-::y0(magnitude(k) * r) / 4, phase(k) * ::j0(k * r) / 4};
}

}  // namespace

FastSum::Grid::Grid(const Communicator& comm, const std::vector<double>& coordinates,
                    int dimensions, double least_spacing, double most_points)
    : spacing(least_spacing) {
  std::array<double, 6> ends;
  ends.fill(std::numeric_limits<double>::lowest());
  for (std::size_t e = 0; e < coordinates.size(); ++e) {
    if (!std::isfinite(coordinates[e])) throw Error("the coordinates hold NaN or Inf");
    ends[e % dimensions] = std::max(ends[e % dimensions], coordinates[e]);
    ends[3 + e % dimensions] = std::max(ends[3 + e % dimensions], -coordinates[e]);
  }
  comm.max_each(ends.data(), 6);
  const auto points_along = [&](int d) {
    return d < dimensions ? std::floor(std::max(0.0, ends[d] + ends[3 + d]) / spacing) + 2 : 1;
  };
  while (points_along(0) * points_along(1) * points_along(2) >
         std::clamp(most_points, 8.0, most_grid_points))
    spacing *= 1.05;
  for (int d = 0; d < dimensions; ++d) {
    origin[d] = -ends[3 + d];
    size[d] = static_cast<int>(points_along(d));
    padded[d] = Fft::good_size(2 * size[d]);
  }
}

FastSum::FastSum(const Context& context, const std::vector<double>& coordinates, int dimensions,
                 double wave_number, double spacing, double most_points)
    : context_(context),
      dimensions_(dimensions),
      grid_(context.comm(), coordinates, dimensions, spacing, most_points),
      fft_(executor(), grid_.padded) {
  const auto allocate = [&](Offset size) {
    return executor().allocate<Complex>("cairn::fast_sum", size);
  };
  sort_points(coordinates);
  values_ = allocate(cells_.members.size());
  charges_ = allocate(cells_.members.size());
  spread_ = allocate(Box(grid_.size).count());
  field_ = allocate(Box(grid_.padded).count());
  kernel_ = allocate(field_.size());
  staged_.resize(context.comm().size() > 1 ? spread_.size() : 0);
  transform_kernel(wave_number);
}

const Executor<FftDevice>& FastSum::executor() const {
  const bool has_left_gpu = is_gpu<DefaultDevice> ? !is_gpu<FftDevice> : false;
  return has_left_gpu ? context_.host_executor<FftDevice>() : context_.executor<FftDevice>();
}

void FastSum::sort_points(const std::vector<double>& coordinates) {
  const char* label = "cairn::fast_sum::sort";
  const int dimensions = dimensions_;
  const Offset count = std::ssize(coordinates) / dimensions;
  const auto given = executor().upload(label, coordinates);
  const auto keys = executor().allocate<LocalIndex>(label, count);
  const Box box(grid_.size);
  const Sums<double, 3> origin{{grid_.origin[0], grid_.origin[1], grid_.origin[2]}};
  const double spacing = grid_.spacing;
  Ptr<double> position = given.ptr();
  Ptr<LocalIndex> key = keys.ptr();
  executor().for_each(
      label, count, CAIRN_LAMBDA(Offset i) {
        GridPoint cell;
        for (int d = 0; d < dimensions; ++d) {
          const double along = (position[i * dimensions + d] - origin[d]) / spacing;
          cell[d] = smaller(static_cast<int>(along), box.size[d] - 2);
          position[i * dimensions + d] = along - cell[d];
        }
        key[i] = static_cast<LocalIndex>(box.index(cell));
      });
  cells_ = group_by_key(executor(), keys, static_cast<LocalIndex>(box.count()));
  offsets_ = executor().allocate<float>(label, 3 * count);
  Ptr<const LocalIndex> member = cells_.members.ptr();
  Ptr<float> offset = offsets_.ptr();
  executor().for_each(
      label, 3 * count, CAIRN_LAMBDA(Offset e) {
        offset[e] = e % 3 < dimensions
                        ? static_cast<float>(position[Offset{member[e / 3]} * dimensions + e % 3])
                        : 0;
      });
}

void FastSum::transform_kernel(double wave_number) {
  const char* label = "cairn::fast_sum::kernel";
  const Box box(grid_.padded);
  const int dimensions = dimensions_;
  const double spacing = grid_.spacing;
  const double reach = spacing * (box.size[0] + box.size[1]);
  // At this distance G is what the inverse of the grid's own Laplacian has on its diagonal.
  const double pole = dimensions == 3 ? 0.315 : 0.208;
  Ptr<Complex> kernel = kernel_.ptr();
  executor().for_each(
      label, box.count(), CAIRN_LAMBDA(Offset e) {
        const GridPoint at = box.point(e);
        double squares = 0;
        for (int d = 0; d < 3; ++d) squares += squared<double>(smaller(at[d], box.size[d] - at[d]));
        kernel[e] = greens_function(spacing * larger(pole, math::sqrt(squares)), dimensions,
                                    wave_number, reach);
      });
  fft_.forward(kernel, grid_.padded);
  // Spreading and interpolating each damp a wave, which this undoes to second order.
  executor().for_each(
      label, box.count(), CAIRN_LAMBDA(Offset e) {
        const GridPoint at = box.point(e);
        double gain = 1 / static_cast<double>(box.count());
        for (int d = 0; d < 3; ++d)
          gain *= (4 - math::cos(2 * std::numbers::pi * at[d] / box.size[d])) / 3;
        kernel[e] *= gain;
      });
}

// Each grid point collects from the cells around it, so that no sum depends on timing.
void FastSum::spread() const {
  const char* label = "cairn::fast_sum::spread";
  const Box box(grid_.size);
  const int corners = 1 << dimensions_;
  const GroupsRef cells = cells_.ref();
  Ptr<const float> offsets = offsets_.ptr();
  Ptr<const Complex> values = values_.ptr();
  Ptr<Complex> charges = charges_.ptr();
  Ptr<Complex> totals = spread_.ptr();
  executor().for_each(
      label, charges_.size(), CAIRN_LAMBDA(Offset k) { charges[k] = values[cells.members[k]]; });
  executor().for_each(
      label, box.count(), CAIRN_LAMBDA(Offset e) {
        const GridPoint at = box.point(e);
        Complex sum = 0;
        for (int corner = 0; corner < corners; ++corner) {
          const GridPoint cell = towards(at, corner, -1);
          if (!box.holds(cell)) continue;
          const Offset key = box.index(cell);
          for (Offset k = cells.starts[key]; k < cells.starts[key + 1]; ++k)
            sum += share_of(corner, offsets + 3 * k) * charges[k];
        }
        totals[e] = sum;
      });
  if (staged_.empty()) return;
  executor().copy<Kokkos::HostSpace>(staged_.data(), totals, box.count());
  executor().fence();
  context_.comm().sum_each(reinterpret_cast<double*>(staged_.data()),
                           2 * static_cast<int>(box.count()));
  executor().write(spread_.data(), staged_.data(), box.count());
}

void FastSum::run() const {
  const Box box(grid_.size);
  const Box padded(grid_.padded);
  const int corners = 1 << dimensions_;
  const GroupsRef cells = cells_.ref();
  Ptr<const float> offsets = offsets_.ptr();
  Ptr<const Complex> totals = spread_.ptr();
  Ptr<const Complex> kernel = kernel_.ptr();
  Ptr<Complex> field = field_.ptr();
  Ptr<Complex> values = values_.ptr();
  spread();
  executor().fill(field, padded.count(), Complex{});
  executor().for_each(
      "cairn::fast_sum::pad", box.count(),
      CAIRN_LAMBDA(Offset e) { field[padded.index(box.point(e))] = totals[e]; });
  fft_.forward(field, grid_.size);
  executor().for_each(
      "cairn::fast_sum::multiply", padded.count(),
      CAIRN_LAMBDA(Offset e) { field[e] *= kernel[e]; });
  fft_.inverse(field, grid_.size);
  executor().for_each(
      "cairn::fast_sum::interpolate", box.count(), CAIRN_LAMBDA(Offset e) {
        const GridPoint cell = box.point(e);
        for (Offset k = cells.starts[e]; k < cells.starts[e + 1]; ++k) {
          Complex sum = 0;
          for (int corner = 0; corner < corners; ++corner)
            sum +=
                share_of(corner, offsets + 3 * k) * field[padded.index(towards(cell, corner, 1))];
          values[cells.members[k]] = sum;
        }
      });
}

}  // namespace cairn::detail
