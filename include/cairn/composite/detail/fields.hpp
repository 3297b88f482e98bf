#pragma once

#include <cairn/composite/detail/field_choice.hpp>

namespace cairn::detail {

/// Some rows of a system, which stay on their ranks.
template <class Scalar, class Device>
class Field {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  /// Collective. With no `field`, it has all rows.
  Field(const Layout& whole, const FieldChoice& choice, std::optional<int> field)
      : Field(whole, rows_of(choice, field)) {}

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
    RowShape shape = shape_for(whole.row_count, whole.entries(), 3);
    shape.scratch_bytes = max_lanes * sizeof(int);
    for_each_row_on_lanes(
        executor(), "cairn::fieldsplit::copy", part.entries() > 0 ? part.row_count : 0, shape,
        CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
          const auto row = from.row(rows[i], {});
          int own_start = 0;
          int* starts = is_gpu<Device> ? lanes.template scratch<int>() : &own_start;
          const int length = offsets[i + 1] > offsets[i] ? row.length : 0;
          Offset at = offsets[i];
          for (int k = lanes.index(); k - lanes.index() < length; k += lanes.count()) {
            const GlobalIndex j = k < length ? number[row.columns[k]] : -1;
            const int kept = lanes.scan(j >= 0 ? 1 : 0, starts);
            if (j >= 0) {
              column[at + starts[lanes.index()]] = static_cast<LocalIndex>(j - first);
              value[at + starts[lanes.index()]] = row.values[k];
            }
            at += kept;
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

  static std::vector<LocalIndex> rows_of(const FieldChoice& choice, std::optional<int> field) {
    std::vector<LocalIndex> rows;
    for (std::size_t i = 0; i < choice.of_row.size(); ++i) {
      if (!field || choice.of_row[i] == *field) rows.push_back(static_cast<LocalIndex>(i));
    }
    return rows;
  }

  const Executor<Device>& executor() const { return whole_.context().template executor<Device>(); }

  Layout whole_;
  Layout layout_;
  Array<LocalIndex> rows_;
};

}  // namespace cairn::detail
