#include <algorithm>
#include <array>
#include <cairn/parallel/detail/halo_plan.hpp>
#include <utility>

namespace cairn::detail {
namespace {

template <class Index>
std::vector<Index> indices_inside(const std::vector<Index>& blocks, int block_size) {
  std::vector<Index> indices;
  indices.reserve(blocks.size() * static_cast<std::size_t>(block_size));
  for (const Index block : blocks) {
    for (int i = 0; i < block_size; ++i) indices.push_back(block * block_size + i);
  }
  return indices;
}

}  // namespace

HaloPlan::HaloPlan(const Layout& layout, std::vector<GlobalIndex> ghost_indices)
    : ghosts(std::move(ghost_indices)) {
  Communicator::Mail<LocalIndex> requests;
  for (auto first = ghosts.begin(); first != ghosts.end();) {
    const int owner = layout.owner(*first);
    const auto last = std::lower_bound(first, ghosts.end(), layout.end(owner));
    owners.push_back({owner, static_cast<LocalIndex>(first - ghosts.begin()),
                      static_cast<LocalIndex>(last - first)});
    auto& request = requests[owner];
    for (; first != last; ++first) {
      request.push_back(static_cast<LocalIndex>(*first - layout.begin(owner)));
    }
  }
  for (const auto& [reader, indices] : layout.comm().exchange(requests)) {
    readers.push_back({reader, shared_count(), static_cast<LocalIndex>(indices.size())});
    shared.insert(shared.end(), indices.begin(), indices.end());
  }
  const auto is_foreign = [&](LocalIndex i) { return i < 0 || i >= layout.local_size(); };
  if (std::ranges::any_of(shared, is_foreign)) {
    throw Error("MPI delivered a request for an index that the rank does not own");
  }
}

HaloPlan::HaloPlan(const HaloPlan& blocks, int block_size)
    : ghosts(indices_inside(blocks.ghosts, block_size)),
      owners(blocks.owners),
      shared(indices_inside(blocks.shared, block_size)),
      readers(blocks.readers) {
  for (auto* neighbours : {&owners, &readers}) {
    for (auto& neighbour : *neighbours) {
      neighbour.first *= block_size;
      neighbour.count *= block_size;
    }
  }
}

void sort_unique(std::vector<GlobalIndex>& indices) {
  if (indices.empty()) return;
  // Where they lie close together, a flag for each value is quicker than any sort.
  const auto [lowest, highest] = std::ranges::minmax(indices);
  if (highest - lowest < 8 * std::ssize(indices)) {
    std::vector<char> is_listed(static_cast<std::size_t>(highest - lowest) + 1);
    for (const GlobalIndex index : indices) is_listed[index - lowest] = 1;
    indices.clear();
    for (GlobalIndex index = lowest; index <= highest; ++index) {
      if (is_listed[index - lowest] != 0) indices.push_back(index);
    }
    return;
  }
  // The columns of neighbouring rows repeat many times over, and a small cache catches most.
  std::array<GlobalIndex, 1024> recent;
  recent.fill(-1);
  const auto is_repeat = [&](GlobalIndex index) {
    return std::exchange(recent[hash(index, 0) % recent.size()], index) == index;
  };
  std::erase_if(indices, is_repeat);
  // They come in ascending runs, which suit merging and defeat quicksort.
  std::ranges::stable_sort(indices);
  indices.erase(std::ranges::unique(indices).begin(), indices.end());
}

void unite(std::vector<GlobalIndex>& indices, const std::vector<GlobalIndex>& more) {
  std::vector<GlobalIndex> both;
  both.reserve(indices.size() + more.size());
  std::ranges::set_union(indices, more, std::back_inserter(both));
  indices = std::move(both);
}

std::vector<LocalIndex> positions_in(const std::vector<GlobalIndex>& all,
                                     const std::vector<GlobalIndex>& indices) {
  std::vector<LocalIndex> positions;
  positions.reserve(indices.size());
  auto found = all.begin();
  for (const auto index : indices) {
    // Most lists ascend, and skip little.
    const auto near = found + std::min<std::ptrdiff_t>(all.end() - found, 8);
    found = std::find(found, near, index);
    if (found == near) found = std::ranges::lower_bound(all, index);
    positions.push_back(static_cast<LocalIndex>(found - all.begin()));
  }
  return positions;
}

}  // namespace cairn::detail
