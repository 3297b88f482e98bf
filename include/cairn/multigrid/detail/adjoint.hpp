#pragma once

#include <cairn/product/detail/products.hpp>

namespace cairn::detail {

/// Collective. A^H on the pattern of A, whose graph and halo it shares. Entries outside that
/// pattern are left out; a discretisation has few or none. `map` is as for look_up_again().
template <class Device, class Scalar>
SplitMatrix<Scalar> adjoint_on_pattern(const SplitMatrix<Scalar>& a, EntryMap* map) {
  const auto& executor = a.context().template executor<Device>();
  SplitMatrix<Scalar> adjoint = a.with(with_values<Scalar>(executor, a, a.shape()));
  look_up_again(executor, a.owned, Flip::adjoint, adjoint.owned, map);
  if (a.comm().size() == 1) return adjoint;

  SplitMatrix<Scalar> boundary = a;
  boundary.owned = {{a.row_count(), a.row_count(), {}, {}}, a.shape(), {}};
  auto received =
      Products<Scalar, Device>(a.context(), ProductPolicy::automatic).transpose(boundary, true);
  bring_to_device<Device>(received);
  std::vector<GlobalIndex> ghosts = a.halo->ghosts;
  unite(ghosts, received.halo->ghosts);
  look_up_blocks(executor, renumber_ghosts(executor, received.ghost, received.halo->ghosts, ghosts),
                 Flip::none, renumber_ghosts(executor, adjoint.ghost, a.halo->ghosts, ghosts));
  return adjoint;
}

}  // namespace cairn::detail
