#pragma once

#include <cairn/product/detail/products.hpp>

namespace cairn::detail {

/// Writes, for each entry (i, j) of `to`, the adjoint of block (j, i) of `from` if `is_flipped`, or
/// else block (i, j). Where `from` has no such block it writes zeros.
template <class Scalar, class Device>
void look_up_blocks(const Executor<Device>& executor, const Csr<Scalar>& from, bool is_flipped,
                    const Csr<Scalar>& to) {
  if (to.entries() == 0) return;
  const CsrRef<Scalar> source = from.ref();
  const CsrRef<Scalar> target = to.ref();
  const int block = to.shape.rows;
  for_each_row_on_lanes(
      executor, "cairn::gamg::adjoint_values", to.row_count,
      shape_for(to.row_count, to.entries(), 2),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = target.row(i);
        lanes.for_each(row.length, [&](int k) {
          const LocalIndex wanted = is_flipped ? i : row.columns[k];
          const auto other = source.row(is_flipped ? row.columns[k] : i);
          const int at = position_of(other.columns, other.length, wanted);
          const bool is_stored = other.length > 0 && other.columns[at] == wanted;
          for (int r = 0; r < block; ++r) {
            for (int c = 0; c < block; ++c) {
              row.value(k, r, c) = !is_stored   ? Scalar{}
                                   : is_flipped ? conjugate(other.value(at, c, r))
                                                : other.value(at, r, c);
            }
          }
        });
      });
}

/// Collective. A^H on the pattern of A, whose graph and halo it shares. Entries outside that
/// pattern are left out; a discretisation has few or none.
template <class Device, class Scalar>
SplitMatrix<Scalar> adjoint_on_pattern(const SplitMatrix<Scalar>& a) {
  const auto& executor = a.context().template executor<Device>();
  SplitMatrix<Scalar> adjoint{a.rows, a.columns, with_values<Scalar>(executor, a.owned, a.shape()),
                              with_values<Scalar>(executor, a.ghost, a.shape()), a.halo};
  look_up_blocks(executor, a.owned, true, adjoint.owned);
  if (a.comm().size() == 1) return adjoint;

  SplitMatrix<Scalar> boundary = a;
  boundary.owned = {{a.row_count(), a.row_count(), {}, {}}, a.shape(), {}};
  auto received =
      Products<Scalar, Device>(a.context(), ProductPolicy::automatic).transpose(boundary, true);
  unpark<Device>(received);
  std::vector<GlobalIndex> ghosts = a.halo->ghosts;
  add_ghosts(ghosts, a.columns, received.halo->ghosts);
  look_up_blocks(executor, renumber_ghosts(executor, received.ghost, received.halo->ghosts, ghosts),
                 false, renumber_ghosts(executor, adjoint.ghost, a.halo->ghosts, ghosts));
  return adjoint;
}

}  // namespace cairn::detail
