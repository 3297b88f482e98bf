#pragma once

#include <cairn/gamg/detail/triangular_factor.hpp>
#include <cairn/multigrid/detail/coarsener.hpp>

namespace cairn::detail {

// A coarse node's unknowns are rigid motions about the axes, which in a thin or slanted part mix
// stiff and soft ways to move. With its diagonal block as G^H D G, the unknowns G x are uncoupled.
// Jacobi's method in the smoother and in P then does what it would by blocks, at no cost in the
// cycle.

/// Each node's G, which is upper triangular with a unit diagonal, and room for `ghosts` more.
template <class Device, class Scalar>
Array<Scalar> factor_diagonal_blocks(const SplitMatrix<Scalar>& matrix, LocalIndex ghosts) {
  const auto& executor = matrix.context().template executor<Device>();
  const Offset size = matrix.shape().rows;
  const auto result = executor.template allocate<Scalar>(
      "cairn::gamg::node_basis", (Offset{matrix.row_count()} + ghosts) * size * size);
  const CsrRef<Scalar> a = matrix.owned.ref();
  const Real<Scalar> least_pivot = least_basis_pivot * epsilon<Scalar>;
  Ptr<Scalar> factors = result.ptr();
  for_each_row_on_lanes(
      executor, "cairn::gamg::node_basis::factor", matrix.row_count(),
      RowShape{
          smaller(static_cast<int>(power_of_two_at_least(static_cast<double>(size))), max_lanes)},
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = a.row(i);
        const int k = position_of(row.columns, row.length, i);
        const bool has_block = row.length > 0 && row.columns[k] == i;
        const int n = a.shape.rows;
        Ptr<Scalar> g = factors + i * size * size;
        lanes.for_each(n * n, [&](int e) {
          g[e] = has_block && e / n <= e % n ? row.value(k, e / n, e % n) : Scalar{};
        });
        for (int p = 0; p < n; ++p) {
          const auto pivot = real_part(g[p * size + p]);
          const bool is_usable = pivot != 0 && pivot / real_part(row.value(k, p, p)) > least_pivot;
          const auto inverse = is_usable ? 1 / pivot : 0;
          lanes.for_each(n, [&](int c) {
            for (int r = p + 1; r <= c; ++r)
              g[r * size + c] -= conjugate(g[p * size + r]) * inverse * g[p * size + c];
          });
          lanes.for_each(
              n, [&](int c) { g[p * size + c] = c == p ? Scalar(1) : inverse * g[p * size + c]; });
        }
      });
  return result;
}

/// Collective. Gives a Hermitian transfer the coarse unknowns G x. Coarse modes that are triangular
/// stay so.
template <class Device, class Scalar>
void uncouple_nodes(Transfer<Scalar>& transfer) {
  auto& coarse = transfer.coarse_matrix;
  const auto& p = transfer.prolongator;
  bring_to_device<Device>(transfer.restriction);
  bring_to_device<Device>(coarse);
  const auto& executor = coarse.context().template executor<Device>();
  const Offset size = coarse.shape().rows;
  const auto factors = factor_diagonal_blocks<Device>(
      coarse, larger(coarse.halo->ghost_count(), p.halo->ghost_count()));
  Ptr<const Scalar> g = factors.ptr();
  for (const auto* matrix : {&coarse, &transfer.restriction}) {
    divide_rows_by_factors(executor, matrix->owned, g);
    divide_rows_by_factors(executor, matrix->ghost, g);
  }
  // P comes last, since the modes have its ghosts.
  for (const auto* matrix : {&std::as_const(coarse), &p}) {
    update_ghosts<Device>(*matrix, factors, coarse.shape().size());
    divide_by_factors(executor, matrix->owned, g);
    divide_by_factors(executor, matrix->ghost, g + coarse.row_count() * size * size);
  }
  const Offset count = transfer.coarse_modes.count;
  Ptr<Scalar> modes = transfer.coarse_modes.values.ptr();
  executor.for_each(
      "cairn::gamg::node_basis::modes", p.column_count() * count, CAIRN_LAMBDA(Offset e) {
        Ptr<const Scalar> factor = g + e / count * size * size;
        Ptr<Scalar> mode = modes + e / count * size * count + e % count;
        for (Offset r = 0; r < size; ++r) {
          for (Offset q = r + 1; q < size; ++q)
            mode[r * count] += factor[r * size + q] * mode[q * count];
        }
      });
}

}  // namespace cairn::detail
