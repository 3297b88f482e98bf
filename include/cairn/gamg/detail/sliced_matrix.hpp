#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/linalg/detail/csr.hpp>

namespace cairn::detail {

/// The threads that step through a slice together. A CPU plays all of them, in one vector register.
template <class Device>
inline constexpr int slice_width = is_gpu<Device> ? max_lanes : 4;

/// A matrix laid out for products with vectors, in sliced ELL form.
///
/// Each scalar row has `lanes` threads, and a slice holds the rows of slice_width threads, padded
/// to one length. At each step those threads read consecutive memory: a block column each, and then
/// the `block` values that go with it.
template <class T>
struct SlicedMatrix {
  LocalIndex rows = 0;
  int lane_bits = 0;
  int block = 1;
  Array<Offset> first_steps;
  Array<LocalIndex> columns;
  Array<T> values;
  /// The result's index for each row, if the matrix holds only some rows.
  Array<LocalIndex> row_indices;

  int lanes() const { return 1 << lane_bits; }
  std::int64_t bytes() const {
    return first_steps.bytes() + columns.bytes() + values.bytes() + row_indices.bytes();
  }
};

/// One of the diagonal matrices that a matrix is multiplied by as it is sliced.
template <class Scalar>
struct Factor {
  const Scalar* values = nullptr;  // null for the identity
  bool drops_sign = false;
  bool is_inverted = false;

  KOKKOS_FORCEINLINE_FUNCTION Scalar operator[](Offset i) const {
    if (values == nullptr) return 1;
    const Scalar value = drops_sign ? Scalar(magnitude(values[i])) : values[i];
    return is_inverted && value != Scalar{} ? Scalar(1) / value : value;
  }
};

/// The scalar rows of a block matrix, or of its listed block rows.
struct ScalarRows {
  GraphRef graph;
  const LocalIndex* listed;
  int block;

  KOKKOS_FORCEINLINE_FUNCTION LocalIndex node(LocalIndex row) const {
    const LocalIndex index = block == 1 ? row : row / block;
    return listed != nullptr ? listed[index] : index;
  }
};

template <class Device>
int lanes_for(const Executor<Device>& executor, const ScalarRows& source, LocalIndex rows,
              Offset entries) {
  // Fewer lanes mean taller slices, whose reads of the vector fall closer together.
  constexpr double per_lane = 32;
  // The longest row must not outlast the rest. A GPU gets through about this many entries in the
  // time that one lane takes for one.
  constexpr double entries_per_step = 2e5;
  const int lanes = shape_for(rows, entries, per_lane).lanes;
  if (lanes == max_lanes) return lanes;
  const int longest = executor.template max<int>(
      "cairn::sliced::longest_row", rows, CAIRN_LAMBDA(LocalIndex row, int& top) {
        top = larger(top, source.graph.row(source.node(row)).length);
      });
  const double steps = larger(per_lane, static_cast<double>(entries) / entries_per_step);
  return static_cast<int>(
      std::clamp<Offset>(power_of_two_at_least(longest / steps), lanes, max_lanes));
}

/// Chooses the lanes and counts each slice's steps. Returns the number of steps.
template <class T, class Device>
Offset plan_slices(const Executor<Device>& executor, const ScalarRows& source, Offset entries,
                   SlicedMatrix<T>& sliced) {
  constexpr int width = slice_width<Device>;
  const LocalIndex rows = sliced.rows;
  int lanes = is_gpu<Device> ? lanes_for(executor, source, rows, entries) : 1;
  for (;; lanes = smaller(4 * lanes, width)) {
    const int height = width / lanes;
    const Offset slices = divide_up(rows, height);
    sliced.first_steps = executor.template allocate<Offset>("cairn::sliced::steps", slices + 1);
    Offset* steps = sliced.first_steps.data();
    executor.for_each(
        "cairn::sliced::count", slices, CAIRN_LAMBDA(Offset slice) {
          int longest = 0;
          for (Offset row = slice * height; row < smaller<Offset>((slice + 1) * height, rows);
               ++row) {
            longest =
                larger(longest, source.graph.row(source.node(static_cast<LocalIndex>(row))).length);
          }
          steps[slice] = divide_up(longest, lanes);
        });
    const Offset total = executor.counts_to_offsets(steps, slices);
    // Where a few long rows cause most of the padding, lower slices cure it.
    if (lanes == width || (total - slices) * width <= 2 * entries) {
      while (sliced.lanes() < lanes) ++sliced.lane_bits;
      return total;
    }
  }
}

/// left times the matrix times right, in precision T. With `listed`, only those block rows.
template <class T, class Scalar, class Device>
SlicedMatrix<T> slice(const Executor<Device>& executor, const Csr<Scalar>& matrix,
                      const Array<LocalIndex>& listed, Factor<Scalar> left, Factor<Scalar> right) {
  constexpr int width = slice_width<Device>;
  const BlockShape shape = matrix.shape;
  const ScalarRows source{matrix.graph_ref(), listed.data(), shape.rows};
  SlicedMatrix<T> sliced;
  sliced.rows =
      static_cast<LocalIndex>(listed.empty() ? matrix.row_count : listed.size()) * shape.rows;
  sliced.block = shape.columns;
  const Offset steps = plan_slices(executor, source, matrix.entries() * shape.rows, sliced);
  sliced.columns = executor.template allocate<LocalIndex>("cairn::sliced::columns", steps * width);
  sliced.values =
      executor.template allocate<T>("cairn::sliced::values", steps * width * shape.columns);
  sliced.row_indices = executor.template allocate<LocalIndex>("cairn::sliced::rows",
                                                              listed.empty() ? 0 : sliced.rows);

  const CsrRef<Scalar> a = matrix.ref();
  const LocalIndex rows = sliced.rows;
  const int lane_bits = sliced.lane_bits;
  const Offset* first_step = sliced.first_steps.data();
  LocalIndex* columns = sliced.columns.data();
  T* values = sliced.values.data();
  LocalIndex* row_indices = sliced.row_indices.data();
  executor.for_each(
      "cairn::sliced::fill", (sliced.first_steps.size() - 1) * width, CAIRN_LAMBDA(Offset thread) {
        // Threads past the last row repeat it, so that the last slice is whole.
        const auto index = static_cast<LocalIndex>(smaller<Offset>(thread >> lane_bits, rows - 1));
        const LocalIndex node = source.node(index);
        const int r = shape.rows == 1 ? 0 : index % shape.rows;
        const auto row = a.row(node);
        const Scalar row_factor = left[Offset{node} * shape.rows + r];
        auto k = static_cast<int>(thread & ((1 << lane_bits) - 1));
        if (k == 0 && row_indices != nullptr) row_indices[index] = node * shape.rows + r;
        const Offset place = thread % width;
        for (Offset step = first_step[thread / width]; step < first_step[thread / width + 1];
             ++step, k += 1 << lane_bits) {
          // Padding repeats the last column, which is in the cache by then.
          const LocalIndex j = row.length > 0 ? row.columns[smaller(k, row.length - 1)] : 0;
          columns[step * width + place] = j;
          for (int c = 0; c < shape.columns; ++c) {
            values[(step * shape.columns + c) * width + place] =
                k < row.length ? static_cast<T>(row.value(k, r, c) *
                                                (row_factor * right[Offset{j} * shape.columns + c]))
                               : T{};
          }
        }
      });
  return sliced;
}

}  // namespace cairn::detail
