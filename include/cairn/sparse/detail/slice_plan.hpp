#pragma once

// Chooses the lanes of a SlicedMatrix, and the form of each slice.

#include <cairn/sparse/detail/csr.hpp>
#include <cairn/sparse/detail/sliced_matrix.hpp>
#include <cairn/sparse/detail/sort_keys.hpp>

namespace cairn::detail {

/// The scalar rows of a block matrix, or of its listed block rows.
struct ScalarRows {
  GraphRef graph;
  Ptr<const LocalIndex> listed;
  int block;
  LocalIndex count;

  /// Threads past the last row repeat it, so that the last slice is whole.
  KOKKOS_FORCEINLINE_FUNCTION LocalIndex row_of(Offset thread, int lane_bits) const {
    return static_cast<LocalIndex>(smaller<Offset>(thread >> lane_bits, count - 1));
  }
  KOKKOS_FORCEINLINE_FUNCTION LocalIndex node(LocalIndex row) const {
    const LocalIndex index = block == 1 ? row : row / block;
    return listed != nullptr ? listed[index] : index;
  }
};

template <class Device>
struct SliceSurvey {
  static constexpr int width = slice_width<Device>;
  ScalarRows source;
  LocalIndex column_count;
  int lane_bits;
  bool may_share_gaps;
  int value_bytes;
  Ptr<SliceForm> forms;
  Ptr<Offset> sizes;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex slice) const {
    const Offset first = Offset{slice} * width;
    const auto most = [&](const auto& of_thread) {
      return lanes.template max<decltype(of_thread(0)), 1>(width, of_thread);
    };
    const auto look_up = [&](int t) {
      return source.graph.row(source.node(source.row_of(first + t, lane_bits)));
    };
    GraphRow rows[is_gpu<Device> ? 1 : width];
    const auto row = [&](int t) -> GraphRow& { return rows[is_gpu<Device> ? 0 : t]; };
    lanes.for_each(width, [&](int t) { row(t) = look_up(t); });
    const Offset longest = most([&](int t) { return Offset{row(t).length} * width + t; });
    const auto steps = static_cast<int>(divide_up(longest / width, Offset{1} << lane_bits));
    const auto pilot = static_cast<int>(longest % width);

    Gaps gaps = Gaps::shared;
    auto origin = static_cast<LocalIndex>(first + pilot);
    const GraphRow diagonals = look_up(pilot);
    if (!may_share_gaps || steps == 0 || first + width > source.count ||
        diagonals.columns[0] < pilot ||
        diagonals.columns[steps - 1] - pilot > column_count - width ||
        !is_like(look_up(width - 1 - pilot), diagonals, width - 1 - 2 * pilot) ||
        most([&](int t) { return lies_on(row(t), diagonals, t - pilot) ? 0 : 1; }) > 0) {
      origin = column_count - most([&](int t) {
                 return row(t).length > 0 ? column_count - row(t).columns[0] : 0;
               });
      const bool is_wide = most([&](int t) { return has_wide_gap(row(t), t, origin) ? 1 : 0; }) > 0;
      gaps = is_wide ? Gaps::four_bytes : Gaps::two_bytes;
    }
    lanes.once([&] {
      forms[slice] = {static_cast<std::uint32_t>(steps), static_cast<std::uint32_t>(gaps), origin};
      sizes[slice] = forms[slice].bytes(width, value_bytes);
    });
  }

 private:
  // A quick test that rules out most slices of an unstructured mesh.
  KOKKOS_FORCEINLINE_FUNCTION static bool is_like(GraphRow row, GraphRow diagonals, int shift) {
    return row.length < diagonals.length || row.columns[0] == diagonals.columns[0] + shift;
  }

  /// Whether each of a row's columns is one of `diagonals`' plus `shift`.
  KOKKOS_FORCEINLINE_FUNCTION static bool lies_on(GraphRow row, GraphRow diagonals, int shift) {
    if (row.length == diagonals.length) {
      int differences = 0;
      load_and_use<Device>(
          0, 1, row.length, [&](int k) { return row.columns[k] - diagonals.columns[k] - shift; },
          [&](int, int difference) { differences |= difference; });
      return differences == 0;
    }
    int found = 0;
    for (int k = 0; k < diagonals.length && found < row.length; ++k)
      found += row.columns[found] == diagonals.columns[k] + shift ? 1 : 0;
    return found == row.length;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has_wide_gap(GraphRow row, int thread, LocalIndex origin) const {
    constexpr LocalIndex widest = static_cast<ShortGap>(-1);
    if (row.length == 0 || row.columns[row.length - 1] - origin <= widest) return false;
    LocalIndex gap = 0;
    load_and_use<Device>(
        thread & ((1 << lane_bits) - 1), 1 << lane_bits, row.length,
        [&](int k) { return row.columns[k]; },
        [&](int, LocalIndex column) {
          gap = larger(gap, column - origin);
          origin = column;
        });
    return gap > widest;
  }
};

template <class Device>
int lanes_for(const Executor<Device>& executor, const ScalarRows& source, Offset entries) {
  // Long rows differ much in length, so on a CPU lower slices save padding.
  if (!is_gpu<Device>)
    return static_cast<double>(entries) > sliced_entries_per_lane * source.count ? 2 : 1;
  const int lanes = shape_for(source.count, entries, sliced_entries_per_lane).lanes;
  if (lanes == max_lanes) return lanes;
  const int longest = executor.template max<int>(
      "cairn::sliced::longest_row", source.count, CAIRN_LAMBDA(LocalIndex row, int& top) {
        top = larger(top, source.graph.row(source.node(row)).length);
      });
  const double steps =
      larger(sliced_entries_per_lane, static_cast<double>(entries) / entries_per_lane_step);
  return static_cast<int>(
      std::clamp<Offset>(power_of_two_at_least(longest / steps), lanes, max_lanes));
}

/// Whether slices of `height` rows would hold so much padding that sorting the rows pays for their
/// indices.
template <class Device>
bool gains_by_sorting(const Executor<Device>& executor, const ScalarRows& source, int height,
                      Offset entries, Offset entry_bytes) {
  const auto bytes = static_cast<double>(entries * entry_bytes);
  if (height <= source.block || bytes < executor.thresholds().sorted_slice_bytes) return false;
  const auto slots = executor.template sum<Offset>(
      "cairn::sliced::padding", divide_up(source.count, height),
      CAIRN_LAMBDA(Offset slice, Offset & sum) {
        int longest = 0;
        for (int r = 0; r < height; ++r)
          longest = larger(
              longest, source.graph.row(source.node(source.row_of(slice * height + r, 0))).length);
        sum += Offset{longest} * height;
      });
  return static_cast<double>(slots * entry_bytes) >
         (1 + least_padding_to_sort) * bytes + sorted_row_bytes * source.count;
}

/// The block rows by length within each window, as in the SELL-C-sigma format. The windows keep a
/// slice's rows near each other in the vectors.
template <class Device>
Array<LocalIndex> sorted_by_length(const Executor<Device>& executor, const ScalarRows& source,
                                   int height) {
  constexpr int most_nodes = sorted_slices * max_lanes;
  const LocalIndex nodes = source.count / source.block;
  const int window = sorted_slices * height / source.block;
  const auto keys = executor.template allocate<LocalIndex>("cairn::sliced::keys", nodes);
  const auto sorted = executor.template allocate<LocalIndex>("cairn::sliced::keys", nodes);
  Ptr<LocalIndex> key = keys.ptr();
  Ptr<LocalIndex> list = sorted.ptr();
  executor.for_each(
      "cairn::sliced::sort", nodes, CAIRN_LAMBDA(LocalIndex k) {
        key[k] =
            smaller(source.graph.row(source.node(k * source.block)).length, 1 << 20) * most_nodes +
            k % window;
      });
  executor.for_each(
      "cairn::sliced::sort", nodes, CAIRN_LAMBDA(LocalIndex k) {
        const LocalIndex first = k - k % window;
        list[first + count_below(key + first, smaller(window, nodes - first), key[k])] =
            source.node(k * source.block);
      });
  return sorted;
}

struct SlicePlan {
  /// The block rows in the order of the slices, unless that is the given one.
  Array<LocalIndex> sorted;
  int lane_bits;
  Array<Offset> starts;
  Array<SliceForm> forms;
  Offset bytes;
  /// The SlicedMatrix's own, once it has been filled.
  Array<char> storage = {};
  Array<LocalIndex> row_indices = {};
};

/// `value_bytes` is the size of the values that go with one column.
template <class Device>
SlicePlan plan_slices(const Executor<Device>& executor, const Graph& graph, ScalarRows source,
                      bool is_scalar, int value_bytes) {
  constexpr int width = slice_width<Device>;
  const Offset entries = graph.entries() * source.block;
  int lanes = lanes_for(executor, source, entries);
  Array<LocalIndex> sorted;
  if (gains_by_sorting(executor, source, width / lanes, entries,
                       value_bytes + Offset{sizeof(ShortGap)})) {
    sorted = sorted_by_length(executor, source, width / lanes);
    source.listed = sorted.ptr();
  }
  const bool is_square = source.listed == nullptr && graph.row_count == graph.column_count;
  for (;; lanes = smaller(4 * lanes, width)) {
    const Offset slices = divide_up(source.count, width / lanes);
    SlicePlan plan{sorted, std::ilogb(lanes),
                   executor.template allocate<Offset>("cairn::sliced::starts", slices + 1),
                   executor.template allocate<SliceForm>("cairn::sliced::forms", slices), 0};
    for_each_row_on_lanes(executor, "cairn::sliced::survey", slices, RowShape{width},
                          SliceSurvey<Device>{source, graph.column_count, plan.lane_bits,
                                              is_scalar && is_square && lanes == 1, value_bytes,
                                              plan.forms.ptr(), plan.starts.ptr()});
    plan.bytes = executor.counts_to_offsets(plan.starts.ptr(), slices);
    // Where a few long rows cause most of the padding, lower slices cure it.
    const Offset entry_bytes = value_bytes + Offset{sizeof(LocalIndex)};
    if (lanes == width || plan.bytes <= (2 * entries + slices * width) * entry_bytes) return plan;
  }
}

extern template SlicePlan plan_slices(const Executor<DefaultDevice>&, const Graph&, ScalarRows,
                                      bool, int);

}  // namespace cairn::detail
