#include <algorithm>
#include <cairn/core/detail/memory_pool.hpp>
#include <random>
#include <support/catch.hpp>

namespace cairn::test {
namespace {

constexpr std::int64_t slab_bytes = 8192;

// A memory space that records what it has handed out.
std::map<void*, std::vector<char>>& outstanding() {
  static std::map<void*, std::vector<char>> blocks;
  return blocks;
}

std::shared_ptr<detail::MemoryPool> recording_pool(detail::SlabPolicy policy = {
                                                       slab_bytes, slab_bytes / 4, slab_bytes}) {
  const detail::RawMemory raw{
      [](const char*, std::int64_t bytes) -> void* {
        if (bytes > 100 * slab_bytes) throw std::runtime_error("the space is full");
        std::vector<char> block(static_cast<std::size_t>(bytes));
        void* address = block.data();
        outstanding()[address] = std::move(block);
        return address;
      },
      [](const char*, void* address, std::int64_t bytes) {
        CHECK(outstanding()[address].size() == static_cast<std::size_t>(bytes));
        outstanding().erase(address);
      },
      []() -> std::optional<std::int64_t> { return std::nullopt; }, false};
  return std::make_shared<detail::MemoryPool>(raw, std::make_shared<MemoryAccount>(), policy);
}

}  // namespace

TEST_CASE("recycled blocks are used again, within the pool's own peak", "[core]") {
  auto pool = recording_pool();
  const auto taken = [] {
    std::int64_t bytes = 0;
    for (const auto& [address, block] : outstanding()) bytes += std::ssize(block);
    return bytes;
  };
  {
    const detail::MemoryPool::Recycling recycling(*pool);
    const void* first = pool->allocate("cairn::test", 10'000).get();
    CHECK(taken() == 10'000);
    CHECK(pool->allocate("cairn::test", 9'900).get() == first);
    std::mt19937 random(2);
    std::vector<std::shared_ptr<void>> live(5);
    for (int step = 0; step < 500; ++step) {
      live[random() % 5] = pool->allocate("cairn::test", std::int64_t{3000} << random() % 6);
      live[random() % 5].reset();
      REQUIRE(taken() <= std::max<std::int64_t>(pool->account().peak_bytes(), 10'000));
    }
  }
  CHECK(outstanding().empty());
}

TEST_CASE("an arena serves large blocks, and goes back with the last of them", "[core]") {
  auto pool = recording_pool();
  std::shared_ptr<void> first;
  std::shared_ptr<void> second;
  {
    const auto arena = pool->use_arena(25'600);
    first = pool->allocate("cairn::test", 10'000);
    second = pool->allocate("cairn::test", 15'000);
    CHECK(outstanding().size() == 1);
    CHECK(static_cast<char*>(second.get()) - static_cast<char*>(first.get()) >= 10'000);
    const auto overflow = pool->allocate("cairn::test", 5'000);
    CHECK(outstanding().size() == 2);
    const void* freed = std::exchange(first, nullptr).get();
    CHECK(pool->allocate("cairn::test", 5'000).get() == freed);
  }
  first = pool->allocate("cairn::test", 5'000);
  CHECK(outstanding().size() == 2);
  second.reset();
  CHECK_FALSE(pool->has_arena());
  CHECK(outstanding().size() == 1);

  const std::weak_ptr<detail::MemoryPool> watched = std::exchange(pool, nullptr);
  first.reset();
  CHECK(watched.expired());
}

TEST_CASE("blocks cut from slabs never overlap, and all come back", "[core]") {
  struct Block {
    std::shared_ptr<void> memory;
    std::int64_t bytes;
    char mark;
  };
  auto pool = recording_pool();
  std::mt19937 random(1);
  std::vector<Block> live;
  std::int64_t held = 0;
  int damaged = 0;
  for (int step = 0; step < 3000; ++step) {
    if (live.empty() || random() % 100 < (step < 1500 ? 60U : 40U)) {
      const auto bytes = static_cast<std::int64_t>(1 + random() % 2500);
      live.push_back({pool->allocate("cairn::test", bytes), bytes, static_cast<char>(step)});
      std::fill_n(static_cast<char*>(live.back().memory.get()), bytes, live.back().mark);
      held += bytes;
    } else {
      std::swap(live[random() % live.size()], live.back());
      const auto& [memory, bytes, mark] = live.back();
      const auto* data = static_cast<const char*>(memory.get());
      damaged += std::count(data, data + bytes, mark) == bytes ? 0 : 1;
      held -= bytes;
      live.pop_back();
    }
  }
  CHECK(damaged == 0);
  CHECK(pool->account().held_bytes() == held);
  live.clear();
  CHECK(outstanding().size() == 1);  // the one slab that is kept
  pool.reset();
  CHECK(outstanding().empty());
}

TEST_CASE("small blocks share a slab, large ones do not, and both outlive the pool", "[core]") {
  auto pool = recording_pool();
  auto first = pool->allocate("cairn::test", 100);
  auto second = pool->allocate("cairn::test", 100);
  CHECK(outstanding().size() == 1);
  auto large = pool->allocate("cairn::test", slab_bytes / 2);
  pool->set_policy({});
  auto alone = pool->allocate("cairn::test", 100);
  pool.reset();
  CHECK(outstanding().size() == 3);
  large = alone = nullptr;
  CHECK(outstanding().size() == 1);
  first = second = nullptr;
  CHECK(outstanding().empty());
}

TEST_CASE("a pool that keeps large slabs uses them again, up to its limit", "[core]") {
  const auto pool = recording_pool({slab_bytes, 8 * slab_bytes, 5 * slab_bytes});
  void* const address = pool->allocate("cairn::test", 3 * slab_bytes + 1).get();
  CHECK(outstanding().at(address).size() == 4 * slab_bytes);
  CHECK(pool->allocate("cairn::test", 2 * slab_bytes).get() == address);
  pool->allocate("cairn::test", 5 * slab_bytes);
  CHECK(outstanding().size() == 1);
}

TEST_CASE("a refused allocation says what was needed, and holds nothing", "[core]") {
  const auto pool = recording_pool();
  const auto block = pool->allocate("cairn::test", 600);
  CHECK_THAT(error_of([&] { pool->allocate("cairn::huge", 1'000'000); }),
             contains("1000000 were asked for cairn::huge"));
  pool->account().set_budget(1000);
  CHECK(pool->room() == 400);
  CHECK_THAT(error_of([&] { pool->allocate("cairn::test", 401); }),
             contains("1001 bytes are needed and 1000 are available"));
  CHECK(pool->account().held_bytes() == 600);
  CHECK(pool->account().peak_bytes() == 600);
}

}  // namespace cairn::test
