#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/linalg/detail/row_times_vector.hpp>
#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/linalg/detail/transpose_graph.hpp>
#include <cairn/parallel/halo_exchange.hpp>
#include <optional>

namespace cairn::detail {

/// y_i = base_i + sign (A x)_i for the listed rows, or for all if none are listed. A null `base`
/// stands for zero.
template <class Scalar, class Device>
struct RowProduct {
  CsrRef<Scalar> a;
  const LocalIndex* listed;
  Real<Scalar> sign;
  const Scalar* x;
  const Scalar* base;
  Scalar* y;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex index) const {
    const LocalIndex i = listed != nullptr ? listed[index] : index;
    const auto row = a.row(i, BlockShape{});
    const Scalar start = base != nullptr ? base[i] : Scalar{};

    const int stride = lanes.count();
    const auto sum = lanes.template accumulate<Scalar>(stride, [&](int lane, Scalar& total) {
      const auto count = static_cast<unsigned>(row.length - lane + stride - 1) / stride;
      total += row_times_vector<Device>(row.columns + lane, row.values + lane,
                                        static_cast<int>(count), stride, x);
    });
    lanes.once([&] { y[i] = start + sign * sum; });
  }
};

/// The same on a GPU for rows of middling length, whose lanes would each read a scrap of a cache
/// line. Here the lanes copy a few rows to scratch as one run of memory. Neighbouring lanes then
/// take neighbouring rows, whose reads of x fall close together.
template <class Scalar, class Device>
struct RunProduct {
  static constexpr int run_length = max_lanes * loads_in_flight;
  static constexpr int scratch_bytes = run_length * (sizeof(Scalar) + sizeof(LocalIndex));
  RowProduct<Scalar, Device> product;
  LocalIndex rows;
  int rows_in_group;
  int lanes_per_row;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex group) const {
    struct Entry {
      LocalIndex column;
      Scalar value;
    };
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
    Scalar* values = lanes.template scratch<Scalar>();
    auto* columns = reinterpret_cast<LocalIndex*>(values + run_length);
    Scalar sum{};
    for (Offset start = begin; start < end; start += run_length) {
      const auto size = static_cast<int>(smaller<Offset>(run_length, end - start));
      const auto within = [&](Offset e) {
        return static_cast<int>(smaller<Offset>(larger<Offset>(e - start, 0), size));
      };
      const LocalIndex* run_columns = a.graph.columns + start;
      const Scalar* run_values = a.values + start;
      load_and_use<Device>(
          lane, max_lanes, size,
          [&](int e) {
            return Entry{run_columns[e], run_values[e]};
          },
          [&](int e, Entry entry) {
            columns[e] = entry.column;
            values[e] = entry.value;
          });
      lanes.meet();
      load_and_use<Device, 5>(
          within(row_begin) + part, lanes_per_row, within(row_end),
          [&](int e) { return product.x[columns[e]]; },
          [&](int e, Scalar x) { sum += values[e] * x; });
      lanes.meet();
    }
    values[lane] = sum;
    lanes.meet();
    if (lane >= count) return;
    for (int other = 1; other < lanes_per_row; ++other) sum += values[lane + other * rows_in_group];
    const LocalIndex i = first + lane;
    product.y[i] = (product.base != nullptr ? product.base[i] : Scalar{}) + product.sign * sum;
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
  Offset* places = result.places.data();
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
                        const Scalar* values, const Scalar* x, Scalar* y) {
  const GraphRef transposed = index.graph.graph_ref();
  const Offset* places = index.places.data();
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
        boundary_rows_(nonempty_rows(executor(), matrix.ghost)) {}

  const SplitMatrix<Scalar>& matrix() const { return matrix_; }

  /// Collective. y = base + sign A x.
  void add(Real<Scalar> sign, const Scalar* x, const Scalar* base, Scalar* y) {
    halo_.start(x);
    run(matrix_.owned, matrix_.row_count(), {matrix_.owned.ref(), nullptr, sign, x, base, y});
    const Scalar* ghosts = halo_.finish();
    run(matrix_.ghost, boundary_rows_.size(),
        {matrix_.ghost.ref(), boundary_rows_.data(), sign, ghosts, y, y});
  }

  /// Collective. y = A^T x. The first call indexes the transpose.
  void transposed(const Scalar* x, Scalar* y) {
    if (!transposed_) {
      transposed_ = matrix_.comm().collectively([&] {
        return std::pair{index_transpose(executor(), matrix_.owned),
                         index_transpose(executor(), matrix_.ghost)};
      });
    }
    transposed_product(executor(), transposed_->second, matrix_.ghost.values.data(), x,
                       halo_.ghosts());
    halo_.start_return();
    transposed_product(executor(), transposed_->first, matrix_.owned.values.data(), x, y);
    halo_.finish_adding(y);
  }

 private:
  const Executor<Device>& executor() const { return matrix_.context().template executor<Device>(); }

  void run(const Graph& graph, Offset rows, const RowProduct<Scalar, Device>& product) const {
    const char* label = "cairn::matrix_vector";
    const RowShape shape = shape_for(rows, graph.entries());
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
    for_each_row(executor(), label, rows, shape, product);
  }

  SplitMatrix<Scalar> matrix_;
  HaloExchange<Scalar, Device> halo_;
  Array<LocalIndex> boundary_rows_;
  std::optional<std::pair<TransposedIndex, TransposedIndex>> transposed_;
};

}  // namespace cairn::detail
