#include "teams.hpp"

#include <ucontext.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "device.hpp"

// swapcontext makes a system call, so it only starts a lane. All that lanes use is static, as they
// cannot reach the heap.
namespace simulated {

TeamShape shape;
Place place;

namespace {

constexpr int most_lanes = 32;
constexpr int most_in_team = 1024;
constexpr std::size_t most_scratch_bytes = 49152;
constexpr std::size_t stack_bytes = 262144 + 320;  // so that the stacks differ in their cache sets

using JumpBuffer = void* [5];

struct Lane {
  JumpBuffer state;
  bool has_stack = false;
  bool is_done = true;
  Among among = Among::lanes;
  Combine combine = nullptr;
};

Lane all_lanes[most_in_team];
void* offered[most_in_team];
Lane* current = nullptr;
JumpBuffer scheduler;
const void* kernel = nullptr;
void (*run_kernel)(const void*) = nullptr;

[[gnu::noinline]] void jump_to(JumpBuffer target) { __builtin_longjmp(target, 1); }

[[gnu::noinline]] void suspend() {
  if (__builtin_setjmp(current->state) == 0) jump_to(scheduler);
}

[[noreturn]] void serve() {
  for (;;) {
    current->is_done = false;
    run_kernel(kernel);
    current->is_done = true;
    suspend();
  }
}

[[gnu::noinline]] void start_on_new_stack() {
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack.ss_sp = allocate(Memory::pinned, stack_bytes);
  start.uc_stack.ss_size = stack_bytes;
  makecontext(&start, serve, 0);
  current->has_stack = true;
  setcontext(&start);
}

[[gnu::noinline]] void resume(Lane& lane) {
  current = &lane;
  if (__builtin_setjmp(scheduler) != 0) return;
  if (!current->has_stack) start_on_new_stack();
  jump_to(current->state);
}

void require_agreement(std::span<const Lane> lanes) {
  const auto agrees = [&first = lanes.front()](const Lane& lane) {
    return lane.is_done == first.is_done &&
           (lane.is_done || (lane.among == first.among && lane.combine == first.combine));
  };
  if (!std::ranges::all_of(lanes, agrees)) fail("lanes wait at different barriers");
}

/// Runs one thread's lanes until they end or wait for the team, and says whether they have ended.
bool run_thread(int first, const int* lane_order) {
  const std::span lanes(all_lanes + first, shape.lanes);
  for (;;) {
    for (int k = 0; k < shape.lanes; ++k) resume(lanes[place.lane = lane_order[k]]);
    require_agreement(lanes);
    if (lanes[0].is_done || lanes[0].among == Among::team) return lanes[0].is_done;
    if (lanes[0].combine != nullptr) lanes[0].combine({offered + first, lanes.size()});
  }
}

void run_team(const int* lane_order) {
  const int size = shape.threads * shape.lanes;
  std::memset(scratch(), 0xf7, shape.scratch_bytes);
  // Threads that never wait for the team share their stacks, which then stay in the cache.
  place.thread = 0;
  if (run_thread(0, lane_order)) {
    for (place.thread = shape.threads - 1; place.thread > 0; --place.thread) {
      if (!run_thread(0, lane_order)) fail("a thread waits for a team that has ended");
    }
    return;
  }
  for (int first = 1;; first = 0) {
    for (place.thread = shape.threads - 1; place.thread >= first; --place.thread)
      run_thread(place.thread * shape.lanes, lane_order);
    require_agreement(std::span(all_lanes, size));
    if (all_lanes[0].is_done) return;
    if (all_lanes[0].combine != nullptr) all_lanes[0].combine(std::span(offered, size));
  }
}

}  // namespace

char* scratch() {
  static char* const end =
      static_cast<char*>(allocate(Memory::pinned, most_scratch_bytes)) + most_scratch_bytes;
  return end - (shape.scratch_bytes + 15) / 16 * 16;
}

void meet(Among among, void* own, Combine combine) {
  current->among = among;
  current->combine = combine;
  offered[current - all_lanes] = own;
  suspend();
}

void run_teams(int teams, TeamShape given, const void* work, void (*run)(const void*)) {
  if (given.lanes > most_lanes || !std::has_single_bit(static_cast<unsigned>(given.lanes)) ||
      given.threads < 1 || given.threads * given.lanes > most_in_team ||
      given.scratch_bytes > most_scratch_bytes)
    fail("CUDA has no such teams");
  shape = given;
  kernel = work;
  run_kernel = run;
  const Shuffle team_order(teams);
  const Shuffle lanes(shape.lanes);
  int lane_order[most_lanes] = {};
  for (int k = 0; k < shape.lanes; ++k) lane_order[k] = static_cast<int>(lanes[k]);
  for (int k = 0; k < teams; ++k) {
    place.team = static_cast<int>(team_order[k]);
    run_team(lane_order);
  }
}

}  // namespace simulated
