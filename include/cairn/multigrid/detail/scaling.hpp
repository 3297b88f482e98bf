#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/multigrid/detail/polynomial.hpp>
#include <cairn/sparse/detail/diagonal.hpp>

namespace cairn::detail {

/// The cycle works with L A |L| for a diagonal L. That puts every entry within float's range, makes
/// the diagonal positive, and turns Jacobi into a multiple of the identity.
///
/// 1 / |l_i|^2 is row i's l1 sum, taken as if A had a unit diagonal. For Hermitian A the scaled
/// matrix then has no eigenvalue above one, whatever the mesh.
template <class Scalar>
struct Scaling {
  /// L, for each owned unknown. Zero for an unknown that the matrix does not act on.
  Array<Scalar> left;
  /// 1 / sqrt|a_ii|, for owned and ghost unknowns.
  Array<Real<Scalar>> inverse_root;
  /// The size that a_ii would have had with no cancellation in the products that made it.
  Array<Real<Scalar>> mass;
};

/// Multiplies the unit numbers in `left` by the inverse roots of the rows' l1 sums.
template <class Scalar, class Device, int Block>
struct L1Sums {
  using R = Real<Scalar>;
  SplitRef<Scalar> a;
  Ptr<const R> inverse_root;
  Ptr<Scalar> left;
  R least_sum;
  GlobalIndex first_unknown;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex i) const {
    const int block = Block > 0 ? Block : a.owned.shape.rows;
    const auto row = a.row(i / block, {block, block});
    // A lane takes one number at a time, and a CPU a whole row of a block.
    const int pieces = is_gpu<Device> ? block : 1;
    const R sum = lanes.template sum<R>(row.length() * pieces, [&](int e) {
      const int k = e / pieces;
      R part = 0;
      for (int n = 0; n < (is_gpu<Device> ? 1 : block); ++n) {
        const int c = e % pieces + n;
        part += magnitude(row.value(k, i % block, c)) * inverse_root[row.column(k) * block + c];
      }
      return part;
    });
    // The rows of a uniform mesh would all round alike, which shifts the smallest eigenvalues. Made
    // to differ a little, they have errors that cancel.
    const R dither = 1 + R(1e-5) * (1 + noise(first_unknown + i, 6));
    lanes.once([&] {
      left[i] *= inverse_root[i] / math::sqrt(dither * larger(least_sum, sum * inverse_root[i]));
    });
  }
};

/// Collective. `mass` is empty on the finest level.
template <class Device, class Scalar>
Scaling<Scalar> scale_level(const SplitMatrix<Scalar>& matrix, const Array<Real<Scalar>>& mass) {
  using R = Real<Scalar>;
  const auto& executor = matrix.context().template executor<Device>();
  const SplitRef<Scalar> a = matrix.ref();
  const int block = matrix.shape().rows;
  const LocalIndex unknowns = matrix.row_count() * block;
  const Scaling<Scalar> scaling{
      executor.template allocate<Scalar>("cairn::multigrid::scale", unknowns),
      allocate_ghosted<R, Device>("cairn::multigrid::inverse_root", matrix, block), mass};
  Ptr<Scalar> left = scaling.left.ptr();
  Ptr<R> inverse_root = scaling.inverse_root.ptr();
  Ptr<const R> uncancelled = mass.ptr();

  extract_diagonal(executor, matrix.owned, left);
  const R rounding = 4 * epsilon<Scalar>;
  executor.for_each(
      "cairn::multigrid::diagonal", unknowns, CAIRN_LAMBDA(LocalIndex i) {
        R size = magnitude(left[i]);
        left[i] = conjugate(phase(left[i]));
        if (uncancelled != nullptr) {
          // A whole floating region has become this one unknown, or its mode was redundant.
          if (size <= rounding * uncancelled[i]) size = 0;
        } else if (size == 0) {
          const auto row = a.row(i / block);
          for (int e = 0; e < row.length() * block; ++e) {
            size = larger(size, magnitude(row.value(e / block, i % block, e % block)));
          }
        }
        inverse_root[i] = size > 0 ? 1 / math::sqrt(size) : 0;
      });
  update_ghosts<Device>(matrix, scaling.inverse_root, block);

  // No row is over-relaxed, however dominant its diagonal.
  const R least_sum = jacobi_weight;
  with_block_size(block, [&](auto known) {
    for_each_row(executor, "cairn::multigrid::l1_sums", unknowns,
                 shape_for(unknowns, matrix.entries() * block * block),
                 L1Sums<Scalar, Device, decltype(known)::value>{a, inverse_root, left, least_sum,
                                                                matrix.rows.begin() * block});
  });
  return scaling;
}

/// The mass of the coarse unknowns. Leaving out other ranks' parts changes it by a small factor.
template <class Device, class Scalar>
Array<Real<Scalar>> coarse_mass(const SplitMatrix<Scalar>& restriction,
                                const Scaling<Scalar>& fine) {
  using R = Real<Scalar>;
  const auto& executor = restriction.context().template executor<Device>();
  const CsrRef<Scalar> r = restriction.owned.ref();
  const LocalIndex unknowns = restriction.row_count() * r.shape.rows;
  const auto result = executor.template allocate<R>("cairn::multigrid::mass", unknowns);
  Ptr<const R> fine_mass = fine.mass.ptr();
  Ptr<const R> inverse_root = fine.inverse_root.ptr();
  Ptr<R> mass = result.ptr();
  for_each_row(
      executor, "cairn::multigrid::mass", unknowns,
      shape_for(unknowns, restriction.owned.values.size(), 16),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = r.row(i / r.shape.rows);
        const int width = r.shape.columns;
        const R sum = lanes.template sum<R, 2>(row.length, [&](int k) {
          R part = 0;
          for (int c = 0; c < width; ++c) {
            const LocalIndex j = row.columns[k] * width + c;
            const R root = inverse_root[j];
            const R own = fine_mass != nullptr ? fine_mass[j] : root > 0 ? 1 / (root * root) : 0;
            part += static_cast<R>(squared(row.value(k, i % r.shape.rows, c))) * own;
          }
          return part;
        });
        lanes.once([&] { mass[i] = sum; });
      });
  return result;
}

}  // namespace cairn::detail
