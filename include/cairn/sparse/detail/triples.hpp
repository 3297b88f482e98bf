#pragma once

// The three rows of a solid's node have the same columns, which a product need read only once.

#include <cairn/device/detail/row_kernels.hpp>
#include <cairn/sparse/detail/csr.hpp>

namespace cairn::detail {

/// Whether that holds for `nodes` nodes that lie `stride` apart.
template <class Device>
bool are_triples(const Executor<Device>& executor, const Graph& graph, LocalIndex nodes,
                 LocalIndex stride) {
  const GraphRef rows = graph.graph_ref();
  return 0 == sum_over_rows<Offset>(
                  executor, "cairn::spmv::triples", nodes,
                  shape_for(graph.row_count, graph.entries()),
                  CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex k)->Offset {
                    const LocalIndex first = 3 * k * stride;
                    const GraphRow row = rows.row(first);
                    const bool are_alike = row.has_columns_of(rows.row(first + 1), lanes) &&
                                           row.has_columns_of(rows.row(first + 2), lanes);
                    return are_alike ? 0 : 1;
                  });
}

template <class Device>
bool has_triples(const Executor<Device>& executor, const Graph& graph) {
  if (graph.row_count % 3 != 0 || graph.entries() % 3 != 0 || graph.entries() == 0) return false;
  // A sample spares most other matrices the pass.
  const LocalIndex nodes = graph.row_count / 3;
  const LocalIndex sampled = smaller(nodes, 64);
  return are_triples(executor, graph, sampled, nodes / sampled) &&
         are_triples(executor, graph, nodes, 1);
}

}  // namespace cairn::detail
