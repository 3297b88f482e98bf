#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/linalg/detail/transpose_graph.hpp>

namespace cairn::detail {

enum class Flip { none, transpose, adjoint };

/// Writes, for each entry (i, j) of `to`, block (i, j) of `from`, or block (j, i) flipped. Where
/// `from` has no such block it writes zeros.
template <class Scalar, class Device>
void look_up_blocks(const Executor<Device>& executor, const Csr<Scalar>& from, Flip flip,
                    const Csr<Scalar>& to) {
  if (to.entries() == 0) return;
  const CsrRef<Scalar> source = from.ref();
  const CsrRef<Scalar> target = to.ref();
  const bool is_flipped = flip != Flip::none;
  for_each_row_on_lanes(
      executor, "cairn::look_up_blocks", to.row_count, shape_for(to.row_count, to.entries(), 2),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = target.row(i);
        lanes.for_each(row.length, [&](int k) {
          const LocalIndex wanted = is_flipped ? i : row.columns[k];
          const auto other = source.row(is_flipped ? row.columns[k] : i);
          const int at = position_of(other.columns, other.length, wanted);
          const bool is_stored = other.length > 0 && other.columns[at] == wanted;
          const auto copy = [&](int r, int c) {
            const Scalar value = !is_stored   ? Scalar{}
                                 : is_flipped ? other.value(at, c, r)
                                              : other.value(at, r, c);
            row.value(k, r, c) = flip == Flip::adjoint ? conjugate(value) : value;
          };
          if (target.shape.size() == 1) return copy(0, 0);
          for (int r = 0; r < target.shape.rows; ++r) {
            for (int c = 0; c < target.shape.columns; ++c) copy(r, c);
          }
        });
      });
}

template <class Scalar, class Device>
Csr<Scalar> transposed(const Executor<Device>& executor, const Csr<Scalar>& matrix, Flip flip) {
  const BlockShape shape{matrix.shape.columns, matrix.shape.rows};
  if constexpr (!is_gpu<Device>) {
    // A CPU knows each entry's final place as it goes, so it need not look the values up.
    if (shape.size() == 1 && matrix.entries() > 0) {
      const auto values = executor.template allocate<Scalar>("cairn::values", matrix.entries());
      const auto carry = [flip, source = matrix.values.ptr(), target = values.ptr()](Offset from,
                                                                                     Offset to) {
        prefetch_ahead_of(target + to, 128);
        target[to] = flip == Flip::adjoint ? conjugate(source[from]) : source[from];
      };
      return {transpose_graph_on_cpu(executor, matrix, carry), shape, values};
    }
  }
  auto result = with_values<Scalar>(executor, transpose_graph(executor, matrix), shape);
  look_up_blocks(executor, matrix, flip, result);
  return result;
}

}  // namespace cairn::detail
