#include <algorithm>
#include <cairn/core/detail/memory_pool.hpp>
#include <cairn/core/types.hpp>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace cairn::detail {
namespace {

constexpr const char* slab_label = "cairn::slab";
constexpr std::int64_t alignment = 256;
// The driver rounds each allocation up, and needs some memory of its own to launch kernels.
constexpr std::int64_t driver_margin = std::int64_t{32} << 20;
// A spare serves a block that is smaller by no more than one part in this many.
constexpr std::int64_t spare_fit = 32;

}  // namespace

void prefer_huge_pages([[maybe_unused]] void* address, [[maybe_unused]] std::int64_t bytes) {
#if defined(__linux__)
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  auto length = static_cast<std::size_t>(bytes);
  if (std::align(huge_page, huge_page, address, length) != nullptr) {
    madvise(address, length - length % huge_page, MADV_HUGEPAGE);
  }
#endif
}

struct MemoryPool::Arena : Slab {
  Arena(std::shared_ptr<MemoryPool> owner, std::int64_t size)
      : Slab(owner->take(slab_label, size), size), pool(std::move(owner)) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { pool->give_back(block); }

  std::shared_ptr<MemoryPool> pool;
};

MemoryPool::~MemoryPool() {
  for (const auto& slab : slabs_) give_back(slab.block);
}

std::shared_ptr<void> MemoryPool::allocate(const char* label, std::int64_t bytes) {
  const auto cut = [&] {
    const std::int64_t aligned = divide_up(bytes, alignment) * alignment;
    if (bytes <= policy_.largest_block) return cut_from_slab(aligned);
    auto part = cut_from_arena(aligned);
    return part ? part : allocate_alone(label, bytes);
  };
  return account_->allocate(label, bytes, cut, [&] { return room(); });
}

std::int64_t MemoryPool::room() const {
  const std::int64_t in_budget = account_->budget() - account_->held_bytes();
  const auto on_device = raw_.free_bytes();
  return std::max<std::int64_t>(
      0, on_device ? std::min(in_budget, *on_device + spare_bytes() - driver_margin) : in_budget);
}

MemoryPool::Recycling::~Recycling() {
  if (--pool_.recyclers_ > 0) return;
  pool_.release_spares(0);
  pool_.most_used_bytes_ = 0;
}

MemoryPool::Block MemoryPool::take(const char* label, std::int64_t bytes) {
  const auto spare = std::ranges::find_if(spares_, [&](const Block& block) {
    return block.bytes >= bytes && block.bytes - bytes <= bytes / spare_fit;
  });
  Block block{label, nullptr, bytes};
  if (spare != spares_.end()) {
    block = *spare;
    spares_.erase(spare);
  } else {
    release_spares(most_used_bytes_ - used_bytes_ - bytes);
    try {
      block.address = raw_.allocate(label, bytes);
    } catch (const std::exception&) {
      if (spares_.empty()) throw;
      release_spares(0);
      block.address = raw_.allocate(label, bytes);
    }
    if (raw_.is_plain_host) prefer_huge_pages(block.address, bytes);
  }
  used_bytes_ += block.bytes;
  if (recyclers_ > 0) most_used_bytes_ = std::max(most_used_bytes_, used_bytes_);
  return block;
}

void MemoryPool::give_back(const Block& block) {
  used_bytes_ -= block.bytes;
  // A pool with no slabs has no costly driver behind it, or is being checked.
  if (recyclers_ == 0 || policy_.slab_bytes == 0)
    return raw_.deallocate(block.label, block.address, block.bytes);
  spares_.push_back(block);
}

std::int64_t MemoryPool::spare_bytes() const {
  std::int64_t bytes = 0;
  for (const Block& spare : spares_) bytes += spare.bytes;
  return bytes;
}

void MemoryPool::release_spares(std::int64_t kept_bytes) {
  while (!spares_.empty() && spare_bytes() > kept_bytes) {
    const auto largest = std::ranges::max_element(spares_, {}, &Block::bytes);
    raw_.deallocate(largest->label, largest->address, largest->bytes);
    spares_.erase(largest);
  }
}

std::shared_ptr<void> MemoryPool::allocate_alone(const char* label, std::int64_t bytes) {
  const Block block = take(label, bytes);
  return {block.address, [pool = shared_from_this(), block](void*) { pool->give_back(block); }};
}

std::shared_ptr<void> MemoryPool::cut_from_slab(std::int64_t bytes) {
  for (auto slab = slabs_.begin();; ++slab) {
    if (slab == slabs_.end()) {
      const std::int64_t size = divide_up(bytes, policy_.slab_bytes) * policy_.slab_bytes;
      slab = slabs_.emplace(slab, take(slab_label, size), size);
    }
    if (void* address = slab->cut(bytes)) {
      return {address, [pool = shared_from_this(), slab, bytes](void* freed) {
                slab->restore(freed, bytes);
                pool->release_if_surplus(slab);
              }};
    }
  }
}

std::shared_ptr<void> MemoryPool::cut_from_arena(std::int64_t bytes) {
  if (bytes > arena_bytes_ || policy_.slab_bytes == 0) return nullptr;
  auto arena = arena_.lock();
  if (!arena) arena_ = arena = std::make_shared<Arena>(shared_from_this(), arena_bytes_);
  void* address = arena->cut(bytes);
  if (address == nullptr) return nullptr;
  return {address, [arena, bytes](void* freed) { arena->restore(freed, bytes); }};
}

void* MemoryPool::Slab::cut(std::int64_t length) {
  const auto gap =
      std::ranges::find_if(gaps, [&](const auto& each) { return each.second >= length; });
  if (gap == gaps.end()) return nullptr;
  const std::int64_t start = gap->first;
  if (gap->second > length) gaps.emplace(start + length, gap->second - length);
  gaps.erase(gap);
  return static_cast<char*>(block.address) + start;
}

void MemoryPool::Slab::restore(void* address, std::int64_t length) {
  const std::int64_t start = static_cast<char*>(address) - static_cast<char*>(block.address);
  auto gap = gaps.emplace(start, length).first;
  if (const auto next = gaps.find(start + length); next != gaps.end()) {
    gap->second += next->second;
    gaps.erase(next);
  }
  if (gap != gaps.begin()) {
    if (const auto before = std::prev(gap); before->first + before->second == start) {
      before->second += gap->second;
      gaps.erase(gap);
    }
  }
}

void MemoryPool::release_if_surplus(std::list<Slab>::iterator slab) {
  if (!slab->is_unused()) return;
  std::int64_t unused = 0;
  for (const Slab& each : slabs_) unused += each.is_unused() ? each.bytes : 0;
  if (unused > policy_.most_unused_bytes) {
    give_back(slab->block);
    slabs_.erase(slab);
  }
}

}  // namespace cairn::detail
