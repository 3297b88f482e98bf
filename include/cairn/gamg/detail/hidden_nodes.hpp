#pragma once

#include <cairn/core/detail/parameters.hpp>
#include <cairn/device/detail/sums.hpp>
#include <cairn/gamg/detail/grouping.hpp>
#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/sparse/detail/group_by_key.hpp>
#include <optional>

namespace cairn::detail {

// Finds the nodes of a system that came with no block size. A node's rows follow each other and
// have the same columns. Where rollers or a rank's end have taken some away, the others' components
// show in their entries: those in the columns of a row's own component cancel its diagonal.

/// The runs of rows that have the same columns.
template <class Device>
struct EqualRows : Split<GraphRef> {
  LocalIndex count;

  KOKKOS_INLINE_FUNCTION bool is_like_previous(LocalIndex i) const {
    const Lanes<Device> alone;
    return i > 0 && i < count && owned.row(i).has_columns_of(owned.row(i - 1), alone) &&
           ghost.row(i).has_columns_of(ghost.row(i - 1), alone);
  }
};

/// A row's place in its run. Neither is counted past one more than the largest node.
struct PlaceInRun {
  int before = 0;
  int length = 1;

  template <class IsLikePrevious>
  KOKKOS_INLINE_FUNCTION PlaceInRun(LocalIndex i, const IsLikePrevious& is_like_previous) {
    for (; length <= largest_hidden_node && is_like_previous(i - before); ++length) ++before;
    while (length <= largest_hidden_node && is_like_previous(i - before + length)) ++length;
  }
};

/// For a scalar matrix. All calls are collective.
template <class Scalar, class Device>
class NodeFinder {
 public:
  explicit NodeFinder(const SplitMatrix<Scalar>& matrix)
      : matrix_(matrix),
        executor_(matrix.context().template executor<Device>()),
        rows_{{matrix.owned.graph_ref(), matrix.ghost.graph_ref()}, matrix.row_count()} {}

  /// With fewer `modes` than unknowns at a node, the constants of the components must be near-null.
  std::optional<Grouping> run(int modes) {
    size_ = usual_size();
    if (size_ == 1) return std::nullopt;
    const auto is_too_padded = [&](GlobalIndex nodes) {
      const auto padded = static_cast<double>(nodes * size_);
      const auto rows = static_cast<double>(matrix_.rows.global_size());
      return size_ > modes && padded > most_node_padding * rows;
    };
    // No node spans two runs, so their count may spare the passes over A.
    if (is_too_padded(mark_whole_nodes())) return std::nullopt;
    for (int pass = 0; pass < component_passes; ++pass) guess_components(false);
    if (modes < size_ && guess_components(true) > largest_component_defect) return std::nullopt;
    const Grouping nodes = number();
    if (is_too_padded(nodes.layout.global_size())) return std::nullopt;
    return nodes;
  }

  /// From a sample of the rows.
  int usual_size() const {
    constexpr int sampled = 256;
    using Lengths = Sums<double, largest_hidden_node + 2>;
    const EqualRows<Device> rows = rows_;
    Lengths lengths = executor_.template sum<Lengths>(
        "cairn::gamg::nodes::sample", rows.count > 0 ? sampled : 0,
        CAIRN_LAMBDA(Offset s, Lengths & tally) {
          const PlaceInRun run(static_cast<LocalIndex>(hash(s, 12) % rows.count),
                               [&](LocalIndex i) { return rows.is_like_previous(i); });
          tally[run.length] += static_cast<double>(rows.count) / sampled;
        });
    matrix_.comm().sum_each(lengths.value, largest_hidden_node + 2);
    for (int size = 2; size <= largest_hidden_node; ++size) {
      if (lengths[size] > least_share_in_nodes * static_cast<double>(matrix_.rows.global_size()))
        return size;
    }
    return 1;
  }

  /// Returns the number of runs.
  GlobalIndex mark_whole_nodes() {
    const EqualRows<Device> rows = rows_;
    const int size = size_;
    joins_ = executor_.template allocate<char>(label, Offset{rows.count} + 1);
    is_whole_ = executor_.template allocate<char>(label, rows.count);
    components_ = allocate_ghosted<int, Device>(label, matrix_);
    Ptr<char> joins = joins_.ptr();
    Ptr<char> is_whole = is_whole_.ptr();
    Ptr<int> component = components_.ptr();
    executor_.for_each(
        "cairn::gamg::nodes::compare", joins_.size(),
        CAIRN_LAMBDA(LocalIndex i) { joins[i] = rows.is_like_previous(i) ? 1 : 0; });
    return matrix_.comm().sum(executor_.template sum<GlobalIndex>(
        "cairn::gamg::nodes::mark", rows.count, CAIRN_LAMBDA(LocalIndex i, GlobalIndex & runs) {
          const PlaceInRun run(i, [&](LocalIndex j) { return joins[j] != 0; });
          is_whole[i] = run.length == size ? 1 : 0;
          component[i] = run.length == size ? run.before : -1;
          runs += run.before == 0 ? 1 : 0;
        }));
  }

  /// With `measures`, returns the mean over the rows of what the constants leave, over the
  /// diagonal.
  double guess_components(bool measures) {
    using Parts = Sums<double, largest_hidden_node + 1>;
    update_ghosts<Device>(matrix_, components_);
    const auto guesses = allocate_ghosted<int, Device>(label, matrix_);
    const SplitRef<Scalar> a = matrix_.ref();
    const int size = size_;
    Ptr<const char> is_whole = is_whole_.ptr();
    Ptr<const int> component = components_.ptr();
    Ptr<int> guess = guesses.ptr();
    const auto defects = sum_over_rows<double>(
        executor_, "cairn::gamg::nodes::components", matrix_.row_count(), matrix_.row_shape(),
        CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
          const auto row = a.row(i, {});
          const bool is_known = is_whole[i] != 0;
          // By component, and then the diagonal.
          const Parts parts =
              lanes.template sum<Parts, 2>(is_known && !measures ? 0 : row.length(), [&](int k) {
                const int place =
                    row.column(k) == i ? largest_hidden_node : component[row.column(k)];
                Parts part;
                for (int c = 0; c <= largest_hidden_node; ++c)
                  part[c] = c == place ? real_part(row.value(k)) : 0;
                return part;
              });
          const double diagonal = parts[largest_hidden_node];
          int own = is_known ? component[i] : 0;
          double defect = 0;
          for (int c = 1; c < size && !is_known; ++c)
            own = (parts[c] - parts[own]) * diagonal < 0 ? c : own;
          for (int c = 0; c < size; ++c) defect += magnitude(parts[c] + (c == own ? diagonal : 0));
          lanes.once([&] { guess[i] = own; });
          if (row.length() == 1) return 0.0;
          return defect < magnitude(diagonal) ? defect / magnitude(diagonal) : 1.0;
        });
    components_ = guesses;
    return measures ? matrix_.comm().sum(defects) / static_cast<double>(matrix_.rows.global_size())
                    : 0;
  }

  /// A node goes on for as long as the columns stay and the components rise.
  Grouping number() const {
    const LocalIndex rows = rows_.count;
    const int size = size_;
    const auto starts = executor_.template allocate<LocalIndex>(label, Offset{rows} + 1);
    const auto places = executor_.template allocate<LocalIndex>(label, rows);
    Ptr<const char> joins = joins_.ptr();
    Ptr<const int> component = components_.ptr();
    Ptr<LocalIndex> start = starts.ptr();
    Ptr<LocalIndex> place = places.ptr();
    executor_.for_each(
        "cairn::gamg::nodes::start", rows, CAIRN_LAMBDA(LocalIndex i) {
          start[i] = joins[i] != 0 && component[i] > component[i - 1] ? 0 : 1;
        });
    const LocalIndex nodes = executor_.counts_to_offsets(start, rows);
    require_local_count(Offset{nodes} * size, "unknowns in whole nodes");
    executor_.for_each(
        "cairn::gamg::nodes::place", rows,
        CAIRN_LAMBDA(LocalIndex i) { place[i] = (start[i + 1] - 1) * size + component[i]; });
    return {size, Layout(matrix_.context(), nodes), places};
  }

 private:
  static constexpr const char* label = "cairn::gamg::nodes";

  const SplitMatrix<Scalar>& matrix_;
  const Executor<Device>& executor_;
  EqualRows<Device> rows_;
  int size_ = 1;
  /// Whether a row has the columns of the one before, and whether its run is a node of `size_`.
  Array<char> joins_;
  Array<char> is_whole_;
  /// Of owned and ghost rows; negative while unknown.
  Array<int> components_;
};

}  // namespace cairn::detail
