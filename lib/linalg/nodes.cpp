#include <algorithm>
#include <array>
#include <cairn/linalg/detail/nodes.hpp>

namespace cairn::detail {

int merge_repeated_points(const Communicator& comm, std::vector<double>& points, int dimensions) {
  // With two unknowns at each node half repeat. Discontinuous elements have fewer, by chance.
  constexpr double least_repeating_share = 0.4;
  std::vector<double> distinct;
  Offset shortest = std::numeric_limits<int>::max();
  Offset longest = 0;
  for (auto first = points.begin(), last = first; first != points.end(); first = last) {
    while (last != points.end() && (last == first || std::equal(first, first + dimensions, last)))
      last += dimensions;
    distinct.insert(distinct.end(), first, first + dimensions);
    shortest = std::min<Offset>(shortest, (last - first) / dimensions);
    longest = std::max<Offset>(longest, (last - first) / dimensions);
  }
  const auto all = static_cast<double>(points.size());
  if (comm.sum((1 - least_repeating_share) * all - static_cast<double>(distinct.size())) <= 0)
    return 1;
  const Offset size = comm.max(longest);
  if (comm.min(shortest) != size) {
    throw Error(
        "the coordinates repeat as those of a system do, but the nodes differ in size or lie on "
        "two "
        "ranks; give the block size, or the near-null space");
  }
  points = std::move(distinct);
  return static_cast<int>(size);
}

}  // namespace cairn::detail
