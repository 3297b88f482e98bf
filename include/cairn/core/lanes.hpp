#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cairn/core/executor.hpp>

namespace cairn::detail {

/// The threads that share one row of a kernel. On a CPU that is one thread, and each call is a
/// loop.
///
/// Code outside these calls runs on every lane, and every lane gets the result of a reduction.
template <class Device, bool Gpu = is_gpu<Device>>
class Lanes {
 public:
  KOKKOS_INLINE_FUNCTION static constexpr int count() { return 1; }

  /// A CPU has no scratch memory.
  template <class T>
  KOKKOS_INLINE_FUNCTION T* scratch() const {
    return nullptr;
  }

  /// Runs body(k) for 0 <= k < size. What it wrote is then visible to all lanes.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int size, const Body& body) const {
    for (int k = 0; k < size; ++k) body(k);
  }

  /// Runs body(k, total), which adds to total.
  template <class T, class Body>
  KOKKOS_FORCEINLINE_FUNCTION T accumulate(int size, const Body& body) const {
    T total{};
    for (int k = 0; k < size; ++k) body(k, total);
    return total;
  }

  /// The sum of term(k), which must have no side effect.
  template <class T, class Term>
  KOKKOS_FORCEINLINE_FUNCTION T sum(int size, const Term& term) const {
    return accumulate<T>(size, [&](int k, T& total) { total += term(k); });
  }

  /// The largest of zero and term(k), which must have no side effect.
  template <class T, class Term>
  KOKKOS_FORCEINLINE_FUNCTION T max(int size, const Term& term) const {
    return accumulate<T>(size, [&](int k, T& top) { top = larger<T>(top, term(k)); });
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void once(const Body& body) const {
    body();
  }
};

template <class Device>
class Lanes<Device, true> {
 public:
  using Member = typename Kokkos::TeamPolicy<typename Device::execution_space>::member_type;

  KOKKOS_INLINE_FUNCTION Lanes(const Member& member, int count, void* scratch)
      : member_(member), count_(count), scratch_(scratch) {}

  KOKKOS_INLINE_FUNCTION int count() const { return count_; }

  /// This row's share of fast memory.
  template <class T>
  KOKKOS_INLINE_FUNCTION T* scratch() const {
    return static_cast<T*>(scratch_);
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int size, const Body& body) const {
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(member_, size), body);
  }

  template <class T, class Body>
  KOKKOS_FORCEINLINE_FUNCTION T accumulate(int size, const Body& body) const {
    T total{};
    Kokkos::parallel_reduce(Kokkos::ThreadVectorRange(member_, size), body, total);
    return total;
  }

  template <class T, class Term>
  KOKKOS_FORCEINLINE_FUNCTION T sum(int size, const Term& term) const {
    return accumulate<T>(count_, [&](int lane, T& total) {
      in_flight<T>(lane, size, term, [&](const T& value) { total += value; });
    });
  }

  template <class T, class Term>
  KOKKOS_FORCEINLINE_FUNCTION T max(int size, const Term& term) const {
    T result{};
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(member_, count_),
        [&](int lane, T& top) {
          top = T{};
          in_flight<T>(lane, size, term, [&](const T& value) { top = larger(top, value); });
        },
        Kokkos::Max<T>(result));
    return result;
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void once(const Body& body) const {
    Kokkos::single(Kokkos::PerThread(member_), body);
  }

 private:
  // Memory runs at full speed only with several loads pending on each lane. Terms are therefore
  // evaluated in groups with no branch between them: past the end, the last one is repeated.
  template <class T, class Term, class Use>
  KOKKOS_FORCEINLINE_FUNCTION void in_flight(int lane, int size, const Term& term,
                                             const Use& use) const {
    constexpr int group = 4;
    for (int first = lane; first < size; first += group * count_) {
      T values[group];
      CAIRN_UNROLL
      for (int j = 0; j < group; ++j) values[j] = term(smaller(first + j * count_, size - 1));
      CAIRN_UNROLL
      for (int j = 0; j < group; ++j) use(first + j * count_ < size ? values[j] : T{});
    }
  }

  const Member& member_;
  int count_;
  void* scratch_;
};

/// How a GPU runs each row of a kernel. A CPU ignores it.
struct RowShape {
  int lanes = 1;
  int scratch_bytes = 0;
};

/// Every back end's warp or wavefront is a multiple of this.
inline constexpr int max_lanes = 32;
inline constexpr int threads_per_team = 256;
/// Scratch memory that a team can have on any GPU.
inline constexpr int team_scratch_bytes = 40 * 1024;

/// Lanes for rows that hold `entries` in all, such that each lane takes about `per_lane` of them.
inline RowShape shape_for(Offset rows, Offset entries, double per_lane = 4) {
  // With fewer threads than this a GPU waits on latency, and rows are better spread thin.
  constexpr double threads_to_fill_a_gpu = 1 << 17;
  const double mean = static_cast<double>(entries) / static_cast<double>(larger<Offset>(rows, 1));
  const double filling = threads_to_fill_a_gpu / static_cast<double>(larger<Offset>(rows, 1));
  const Offset lanes = power_of_two_at_least(std::max(mean / per_lane, std::min(mean, filling)));
  return {static_cast<int>(smaller<Offset>(lanes, max_lanes)), 0};
}

template <class Device, class Body>
struct RowsOnCpu {
  Body body;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset row) const {
    call(body, Lanes<Device>{}, static_cast<LocalIndex>(row));
  }
};

template <class Device, class Body>
struct RowsOnGpu {
  Body body;
  Offset rows;
  RowShape shape;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const typename Lanes<Device>::Member& member) const {
    char* scratch = nullptr;
    if (shape.scratch_bytes > 0) {
      scratch = static_cast<char*>(member.team_shmem().get_shmem_aligned(
          member.team_size() * shape.scratch_bytes, alignof(std::max_align_t)));
      scratch += member.team_rank() * shape.scratch_bytes;
    }
    const Offset row = Offset{member.league_rank()} * member.team_size() + member.team_rank();
    if (row < rows)
      call(body, Lanes<Device>(member, shape.lanes, scratch), static_cast<LocalIndex>(row));
  }
};

template <class Device, class T, class Body>
struct RowSumOnCpu {
  Body body;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset row, T& total) const {
    total += call(body, Lanes<Device, false>{}, static_cast<LocalIndex>(row));
  }
};

template <class Device, class T, class Body>
struct RowSumOnGpu {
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

/// Runs body(lanes, row) for 0 <= row < rows.
template <class Device, class Body>
void for_each_row(const Executor<Device>& executor, const char* label, Offset rows, RowShape shape,
                  const Body& body) {
  if constexpr (is_gpu<Device>) {
    if (rows == 0) return;

    int team = threads_per_team / shape.lanes;
    while (team > 1 && team * shape.scratch_bytes > team_scratch_bytes) team /= 2;
    Kokkos::TeamPolicy<typename Device::execution_space> policy(
        executor.space(), static_cast<int>(divide_up(rows, team)), team, shape.lanes);
    if (shape.scratch_bytes > 0) {
      const std::size_t bytes = team * shape.scratch_bytes + alignof(std::max_align_t);
      policy.set_scratch_size(0, Kokkos::PerTeam(bytes));
    }
    Kokkos::parallel_for(label, policy, RowsOnGpu<Device, Body>{body, rows, shape});
  } else {
    executor.for_each(label, rows, RowsOnCpu<Device, Body>{body});
  }
}

/// The sum of body(lanes, row) on this rank. Only the value on the lane that runs once() counts.
template <class T, class Device, class Body>
T sum_over_rows(const Executor<Device>& executor, const char* label, Offset rows, RowShape shape,
                const Body& body) {
  if constexpr (is_gpu<Device>) {
    // Enough teams to even out the load, and few enough that adding their sums takes no time.
    constexpr Offset most_teams = 4096;
    const int team = threads_per_team / shape.lanes;
    const Kokkos::TeamPolicy<typename Device::execution_space> policy(
        executor.space(), static_cast<int>(smaller(most_teams, divide_up(rows, team))), team,
        shape.lanes);
    T total{};
    if (rows > 0) {
      Kokkos::parallel_reduce(label, policy, RowSumOnGpu<Device, T, Body>{body, rows, shape.lanes},
                              total);
    }
    return total;
  } else {
    return executor.template sum<T>(label, rows, RowSumOnCpu<Device, T, Body>{body});
  }
}

}  // namespace cairn::detail
