#pragma once

#include <cairn/core/error.hpp>
#include <cairn/linalg/detail/row_pattern.hpp>
#include <cairn/product/detail/product_values.hpp>
#include <cmath>

namespace cairn::detail {

inline constexpr const char* outside_old_pattern =
    "the product has an entry outside its old pattern; compute it anew";

/// The columns of the rows of a sum of two products: a Source for row_pattern.hpp.
struct ProductColumns {
  Term<GraphRef> local;
  Term<GraphRef> fetched;
  RowSelection selection;
  bool has_long_right_rows;

  KOKKOS_FORCEINLINE_FUNCTION int known_length(LocalIndex i) const {
    if (selection.skips(i)) return 0;
    const GraphRow left = local.left.row(selection.first + i);
    if (left.length > 1 || fetched.left.row(selection.first + i).length > 0) return -1;
    return left.length == 0 ? 0 : local.right.row(left.columns[0] - local.origin).length;
  }

  template <class RowLanes, class Insert>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const RowLanes& lanes, LocalIndex i,
                                              const Insert& insert) const {
    visit(lanes, local, selection.first + i, insert);
    visit(lanes, fetched, selection.first + i, insert);
  }

  template <class RowLanes, class Insert>
  KOKKOS_FORCEINLINE_FUNCTION void visit(const RowLanes& lanes, const Term<GraphRef>& term,
                                         LocalIndex i, const Insert& insert) const {
    if (term.right.offsets == nullptr) return;
    const GraphRow left = term.left.row(i);
    // The lanes take a right row each, unless those are long enough to share.
    const int sharing = has_long_right_rows ? lanes.count() : 1;
    lanes.for_each(left.length * sharing, [&](int item) {
      const GraphRow right = term.right.row(left.columns[item / sharing] - term.origin);
      for (int j = item % sharing; j < right.length; j += sharing) insert(right.columns[j]);
    });
  }
};

/// One block of a distributed product: left.owned times the local rows of the right factor, plus
/// left.ghost times the rows fetched from other ranks. All operands are in the executor's memory.
template <class Scalar, class Device>
class LocalProduct {
 public:
  /// `right_local` begins at row `origin`.
  LocalProduct(const Executor<Device>& executor, const Csr<Scalar>& left_owned,
               const Csr<Scalar>& left_ghost, const Csr<Scalar>& right_local,
               const Csr<Scalar>& right_fetched, RowSelection selection, LocalIndex origin = 0)
      : executor_(executor),
        local_{left_owned.ref(), right_local.ref(), origin},
        fetched_{left_ghost.ref(), right_fetched.ref(), 0},
        selection_(selection),
        column_count_(right_local.column_count),
        left_length_(left_owned.mean_length() + left_ghost.mean_length()),
        right_length_(right_local.entries() > 0 ? right_local.mean_length()
                                                : right_fetched.mean_length()) {}

  BlockShape shape() const { return {local_.left.shape.rows, local_.right.shape.columns}; }

  /// Whether the right factor has no entries, as the ghost block has on a single rank.
  bool is_empty() const { return right_length_ == 0; }

  /// First symbolic phase: the length of each selected row.
  void count(Offset* lengths) const {
    if (is_empty()) return executor_.fill(lengths, selection_.count, Offset{0});
    // Measured on meshes in two and three dimensions: most of a row's products share columns.
    const double products = left_length_ * right_length_;
    const double expected = smaller(products, 2 * std::sqrt(products));
    count_columns(executor_, source(), size(expected), lengths);
  }

  /// Second symbolic phase. Row 0 of the selection is row `first` of `result`.
  void fill_pattern(const Graph& result, LocalIndex first = 0) const {
    if (result.entries() == 0) return;
    fill_columns(executor_, source(), size(result.mean_length()), result.offsets.data() + first,
                 result.columns.data());
  }

  /// Numeric phase. With `checks_pattern`, throws if an entry has no place in `result`.
  void fill_values(const Csr<Scalar>& result, LocalIndex first = 0,
                   bool checks_pattern = false) const {
    if (result.entries() == 0 && (!checks_pattern || is_empty())) return;
    const auto flag = executor_.template filled<int>("cairn::flag", checks_pattern ? 1 : 0, 0);
    // Scalars, and elasticity in three dimensions, get unrolled loops.
    if (!fill_if<1, 1, 1>(result, first, flag) && !fill_if<3, 3, 6>(result, first, flag) &&
        !fill_if<6, 3, 6>(result, first, flag) && !fill_if<6, 6, 6>(result, first, flag)) {
      fill_if<0, 0, 0>(result, first, flag);
    }
    if (checks_pattern && executor_.read(flag.data()) != 0) throw Error(outside_old_pattern);
  }

  CountedGraph counted() const {
    if (is_empty()) return {selection_.count, column_count_, {}, 0};
    const auto lengths = allocate_offsets(executor_, selection_.count);
    count(lengths.data());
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
  bool has_long_right_rows() const {
    return right_length_ >= larger<double>(max_lanes, left_length_);
  }

  ProductColumns source() const {
    return {{local_.left.graph, local_.right.graph, local_.origin},
            {fetched_.left.graph, fetched_.right.graph, 0},
            selection_,
            is_gpu<Device> && has_long_right_rows()};
  }

  PatternSize size(double expected_length) const {
    return {selection_.count, column_count_,
            has_long_right_rows() ? right_length_ * left_length_ : left_length_, expected_length};
  }

  template <int Rows, int Inner, int Columns>
  bool fill_if(const Csr<Scalar>& result, LocalIndex first, const Array<int>& flag) const {
    if (Rows > 0 && (shape().rows != Rows || local_.left.shape.columns != Inner ||
                     shape().columns != Columns)) {
      return false;
    }
    CsrRef<Scalar> rows = result.ref();
    if (rows.graph.offsets != nullptr) rows.graph.offsets += first;
    ProductValues<Scalar, Device, Rows, Inner, Columns> kernel{local_, fetched_, selection_,
                                                               rows,   0,        flag.data()};
    const char* label = "cairn::product_values";
    if constexpr (!is_gpu<Device>) {
      const double work = size(result.mean_length()).work();
      if (can_afford_slots(column_count_, work)) {
        for_each_row_with_slots(executor_, label, selection_.count, column_count_, work,
                                [&](LocalIndex i, LocalIndex* slots) {
                                  kernel.compute_row(Lanes<Device>{}, i, slots);
                                });
        return true;
      }
    }
    const RowShape row_shape = shape_for_values(result);
    kernel.scratch_values = row_shape.scratch_bytes / static_cast<int>(sizeof(Scalar));
    for_each_row(executor_, label, selection_.count, row_shape, kernel);
    return true;
  }

  RowShape shape_for_values(const Csr<Scalar>& result) const {
    // A row longer than its scratch sums in main memory, which is slower but has no limit.
    constexpr double headroom = 1.6;
    constexpr double most_scratch = 6 * 1024;
    constexpr double scratch_per_lane = 96;
    const double values = std::ceil(headroom * result.mean_length()) * shape().size();
    const double bytes = values * sizeof(Scalar) <= most_scratch ? values * sizeof(Scalar) : 0;
    const Offset lanes =
        power_of_two_at_least(larger(right_length_ * shape().columns, bytes / scratch_per_lane));
    return {static_cast<int>(smaller<Offset>(lanes, max_lanes)), static_cast<int>(bytes)};
  }

  const Executor<Device>& executor_;
  Term<CsrRef<Scalar>> local_;
  Term<CsrRef<Scalar>> fetched_;
  RowSelection selection_;
  LocalIndex column_count_;
  double left_length_;
  double right_length_;
};

}  // namespace cairn::detail
