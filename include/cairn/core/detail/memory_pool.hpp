#pragma once

#include <cairn/core/detail/scoped_value.hpp>
#include <cairn/core/memory_account.hpp>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace cairn::detail {

/// A Kokkos memory space with its type erased.
struct RawMemory {
  std::function<void*(const char* label, std::int64_t bytes)> allocate;
  std::function<void(const char* label, void* address, std::int64_t bytes)> deallocate;
  std::function<std::optional<std::int64_t>()> free_bytes;
  bool is_plain_host;
};

/// Advice for fresh host memory: first touch of small pages costs more than most of the kernels
/// that fill them.
void prefer_huge_pages(void* address, std::int64_t bytes);

/// How a pool uses slabs. By default it has none, and every block is an allocation of its own.
struct SlabPolicy {
  /// A slab has this size, or the least multiple that holds the block it is made for.
  std::int64_t slab_bytes = 0;
  std::int64_t largest_block = 0;
  /// Unused slabs stay up to this size in all, so that blocks made in a loop do not reach the
  /// driver.
  std::int64_t most_unused_bytes = 0;
};

/// Hands out accounted memory of one space.
///
/// A call to a GPU driver costs as much as ten kernel launches, so small blocks are cut from
/// slabs. Large ones come from the space and go straight back, except while Recycling or with an
/// arena. A SlabPolicy says which are which. A freed block can be reused at once because all of a
/// pool's users share one in-order queue.
class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  MemoryPool(RawMemory raw, std::shared_ptr<MemoryAccount> account, SlabPolicy policy)
      : raw_(std::move(raw)), account_(std::move(account)), policy_(policy) {}
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  /// Uninitialised memory that lives as long as the pointer. `label` must outlive it.
  std::shared_ptr<void> allocate(const char* label, std::int64_t bytes);

  /// The bytes that can still be allocated, under the budget and on the device.
  std::int64_t room() const;

  MemoryAccount& account() const { return *account_; }

  /// For tests. Memory checkers see an overrun only if each block is an allocation of its own.
  void set_policy(SlabPolicy policy) { policy_ = policy; }

  /// While the result lives, large blocks are cut from one slab of `bytes`, as far as they fit.
  /// That goes back only with the last of them, so they must all be temporary.
  [[nodiscard]] ScopedValue<std::int64_t> use_arena(std::int64_t bytes) {
    return {arena_bytes_, bytes};
  }
  bool has_arena() const { return !arena_.expired(); }

  /// While one exists, what would go back to the space is kept for a block of the same size. The
  /// pool still takes no more from the space than it has had in use at once.
  class Recycling {
   public:
    explicit Recycling(MemoryPool& pool) : pool_(pool) { ++pool_.recyclers_; }
    Recycling(const Recycling&) = delete;
    Recycling& operator=(const Recycling&) = delete;
    ~Recycling();

   private:
    MemoryPool& pool_;
  };

 private:
  /// An allocation from the space.
  struct Block {
    const char* label;
    void* address;
    std::int64_t bytes;
  };

  struct Slab {
    Slab(const Block& taken, std::int64_t size) : block(taken), bytes(size), gaps{{0, size}} {}

    bool is_unused() const { return !gaps.empty() && gaps.begin()->second == bytes; }
    /// From the first gap that is long enough. Null if there is none.
    void* cut(std::int64_t length);
    void restore(void* address, std::int64_t length);

    Block block;
    std::int64_t bytes;
    std::map<std::int64_t, std::int64_t> gaps;  // start -> length
  };

  struct Arena;

  Block take(const char* label, std::int64_t bytes);
  void give_back(const Block& block);
  std::int64_t spare_bytes() const;
  void release_spares(std::int64_t kept_bytes);

  std::shared_ptr<void> allocate_alone(const char* label, std::int64_t bytes);
  std::shared_ptr<void> cut_from_slab(std::int64_t bytes);
  void release_if_surplus(std::list<Slab>::iterator slab);
  std::shared_ptr<void> cut_from_arena(std::int64_t bytes);

  RawMemory raw_;
  std::shared_ptr<MemoryAccount> account_;
  SlabPolicy policy_;
  std::list<Slab> slabs_;
  std::weak_ptr<Arena> arena_;
  std::int64_t arena_bytes_ = 0;
  int recyclers_ = 0;
  std::vector<Block> spares_;
  /// Of the blocks that are not spare: now, and at most since the recycling began.
  std::int64_t used_bytes_ = 0;
  std::int64_t most_used_bytes_ = 0;
};

}  // namespace cairn::detail
