#pragma once

// The multiplications of one row of a product. A GPU has few rows in flight, since each needs
// scratch memory, so it must not wait for each of their loads in turn.

#include <cairn/device/detail/lanes.hpp>
#include <cairn/sparse/detail/csr.hpp>

namespace cairn::detail {

/// Places [first, last) in a row.
struct Places {
  int first;
  int last;
};

/// left times right, where `right` begins at the row that column `origin` of `left` refers to.
template <class Ref>
struct Term {
  Ref left;
  Ref right;
  LocalIndex origin;
  /// If not negative, `right` has only this many rows, and other columns of `left` are passed over.
  LocalIndex right_rows = -1;

  /// The entries of a row of `left` that take part.
  template <class Row>
  KOKKOS_FORCEINLINE_FUNCTION Places places(const Row& row) const {
    if (right_rows < 0 || row.length == 0) return {0, row.length};
    const auto below = [&](LocalIndex column) {
      const int at = position_of(row.columns, row.length, column);
      return row.columns[at] < column ? at + 1 : at;
    };
    return {below(origin), below(origin + right_rows)};
  }
};

/// Calls use(column, a_ik b_kj) for row i of a scalar term, with the lanes meeting after each k. A
/// lane loads ahead for `LeftAhead` values of k, or for `RightAhead` of j.
template <int LeftAhead, int RightAhead, class Scalar, class Device, class Use>
KOKKOS_FORCEINLINE_FUNCTION void for_each_product(const Lanes<Device>& lanes,
                                                  const Term<CsrRef<Scalar>>& term, LocalIndex i,
                                                  const Use& use) {
  struct Entry {
    LocalIndex column;
    Scalar value;
  };
  struct Step {
    GraphRow right;
    Scalar factor;
    Entry first;
  };
  const int lane = lanes.index();
  const CsrRow<Scalar> left = term.left.row(i, {});
  const auto entry = [&](Offset e) {
    return Entry{term.right.graph.columns[e], term.right.values[e]};
  };
  const auto load = [&](int k) {
    Ptr<const Offset> ends = term.right.graph.offsets + (left.columns[k] - term.origin);
    const GraphRow right{nullptr, ends[0], static_cast<int>(ends[1] - ends[0])};
    // A lane with nothing to do reads the matrix's first entry, which saves a branch.
    return Step{right, left.values[k],
                LeftAhead > 1 ? entry(lane < right.length ? right.begin + lane : 0) : Entry{}};
  };
  const Places places = term.places(left);
  load_and_use<Device, LeftAhead>(places.first, 1, places.last, load, [&](int, const Step& step) {
    if (LeftAhead > 1 && lane < step.right.length)
      use(step.first.column, step.factor * step.first.value);
    load_and_use<Device, RightAhead>(
        LeftAhead > 1 ? lane + lanes.count() : lane, lanes.count(), step.right.length,
        [&](int j) { return entry(step.right.begin + j); },
        [&](int, const Entry& next) { use(next.column, step.factor * next.value); });
    lanes.meet();
  });
}

/// Some rows and columns of the product of two blocks.
template <class Scalar, int Rows, int Width>
struct Tile {
  LocalIndex block_column;
  int first_column;
  Scalar values[Rows][Width];
};

/// On a GPU.
template <int Columns>
inline constexpr int tile_width = Columns == 6 ? 3 : 1;

/// The same for blocks, of which the right ones are Inner x Columns. It calls use(tile) for the
/// `Rows` rows from `top` on. A CPU takes all columns at once, and vectorises over them.
template <int Rows, int Inner, int Columns, class Scalar, class Device, class Use>
KOKKOS_FORCEINLINE_FUNCTION void for_each_tile(const Lanes<Device>& lanes,
                                               const Term<CsrRef<Scalar>>& term, LocalIndex i,
                                               int top, const Use& use) {
  constexpr int width = is_gpu<Device> ? tile_width<Columns> : Columns;
  constexpr int across = Columns / width;
  const CsrRow<Scalar> left = term.left.row(i, {term.left.shape.rows, Inner});
  const auto right_row = [&](int k) {
    return term.right.row(left.columns[k] - term.origin, {Inner, Columns});
  };
  const auto multiply = [&](int k, const CsrRow<Scalar>& right, int item) {
    Tile<Scalar, Rows, width> tile{right.columns[item / across], item % across * width, {}};
    for (int q = 0; q < Inner; ++q) {
      for (int r = 0; r < Rows; ++r) {
        for (int c = 0; c < width; ++c)
          tile.values[r][c] +=
              left.value(k, top + r, q) * right.value(item / across, q, tile.first_column + c);
      }
    }
    return tile;
  };
  const auto use_from = [&](int item, int k) {
    const CsrRow<Scalar> right = right_row(k);
    for (; item < right.length * across; item += lanes.count()) use(multiply(k, right, item));
  };
  const Places places = term.places(left);
  if constexpr (!is_gpu<Device>) {
    for (int k = places.first; k < places.last; ++k) use_from(0, k);
  } else {
    struct Step {
      int items;
      Tile<Scalar, Rows, width> first;
    };
    const int lane = lanes.index();
    // A lane with nothing to do reads the matrix's first block, which saves a branch.
    const CsrRow<Scalar> any{term.right.graph.columns, 0, 1, Columns, term.right.values};
    const auto load = [&](int k) {
      const CsrRow<Scalar> right = right_row(k);
      const bool is_idle = lane >= right.length * across;
      return Step{right.length * across, multiply(k, is_idle ? any : right, is_idle ? 0 : lane)};
    };
    load_and_use<Device, Inner <= 3 ? 2 : 1>(places.first, 1, places.last, load,
                                             [&](int k, const Step& step) {
                                               if (lane < step.items) use(step.first);
                                               if (lane + lanes.count() < step.items)
                                                 use_from(lane + lanes.count(), k);
                                               lanes.meet();
                                             });
  }
}

}  // namespace cairn::detail
