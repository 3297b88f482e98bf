#include <algorithm>
#include <cairn/parallel/layout.hpp>
#include <limits>

namespace cairn {
namespace {

std::vector<GlobalIndex> starts_of(const std::vector<GlobalIndex>& sizes) {
  std::vector<GlobalIndex> starts{0};
  for (const auto size : sizes) starts.push_back(starts.back() + size);
  return starts;
}

void require_whole_blocks(GlobalIndex size, int block_size) {
  if (block_size < 1) throw Error(detail::text("block size ", block_size, " is not positive"));
  if (size % block_size != 0) {
    throw Error(detail::text("block size ", block_size, " does not divide the ", size, " rows"));
  }
}

}  // namespace

Layout::Layout(Context context, std::vector<GlobalIndex> starts)
    : context_(std::move(context)),
      starts_(std::make_shared<const std::vector<GlobalIndex>>(std::move(starts))) {
  constexpr GlobalIndex limit = std::numeric_limits<LocalIndex>::max();
  for (int rank = 0; rank < comm().size(); ++rank) {
    const GlobalIndex size = end(rank) - begin(rank);
    if (size < 0 || size > limit) {
      throw Error(detail::text("rank ", rank, " would own ", size,
                               " rows or columns; a rank can own from 0 to ", limit));
    }
  }
}

Layout::Layout(const Context& context, GlobalIndex local_size)
    : Layout(context, starts_of(context.comm().all_gather(local_size))) {}

Layout Layout::even(const Context& context, GlobalIndex global_size, int block_size) {
  require_whole_blocks(global_size, block_size);
  const GlobalIndex blocks = global_size / block_size;
  const int ranks = context.comm().size();
  std::vector<GlobalIndex> starts;
  for (GlobalIndex rank = 0; rank <= ranks; ++rank) {
    starts.push_back(block_size * (blocks / ranks * rank + std::min(rank, blocks % ranks)));
  }
  return {context, std::move(starts)};
}

int Layout::owner(GlobalIndex index) const {
  const auto after = std::upper_bound(starts_->begin(), starts_->end(), index);
  return static_cast<int>(after - starts_->begin()) - 1;
}

int Layout::nonempty_ranks() const {
  int count = 0;
  for (int rank = 0; rank < comm().size(); ++rank) count += end(rank) > begin(rank) ? 1 : 0;
  return count;
}

Layout Layout::in_blocks(int block_size) const {
  if (block_size == 1) return *this;
  require_whole_blocks(global_size(), block_size);
  auto starts = *starts_;
  for (auto& start : starts) {
    if (start % block_size != 0) {
      throw Error(detail::text("the rows of rank ", owner(start), " begin at row ", start,
                               ", inside a block of size ", block_size,
                               "; each rank must own whole blocks"));
    }
    start /= block_size;
  }
  return {context_, std::move(starts)};
}

Layout Layout::times(int block_size) const {
  if (block_size == 1) return *this;
  auto starts = *starts_;
  for (auto& start : starts) start *= block_size;
  return {context_, std::move(starts)};
}

void Layout::require_same(const Layout& other, const char* own_name, const char* other_name) const {
  if (*this == other) return;
  const auto mismatch = detail::text("the layouts of ", own_name, " and ", other_name, " differ: ");
  if (!(context_ == other.context_)) throw Error(mismatch + "they belong to different contexts");
  if (global_size() != other.global_size()) {
    throw Error(detail::text(mismatch, "sizes ", global_size(), " and ", other.global_size()));
  }
  int rank = 0;
  while (end(rank) == other.end(rank)) ++rank;
  throw Error(detail::text(mismatch, "the part of rank ", rank, " ends at ", end(rank), " and at ",
                           other.end(rank)));
}

bool Layout::operator==(const Layout& other) const {
  return context_ == other.context_ && (starts_ == other.starts_ || *starts_ == *other.starts_);
}

}  // namespace cairn
