#pragma once

// The tentative prolongator T is the fine modes B, cut into aggregates and made orthonormal on
// each: B = T U. The triangular factors U are the coarse modes. T itself is never stored.

#include <cairn/gamg/detail/aggregation.hpp>
#include <cairn/multigrid/detail/modes.hpp>
#include <cairn/product/detail/products.hpp>

namespace cairn::detail {

/// Each node's modes, in the column of its aggregate if that is in [first, first + count).
template <class Scalar, class Device>
Csr<Scalar> modes_by_aggregate(const Executor<Device>& executor, Ptr<const LocalIndex> label,
                               LocalIndex nodes, LocalIndex first, LocalIndex count,
                               Ptr<const Scalar> modes, BlockShape shape) {
  if (count == 0) return {{nodes, 0, {}, {}}, shape, {}};
  const Graph graph = graph_with_lengths(
      executor, "cairn::gamg::tentative::count", nodes, count,
      CAIRN_LAMBDA(LocalIndex i) { return first <= label[i] && label[i] < first + count ? 1 : 0; });
  const auto block = with_values<Scalar>(executor, graph, shape);
  Ptr<const Offset> offsets = graph.offsets.ptr();
  Ptr<LocalIndex> columns = block.columns.ptr();
  Ptr<Scalar> values = block.values.ptr();
  executor.for_each(
      "cairn::gamg::tentative::fill", graph.entries() > 0 ? Offset{nodes} * shape.size() : 0,
      CAIRN_LAMBDA(Offset e) {
        const Offset i = e / shape.size();
        if (offsets[i + 1] == offsets[i]) return;
        if (e % shape.size() == 0) columns[offsets[i]] = label[i] - first;
        values[offsets[i] * shape.size() + e % shape.size()] = modes[e];
      });
  return block;
}

/// Gram-Schmidt, twice over, on each aggregate's modes. Row m of `gathered`'s block row is mode m.
/// A mode that depends on the earlier ones there gets a zero on the diagonal of U.
template <class Scalar, class Device>
void factor_modes(const Executor<Device>& executor, const SplitMatrix<Scalar>& gathered,
                  Ptr<Scalar> factors) {
  using R = Real<Scalar>;
  const SplitRef<Scalar> all = gathered.ref();
  const int count = gathered.shape().rows;
  const R dependent = 0.1 * std::sqrt(epsilon<Scalar>);
  for_each_row_on_lanes(
      executor, "cairn::gamg::factor_modes", gathered.row_count(), gathered.row_shape(1),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex aggregate) {
        const auto row = all.row(aggregate);
        const int near = row.owned.length * row.owned.block_columns;
        const int size = row.length() * row.owned.block_columns;
        const auto entry = [&](int m, int e) -> Scalar& {
          return e < near ? row.owned.values[m * near + e]
                          : row.ghost.values[m * (size - near) + e - near];
        };
        const auto dot = [&](int p, int m) {
          return lanes.template accumulate<Scalar>(
              size, [&](int e, Scalar& sum) { sum += conjugate(entry(p, e)) * entry(m, e); });
        };
        Ptr<Scalar> u = factors + Offset{aggregate} * count * count;
        lanes.for_each(count * count, [&](int e) { u[e] = Scalar{}; });
        for (int m = 0; m < count; ++m) {
          const R before = math::sqrt(real_part(dot(m, m)));
          for (int step = 0; step < 2 * m; ++step) {
            const int p = step % m;
            const Scalar component = dot(p, m);
            lanes.for_each(size, [&](int e) { entry(m, e) -= component * entry(p, e); });
            lanes.once([&] { u[p * count + m] += component; });
          }
          const R after = math::sqrt(real_part(dot(m, m)));
          const R inverse = after > dependent * before ? 1 / after : 0;
          lanes.for_each(size, [&](int e) { entry(m, e) *= inverse; });
          lanes.once([&] { u[m * count + m] = inverse > 0 ? after : 0; });
        }
      });
}

/// Collective. T, in the form of the coarse modes, for owned aggregates and then for those of the
/// aggregates' halo.
template <class Device, class Scalar>
Modes<Scalar> tentative_prolongator(const Layout& nodes, int block, const Modes<Scalar>& fine,
                                    const Aggregates& aggregates) {
  // A single mode needs no orthogonalising: T holds it as it is.
  if (fine.are_constants || fine.count == 1) return {fine.count, true, {}};
  const auto& context = nodes.context();
  const auto& executor = context.executor<Device>();
  const LocalIndex owned = aggregates.layout.local_size();
  const LocalIndex foreign = aggregates.halo->ghost_count();
  const auto part = [&](LocalIndex first, LocalIndex count) {
    return modes_by_aggregate(executor, aggregates.labels.ptr(), nodes.local_size(), first, count,
                              fine.values.ptr(), BlockShape{block, fine.count});
  };
  // Transposing brings each aggregate's modes to its owner, one after another in memory.
  auto gathered =
      Products<Scalar, Device>(context, ProductPolicy::automatic)
          .transpose(
              {{part(0, owned), part(owned, foreign)}, nodes, aggregates.layout, aggregates.halo},
              false);
  bring_to_device<Device>(gathered);
  const int width = fine.count * fine.count;
  const auto factors =
      executor.template allocate<Scalar>("cairn::gamg::modes", Offset{owned + foreign} * width);
  factor_modes(executor, gathered, factors.ptr());
  HaloExchange<Scalar, Device>(context, *aggregates.halo, width)
      .update_ghosts(factors.ptr(), owned);
  return {fine.count, false, factors};
}

}  // namespace cairn::detail
