#pragma once

#include <cairn/core/options.hpp>
#include <cairn/linalg/dist_csr_matrix.hpp>
#include <numeric>

namespace cairn::detail {

/// Which of a rank's rows are pressures.
struct FieldChoice {
  std::vector<char> is_pressure;
  /// The velocities at each of the matrix's nodes, or zero if the split does not go by node.
  int velocities_at_node = 0;
};

/// Collective. Unless they are listed, the pressures are the rows whose diagonal is zero or
/// negative. With a block size the majority decides for each component, so that a pinned pressure
/// stays one.
template <class Scalar, class Device>
FieldChoice choose_fields(const DistCsrMatrix<Scalar, Device>& matrix,
                          const Options::FieldSplit& options) {
  const Layout& layout = matrix.row_layout();
  FieldChoice choice{std::vector<char>(layout.local_size())};
  if (layout.comm().any(!options.pressure_rows.empty())) {
    for (const GlobalIndex row : options.pressure_rows) {
      if (!layout.owns(row)) {
        throw Error(text("rank ", layout.comm().rank(), " does not own the pressure row ", row));
      }
      choice.is_pressure[row - layout.begin()] = 1;
    }
    return choice;
  }
  auto entries = DistVector<Scalar, Device>::workspace(layout, "cairn::fieldsplit::diagonal");
  matrix.get_diagonal(entries);
  const auto diagonal = entries.to_host();
  const int block = matrix.block_size();
  std::vector<double> votes(block);
  for (LocalIndex i = 0; i < layout.local_size(); ++i) {
    choice.is_pressure[i] = real_part(diagonal[i]) < 0 || diagonal[i] == Scalar{};
    votes[i % block] += choice.is_pressure[i] ? 1 : -1;
  }
  if (block == 1) return choice;
  layout.comm().sum_each(votes.data(), block);
  // Multipliers of contact or ties are whole nodes.
  if (std::ranges::max(votes) <= 0) return choice;
  for (LocalIndex i = 0; i < layout.local_size(); ++i) choice.is_pressure[i] = votes[i % block] > 0;
  for (const double vote : votes) choice.velocities_at_node += vote > 0 ? 0 : 1;
  return choice;
}

/// Some rows of a system, which stay on their ranks.
template <class Scalar, class Device>
class Field {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  /// Collective.
  Field(const Layout& whole, const FieldChoice& choice, bool is_pressure)
      : Field(whole, rows_of(choice, is_pressure)) {}

  const Layout& layout() const { return layout_; }

  /// Collective. The block of a matrix in this field's rows and another's columns.
  Matrix block(const SplitMatrix<Scalar>& matrix, const Field& columns) const {
    constexpr GlobalIndex absent = -1;
    const auto numbers =
        allocate_ghosted<GlobalIndex, Device>("cairn::fieldsplit::numbers", matrix);
    Ptr<GlobalIndex> number = numbers.ptr();
    Ptr<const LocalIndex> kept = columns.rows_.ptr();
    const GlobalIndex first = columns.layout_.begin();
    const LocalIndex owned = matrix.columns.local_size();
    executor().fill(number, owned, absent);
    executor().for_each(
        "cairn::fieldsplit::number", columns.rows_.size(),
        CAIRN_LAMBDA(LocalIndex k) { number[kept[k]] = first + k; });
    update_ghosts<Device>(matrix, numbers);

    // The ghosts keep their order, and get the numbers that follow from it.
    auto places = executor().download(number + owned, matrix.halo->ghost_count());
    std::vector<GlobalIndex> ghosts;
    for (GlobalIndex& place : places) {
      if (place == absent) continue;
      ghosts.push_back(place);
      place = first + std::ssize(ghosts) - 1;
    }
    executor().write(numbers.data() + owned, places.data(), std::ssize(places));
    const Blocks<Scalar> blocks{
        part_of(matrix.owned, number, first, columns.layout_.local_size()),
        part_of(matrix.ghost, number + owned, first, static_cast<LocalIndex>(ghosts.size()))};
    return Matrix(SplitMatrix<Scalar>(blocks, layout_, columns.layout_,
                                      std::make_shared<HaloPlan>(columns.layout_, ghosts)));
  }

  /// This field's rows, with column j as number[j] - first, or left out if that is negative.
  Csr<Scalar> part_of(const Csr<Scalar>& whole, Ptr<const GlobalIndex> number, GlobalIndex first,
                      LocalIndex columns) const {
    const CsrRef<Scalar> from = whole.ref();
    Ptr<const LocalIndex> rows = rows_.ptr();
    const Graph graph = graph_with_lengths(
        executor(), "cairn::fieldsplit::count", layout_.local_size(), columns,
        CAIRN_LAMBDA(LocalIndex i) {
          const GraphRow row = from.graph.row(rows[i]);
          int length = 0;
          for (int k = 0; k < row.length; ++k) length += number[row.columns[k]] >= 0 ? 1 : 0;
          return length;
        });
    const auto part = with_values<Scalar>(executor(), graph, {});
    Ptr<const Offset> offsets = part.offsets.ptr();
    Ptr<LocalIndex> column = part.columns.ptr();
    Ptr<Scalar> value = part.values.ptr();
    executor().for_each(
        "cairn::fieldsplit::copy", part.entries() > 0 ? part.row_count : 0,
        CAIRN_LAMBDA(LocalIndex i) {
          const auto row = from.row(rows[i], {});
          Offset at = offsets[i];
          for (int k = 0; k < row.length; ++k) {
            if (number[row.columns[k]] < 0) continue;
            column[at] = static_cast<LocalIndex>(number[row.columns[k]] - first);
            value[at++] = row.values[k];
          }
        });
    return part;
  }

  void gather(const Vector& whole, Vector& part) const {
    Ptr<const LocalIndex> rows = rows_.ptr();
    Ptr<const Scalar> from = whole.ptr();
    Ptr<Scalar> to = part.ptr();
    executor().for_each(
        "cairn::fieldsplit::gather", rows_.size(),
        CAIRN_LAMBDA(LocalIndex i) { to[i] = from[rows[i]]; });
  }

  void scatter(const Vector& part, Vector& whole) const {
    Ptr<const LocalIndex> rows = rows_.ptr();
    Ptr<const Scalar> from = part.ptr();
    Ptr<Scalar> to = whole.ptr();
    executor().for_each(
        "cairn::fieldsplit::scatter", rows_.size(),
        CAIRN_LAMBDA(LocalIndex i) { to[rows[i]] = from[i]; });
  }

 private:
  Field(const Layout& whole, const std::vector<LocalIndex>& rows)
      : whole_(whole),
        layout_(whole.context(), static_cast<GlobalIndex>(rows.size())),
        rows_(executor().upload("cairn::fieldsplit::rows", rows)) {}

  static std::vector<LocalIndex> rows_of(const FieldChoice& choice, bool is_pressure) {
    std::vector<LocalIndex> rows;
    for (std::size_t i = 0; i < choice.is_pressure.size(); ++i) {
      if ((choice.is_pressure[i] != 0) == is_pressure) rows.push_back(static_cast<LocalIndex>(i));
    }
    return rows;
  }

  const Executor<Device>& executor() const { return whole_.context().template executor<Device>(); }

  Layout whole_;
  Layout layout_;
  Array<LocalIndex> rows_;
};

}  // namespace cairn::detail
