#pragma once

#include <cairn/device/detail/sums.hpp>
#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/linalg/dist_vector.hpp>

namespace cairn::detail {

/// Collective. A discrete gradient times the vertices' positions, interleaved as they are. Throws
/// unless each row that is not empty joins two vertices in different places.
template <class Scalar, class Device>
Array<Real<Scalar>> edge_tangents(const SplitMatrix<Scalar>& gradient,
                                  const DistVector<double, Device>& positions, int dimensions) {
  enum Count { edges, not_edges, without_length };
  using Tally = Sums<double, 3>;
  const auto& executor = positions.executor();
  const auto ghosted =
      with_ghost_values<Device, Scalar, double>(gradient, positions.ptr(), dimensions);
  const auto tangents = executor.template allocate<Real<Scalar>>(
      "cairn::tangents", Offset{gradient.row_count()} * dimensions);
  const SplitRef<Scalar> g = gradient.ref();
  Ptr<const double> position = ghosted.ptr();
  Ptr<Real<Scalar>> tangent = tangents.ptr();
  const Tally counts = sum_over_ranks(
      gradient.comm(),
      executor.template sum<Tally>(
          "cairn::edge_tangents", gradient.row_count(), CAIRN_LAMBDA(LocalIndex i, Tally & tally) {
            const auto row = g.row(i, {});
            int ends = 0;
            Scalar sum{};
            for (int k = 0; k < row.length(); ++k) {
              ends += row.value(k) != Scalar{} ? 1 : 0;
              sum += row.value(k);
            }
            double length = 0;
            for (int d = 0; d < dimensions; ++d) {
              double along = 0;
              for (int k = 0; k < row.length(); ++k)
                along += real_part(row.value(k)) * position[Offset{row.column(k)} * dimensions + d];
              tangent[Offset{i} * dimensions + d] = static_cast<Real<Scalar>>(along);
              length += magnitude(along);
            }
            if (ends == 0) return;
            const bool is_edge = ends == 2 && sum == Scalar{};
            tally[!is_edge                          ? not_edges
                  : length > 0 && is_finite(length) ? edges
                                                    : without_length] += 1;
          }));
  if (counts[not_edges] > 0 || counts[edges] + counts[without_length] == 0) {
    throw Error(text("the discrete gradient has ",
                     static_cast<GlobalIndex>(counts[edges] + counts[without_length]),
                     " rows with a -1 and a 1, and ", static_cast<GlobalIndex>(counts[not_edges]),
                     " with other entries; it must be that of lowest-order edge elements, with a "
                     "column for every vertex, those on the boundary too"));
  }
  if (counts[without_length] > 0) {
    throw Error(text("the vertex coordinates give ",
                     static_cast<GlobalIndex>(counts[without_length]),
                     " edges a length that is zero, NaN or Inf; they must be those of the discrete "
                     "gradient's columns"));
  }
  return tangents;
}

}  // namespace cairn::detail
