#pragma once

// Small dense problems. Matrices are square and stored by rows. The inverse makes no call to BLAS,
// whose threads can make it take thirty times as long beside those of Kokkos.

#include <cairn/core/row_kernels.hpp>
#include <cairn/core/scalar.hpp>
#include <functional>
#include <vector>

namespace cairn::detail {

/// One exchange step of Gauss-Jordan elimination, on row `step` and its largest entry in a column
/// that has not been used. The next row also finds its own pivot, so that a step is one launch.
template <class T, class Device>
struct ExchangeStep {
  Ptr<T> matrix;
  /// Copies of this step's row and of the next's.
  Ptr<const T> pivot_row;
  Ptr<T> next_pivot_row;
  /// Each step's column, and each column's step.
  Ptr<int> column_of;
  Ptr<int> step_of;
  int size;
  int step;
  double least_pivot;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex i) const {
    const Ptr<T> row = matrix + Offset{i} * size;
    if (step >= 0) {
      const int p = column_of[step];
      const T factor = (i == step ? T(1) : row[p]) / pivot_row[p];
      const double kept = i == step ? 0 : 1;
      const Ptr<const T> other = pivot_row;
      lanes.meet();
      lanes.for_each(size, [&](int j) { row[j] = kept * row[j] - factor * other[j]; });
      lanes.once([&] { row[p] = factor; });
    }
    if (i != step + 1) return;
    const auto weight = [&](int j) { return step_of[j] < 0 ? 1e-300 + magnitude(row[j]) : 0; };
    const double largest = lanes.template max<double>(size, weight);
    const int p =
        lanes.template max<int>(size, [&](int j) { return weight(j) == largest ? j : 0; });
    lanes.for_each(size, [&](int j) {
      next_pivot_row[j] = j == p && largest < least_pivot ? T(least_pivot) : row[j];
    });
    lanes.once([&] {
      column_of[i] = p;
      step_of[p] = i;
    });
  }
};

/// Replaces a matrix by its inverse, with `least_pivot` in place of any smaller pivot.
template <class T, class Device>
void invert_by_elimination(const Executor<Device>& executor, std::vector<T>& matrix, int size,
                           double least_pivot) {
  const char* label = "cairn::dense_inverse";
  const auto entries = executor.upload(label, matrix);
  const auto pivot_rows = executor.template allocate<T>(label, Offset{2} * size);
  const auto places = executor.filled(label, Offset{2} * size, -1);
  for (int step = -1; step < size; ++step) {
    const Offset next = step % 2 == 0 ? size : 0;
    for_each_row_on_lanes(executor, label, size, RowShape{max_lanes},
                          ExchangeStep<T, Device>{entries.ptr(), pivot_rows.ptr() + (size - next),
                                                  pivot_rows.ptr() + next, places.ptr(),
                                                  places.ptr() + size, size, step, least_pivot});
  }
  const auto exchanged = executor.download(entries);
  const auto column_of = executor.download(places.ptr(), size);
  for (Offset i = 0; i < size; ++i) {
    for (Offset j = 0; j < size; ++j)
      matrix[column_of[i] * Offset{size} + j] = exchanged[i * size + column_of[j]];
  }
}

/// Replaces a matrix with a norm near one by its inverse or, if it has singular values below
/// `tolerance`, by the pseudo-inverse without them. Returns the rank. T is double or
/// Kokkos::complex<double>, and `eliminate` is invert_by_elimination() on some executor.
template <class T>
int pseudo_invert(std::vector<T>& matrix, int size, double tolerance,
                  const std::function<void(std::vector<T>&, double least_pivot)>& eliminate);

/// The largest eigenvalue of a symmetric tridiagonal matrix.
double top_eigenvalue(std::vector<double> diagonal, std::vector<double> off_diagonal);

}  // namespace cairn::detail
