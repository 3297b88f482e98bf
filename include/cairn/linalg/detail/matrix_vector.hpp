#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/linalg/detail/product_on_cpu.hpp>
#include <cairn/linalg/detail/row_times_vector.hpp>
#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/linalg/detail/transpose_graph.hpp>
#include <cairn/parallel/halo_exchange.hpp>
#include <optional>

namespace cairn::detail {

/// A GPU's product, with some lanes for each row.
template <class Scalar, class Device>
struct RowProduct {
  ProductOperands<Scalar> operands;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex index) const {
    const CsrRef<Scalar>& a = operands.a;
    const LocalIndex i = operands.listed != nullptr ? operands.listed[index] : index;
    const auto row = a.row(i, BlockShape{});
    const Scalar start = operands.base != nullptr ? operands.base[i] : Scalar{};

    const int stride = lanes.count();
    const auto sum = lanes.template accumulate<Scalar>(stride, [&](int lane, Scalar& total) {
      const auto count = static_cast<unsigned>(row.length - lane + stride - 1) / stride;
      total += row_times_vector(row.columns + lane, row.values + lane, static_cast<int>(count),
                                stride, operands.x);
    });
    lanes.once([&] { operands.y[i] = start + operands.sign * sum; });
  }
};

/// The same for rows of middling length, whose lanes would each read a scrap of a cache
/// line. Here the lanes read a few rows as one run of memory, and leave the terms in scratch for
/// each row's lanes to add up.
template <class Scalar, class Device>
struct RunProduct {
  static constexpr int run_length = max_lanes * loads_in_flight;
  static constexpr int scratch_bytes = run_length * sizeof(Scalar);
  ProductOperands<Scalar> product;
  LocalIndex rows;
  int rows_in_group;
  int lanes_per_row;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex group) const {
    const CsrRef<Scalar>& a = product.a;
    const int lane = lanes.index();
    const int part = lane / rows_in_group;
    const int own = lane - part * rows_in_group;
    const LocalIndex first = group * rows_in_group;
    const int count = smaller(rows_in_group, rows - first);
    const Offset begin = a.graph.offsets[first];
    const Offset end = a.graph.offsets[first + count];
    const Offset row_begin = a.graph.offsets[first + smaller(own, count)];
    const Offset row_end =
        part < lanes_per_row ? a.graph.offsets[first + smaller(own + 1, count)] : 0;
    const Scalar base =
        product.base != nullptr && lane < count ? product.base[first + lane] : Scalar{};
    Scalar* terms = lanes.template scratch<Scalar>();

    Scalar sum{};
    for (Offset start = begin; start < end; start += run_length) {
      const auto size = static_cast<int>(smaller<Offset>(run_length, end - start));
      const auto within = [&](Offset e) {
        return static_cast<int>(smaller<Offset>(larger<Offset>(e - start, 0), size));
      };
      Ptr<const LocalIndex> columns = a.graph.columns + start;
      Ptr<const Scalar> values = a.values + start;
      // Past the end the last entry is repeated, so that no branch parts the loads.
      LocalIndex column[loads_in_flight];
      Scalar term[loads_in_flight];
      CAIRN_UNROLL
      for (int k = 0; k < loads_in_flight; ++k)
        column[k] = columns[smaller(lane + k * max_lanes, size - 1)];
      CAIRN_UNROLL
      for (int k = 0; k < loads_in_flight; ++k)
        term[k] = values[smaller(lane + k * max_lanes, size - 1)];
      CAIRN_UNROLL
      for (int k = 0; k < loads_in_flight; ++k) term[k] *= product.x[column[k]];
      CAIRN_UNROLL
      for (int k = 0; k < loads_in_flight; ++k) terms[lane + k * max_lanes] = term[k];
      lanes.meet();
      for (int e = within(row_begin) + part, last = within(row_end); e < last; e += lanes_per_row)
        sum += terms[e];
      lanes.meet();
    }
    terms[lane] = sum;
    lanes.meet();
    if (lane >= count) return;
    for (int other = 1; other < lanes_per_row; ++other) sum += terms[lane + other * rows_in_group];
    product.y[first + lane] = base + product.sign * sum;
  }
};

/// The pattern of a transpose, with the place of each entry among the original's values. A^T x
/// then needs no atomics, so it is reproducible, and it follows changes to the values.
struct TransposedIndex {
  Graph graph;
  Array<Offset> places;
};

template <class Device>
TransposedIndex index_transpose(const Executor<Device>& executor, const Graph& original) {
  const TransposedIndex result{
      transpose_graph(executor, original),
      executor.template allocate<Offset>("cairn::transposed_places", original.entries())};
  const GraphRef source = original.graph_ref();
  const GraphRef transposed = result.graph.graph_ref();
  Ptr<Offset> places = result.places.ptr();
  for_each_row(
      executor, "cairn::index_transpose", original.column_count,
      shape_for(original.column_count, original.entries()),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex j) {
        const GraphRow column = transposed.row(j);
        lanes.for_each(column.length, [&](int k) {
          const GraphRow row = source.row(column.columns[k]);
          places[column.begin + k] = row.begin + position_of(row.columns, row.length, j);
        });
      });
  return result;
}

template <class Scalar, class Device>
void transposed_product(const Executor<Device>& executor, const TransposedIndex& index,
                        Ptr<const Scalar> values, Ptr<const Scalar> x, Ptr<Scalar> y) {
  const GraphRef transposed = index.graph.graph_ref();
  Ptr<const Offset> places = index.places.ptr();
  for_each_row(
      executor, "cairn::transposed_matrix_vector", index.graph.row_count,
      shape_for(index.graph.row_count, index.graph.entries()),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex j) {
        const GraphRow column = transposed.row(j);
        const auto sum = lanes.template sum<Scalar>(column.length, [&](int k) {
          return values[places[column.begin + k]] * x[column.columns[k]];
        });
        lanes.once([&] { y[j] = sum; });
      });
}

/// Multiplies vectors by a scalar SplitMatrix, with the halo exchange behind the local product.
template <class Scalar, class Device>
class MatrixVector {
 public:
  explicit MatrixVector(const SplitMatrix<Scalar>& matrix)
      : matrix_(matrix),
        halo_(matrix.context(), *matrix.halo),
        boundary_rows_(nonempty_rows(executor(), matrix.ghost)) {
    if constexpr (!is_gpu<Device>) {
      executor().fence();
      has_triples_ = has_rows_alike(matrix.owned, 3);
    }
  }

  const SplitMatrix<Scalar>& matrix() const { return matrix_; }

  /// Collective. y = base + sign A x. Given `left`, a CPU returns this rank's part of left . A x.
  Wide<Scalar> add(Real<Scalar> sign, Ptr<const Scalar> x, Ptr<const Scalar> base, Ptr<Scalar> y,
                   Ptr<const Scalar> left = nullptr) {
    halo_.start(x);
    const auto dot = run(matrix_.owned, matrix_.row_count(),
                         {matrix_.owned.ref(), nullptr, sign, x, base, y}, left);
    Ptr<const Scalar> ghosts = halo_.finish();
    return dot + run(matrix_.ghost, boundary_rows_.size(),
                     {matrix_.ghost.ref(), boundary_rows_.ptr(), sign, ghosts, y, y}, left);
  }

  /// Collective.
  Ptr<const Scalar> ghosts_of(Ptr<const Scalar> x) {
    halo_.start(x);
    return halo_.finish();
  }

  /// Collective. y = A^T x. The first call indexes the transpose.
  void transposed(Ptr<const Scalar> x, Ptr<Scalar> y) {
    if (!transposed_) {
      transposed_ = matrix_.comm().collectively([&] {
        return std::pair{index_transpose(executor(), matrix_.owned),
                         index_transpose(executor(), matrix_.ghost)};
      });
    }
    transposed_product(executor(), transposed_->second, matrix_.ghost.values.ptr(), x,
                       halo_.ghosts());
    halo_.start_return();
    transposed_product(executor(), transposed_->first, matrix_.owned.values.ptr(), x, y);
    halo_.finish_adding(y);
  }

 private:
  const Executor<Device>& executor() const { return matrix_.context().template executor<Device>(); }

  Wide<Scalar> run(const Graph& graph, Offset rows, const ProductOperands<Scalar>& product,
                   [[maybe_unused]] Ptr<const Scalar> left) const {
    using Number = Wide<Scalar>;
    const char* label = "cairn::matrix_vector";
    if (is_gpu<Device> || graph.entries() == 0) {
      run_on_lanes(label, graph, rows, product);
    } else if constexpr (!is_gpu<Device>) {
      if (has_triples_ && product.listed == nullptr)
        return executor().template sum<Number>(label, rows / 3,
                                               ProductOnCpu<Scalar, 3>{product, left});
      return executor().template sum<Number>(label, rows, ProductOnCpu<Scalar, 1>{product, left});
    }
    return {};
  }

  void run_on_lanes(const char* label, const Graph& graph, Offset rows,
                    const ProductOperands<Scalar>& product) const {
    if constexpr (is_gpu<Device>) {
      using Runs = RunProduct<Scalar, Device>;
      const double mean = graph.mean_length();
      if (product.listed == nullptr && mean > loads_in_flight && mean < Runs::run_length / 3.0) {
        // Rows at a boundary are short, so the usual row is longer than the mean.
        const auto in_group = static_cast<int>(Runs::run_length / std::ceil(1.02 * mean));
        return for_each_row_on_lanes(
            executor(), label, divide_up(rows, in_group), {max_lanes, Runs::scratch_bytes},
            Runs{product, graph.row_count, in_group, max_lanes / in_group});
      }
    }
    for_each_row(executor(), label, rows, shape_for(rows, graph.entries()),
                 RowProduct<Scalar, Device>{product});
  }

  SplitMatrix<Scalar> matrix_;
  HaloExchange<Scalar, Device> halo_;
  Array<LocalIndex> boundary_rows_;
  /// As the three components of a displacement do.
  bool has_triples_ = false;
  std::optional<std::pair<TransposedIndex, TransposedIndex>> transposed_;
};

}  // namespace cairn::detail
