#pragma once

#include <cairn/linalg/detail/distributed_spmv.hpp>
#include <cairn/linalg/detail/given_array.hpp>
#include <cairn/linalg/detail/global_rows.hpp>
#include <cairn/linalg/detail/kernels_matrix.hpp>
#include <cairn/linalg/detail/matrix_facts.hpp>
#include <cairn/linalg/detail/matrix_hints.hpp>
#include <cairn/linalg/dist_multi_vector.hpp>
#include <cairn/linalg/operator.hpp>
#include <cairn/sparse/detail/sorted_copy.hpp>
#include <optional>
#include <vector>

namespace cairn {

/// A sparse matrix whose rows are shared among ranks. A rank keeps its rows as two blocks: the
/// columns that it owns, and the ghost columns that other ranks own.
///
/// It is a handle: a copy refers to the same matrix, and a Solver keeps its matrix alive.
template <class Scalar, class Device = DefaultDevice>
class DistCsrMatrix : public Operator<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using LocalMatrix = detail::KernelsMatrix<Scalar, Device>;

  /// Collective. A square matrix from this rank's rows in CSR form, with global columns. The
  /// arrays are copied. Columns may come in any order, and repeats are summed.
  DistCsrMatrix(const Context& context, const IndexSpan& offsets, const IndexSpan& columns,
                Span<Scalar> values)
      : DistCsrMatrix(Layout(context, detail::larger<Offset>(offsets.size() - 1, 0)),
                      {offsets, columns, values}) {}

  /// Collective. The same for a matrix of any shape.
  DistCsrMatrix(const Layout& row_layout, const Layout& column_layout, const IndexSpan& offsets,
                const IndexSpan& columns, Span<Scalar> values);

  /// Collective. Adopts the two blocks, whose values the caller may go on changing. Column j of
  /// `ghost` is global column ghost_columns[j]; these ascend. A block with unsorted rows gets a
  /// sorted copy, which each use of the matrix first brings up to date.
  DistCsrMatrix(const Layout& row_layout, const Layout& column_layout, const LocalMatrix& owned,
                const LocalMatrix& ghost, const std::vector<GlobalIndex>& ghost_columns);

  /// Collective. From Cairn's internal form, with 1 x 1 blocks.
  explicit DistCsrMatrix(const detail::SplitMatrix<Scalar>& matrix);

  const Layout& row_layout() const override { return stored().rows; }
  const Layout& column_layout() const override { return stored().columns; }

  /// The stored entries of this rank, and of all ranks.
  Offset local_entries() const { return stored().entries(); }
  Offset global_entries() const { return state_->global_entries; }

  /// This rank's blocks, with sorted rows. They share the matrix's memory and are valid while it
  /// lives. Their values may be changed; their patterns may not.
  LocalMatrix owned_block() const { return detail::as_kernels_matrix(executor(), split().owned); }

  LocalMatrix ghost_block() const { return detail::as_kernels_matrix(executor(), split().ghost); }

  const std::vector<GlobalIndex>& ghost_columns() const { return stored().halo->ghosts; }

  /// A copy of this rank's rows, with ascending columns.
  HostRows<Scalar> to_host() const { return detail::rows_on_host<Device>(split()); }

  void apply(const Vector& x, Vector& y) const override;

  /// Collective. Reads the matrix once for every eight columns, in room for sixteen more.
  void apply(const DistMultiVector<Scalar, Device>& x, DistMultiVector<Scalar, Device>& y) const;
  Scalar apply_and_dot(const Vector& x, Vector& y) const override;
  void residual(const Vector& b, const Vector& x, Vector& r) const override;

  /// Collective. y = A^T x, with no conjugation. The first call indexes the transpose, which takes
  /// 12 bytes an entry.
  void apply_transpose(const Vector& x, Vector& y) const;

  /// Writes the diagonal of a square matrix, with zero where no entry is stored.
  void get_diagonal(Vector& diagonal) const;

  /// The number of unknowns at each node, which are consecutive. The same on every rank.
  void set_block_size(int block_size) { state_->hints.set_block_size(row_layout(), block_size); }
  int block_size() const { return state_->hints.block_size; }

  /// Collective. The positions of this rank's nodes, interleaved. If a node has at least
  /// `dimensions` unknowns, GAMG takes the first of them as a displacement, and adds its rotations
  /// to the near-null space. With no block size, the number of points or their repeats give it.
  void set_coordinates(int dimensions, Span<double> coordinates) {
    state_->hints.set_coordinates(row_layout(), dimensions, coordinates,
                                  [&](int size) { return detail::has_nodes_of(*this, size); });
  }
  int dimensions() const { return state_->hints.dimensions; }
  const std::optional<DistVector<double, Device>>& coordinates() const {
    return state_->hints.coordinates;
  }

  /// Vectors that A nearly annihilates, which GAMG's coarse levels then represent exactly. They
  /// take precedence over coordinates.
  void set_near_null_space(const std::vector<Vector>& modes) {
    for (const auto& mode : modes) {
      column_layout().require_same(mode.layout(), "the matrix", "a near-null vector");
    }
    state_->hints.near_null_space = modes;
  }

  const std::vector<Vector>& near_null_space() const { return state_->hints.near_null_space; }

  /// Collective. For lowest-order edge elements. G has a row for each edge, with -1 and 1 at its
  /// two vertices, or with nothing if the edge is fixed. The positions of this rank's vertices,
  /// which are G's columns, are interleaved.
  void set_discrete_gradient(const DistCsrMatrix& gradient, int dimensions,
                             Span<double> vertex_coordinates) {
    state_->hints.set_edge_mesh(row_layout(), gradient.split(), dimensions, vertex_coordinates);
  }
  using EdgeMesh = detail::EdgeMesh<Scalar>;
  /// Null unless that has been called.
  const EdgeMesh* edge_mesh() const { return state_->hints.edge_mesh.get(); }

  /// Vectors that A annihilates. A Solver returns x orthogonal to them.
  void set_null_space(const std::vector<Vector>& modes) {
    for (const auto& mode : modes) {
      column_layout().require_same(mode.layout(), "the matrix", "a null vector");
    }
    state_->hints.null_space = modes;
  }

  const std::vector<Vector>& null_space() const { return state_->hints.null_space; }

  // The rest is for Cairn's own use.

  const detail::SplitMatrix<Scalar>& split() const {
    sync_adopted();
    return stored();
  }

  /// Carries changes between adopted blocks and their sorted copies.
  void sync_adopted() const {
    if (!syncs_adopted_) return;
    for (const auto& copy : state_->sorted_copies) copy.sync();
  }

  /// A handle that leaves that out, for a time in which the values cannot change.
  DistCsrMatrix without_sync() const {
    DistCsrMatrix handle = *this;
    handle.syncs_adopted_ = false;
    return handle;
  }

  /// Collective. What the values show, which takes a pass over them unless the handle has been
  /// told.
  detail::MatrixFacts facts() const;
  /// A handle that has been told, for such a time too.
  DistCsrMatrix with_facts(const detail::MatrixFacts& facts) const {
    DistCsrMatrix handle = *this;
    handle.facts_ = facts;
    return handle;
  }
  detail::PanelMap<Scalar> panel_map() const override;

  bool has_facts() const { return facts_.has_value(); }
  bool is_same_as(const DistCsrMatrix& other) const { return state_ == other.state_; }

  /// Collective. The entries of x for the ghost columns, valid until the next product.
  detail::Ptr<const Scalar> ghosts_of(const Vector& x) const {
    return state_->product.ghosts_of(x.ptr());
  }

 private:
  struct State {
    explicit State(const detail::SplitMatrix<Scalar>& matrix)
        : product(matrix), global_entries(matrix.comm().sum(matrix.entries())) {}

    detail::DistributedSpmv<Scalar, Device> product;
    Offset global_entries;
    std::vector<detail::SortedCopy<Scalar, Device>> sorted_copies;
    detail::MatrixHints<Scalar, Device> hints;
  };

  DistCsrMatrix(const Layout& layout, const detail::GivenRows<Scalar>& rows)
      : DistCsrMatrix(layout, layout, rows.offsets, rows.columns, rows.values) {}

  const detail::Executor<Device>& executor() const {
    return this->context().template executor<Device>();
  }

  const detail::SplitMatrix<Scalar>& stored() const { return state_->product.matrix(); }

  /// Collective.
  void prepare_product(const Vector& x, const Layout& x_layout, const Vector& y,
                       const Layout& y_layout) const;

  std::shared_ptr<State> state_;
  bool syncs_adopted_ = true;
  std::optional<detail::MatrixFacts> facts_;
};

template <class Scalar, class Device>
DistCsrMatrix<Scalar, Device>::DistCsrMatrix(const detail::SplitMatrix<Scalar>& matrix)
    : state_(matrix.comm().collectively([&] { return std::make_shared<State>(matrix); })) {}

template <class Scalar, class Device>
DistCsrMatrix<Scalar, Device>::DistCsrMatrix(const Layout& row_layout, const Layout& column_layout,
                                             const IndexSpan& offsets, const IndexSpan& columns,
                                             Span<Scalar> values)
    : DistCsrMatrix(row_layout.comm().collectively([&] {
        return detail::split_rows<Device, Scalar>(row_layout, column_layout,
                                                  {offsets, columns, values});
      })) {}

template <class Scalar, class Device>
DistCsrMatrix<Scalar, Device>::DistCsrMatrix(const Layout& row_layout, const Layout& column_layout,
                                             const LocalMatrix& owned, const LocalMatrix& ghost,
                                             const std::vector<GlobalIndex>& ghost_columns) {
  row_layout.comm().collectively([&] {
    GlobalIndex previous = -1;
    for (const GlobalIndex column : ghost_columns) {
      if (column <= previous || column >= column_layout.global_size() ||
          column_layout.owns(column)) {
        throw Error(detail::text("ghost column ", column, " is out of order, out of range or ",
                                 "owned by rank ", row_layout.comm().rank(), " itself"));
      }
      previous = column;
    }
    std::vector<detail::SortedCopy<Scalar, Device>> copies;
    const auto adopt = [&](const LocalMatrix& block, LocalIndex columns) {
      const auto& on_device = row_layout.context().executor<Device>();
      const auto given = detail::adopt_block<Scalar, Device>(row_layout, columns, block);
      const auto sorted = detail::sorted(on_device, given);
      if (sorted.values.data() != given.values.data())
        copies.emplace_back(on_device, given, sorted);
      return sorted;
    };
    state_ = std::make_shared<State>(detail::SplitMatrix<Scalar>{
        {adopt(owned, column_layout.local_size()),
         adopt(ghost, static_cast<LocalIndex>(ghost_columns.size()))},
        row_layout,
        column_layout,
        std::make_shared<detail::HaloPlan>(column_layout, ghost_columns)});
    state_->sorted_copies = std::move(copies);
  });
}

template <class Scalar, class Device>
detail::MatrixFacts DistCsrMatrix<Scalar, Device>::facts() const {
  if (facts_) return *facts_;
  row_layout().require_same(column_layout(), "the matrix's rows", "its columns");
  return this->context().comm().collectively(
      [&] { return detail::examine<Device>(split()).facts; });
}

template <class Scalar, class Device>
void DistCsrMatrix<Scalar, Device>::prepare_product(const Vector& x, const Layout& x_layout,
                                                    const Vector& y, const Layout& y_layout) const {
  x_layout.require_same(x.layout(), "the matrix", "x");
  y_layout.require_same(y.layout(), "the matrix", "the result");
  if (x.overlaps(y)) throw Error("a product cannot overwrite its own input vector");
  sync_adopted();
}

template <class Scalar, class Device>
void DistCsrMatrix<Scalar, Device>::apply(const Vector& x, Vector& y) const {
  prepare_product(x, column_layout(), y, row_layout());
  state_->product.add(1, x.ptr(), nullptr, y.ptr());
}

template <class Scalar, class Device>
detail::PanelMap<Scalar> DistCsrMatrix<Scalar, Device>::panel_map() const {
  using Product = detail::DistributedSpmv<detail::Pack<Scalar>, Device>;
  return [product = std::make_shared<Product>(split())](auto x, auto y) {
    product->add(1, x, nullptr, y);
  };
}

template <class Scalar, class Device>
void DistCsrMatrix<Scalar, Device>::apply(const DistMultiVector<Scalar, Device>& x,
                                          DistMultiVector<Scalar, Device>& y) const {
  column_layout().require_same(x.layout(), "the matrix", "x");
  row_layout().require_same(y.layout(), "the matrix", "the result");
  y.require_result_for(x);
  using Panel = detail::Panels<Scalar, Device>;
  const auto [product, from, to] = this->context().comm().collectively(
      [&] { return std::tuple(panel_map(), Panel(column_layout()), Panel(row_layout())); });
  for (int first = 0; first < x.columns(); first += detail::pack_width) {
    detail::PanelColumns<Scalar> inputs;
    detail::PanelColumns<Scalar> results;
    for (int c = 0; c < detail::smaller(detail::pack_width, x.columns() - first); ++c) {
      inputs.set(c, x.column(first + c));
      results.set(c, y.column(first + c));
    }
    detail::pack_columns<Device>(column_layout(), inputs, from[0]);
    product(from[0], to[0]);
    detail::unpack_columns<Device, Scalar>(row_layout(), to[0], results);
  }
}

template <class Scalar, class Device>
Scalar DistCsrMatrix<Scalar, Device>::apply_and_dot(const Vector& x, Vector& y) const {
  // On a GPU a reduction would slow the product by more than the pass that it saves.
  if (detail::is_gpu<Device>) return Operator<Scalar, Device>::apply_and_dot(x, y);
  prepare_product(x, column_layout(), y, row_layout());
  x.layout().require_same(y.layout(), "x", "the result");
  const auto dot = state_->product.add(1, x.ptr(), nullptr, y.ptr(), x.ptr());
  return static_cast<Scalar>(detail::sum_over_ranks(x.layout().comm(), dot));
}

template <class Scalar, class Device>
void DistCsrMatrix<Scalar, Device>::residual(const Vector& b, const Vector& x, Vector& r) const {
  prepare_product(x, column_layout(), r, row_layout());
  row_layout().require_same(b.layout(), "the matrix", "b");
  if (!b.is_same_as(r) && b.overlaps(r))
    throw Error("b and the residual are two vectors that share memory");
  state_->product.add(-1, x.ptr(), b.ptr(), r.ptr());
}

template <class Scalar, class Device>
void DistCsrMatrix<Scalar, Device>::apply_transpose(const Vector& x, Vector& y) const {
  prepare_product(x, row_layout(), y, column_layout());
  state_->product.transposed(x.ptr(), y.ptr());
}

template <class Scalar, class Device>
void DistCsrMatrix<Scalar, Device>::get_diagonal(Vector& diagonal) const {
  row_layout().require_same(column_layout(), "the matrix's rows", "its columns");
  row_layout().require_same(diagonal.layout(), "the matrix", "the diagonal");
  detail::extract_diagonal(executor(), split().owned, diagonal.ptr());
}

CAIRN_EXTERN(DistCsrMatrix, DefaultDevice)

}  // namespace cairn
