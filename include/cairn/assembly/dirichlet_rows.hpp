#pragma once

#include <cairn/assembly/detail/coo_sum.hpp>
#include <cairn/linalg/dist_csr_matrix.hpp>

namespace cairn {
namespace detail {

/// Throws if a row with a nonzero `is_fixed` stores no diagonal entry.
template <class Device, class Scalar>
void require_stored_diagonals(const SplitMatrix<Scalar>& matrix, Ptr<const int> is_fixed) {
  const GraphRef owned = matrix.owned.graph_ref();
  const auto lacks_diagonal = CAIRN_LAMBDA(Offset i) {
    if (is_fixed[i] == 0) return false;
    const GraphRow row = owned.row(static_cast<LocalIndex>(i));
    return place_of(row, static_cast<LocalIndex>(i)) < 0;
  };
  const Offset i =
      first_where(matrix.context().template executor<Device>(), matrix.row_count(), lacks_diagonal);
  if (i == matrix.row_count()) return;
  throw Error(text("Dirichlet row ", matrix.rows.begin() + i, " stores no diagonal entry; ",
                   "assemble a zero there"));
}

template <class Device, class Scalar>
void replace_fixed_rows(const SplitMatrix<Scalar>& matrix, Ptr<const int> is_fixed, Scalar diagonal,
                        Ptr<const Scalar> x, Ptr<Scalar> b) {
  const SplitRef<Scalar> a = matrix.ref();
  for_each_row(
      matrix.context().template executor<Device>(), "cairn::dirichlet::rows", matrix.row_count(),
      matrix.row_shape(), CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        if (is_fixed[i] == 0) return;
        const auto row = a.row(i, BlockShape{});
        lanes.for_each(row.length(),
                       [&](int k) { row.value(k) = row.column(k) == i ? diagonal : Scalar{}; });
        lanes.once([&] { b[i] = diagonal * x[i]; });
      });
}

/// Moves the fixed columns of one block to b. `is_fixed` and `x` follow the block's columns.
template <class Device, class Scalar>
void eliminate_fixed_columns(const Executor<Device>& executor, const Csr<Scalar>& block,
                             Ptr<const int> is_fixed, Ptr<const Scalar> x, Ptr<Scalar> b) {
  const CsrRef<Scalar> a = block.ref();
  for_each_row(
      executor, "cairn::dirichlet::columns", block.entries() > 0 ? block.row_count : 0,
      shape_for(block.row_count, block.entries()),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = a.row(i, BlockShape{});
        // Few rows lie next to the boundary, and they are found with no branch.
        const auto is_fixed_at = [&](int k) { return is_fixed[row.columns[k]]; };
        if (lanes.template sum<Offset>(row.length, is_fixed_at) == 0) return;
        const auto moved = lanes.template accumulate<Scalar>(row.length, [&](int k, Scalar& sum) {
          if (is_fixed_at(k) == 0) return;
          sum += row.values[k] * x[row.columns[k]];
          row.values[k] = Scalar{};
        });
        lanes.once([&] { b[i] -= moved; });
      });
}

}  // namespace detail

/// The unknowns whose values are prescribed. Imposing them keeps the matrix's pattern, and runs on
/// the device.
template <class Scalar, class Device = DefaultDevice>
class DirichletRows {
 public:
  using Matrix = DistCsrMatrix<Scalar, Device>;
  using Vector = DistVector<Scalar, Device>;

  /// Collective. The rows are global, may repeat and may belong to any rank. Negative ones are
  /// ignored.
  DirichletRows(const Layout& layout, const IndexSpan& rows);

  /// Collective. Replaces each such equation i of A y = b by diagonal y_i = diagonal x_i. No other
  /// entry of x is used.
  void impose(Matrix& matrix, const Vector& x, Vector& b, Scalar diagonal = 1) const;

  /// Collective. The same, and moves those columns to b, so that a symmetric matrix stays so.
  void impose_symmetrically(Matrix& matrix, const Vector& x, Vector& b, Scalar diagonal = 1) const;

 private:
  void check(const Matrix& matrix, const Vector& x, const Vector& b) const;

  Layout layout_;
  detail::Array<int> is_fixed_;  // how often each row was named
};

template <class Scalar, class Device>
DirichletRows<Scalar, Device>::DirichletRows(const Layout& layout, const IndexSpan& rows)
    : layout_(layout) {
  const auto& executor = layout.context().executor<Device>();
  layout.comm().collectively([&] {
    detail::CooSum<int, Device> count(layout.context(), detail::plan_vector<Device>(layout, rows));
    const auto ones = executor.filled("cairn::dirichlet", rows.size(), 1);
    is_fixed_ = executor.template allocate<int>("cairn::dirichlet", layout.local_size());
    count.sum(ones.ptr(), InsertMode::insert, is_fixed_.ptr());
  });
}

template <class Scalar, class Device>
void DirichletRows<Scalar, Device>::check(const Matrix& matrix, const Vector& x,
                                          const Vector& b) const {
  layout_.require_same(matrix.row_layout(), "the Dirichlet rows", "the matrix's rows");
  layout_.require_same(matrix.column_layout(), "the Dirichlet rows", "the matrix's columns");
  layout_.require_same(x.layout(), "the Dirichlet rows", "x");
  layout_.require_same(b.layout(), "the Dirichlet rows", "b");
  if (x.overlaps(b))
    throw Error("the Dirichlet values x and the right-hand side b are one vector, or share memory");
  layout_.comm().collectively(
      [&] { detail::require_stored_diagonals<Device>(matrix.split(), is_fixed_.ptr()); });
}

template <class Scalar, class Device>
void DirichletRows<Scalar, Device>::impose(Matrix& matrix, const Vector& x, Vector& b,
                                           Scalar diagonal) const {
  check(matrix, x, b);
  detail::replace_fixed_rows<Device>(matrix.split(), is_fixed_.ptr(), diagonal, x.ptr(), b.ptr());
  matrix.sync_adopted();
}

template <class Scalar, class Device>
void DirichletRows<Scalar, Device>::impose_symmetrically(Matrix& matrix, const Vector& x, Vector& b,
                                                         Scalar diagonal) const {
  check(matrix, x, b);
  const auto& split = matrix.split();
  const auto& executor = b.executor();
  if (layout_.comm().size() > 1) {
    std::optional<detail::HaloExchange<int, Device>> flags;
    std::optional<detail::HaloExchange<Scalar, Device>> values;
    split.comm().collectively([&] {
      flags.emplace(split.context(), *split.halo);
      values.emplace(split.context(), *split.halo);
    });
    flags->start(is_fixed_.ptr());
    values->start(x.ptr());
    detail::eliminate_fixed_columns(executor, split.ghost, flags->finish(), values->finish(),
                                    b.ptr());
  }
  detail::eliminate_fixed_columns(executor, split.owned, is_fixed_.ptr(), x.ptr(), b.ptr());
  detail::replace_fixed_rows<Device>(split, is_fixed_.ptr(), diagonal, x.ptr(), b.ptr());
  matrix.sync_adopted();
}

CAIRN_EXTERN(DirichletRows, DefaultDevice)

}  // namespace cairn
