#pragma once

#include <cairn/linalg/dist_csr_matrix.hpp>
#include <cairn/precond/detail/band_lu.hpp>
#include <cairn/precond/detail/host_graph.hpp>

namespace cairn::detail {

/// An exact solve with a rank's whole owned block, on the host.
template <class Scalar, class Device>
class RegionSolver {
 public:
  using Vector = DistVector<Scalar, Device>;

  RegionSolver(const Executor<Device>& executor, const Csr<Scalar>& owned)
      : factors_(factor(download_graph(executor, owned), executor.download(owned.values))) {}

  /// Adds the solution for r to z.
  void add(const Vector& r, Vector& z) const {
    const auto residual = r.to_host();
    std::vector<Number> solution(residual.begin(), residual.end());
    factors_.solve(solution);
    auto sum = z.to_host();
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += static_cast<Scalar>(solution[i]);
    z.executor().template copy<typename Device::memory_space, Kokkos::HostSpace>(
        z.data(), sum.data(), z.local_size());
    z.executor().fence();
  }

 private:
  using Number = Wide<Scalar>;

  static BandLu<Number> factor(const HostGraph& graph, const std::vector<Scalar>& values) {
    const HostRows<Number> rows{graph.offsets,
                                {graph.columns.begin(), graph.columns.end()},
                                {values.begin(), values.end()}};
    return {rows, Band(rows.offsets, rows.columns)};
  }

  BandLu<Number> factors_;
};

}  // namespace cairn::detail
