#pragma once

#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/sparse/detail/row_pattern.hpp>

namespace cairn::detail {

/// Gathers a level's nodes into larger ones of up to `size` each, within their ranks.
struct Grouping {
  int size;
  /// Of the groups.
  Layout layout;
  /// For each node, its group times `size` plus its position there. No two are equal.
  Array<LocalIndex> places;
};

/// The groups that a group's nodes have entries in: a Source for row_pattern.hpp.
struct GroupColumns {
  GraphRef nodes;
  /// The node at each place, or -1.
  Ptr<const LocalIndex> members;
  /// The place of each column.
  Ptr<const LocalIndex> places;
  int size;

  /// Calls use(columns, first, last) for each run of positions whose nodes have the same columns.
  template <class RowLanes, class Use>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_pattern(const RowLanes& lanes, LocalIndex group,
                                                    const Use& use) const {
    for (int first = 0, last = 1; first < size; first = last++) {
      if (member(group, first) < 0) continue;
      const GraphRow row = nodes.row(member(group, first));
      while (last < size && member(group, last) >= 0 &&
             nodes.row(member(group, last)).has_columns_of(row, lanes))
        ++last;
      use(row, first, last);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION LocalIndex member(LocalIndex group, int position) const {
    return members[Offset{group} * size + position];
  }

  KOKKOS_INLINE_FUNCTION int known_length(LocalIndex /*group*/) const { return -1; }

  template <class RowLanes, class Insert>
  KOKKOS_INLINE_FUNCTION void operator()(const RowLanes& lanes, LocalIndex group,
                                         const Insert& insert) const {
    for_each_pattern(lanes, group, [&](GraphRow row, int, int) {
      lanes.for_each(row.length, [&](int k) { insert(places[row.columns[k]] / size); });
    });
  }
};

/// One block of in_groups(), with `rows` by `columns` groups.
template <class Scalar, class Device>
Csr<Scalar> block_in_groups(const Executor<Device>& executor, const Csr<Scalar>& block,
                            const GroupColumns& source, LocalIndex rows, LocalIndex columns) {
  const int unknowns = block.shape.rows;
  const BlockShape shape{unknowns * source.size, unknowns * source.size};
  if (block.entries() == 0) return {{rows, columns, {}, {}}, shape, {}};
  const PatternSize size{rows, columns, block.mean_length(),
                         block.mean_length() / (unknowns == 1 ? source.size : 1)};
  const auto result = with_values<Scalar>(executor, build_graph(executor, source, size), shape);
  const CsrRef<Scalar> from = block.ref();
  const CsrRef<Scalar> to = result.ref();
  for_each_row_on_lanes(
      executor, "cairn::gamg::in_groups", rows, RowShape{max_lanes},
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex group) {
        const auto out = to.row(group);
        lanes.for_each(out.length * shape.size(), [&](int e) { out.values[e] = Scalar{}; });
        source.for_each_pattern(lanes, group, [&](GraphRow pattern, int first, int last) {
          lanes.for_each(pattern.length, [&](int k) {
            const LocalIndex place = source.places[pattern.columns[k]];
            const int at = position_of(out.columns, out.length, place / source.size);
            for (int position = first; position < last; ++position) {
              const auto row = from.row(source.member(group, position));
              for_each_element(from.shape, [&](int r, int c) {
                out.value(at, position * unknowns + r, place % source.size * unknowns + c) =
                    row.value(k, r, c);
              });
            }
          });
        });
      });
  return result;
}

/// Collective. A square matrix with a block for each pair of groups. Where a group lacks a node, it
/// has zeros.
template <class Device, class Scalar>
SplitMatrix<Scalar> in_groups(const SplitMatrix<Scalar>& matrix, const Grouping& groups) {
  const char* label = "cairn::gamg::in_groups";
  const auto& executor = matrix.context().template executor<Device>();
  const Layout layout = groups.layout.on(matrix.context());
  const int size = groups.size;
  const auto members = executor.filled(label, Offset{layout.local_size()} * size, LocalIndex{-1});
  const auto places = with_ghost_values<Device, Scalar, LocalIndex>(matrix, groups.places.ptr());
  Ptr<LocalIndex> member = members.ptr();
  Ptr<const LocalIndex> place = places.ptr();
  executor.for_each(
      label, matrix.row_count(), CAIRN_LAMBDA(LocalIndex i) { member[place[i]] = i; });

  // A ghost's place is so far that on its own rank.
  const auto far = places.slice(matrix.row_count(), matrix.halo->ghost_count());
  auto far_places = executor.download(far);
  std::vector<GlobalIndex> far_groups;
  for (const auto& [rank, first, count] : matrix.halo->owners) {
    for (LocalIndex g = first; g < first + count; ++g)
      far_groups.push_back(layout.begin(rank) + far_places[g] / size);
  }
  std::vector<GlobalIndex> ghosts = far_groups;
  sort_unique(ghosts);
  const auto numbers = positions_in(ghosts, far_groups);
  for (std::size_t g = 0; g < numbers.size(); ++g)
    far_places[g] = numbers[g] * size + far_places[g] % size;
  executor.write(far.data(), far_places.data(), far.size());

  const auto halo = std::make_shared<HaloPlan>(layout, std::move(ghosts));
  const auto block = [&](const Csr<Scalar>& part, Ptr<const LocalIndex> of_column,
                         LocalIndex columns) {
    return block_in_groups(executor, part, {part.graph_ref(), member, of_column, size},
                           layout.local_size(), columns);
  };
  return {{block(matrix.owned, place, layout.local_size()),
           block(matrix.ghost, far.ptr(), halo->ghost_count())},
          layout,
          layout,
          halo};
}

}  // namespace cairn::detail
