#pragma once

#include <cairn/linalg/detail/group_by_key.hpp>

namespace cairn::detail {

/// Numbers global indices as a rank does: those that it owns, and then its ascending ghosts.
struct LocalNumbering {
  GlobalIndex first;
  LocalIndex owned;
  Ptr<const GlobalIndex> ghosts = nullptr;
  LocalIndex ghost_count = 0;

  KOKKOS_INLINE_FUNCTION bool owns(GlobalIndex i) const { return first <= i && i < first + owned; }
  KOKKOS_INLINE_FUNCTION LocalIndex operator()(GlobalIndex i) const {
    return owns(i) ? static_cast<LocalIndex>(i - first)
                   : owned + position_of(ghosts, ghost_count, i);
  }

  LocalNumbering with_ghosts(const Array<GlobalIndex>& list) const {
    require_local_count(owned + list.size(), "owned and ghost indices");
    return {first, owned, list.ptr(), static_cast<LocalIndex>(list.size())};
  }
};

}  // namespace cairn::detail
