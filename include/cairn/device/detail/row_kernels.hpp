#pragma once

// Launches of kernels that work row by row.

#include <algorithm>
#include <cairn/core/error.hpp>
#include <cairn/device/detail/executor.hpp>
#include <cairn/device/detail/lanes.hpp>

namespace cairn::detail {

/// How a GPU runs each row of a kernel. A CPU ignores it.
struct RowShape {
  int lanes = 1;
  int scratch_bytes = 0;
};

/// Lanes for rows that hold `entries` in all, such that each lane takes about `per_lane` of them.
inline RowShape shape_for(Offset rows, Offset entries, double per_lane = loads_in_flight) {
  const auto count = static_cast<double>(larger<Offset>(rows, 1));
  const double mean = static_cast<double>(entries) / count;
  const Offset lanes = power_of_two_at_least(
      std::max(mean / per_lane, std::min(mean, threads_to_fill_a_gpu / count)));
  return {static_cast<int>(smaller<Offset>(lanes, max_lanes)), 0};
}

template <class Device, class Body>
struct RowsOnThreads {
  using Bounds = BoundsOf<Body>;
  Body body;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset row) const {
    call(body, Lanes<Device>{}, static_cast<LocalIndex>(row));
  }
};

template <class Member>
KOKKOS_FORCEINLINE_FUNCTION char* team_scratch(const Member& member, int bytes_per_thread) {
  return static_cast<char*>(member.team_shmem().get_shmem_aligned(
      member.team_size() * bytes_per_thread, alignof(std::max_align_t)));
}

template <class Device, class Body>
struct RowsOnLanes {
  Body body;
  Offset rows;
  RowShape shape;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const typename Lanes<Device>::Member& member) const {
    char* scratch = nullptr;
    if (shape.scratch_bytes > 0) {
      scratch =
          team_scratch(member, shape.scratch_bytes) + member.team_rank() * shape.scratch_bytes;
    }
    const Offset row = Offset{member.league_rank()} * member.team_size() + member.team_rank();
    if (row < rows)
      call(body, Lanes<Device>(member, shape.lanes, scratch), static_cast<LocalIndex>(row));
  }
};

template <class Body, class Device>
auto team_policy(const Executor<Device>& executor, Offset teams, int team_size, RowShape shape) {
  Kokkos::TeamPolicy<typename Device::execution_space, BoundsOf<Body>> policy(
      executor.space(), static_cast<int>(teams), team_size, shape.lanes);
  // Kokkos would give fewer lanes without a word.
  if (shape.lanes > policy.vector_length_max())
    throw Error(text("this back end has fewer than ", shape.lanes, " vector lanes"));
  if (shape.scratch_bytes > 0) {
    policy.set_scratch_size(
        0, Kokkos::PerTeam(team_size * shape.scratch_bytes + int{alignof(std::max_align_t)}));
  }
  return policy;
}

/// for_each_row() for a kernel that is only worth compiling for teams: one that uses scratch memory
/// or whose rows are always long.
template <class Device, class Body>
void for_each_row_on_lanes(const Executor<Device>& executor, const char* label, Offset rows,
                           RowShape shape, const Body& body) {
  if constexpr (is_gpu<Device>) {
    if (rows == 0) return;
    int team =
        (shape.scratch_bytes > 0 ? threads_per_team_with_scratch : threads_per_team) / shape.lanes;
    while (team > 1 && team * shape.scratch_bytes > team_scratch_bytes) team /= 2;
    Kokkos::parallel_for(label, team_policy<Body>(executor, divide_up(rows, team), team, shape),
                         RowsOnLanes<Device, Body>{body, rows, shape});
  } else {
    executor.for_each(label, rows, RowsOnThreads<Device, Body>{body});
  }
}

/// Runs body(lanes, row) for 0 <= row < rows.
template <class Device, class Body>
void for_each_row(const Executor<Device>& executor, const char* label, Offset rows, RowShape shape,
                  const Body& body) {
  if (shape.lanes > 1) return for_each_row_on_lanes(executor, label, rows, shape, body);
  executor.for_each(label, rows, RowsOnThreads<Device, Body>{body});
}

/// Scratch memory of a thread that works alone. The threads' items alternate, so that whichever
/// items they touch together lie in different banks.
class OwnScratch {
 public:
  static constexpr int threads = 64;
  template <class T>
  using Items = Strided<T, threads>;

  KOKKOS_FORCEINLINE_FUNCTION OwnScratch(char* team_memory, int thread)
      : next_(team_memory), thread_(thread) {}

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Items<T> take(int count) {
    T* items = in_scratch(reinterpret_cast<T*>(next_));
    next_ += sizeof(T) * threads * count;
    return {ptr_to(items, Offset{threads} * count) + thread_};
  }

 private:
  char* next_;
  int thread_;
};

template <class Device, class Body>
struct RowsWithOwnScratch {
  Body body;
  Offset rows;
  int bytes;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const typename Lanes<Device>::Member& member) const {
    const OwnScratch scratch(team_scratch(member, bytes), member.team_rank());
    const Offset row = Offset{member.league_rank()} * OwnScratch::threads + member.team_rank();
    if (row < rows) body.alone(scratch, static_cast<LocalIndex>(row));
  }
};

/// On a GPU, runs body.alone(scratch, row) on one thread for each row, with `bytes` of scratch.
template <class Device, class Body>
void for_each_row_alone(const Executor<Device>& executor, const char* label, Offset rows, int bytes,
                        const Body& body) {
  Kokkos::parallel_for(label,
                       team_policy<Body>(executor, divide_up(rows, OwnScratch::threads),
                                         OwnScratch::threads, {1, bytes}),
                       RowsWithOwnScratch<Device, Body>{body, rows, bytes});
}

template <class Device, class T, class Body>
struct RowSumOnThreads {
  Body body;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset row, T& total) const {
    total += call(body, Lanes<Device>{}, static_cast<LocalIndex>(row));
  }
};

template <class Device, class T, class Body>
struct RowSumOnLanes {
  Body body;
  Offset rows;
  int lane_count;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const typename Lanes<Device>::Member& member,
                                              T& total) const {
    const Lanes<Device> lanes(member, lane_count, nullptr);
    const Offset stride = Offset{member.league_size()} * member.team_size();
    T sum{};
    for (Offset row = Offset{member.league_rank()} * member.team_size() + member.team_rank();
         row < rows; row += stride) {
      sum += call(body, lanes, static_cast<LocalIndex>(row));
    }
    lanes.once([&] { total += sum; });
  }
};

/// The sum of body(lanes, row) on this rank. Only the value on the lane that runs once() counts.
template <class T, class Device, class Body>
T sum_over_rows(const Executor<Device>& executor, const char* label, Offset rows, RowShape shape,
                const Body& body) {
  if constexpr (is_gpu<Device>) {
    if (shape.lanes > 1 && rows > 0) {
      const int team = 2 * threads_per_team / shape.lanes;
      T total{};
      Kokkos::parallel_reduce(
          label,
          team_policy<Body>(executor, smaller(most_reducing_teams, divide_up(rows, team)), team,
                            shape),
          RowSumOnLanes<Device, T, Body>{body, rows, shape.lanes}, total);
      executor.count_copy(sizeof total);
      return total;
    }
  }
  return executor.template sum<T>(label, rows, RowSumOnThreads<Device, T, Body>{body});
}

}  // namespace cairn::detail
