#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/device/detail/pack.hpp>
#include <cairn/device/detail/simd.hpp>
#include <cairn/sparse/detail/csr.hpp>
#include <cairn/sparse/detail/sliced_matrix.hpp>

namespace cairn::detail {

/// A multiple of a vector, or nothing if the vector is null.
template <class T>
struct Addend {
  Real<T> weight = 0;
  Ptr<const T> values = nullptr;
};

// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): 32 bits reach across a step
/// y = weight A x + first + second. Every step of the cycle has this form.
/// A GPU's thread keeps `Loads` of the matrix in flight.
template <class V, class Device, int Block, int Height, int Loads>
struct SlicedSpmv {
  using T = Unpacked<V>;
  using Bounds = std::conditional_t<(Loads < loads_in_flight), AnyBounds, GroupedLoads>;

  SlicesRef<T, Device> slices;
  Ptr<const LocalIndex> row_indices;
  LocalIndex rows;
  int lane_bits;
  int block;
  Addend<V> x;
  Addend<V> first;
  Addend<V> second;
  Ptr<V> y;

  /// On a GPU: one row.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex row) const {
    const auto thread = static_cast<std::uint64_t>(row) * lanes.count();
    const Slice<T> slice = slices.slice(static_cast<Offset>(thread / width), size());
    const LocalIndex i = index_of(row);
    // Loaded now and used last, so that no load waits for them.
    const V one = first.values != nullptr ? first.values[i] : V{};
    const V other = second.values != nullptr ? second.values[i] : V{};
    const V sum = lanes.template accumulate<V>(lanes.count(), [&](int lane, V& total) {
      const int place = static_cast<int>(thread % width) + lane;
      Ptr<const T> values = slice.values + place;
      if (slice.form.gaps() == Gaps::two_bytes) {
        total += walk<width>(slice.template gaps<ShortGap>(width) + place, values, slice.steps,
                             slice.form.origin);
      } else if (Block == 1 && slice.form.gaps() == Gaps::shared) {
        total += walk<1>(slice.template gaps<LocalIndex>(1), values, slice.steps, row);
      } else {
        total += walk<width>(slice.template gaps<LocalIndex>(width) + place, values, slice.steps,
                             slice.form.origin);
      }
    });
    lanes.once([&] { y[i] = x.weight * sum + (first.weight * one + second.weight * other); });
  }

  /// On a CPU: one slice.
  void operator()(Offset index) const {
    const Slice<T> slice = slices.slice(index, size() * Height);
    const int count = width >> lane_bits;
    const auto top = static_cast<LocalIndex>(index * count);
    const bool is_plain =
        Height == 1 && lane_bits == 0 && row_indices == nullptr && top <= rows - width;
    V all[Height][width];
    for (int from = 0; from < width; from += together) {
      Register sums[Height][registers] = {};
      if (slice.form.gaps() == Gaps::two_bytes) {
        gather<ShortGap>(slice, from, sums);
      } else if (slice.form.gaps() == Gaps::four_bytes) {
        gather<LocalIndex>(slice, from, sums);
      } else if constexpr (Block == 1) {
        along_diagonals(slice, from, top, sums[0]);
      }
      CAIRN_UNROLL_ON_CPU
      for (int r = 0; r < Height; ++r) {
        CAIRN_UNROLL_ON_CPU
        for (int k = 0; k < registers; ++k) {
          const int t = from + k * simd;
          is_plain ? store(sums[r][k], top + t) : store_simd(all[r] + t, sums[r][k]);
        }
      }
    }
    for (int n = is_plain ? count : 0; n < smaller(count, rows - top); ++n) {
      for (int r = 0; r < Height; ++r) {
        V sum = all[r][n << lane_bits];
        for (int lane = 1; lane < 1 << lane_bits; ++lane) sum += all[r][(n << lane_bits) + lane];
        const LocalIndex i = index_of(top + n) * Height + r;
        y[i] = x.weight * sum + addends(i);
      }
    }
  }

 private:
  static constexpr int width = slice_width<Device>;
  /// The threads whose sums a CPU holds in registers, and those in each.
  static constexpr int simd = simd_size<V>;
  static constexpr int together = Height == 1  ? (is_pack<V> ? 4 : width)
                                  : is_pack<V> ? 1
                                               : 2 * simd;
  static constexpr int registers = together / simd;
  using Register = Simd<V>;

  KOKKOS_FORCEINLINE_FUNCTION int size() const { return Block > 0 ? Block : block; }
  KOKKOS_FORCEINLINE_FUNCTION LocalIndex index_of(LocalIndex row) const {
    return row_indices != nullptr ? row_indices[row] : row;
  }
  KOKKOS_FORCEINLINE_FUNCTION V addends(LocalIndex i) const {
    return (first.values != nullptr ? first.weight * first.values[i] : V{}) +
           (second.values != nullptr ? second.weight * second.values[i] : V{});
  }

  /// One GPU thread's steps, whose gaps lie `Stride` apart.
  template <int Stride, class Gap>
  KOKKOS_FORCEINLINE_FUNCTION V walk(Ptr<const Gap> gaps, Ptr<const T> values, int steps,
                                     LocalIndex column) const {
    V sum{};
    if constexpr (Block > 0) {
      // The matrix's loads are issued together, then the vector's, to wait for memory only twice.
      constexpr int group = static_cast<int>(divide_up(Loads, Block));
      for (; steps > 0; steps -= group, gaps += group * Stride, values += group * Block * width) {
        LocalIndex gap[group];
        T value[group * Block];
        CAIRN_UNROLL
        for (int k = 0; k < group; ++k) gap[k] = k < steps ? gaps[k * Stride] : 0;
        CAIRN_UNROLL
        for (int e = 0; e < group * Block; ++e)
          value[e] = e / Block < steps ? values[e * width] : T{};
        CAIRN_UNROLL
        for (int e = 0; e < group * Block; ++e) {
          if (e % Block == 0) column += gap[e / Block];
          sum += value[e] * (e / Block < steps ? x.values[column * Block + e % Block] : V{});
        }
      }
    } else {
      for (; steps > 0; --steps, gaps += Stride) {
        column += *gaps;
        for (int c = 0; c < block; ++c, values += width)
          sum += *values * x.values[column * block + c];
      }
    }
    return sum;
  }

  template <class Gap>
  void gather(const Slice<T>& slice, int from, Register (&sums)[Height][registers]) const {
    Ptr<const V> parts[together];
    std::fill_n(parts, together, x.values + Offset{slice.form.origin} * size());
    Ptr<const Gap> gaps = slice.template gaps<Gap>(width) + from;
    Ptr<const T> values = slice.values + from;
    // In several passes, each fetches its part of the next slice, so that memory is never idle.
    std::uintptr_t ahead = sizeof(T) * slice.steps * size() * Height * (width + from);
    for (int step = 0; step < slice.steps; ++step, gaps += width) {
      prefetch_ahead_of(gaps);
      CAIRN_UNROLL_ON_CPU
      for (int t = 0; t < together; ++t) parts[t] += Offset{gaps[t]} * size();
      for (int c = 0; c < size(); ++c, values += Height * width) {
        if constexpr (together < width && Height > 1) {
          prefetch(slice.values, ahead += sizeof(T) * Height * together);
          if (sizeof(T) * Height * together > 64) prefetch(slice.values, ahead + 64);
        } else {
          CAIRN_UNROLL_ON_CPU
          for (int r = 0; r < Height; r += 2) prefetch_ahead_of(values + r * width);
        }
        CAIRN_UNROLL_ON_CPU
        for (int k = 0; k < registers; ++k) {
          const Register entries = simd_of<simd>([&](int t) { return parts[k * simd + t][c]; });
          CAIRN_UNROLL_ON_CPU
          for (int r = 0; r < Height; ++r)
            sums[r][k] += load_simd<simd>(values + r * width + k * simd) * entries;
        }
      }
    }
  }

  void along_diagonals(const Slice<T>& slice, int from, LocalIndex top,
                       Register (&sums)[registers]) const {
    Ptr<const V> part = x.values + top + from;
    Ptr<const T> values = slice.values + from;
    for (int step = 0; step < slice.steps; ++step, values += width) {
      prefetch_ahead_of(values);
      part += slice.template gaps<LocalIndex>(1)[step];
      CAIRN_UNROLL_ON_CPU
      for (int k = 0; k < registers; ++k)
        sums[k] += load_simd<simd>(values + k * simd) * load_simd<simd>(part + k * simd);
    }
  }

  // The same sums as addends() makes, for the rows from i on.
  void store(const Register& sum, LocalIndex i) const {
    Register rest{};
    if (first.values != nullptr) rest = first.weight * load_simd<simd>(first.values + i);
    if (second.values != nullptr) rest += second.weight * load_simd<simd>(second.values + i);
    store_simd(y + i, Register(x.weight * sum + rest));
  }
};
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

/// y = x.weight A x.values + first + second, in the rows that the matrix holds.
template <class V, class Device>
void sliced_spmv(const Executor<Device>& executor, const SlicedMatrix<Unpacked<V>, Device>& matrix,
                 Addend<V> x, Addend<V> first, Addend<V> second, Ptr<V> y) {
  if (matrix.rows == 0) return;
  const auto run = [&]<int Block, int Height, int Loads = loads_in_flight>() {
    const SlicedSpmv<V, Device, Block, Height, Loads> product{matrix.ref(),
                                                              matrix.row_indices.ptr(),
                                                              matrix.rows,
                                                              matrix.lane_bits,
                                                              matrix.block,
                                                              x,
                                                              first,
                                                              second,
                                                              y};
    if constexpr (is_gpu<Device>) {
      for_each_row(executor, "cairn::sliced::spmv", matrix.rows, RowShape{matrix.lanes()}, product);
    } else {
      executor.for_each("cairn::sliced::spmv", matrix.forms.size(), product);
    }
  };
  if constexpr (takes_rows_together<Unpacked<V>, Device>) {
    if (matrix.height == 6) return run.template operator()<0, 6>();
    if (matrix.height == 3 && matrix.block == 3) return run.template operator()<3, 3>();
    if (matrix.height == 3) return run.template operator()<0, 3>();
    if (matrix.height == 2) return run.template operator()<0, 2>();
    matrix.block == 1 ? run.template operator()<1, 1>() : run.template operator()<0, 1>();
  } else {
    constexpr bool is_plain = is_gpu<Device> && std::is_arithmetic_v<V>;
    if constexpr (is_plain) {
      const double entry_bytes = sizeof(V) + sizeof(ShortGap);
      if (matrix.block == 1 && static_cast<double>(matrix.storage.bytes()) <
                                   short_sliced_row * entry_bytes * matrix.rows)
        return run.template operator()<1, 1, loads_in_flight / 2>();
    }
    with_block_size(matrix.block, [&](auto known) {
      // A block's entries share a gap, which leaves registers for more of them.
      constexpr int block = decltype(known)::value;
      run.template
      operator()<block, 1, is_plain && block != 1 ? 3 * loads_in_flight / 2 : loads_in_flight>();
    });
  }
}

}  // namespace cairn::detail
