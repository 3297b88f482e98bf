#include "device.hpp"

#include <execinfo.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

namespace simulated {
namespace {

struct Job {
  std::string label;
  Reach reach;
  std::vector<std::byte> work;
  void (*run)(const void*);
};

constexpr std::size_t page = 4096;
constexpr std::size_t alignment = 32;
/// More is only ever taken to fill the device.
constexpr std::size_t most_poisoned_bytes = std::size_t{256} << 20;
constexpr std::size_t most_argument_bytes = 32768;

const int device_key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
const int heap_key = pkey_alloc(0, 0);

std::vector<Job> queue;
std::size_t taken_bytes = 0;
char running[128] = "the host";
std::minstd_rand order;  // NOLINT(bugprone-random-generator-seed): runs must repeat

std::size_t rounded_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

void allow(int key, bool is_allowed) { pkey_set(key, is_allowed ? 0 : PKEY_DISABLE_ACCESS); }

/// MPI libraries hook mmap with code that uses the heap, and a launch may map its stacks.
struct HeapAccess {
  HeapAccess() { allow(heap_key, true); }
  ~HeapAccess() { pkey_set(heap_key, before); }
  int before = pkey_get(heap_key);
};

/// The end of the heap that has its key. From the start, malloc takes all memory from the break.
char* marked_heap = [] {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  return static_cast<char*>(sbrk(0)) - mallinfo2().arena / page * page;
}();

void mark_heap() {
  char* const start = std::exchange(marked_heap, static_cast<char*>(sbrk(0)));
  if (start < marked_heap)
    pkey_mprotect(start, marked_heap - start, PROT_READ | PROT_WRITE, heap_key);
}

}  // namespace

void* allocate(Memory memory, std::size_t bytes) {
  if (memory == Memory::host) return std::aligned_alloc(64, rounded_up(bytes, 64));
  const HeapAccess access;
  const bool is_device = memory == Memory::device;
  if (is_device && bytes > free_bytes()) throw std::runtime_error("the simulated GPU is full");
  const std::size_t mapped = rounded_up(bytes, page);
  auto* start = static_cast<char*>(
      mmap(nullptr, mapped + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (mprotect(start, mapped, PROT_READ | PROT_WRITE) != 0) fail("no more memory can be mapped");
  madvise(start, mapped, MADV_HUGEPAGE);
  // Not a number, and as an index far out of range.
  if (bytes <= most_poisoned_bytes)
    std::fill_n(reinterpret_cast<std::uint32_t*>(start), mapped / 4, 0x7ff7a5a5);
  if (is_device) pkey_mprotect(start, mapped, PROT_READ | PROT_WRITE, device_key);
  taken_bytes += is_device ? bytes : 0;
  return start + (mapped - rounded_up(bytes, alignment));
}

void deallocate(Memory memory, void* address, std::size_t bytes) {
  if (memory == Memory::host) return std::free(address);
  const HeapAccess access;
  synchronize();  // as cudaFree does
  const std::size_t mapped = rounded_up(bytes, page);
  munmap(static_cast<char*>(address) - (mapped - rounded_up(bytes, alignment)), mapped + page);
  taken_bytes -= memory == Memory::device ? bytes : 0;
}

std::size_t free_bytes() { return device_bytes - taken_bytes; }

void fail(const char* cause) {
  allow(heap_key, true);
  std::fprintf(stderr, "Simulated GPU: %s, in %s\n", cause, running);
  void* frames[32];
  backtrace_symbols_fd(frames, backtrace(frames, std::size(frames)), STDERR_FILENO);
  std::_Exit(EXIT_FAILURE);
}

void report_faults() {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* fault, void*) {
    fail(fault->si_code == SEGV_PKUERR ? "an access to the other side's memory"
                                       : "an access out of bounds");
  };
  sigaction(SIGSEGV, &action, nullptr);
}

void enqueue(std::string label, Reach reach, std::span<const std::byte> work,
             void (*run)(const void*)) {
  if (work.size() > most_argument_bytes) fail("a kernel's arguments are too large");
  queue.push_back({std::move(label), reach, {work.begin(), work.end()}, run});
}

void synchronize() {
  if (queue.empty()) return;
  mark_heap();
  for (const Job& job : std::exchange(queue, {})) {
    alignas(64) std::byte arguments[most_argument_bytes];
    std::memcpy(arguments, job.work.data(), job.work.size());
    std::snprintf(running, sizeof running, "%s", job.label.c_str());
    const auto run = job.run;
    allow(device_key, true);
    allow(heap_key, job.reach == Reach::both_sides);
    run(arguments);
    allow(heap_key, true);
    allow(device_key, false);
  }
  std::snprintf(running, sizeof running, "the host");
}

Shuffle::Shuffle(std::int64_t count)
    : count_(count),
      first_(static_cast<std::int64_t>(order() >> 8)),
      stride_(static_cast<std::int64_t>(order() >> 8)) {
  while (count > 0 && std::gcd(stride_, count) != 1) ++stride_;
}

}  // namespace simulated
