#pragma once

// Small dense problems. Matrices are square and stored by rows. The inverse makes no call to BLAS,
// whose threads can make it take thirty times as long beside those of Kokkos.

#include <cairn/core/scalar.hpp>
#include <cairn/device/detail/row_kernels.hpp>
#include <functional>
#include <vector>

namespace cairn::detail {

/// Room that a kernel can use and that never makes a setup fail to fit.
template <class T, class Device>
Array<T> allocate_dense(const Executor<Device>& executor, Offset entries) {
  const char* label = "cairn::dense";
  try {
    if (is_gpu<Device>) return executor.template allocate<T>(label, entries);
  } catch (const OutOfMemory&) {
    // The host's memory lies outside the budget.
  }
  return executor.template allocate_pinned<T>(label, entries);
}

/// Gauss-Jordan elimination in place, as exchange steps. Step s pivots on row s and its largest
/// entry in a column that has not been used. A panel of rows takes its steps alone, and then all
/// other rows take them at once, so that a GPU needs few launches.
template <class T, class Device>
struct ExchangeSteps {
  using Member = typename Lanes<Device>::Member;
  static constexpr int panel_rows = 16;

  Ptr<T> matrix;
  /// Each of the panel's rows as its own step left it. The finished panel would serve too, but with
  /// errors that hide the null vectors.
  Ptr<T> pivot_rows;
  /// Each step's column, and each column's step or else -1.
  Ptr<int> column_of;
  Ptr<int> step_of;
  int size;
  double least_pivot;
  /// The panel's rows.
  int begin = 0;
  int end = 0;
  /// The row that `matrix` begins with.
  int first_row = 0;
  /// Whether a GPU takes the panel into scratch memory, as each step waits for the last.
  bool uses_scratch = false;

  KOKKOS_FORCEINLINE_FUNCTION int scratch_bytes() const {
    return size * (panel_rows * int{sizeof(T)} + 2 * int{sizeof(int)});
  }

  KOKKOS_FORCEINLINE_FUNCTION Ptr<T> row_of(int i) const {
    return matrix + Offset{i - first_row} * size;
  }

  KOKKOS_FORCEINLINE_FUNCTION Ptr<T> pivot_row(int step) const {
    return pivot_rows + Offset{step - begin} * size;
  }

  KOKKOS_FORCEINLINE_FUNCTION void pivot(const Lanes<Device>& lanes, int step) const {
    const Ptr<T> row = row_of(step);
    // Even a row of NaN gets a column of its own.
    const auto weight = [&](int j) -> double {
      return step_of[j] >= 0 ? 0 : magnitude(row[j]) > 1e-300 ? magnitude(row[j]) : 1e-300;
    };
    const double largest = lanes.template max<double>(size, weight);
    const int p =
        lanes.template max<int>(size, [&](int j) { return weight(j) == largest ? j : 0; });
    const T inverse = T(1) / (largest < least_pivot ? T(least_pivot) : row[p]);
    lanes.meet();
    lanes.for_each(
        size, [&](int j) { pivot_row(step)[j] = row[j] = j == p ? inverse : -inverse * row[j]; });
    lanes.once([&] {
      column_of[step] = p;
      step_of[p] = step;
    });
  }

  /// Row i takes the steps from `first` to `last`, which are at most `Most`.
  template <int Most>
  KOKKOS_FORCEINLINE_FUNCTION void take_steps(const Lanes<Device>& lanes, int i, int first,
                                              int last) const {
    const Ptr<T> row = row_of(i);
    // Within the panel, a step's row is still as the step left it.
    const auto source_of = [&](int s) { return Most == 1 ? row_of(s) : pivot_row(s); };
    if constexpr (!is_gpu<Device>) {
      // The same sums, in loops that a CPU can vectorise.
      for (int s = first; s < last; ++s) {
        const T factor = row[column_of[s]];
        const RestrictPtr<const T> source = source_of(s);
        row[column_of[s]] = T{};
        for (int j = 0; j < size; ++j) row[j] += factor * source[j];
      }
      return;
    }
    const auto step = [&](int k) { return smaller(first + k, last - 1); };
    T factors[Most];
    CAIRN_UNROLL
    for (int k = 0; k < Most; ++k) {
      const int p = column_of[step(k)];
      T entry = row[p];
      CAIRN_UNROLL
      for (int m = 0; m < k; ++m) entry += factors[m] * source_of(step(m))[p];
      factors[k] = first + k < last ? entry : T{};
    }
    lanes.meet();
    lanes.for_each(size, [&](int j) {
      const int own_step = step_of[j] - first;
      T sum = row[j];
      CAIRN_UNROLL
      for (int k = 0; k < Most; ++k)
        sum = (k == own_step ? T{} : sum) + factors[k] * source_of(step(k))[j];
      row[j] = sum;
    });
  }

  /// With a team, each of its threads takes some of the rows.
  KOKKOS_FORCEINLINE_FUNCTION void eliminate_panel(const Lanes<Device>& lanes,
                                                   const Member* team) const {
    const int own = team ? team->team_rank() : 0;
    const int sharers = team ? team->team_size() : 1;
    for (int step = begin; step < end; ++step) {
      if ((step - begin) % sharers == own) pivot(lanes, step);
      if (team) team->team_barrier();
      for (int i = begin + own; i < end; i += sharers) {
        if (i != step) take_steps<1>(lanes, i, step, step + 1);
      }
      if (team) team->team_barrier();
    }
  }

  /// The panel, on one team of a GPU.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Member& team) const {
    const Lanes<Device> lanes(team, max_lanes, nullptr);
    if (!uses_scratch) return eliminate_panel(lanes, &team);
    const int entries = (end - begin) * size;
    T* scratch = in_scratch(static_cast<T*>(
        team.team_shmem().get_shmem_aligned(scratch_bytes(), alignof(std::max_align_t))));
    ExchangeSteps near = *this;
    near.first_row = begin;
    near.matrix = ptr_to(scratch, entries);
    near.column_of = ptr_to(reinterpret_cast<int*>(scratch + entries), Offset{2} * size);
    near.step_of = near.column_of + size;
    const auto copy = [&](const ExchangeSteps& to, const ExchangeSteps& from) {
      const int own = team.team_rank() * max_lanes + lanes.index();
      const int stride = team.team_size() * max_lanes;
      load_and_use<Device>(
          own, stride, entries, [&](int e) { return from.row_of(begin)[e]; },
          [&](int e, T value) { to.row_of(begin)[e] = value; });
      for (int j = own; j < size; j += stride) {
        to.column_of[j] = from.column_of[j];
        to.step_of[j] = from.step_of[j];
      }
      team.team_barrier();
    };
    copy(near, *this);
    near.eliminate_panel(lanes, &team);
    copy(*this, near);
  }

  /// The other rows.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex i) const {
    if (i < begin || i >= end) take_steps<panel_rows>(lanes, i, begin, end);
  }
};

/// Writes the inverse of a matrix, with `least_pivot` in place of any smaller pivot, and returns
/// its Frobenius norm.
template <class T, class Device>
double invert_by_elimination(const Executor<Device>& executor, const Array<T>& matrix, int size,
                             double least_pivot, const Array<T>& inverse) {
  const char* label = "cairn::dense_inverse";
  constexpr int panel_rows = ExchangeSteps<T, Device>::panel_rows;
  const auto exchanged = allocate_dense<T>(executor, matrix.size());
  const auto pivot_rows = allocate_dense<T>(executor, Offset{panel_rows} * size);
  const auto places = executor.filled(label, Offset{2} * size, -1);
  executor.copy(exchanged.ptr(), matrix.ptr(), matrix.size());
  ExchangeSteps<T, Device> steps{
      exchanged.ptr(), pivot_rows.ptr(), places.ptr(), places.ptr() + size, size, least_pivot};
  steps.uses_scratch = steps.scratch_bytes() <= team_scratch_bytes;
  for (; steps.begin < size; steps.begin = steps.end) {
    steps.end = smaller(size, steps.begin + panel_rows);
    if constexpr (is_gpu<Device>) {
      const int bytes = steps.uses_scratch ? steps.scratch_bytes() / panel_rows + 1 : 0;
      Kokkos::parallel_for(
          label, team_policy<decltype(steps)>(executor, 1, panel_rows, {max_lanes, bytes}), steps);
    } else {
      executor.fence();
      steps.eliminate_panel({}, nullptr);
    }
    for_each_row_on_lanes(executor, label, size, RowShape{max_lanes}, steps);
  }
  Ptr<T> result = inverse.ptr();
  return std::sqrt(executor.template sum<double>(
      label, matrix.size(), CAIRN_LAMBDA(Offset e, double& sum) {
        result[e] = steps.row_of(steps.step_of[e / size])[steps.column_of[e % size]];
        sum += squared(result[e]);
      }));
}

/// pseudo_invert() for a matrix that may be singular, in place and on the host. `invert` is
/// invert_by_elimination().
template <class T>
int pseudo_invert_on_host(std::vector<T>& matrix, int size, double tolerance,
                          const std::function<void(std::vector<T>&)>& invert);

/// Writes the inverse of a matrix with a norm near one or, if it has singular values below
/// `tolerance`, the pseudo-inverse without them. Returns the rank, and may overwrite the matrix.
/// T is double or Kokkos::complex<double>.
template <class T, class Device>
int pseudo_invert(const Executor<Device>& executor, const Array<T>& matrix, int size,
                  double tolerance, const Array<T>& inverse) {
  const double least_pivot = 1e-4 * tolerance;
  // A NaN stays, for the solve to report.
  if (!(invert_by_elimination(executor, matrix, size, least_pivot, inverse) * tolerance >= 1))
    return size;
  auto on_host = executor.download(matrix);
  const int rank = pseudo_invert_on_host<T>(on_host, size, tolerance, [&](std::vector<T>& entries) {
    executor.write(matrix.data(), entries.data(), matrix.size());
    invert_by_elimination(executor, matrix, size, least_pivot, inverse);
    entries = executor.download(inverse);
  });
  executor.write(inverse.data(), on_host.data(), inverse.size());
  return rank;
}

}  // namespace cairn::detail
