#pragma once

#include <cairn/linalg/dist_vector.hpp>

namespace cairn {

/// Vectors with one Layout, as the columns of a tall matrix. It is a handle, and so is each column.
template <class Scalar, class Device = DefaultDevice>
class DistMultiVector {
 public:
  using Vector = DistVector<Scalar, Device>;

  /// Collective. All zeros.
  DistMultiVector(const Layout& layout, int columns) {
    require_count(layout, columns);
    for (int j = 0; j < columns; ++j) columns_.emplace_back(layout);
  }

  /// Collective. Refers to the given vectors, without a copy.
  explicit DistMultiVector(std::vector<Vector> columns) : columns_(std::move(columns)) {
    if (columns_.empty()) throw Error("a DistMultiVector needs at least one column");
    require_count(layout(), this->columns());
    for (const Vector& each : columns_)
      layout().require_same(each.layout(), "the first column", "another");
  }

  const Layout& layout() const { return columns_.front().layout(); }
  int columns() const { return static_cast<int>(columns_.size()); }

  Vector column(int j) const {
    if (j < 0 || j >= columns())
      throw Error(detail::text("there is no column ", j, " among ", columns()));
    return columns_[static_cast<std::size_t>(j)];
  }

  void fill(Scalar value) {
    for (Vector& each : columns_) each.fill(value);
  }

  /// For Cairn's own use. Collective. Throws unless this can take a result for each column of
  /// `input`.
  void require_result_for(const DistMultiVector& input) const {
    if (columns() != input.columns())
      throw Error(
          detail::text("the input has ", input.columns(), " columns and the result ", columns()));
    bool is_shared = false;
    for (const Vector& own : columns_) {
      for (const auto* list : {&columns_, &input.columns_}) {
        for (const Vector& other : *list)
          is_shared = is_shared || ((this == &input || &own != &other) && own.overlaps_here(other));
      }
    }
    if (layout().comm().any(is_shared))
      throw Error("each column of a result must share no memory with the input or another column");
  }

 private:
  static void require_count(const Layout& layout, int columns) {
    layout.comm().require_equal({{"the number of columns", 1.0 * columns}});
    if (columns < 1) throw Error("a DistMultiVector needs at least one column");
  }

  std::vector<Vector> columns_;
};

}  // namespace cairn
