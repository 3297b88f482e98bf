#pragma once

#include <cairn/product/detail/repeated_rows.hpp>
#include <cairn/sparse/detail/row_pattern.hpp>
#include <cairn/sparse/detail/split.hpp>
#include <cmath>

namespace cairn::detail {

inline constexpr const char* outside_old_pattern =
    "the product has an entry outside its old pattern; compute it anew";

/// The columns of the rows of a sum of two products: a Source for row_pattern.hpp.
struct SpgemmSymbolic {
  Term<GraphRef> local;
  Term<GraphRef> fetched;
  RowSelection selection;
  /// The logarithm of the number of lanes that share a row of the right factor.
  int sharing_bits;
  /// Of this many entries of the local term's left row, only the first brings new columns.
  int run;

  KOKKOS_FORCEINLINE_FUNCTION int known_length(LocalIndex i) const {
    if (selection.skips(i)) return 0;
    const GraphRow left = local.left.row(selection.first + i);
    if (left.length > 1 || fetched.left.row(selection.first + i).length > 0) return -1;
    return left.length == 0 ? 0 : local.right.row(left.columns[0] - local.origin).length;
  }

  template <class RowLanes, class Insert>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const RowLanes& lanes, LocalIndex i,
                                              const Insert& insert) const {
    visit(lanes, local, selection.first + i, run, insert);
    visit(lanes, fetched, selection.first + i, 1, insert);
  }

  template <class RowLanes, class Insert>
  KOKKOS_FORCEINLINE_FUNCTION void visit(const RowLanes& lanes, const Term<GraphRef>& term,
                                         LocalIndex i, int stride, const Insert& insert) const {
    if (term.right.offsets == nullptr) return;
    const GraphRow left = term.left.row(i);
    const int sharing = smaller(1 << sharing_bits, lanes.count());
    const int lane = lanes.index();
    // The lanes meet after each step. Left to themselves they drift apart, and then run one by one.
    for (int first = 0; first < left.length;
         first += stride * larger(lanes.count() >> sharing_bits, 1)) {
      const int k = first + stride * (lane >> sharing_bits);
      if (k < left.length && !insert.overflowed()) {
        const GraphRow right = term.right.row(left.columns[k] - term.origin);
        load_and_use<typename RowLanes::device_type, 4>(
            lane & (sharing - 1), sharing, right.length, [&](int j) { return right.columns[j]; },
            [&](int, LocalIndex column) { insert(column); });
      }
      lanes.meet();
    }
  }
};

/// One block of a distributed product: left.owned times the local rows of the right factor, plus
/// left.ghost times the rows fetched from other ranks. All operands are in the executor's memory.
template <class Scalar, class Device>
class Spgemm {
 public:
  /// `right_local` begins at row `origin`.
  Spgemm(const Executor<Device>& executor, const Blocks<Scalar>& left,
         const Csr<Scalar>& right_local, const Csr<Scalar>& right_fetched, RowSelection selection,
         LocalIndex origin = 0)
      : executor_(executor),
        local_{left.owned.ref(), right_local.ref(), origin},
        fetched_{left.ghost.ref(), right_fetched.ref(), 0},
        left_(left.owned),
        right_(right_local),
        selection_(selection),
        column_count_(right_local.column_count),
        left_length_(left.owned.mean_length() + left.ghost.mean_length()),
        right_length_(right_local.entries() > 0 ? right_local.mean_length()
                                                : right_fetched.mean_length()) {}

  BlockShape shape() const { return {local_.left.shape.rows, local_.right.shape.columns}; }

  /// Whether the right factor has no entries, as the ghost block has on a single rank.
  bool is_empty() const { return right_length_ == 0; }

  /// For fill_values() with a local right factor that comes in parts, of which this is one. Each
  /// part after the first goes on from the sums of the last.
  void take_as_part(bool is_first) {
    local_.right_rows = right_.row_count;
    adds_ = !is_first;
  }

  /// First symbolic phase: the length of each selected row.
  void count(Ptr<Offset> lengths) const {
    if (is_empty()) return executor_.fill(lengths, selection_.count, Offset{0});
    // Measured on meshes in two and three dimensions: most of a row's products share columns.
    const double products = left_length_ * right_length_;
    const double expected = smaller(products, 1.7 * std::sqrt(products));
    count_columns(executor_, source(), size(expected), lengths);
  }

  /// Second symbolic phase. Row 0 of the selection is row `first` of `result`.
  void fill_pattern(const Graph& result, LocalIndex first = 0) const {
    if (result.entries() == 0) return;
    fill_columns(executor_, source(), size(result.mean_length()), result.offsets.ptr() + first,
                 result.columns.ptr());
  }

  /// Numeric phase. With `checks_pattern`, throws if an entry has no place in `result`.
  void fill_values(const Csr<Scalar>& result, LocalIndex first = 0,
                   bool checks_pattern = false) const {
    if (result.entries() == 0 && (!checks_pattern || is_empty())) return;
    const auto flag = executor_.template filled<int>("cairn::flag", checks_pattern ? 1 : 0, 0);
    if (!fill_if<1, 1, 1>(result, first, flag) && !fill_if_solid(result, first, flag)) {
      // A CPU works along a block's rows, whose length it must know to keep them in registers.
      with_block_size(is_gpu<Device> ? 0 : shape().columns, [&](auto known) {
        constexpr int columns = decltype(known)::value;
        fill_if<0, 0, is_gpu<Device> || columns == 1 ? 0 : columns>(result, first, flag);
      });
    }
    if (checks_pattern && executor_.read(flag.ptr()) != 0) throw Error(outside_old_pattern);
  }

  CountedGraph counted() const {
    if (is_empty()) return {selection_.count, column_count_, {}, 0};
    const auto lengths = allocate_offsets(executor_, selection_.count);
    count(lengths.ptr());
    return count_graph(executor_, lengths, column_count_);
  }

  Graph pattern(const CountedGraph& counted) const {
    Graph graph = allocate_graph(executor_, counted);
    fill_pattern(graph);
    return graph;
  }

  Csr<Scalar> values(const Graph& pattern) const {
    auto result = with_values<Scalar>(executor_, pattern, shape());
    fill_values(result);
    return result;
  }

 private:
  SpgemmSymbolic source() const {
    const Term<GraphRef> local{local_.left.graph, local_.right.graph, local_.origin};
    return {local,
            {fetched_.left.graph, fetched_.right.graph, 0},
            selection_,
            std::ilogb(std::clamp<double>(right_length_ / symbolic_entries_per_lane, 1, max_lanes)),
            run_length(executor_, local, selection_, left_, right_)};
  }

  PatternSize size(double expected_length) const {
    return {selection_.count, column_count_, left_length_ * right_length_, expected_length};
  }

  /// The blocks of elasticity in three dimensions get unrolled loops. On a GPU so do those with no
  /// rotations, and those of a thin wall's fibres.
  bool fill_if_solid(const Csr<Scalar>& result, LocalIndex first, const Array<int>& flag) const {
    if (fill_if<3, 3, 6>(result, first, flag)) return true;
    if constexpr (is_gpu<Device>) {
      return fill_if<3, 6, 6>(result, first, flag) || fill_if<3, 3, 3>(result, first, flag) ||
             fill_if<3, 9, 6>(result, first, flag);
    } else {
      return fill_if<6, 3, 6>(result, first, flag) || fill_if<6, 6, 6>(result, first, flag);
    }
  }

  template <int Rows, int Inner, int Columns>
  bool fill_if(const Csr<Scalar>& result, LocalIndex first, const Array<int>& flag) const {
    constexpr bool has_strips = is_gpu<Device> && Rows > 1;
    const bool has_rows = has_strips ? shape().rows % larger(Rows, 1) == 0 : shape().rows == Rows;
    if (Rows > 0 &&
        (!has_rows || local_.left.shape.columns != Inner || shape().columns != Columns)) {
      return false;
    }
    CsrRef<Scalar> rows = result.ref();
    if (rows.graph.offsets != nullptr) rows.graph.offsets += first;
    SpgemmNumeric<Scalar, Device, Rows, Inner, Columns> kernel{local_, fetched_,   selection_,
                                                               rows,   flag.ptr(), adds_};
    const char* label = "cairn::spgemm::numeric";
    const Offset count = Offset{selection_.count} * kernel.strips();
    if constexpr (is_gpu<Device>) {
      const int bytes = plan_scratch(kernel, result.mean_length());
      if constexpr (Columns == 1) {
        // Sums take thrice the scratch memory of columns, so a lone thread suits only shorter rows.
        if (suits_one_thread(count, Offset{2} * kernel.scratch_entries) &&
            right_length_ < loads_in_flight) {
          for_each_row_alone(executor_, label, count, bytes, kernel);
          return true;
        }
      }
      for_each_row_on_lanes(executor_, label, count,
                            has_strips ? tile_shape<Columns>(right_length_, bytes)
                                       : numeric_shape(right_length_ * shape().columns, bytes),
                            kernel);
    } else if (const double work = size(result.mean_length()).work();
               can_afford_slots(column_count_, work)) {
      for_each_row_with_slots(
          executor_, label, selection_.count, column_count_, work,
          [&](LocalIndex i, Ptr<LocalIndex> slots) { kernel.with_slots(i, slots); });
    } else {
      for_each_row_on_lanes(executor_, label, count, {}, kernel);
    }
    return true;
  }

  /// Sizes the kernel's scratch memory for all but the longest rows, and returns its bytes.
  template <class Kernel>
  int plan_scratch(Kernel& kernel, double mean_length) const {
    const auto entry_bytes = static_cast<int>(shape().size() / kernel.strips() * sizeof(Scalar));
    kernel.scratch_entries = smaller(
        scratch_entries_for(Offset{selection_.count} * kernel.strips(), mean_length, entry_bytes),
        column_count_);
    kernel.scratch_keys =
        static_cast<int>(power_of_two_at_least(larger(kernel.scratch_entries, least_padded_keys)));
    return kernel.scratch_entries * entry_bytes +
           kernel.scratch_keys * static_cast<int>(sizeof(LocalIndex));
  }

  const Executor<Device>& executor_;
  Term<CsrRef<Scalar>> local_;
  Term<CsrRef<Scalar>> fetched_;
  Graph left_;
  Graph right_;
  RowSelection selection_;
  LocalIndex column_count_;
  double left_length_;
  double right_length_;
  bool adds_ = false;
};

}  // namespace cairn::detail
