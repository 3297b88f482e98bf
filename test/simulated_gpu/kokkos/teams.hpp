#pragma once

// Each lane of a team is a coroutine, which runs until it must wait for others.

#include <cstddef>
#include <span>

namespace simulated {

struct TeamShape {
  int threads;
  int lanes;
  std::size_t scratch_bytes;
};

struct Place {
  int team;
  int thread;
  int lane;
};

/// Of the launch and the lane that run.
extern TeamShape shape;
extern Place place;

/// Calls run(work) on each lane of each team.
void run_teams(int teams, TeamShape given, const void* work, void (*run)(const void*));

/// The scratch memory of the team that runs.
char* scratch();

enum class Among { lanes, team };
using Combine = void (*)(std::span<void*>);

/// Waits for the others. Before any goes on, `combine` gets each one's `own`.
void meet(Among among, void* own = nullptr, Combine combine = nullptr);

}  // namespace simulated
