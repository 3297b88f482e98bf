#pragma once

#include <cairn/device/detail/row_kernels.hpp>
#include <cairn/sparse/detail/spmv_on_cpu.hpp>

namespace cairn::detail {

// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): 32 bits reach across any row
/// One GPU thread's part of a row times a vector: `count` entries that lie `stride` apart.
template <class T, class V>
KOKKOS_FORCEINLINE_FUNCTION V row_times_vector(Ptr<const LocalIndex> columns, Ptr<const T> values,
                                               int count, int stride, Ptr<const V> x) {
  // The matrix's loads are issued together, and then the vector's, to wait for memory only twice.
  constexpr int group = loads_in_flight;
  V sum{};
  for (; count > 0; count -= group, columns += group * stride, values += group * stride) {
    LocalIndex column[group];
    T value[group];
    CAIRN_UNROLL
    for (int k = 0; k < group; ++k) column[k] = k < count ? columns[k * stride] : 0;
    CAIRN_UNROLL
    for (int k = 0; k < group; ++k) value[k] = k < count ? values[k * stride] : T{};
    CAIRN_UNROLL
    for (int k = 0; k < group; ++k) sum += value[k] * (k < count ? x[column[k]] : V{});
  }
  return sum;
}
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

/// A GPU's product, with some lanes for each row.
template <class V, class Device>
struct SpmvByRows {
  using Bounds = GroupedLoads;
  SpmvOperands<V> operands;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex index) const {
    const auto& a = operands.a;
    const LocalIndex i = operands.listed != nullptr ? operands.listed[index] : index;
    const auto row = a.row(i, BlockShape{});
    const V start = operands.base != nullptr ? operands.base[i] : V{};

    const int stride = lanes.count();
    const auto sum = lanes.template accumulate<V>(stride, [&](int lane, V& total) {
      const auto count = static_cast<unsigned>(row.length - lane + stride - 1) / stride;
      total += row_times_vector(row.columns + lane, row.values + lane, static_cast<int>(count),
                                stride, operands.x);
    });
    lanes.once([&] { operands.y[i] = start + operands.sign * sum; });
  }
};

/// The same for rows of middling length, whose lanes would each read a scrap of a cache
/// line. Here the lanes read a few rows as one run of memory, and leave the terms in scratch for
/// each row's lanes to add up.
template <class Scalar, class Device>
struct SpmvByRuns {
  using Bounds = GroupedLoads;
  static constexpr int run_length = max_lanes * loads_in_flight;
  static constexpr int scratch_bytes = run_length * sizeof(Scalar);
  SpmvOperands<Scalar> product;
  LocalIndex rows;
  int rows_in_group;
  int lanes_per_row;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex group) const {
    const CsrRef<Scalar>& a = product.a;
    const int lane = lanes.index();
    const int part = lane / rows_in_group;
    const int own = lane - part * rows_in_group;
    const LocalIndex first = group * rows_in_group;
    const int count = smaller(rows_in_group, rows - first);
    const Offset begin = a.graph.offsets[first];
    const Offset end = a.graph.offsets[first + count];
    const Offset row_begin = a.graph.offsets[first + smaller(own, count)];
    const Offset row_end =
        part < lanes_per_row ? a.graph.offsets[first + smaller(own + 1, count)] : 0;
    const Scalar base =
        product.base != nullptr && lane < count ? product.base[first + lane] : Scalar{};
    Scalar* terms = lanes.template scratch<Scalar>();

    Scalar sum{};
    for (Offset start = begin; start < end; start += run_length) {
      const auto size = static_cast<int>(smaller<Offset>(run_length, end - start));
      const auto within = [&](Offset e) {
        return static_cast<int>(smaller<Offset>(larger<Offset>(e - start, 0), size));
      };
      Ptr<const LocalIndex> columns = a.graph.columns + start;
      Ptr<const Scalar> values = a.values + start;
      // Past the end the last entry is repeated, so that no branch parts the loads.
      LocalIndex column[loads_in_flight];
      Scalar term[loads_in_flight];
      CAIRN_UNROLL
      for (int k = 0; k < loads_in_flight; ++k)
        column[k] = columns[smaller(lane + k * max_lanes, size - 1)];
      CAIRN_UNROLL
      for (int k = 0; k < loads_in_flight; ++k)
        term[k] = values[smaller(lane + k * max_lanes, size - 1)];
      CAIRN_UNROLL
      for (int k = 0; k < loads_in_flight; ++k) term[k] *= product.x[column[k]];
      CAIRN_UNROLL
      for (int k = 0; k < loads_in_flight; ++k) terms[lane + k * max_lanes] = term[k];
      lanes.meet();
      for (int e = within(row_begin) + part, last = within(row_end); e < last; e += lanes_per_row)
        sum += terms[e];
      lanes.meet();
    }
    terms[lane] = sum;
    lanes.meet();
    if (lane >= count) return;
    for (int other = 1; other < lanes_per_row; ++other) sum += terms[lane + other * rows_in_group];
    product.y[first + lane] = base + product.sign * sum;
  }
};

/// The same for a matrix that has_triples(), with some lanes for each three rows.
template <class V, class Device>
struct SpmvByTriples {
  using Bounds = GroupedLoads;
  SpmvOperands<V> operands;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex node) const {
    struct Terms {
      V x;
      Unpacked<V> values[3];
    };
    const auto row = operands.a.row(3 * node, BlockShape{});
    V sums[3] = {};
    load_and_use<Device, is_pack<V> ? 1 : 3>(
        lanes.index(), lanes.count(), row.length,
        [&](int k) {
          return Terms{
              operands.x[row.columns[k]],
              {row.values[k], row.values[row.length + k], row.values[2 * Offset{row.length} + k]}};
        },
        [&](int, const Terms& terms) {
          CAIRN_UNROLL
          for (int r = 0; r < 3; ++r) sums[r] += terms.values[r] * terms.x;
        });
    CAIRN_UNROLL
    for (V& sum : sums)
      sum = lanes.template accumulate<V>(lanes.count(), [&](int, V& total) { total += sum; });
    lanes.once([&] {
      CAIRN_UNROLL
      for (int r = 0; r < 3; ++r) {
        const LocalIndex i = 3 * node + r;
        operands.y[i] =
            (operands.base != nullptr ? operands.base[i] : V{}) + operands.sign * sums[r];
      }
    });
  }
};

template <class V, class Device>
void spmv_on_lanes(const Executor<Device>& executor, const char* label, const Graph& graph,
                   Offset rows, const SpmvOperands<V>& product) {
  if constexpr (is_gpu<Device> && !is_pack<V>) {
    using Runs = SpmvByRuns<V, Device>;
    const double mean = graph.mean_length();
    if (product.listed == nullptr && mean > loads_in_flight && mean < Runs::run_length / 3.0) {
      // Rows at a boundary are short, so the usual row is longer than the mean.
      const auto in_group = static_cast<int>(Runs::run_length / std::ceil(1.02 * mean));
      return for_each_row_on_lanes(executor, label, divide_up(rows, in_group),
                                   {max_lanes, Runs::scratch_bytes},
                                   Runs{product, graph.row_count, in_group, max_lanes / in_group});
    }
  }
  for_each_row(executor, label, rows, shape_for(rows, graph.entries()),
               SpmvByRows<V, Device>{product});
}

}  // namespace cairn::detail
