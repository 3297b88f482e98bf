#pragma once

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

#include "spaces.hpp"
#include "teams.hpp"

namespace Kokkos {

template <class T>
struct reduction_identity;

template <class T>
struct Sum {
  using value_type = T;
  explicit Sum(T& target) : result(&target) {}
  static T identity() { return T{}; }
  static void join(T& total, const T& part) { total += part; }
  T* result;
};

template <class T>
struct Max {
  using value_type = T;
  explicit Max(T& target) : result(&target) {}
  static T identity() { return std::numeric_limits<T>::lowest(); }
  static void join(T& top, const T& part) { top = part > top ? part : top; }
  T* result;
};

namespace Impl {

template <class Result>
auto reducer_for(Result&& result) {
  if constexpr (requires { result.result; }) {
    return result;
  } else {
    return Sum(result);
  }
}

/// A range's items that one thread takes together.
inline constexpr std::int64_t run_length = 64;

inline void announce(Tools::Experimental::EventSet::OnKernel callback, const std::string& label) {
  std::uint64_t id = 0;
  tell(callback, label.c_str(), 0, &id);
}

template <class Work>
void run_teams(int teams, simulated::TeamShape shape, const Work& work) {
  simulated::run_teams(teams, shape, &work,
                       [](const void* own) { (*static_cast<const Work*>(own))(); });
}

/// Queues work(total), and waits for it.
template <class Reducer, class Work>
void reduce(const std::string& label, const Reducer& reducer, const Work& work) {
  announce(events.begin_parallel_reduce, label);
  auto total = Reducer::identity();
  simulated::enqueue(label, [work, &total] { work(total); });
  fence();
  *reducer.result = total;
}

struct TeamMember {
  struct Scratch {
    void* get_shmem_aligned(std::size_t bytes, std::size_t /*alignment*/) const {
      return bytes <= simulated::shape.scratch_bytes ? simulated::scratch() : nullptr;
    }
  };

  int teams;

  int league_size() const { return teams; }
  int league_rank() const { return simulated::place.team; }
  int team_size() const { return simulated::shape.threads; }
  int team_rank() const { return simulated::place.thread; }
  Scratch team_shmem() const { return {}; }
  void team_barrier() const { simulated::meet(simulated::Among::team); }

  /// For threads of one lane.
  template <class T>
  T team_scan(T own) const {
    simulated::meet(simulated::Among::team, &own, [](std::span<void*> all) {
      T total{};
      for (void* item : all) total += std::exchange(*static_cast<T*>(item), total);
    });
    return own;
  }
};

}  // namespace Impl

template <class Index>
struct IndexType {};

template <unsigned MostThreads, unsigned FewestTeams>
struct LaunchBounds {
  static constexpr int most_threads = MostThreads > 0 ? MostThreads : 1024;
};

template <class Space = Cuda, class... Properties>
struct RangePolicy {
  RangePolicy(const Space& /*space*/, std::int64_t first, std::int64_t last)
      : begin(first), end(last) {}
  std::int64_t begin;
  std::int64_t end;
};

struct PerTeam {
  explicit PerTeam(std::size_t count) : bytes(count) {}
  std::size_t bytes;
};

template <class Space, class... Properties>
struct TeamPolicy {
  using member_type = Impl::TeamMember;

  TeamPolicy(const Space& /*space*/, int count, int threads, int lanes = 1)
      : teams(count), shape{threads, lanes, 0} {
    if (((threads * lanes > Properties::most_threads) || ...))
      throw std::runtime_error("a team exceeds its launch bounds");
  }
  static int vector_length_max() { return 32; }
  void set_scratch_size(int /*level*/, PerTeam scratch) { shape.scratch_bytes = scratch.bytes; }

  int teams;
  simulated::TeamShape shape;
};

struct ThreadVectorRange {
  ThreadVectorRange(const Impl::TeamMember& /*member*/, int count) : size(count) {}
  int size;
};

template <class Space, class... Properties, class Body>
void parallel_for(const std::string& label, RangePolicy<Space, Properties...> range,
                  const Body& body) {
  Impl::announce(Impl::events.begin_parallel_for, label);
  if constexpr (Space::is_gpu) {
    simulated::enqueue(label, [range, body] {
      const std::int64_t runs = (range.end - range.begin + Impl::run_length - 1) / Impl::run_length;
      const simulated::Shuffle order(runs);
      for (std::int64_t k = 0; k < runs; ++k) {
        const std::int64_t first = range.begin + order[k] * Impl::run_length;
        for (auto i = std::min(first + Impl::run_length, range.end) - 1; i >= first; --i) body(i);
      }
    });
  } else {
    for (std::int64_t i = range.begin; i < range.end; ++i) body(i);
  }
}

template <class Body>
void parallel_for(const std::string& label, std::size_t size, const Body& body) {
  parallel_for(label, RangePolicy<>({}, 0, static_cast<std::int64_t>(size)), body);
}

template <class Space, class... Properties, class Body, class Reducer>
void parallel_reduce(const std::string& label, RangePolicy<Space, Properties...> range,
                     const Body& body, const Reducer& reducer) {
  const auto work = [range, body](typename Reducer::value_type& total) {
    for (std::int64_t end = range.end; end > range.begin; end -= Impl::run_length) {
      auto part = Reducer::identity();
      for (auto i = std::max(range.begin, end - Impl::run_length); i < end; ++i) body(i, part);
      Reducer::join(total, part);
    }
  };
  if constexpr (Space::is_gpu) {
    Impl::reduce(label, reducer, work);
  } else {
    Impl::announce(Impl::events.begin_parallel_reduce, label);
    work(*reducer.result = Reducer::identity());
  }
}

template <class Space, class... Properties, class Body, class T>
void parallel_scan(const std::string& label, RangePolicy<Space, Properties...> range,
                   const Body& body, T& result) {
  const auto work = [range, body](T& total) {
    for (std::int64_t i = range.begin; i < range.end; ++i) body(i, total, true);
  };
  Space::is_gpu ? Impl::reduce(label, Sum(result), work) : work(result = T{});
}

template <class Body, class... Properties>
void parallel_for(const std::string& label, TeamPolicy<Cuda, Properties...> policy,
                  const Body& body) {
  Impl::announce(Impl::events.begin_parallel_for, label);
  simulated::enqueue(label, [policy, body] {
    Impl::run_teams(policy.teams, policy.shape, [&] { body(Impl::TeamMember{policy.teams}); });
  });
}

/// Only the first lane of a thread counts.
template <class Body, class T, class... Properties>
void parallel_reduce(const std::string& label, TeamPolicy<Cuda, Properties...> policy,
                     const Body& body, T& result) {
  Impl::reduce(label, Sum(result), [policy, body](T& total) {
    // Teams run in any order, but the sum must repeat.
    const std::size_t bytes = sizeof(T) * policy.teams;
    auto* parts = static_cast<T*>(simulated::allocate(simulated::Memory::pinned, bytes));
    std::fill_n(parts, policy.teams, T{});
    Impl::run_teams(policy.teams, policy.shape, [&] {
      T own{};
      body(Impl::TeamMember{policy.teams}, own);
      if (simulated::place.lane == 0) parts[simulated::place.team] += own;
    });
    for (int team = 0; team < policy.teams; ++team) total += parts[team];
    simulated::deallocate(simulated::Memory::pinned, parts, bytes);
  });
}

/// The lanes' parts are joined in the order of Kokkos's shuffles.
template <class Body, class Result>
void parallel_reduce(ThreadVectorRange range, const Body& body, Result&& result) {
  const auto reducer = Impl::reducer_for(result);
  using Reducer = decltype(reducer);
  using T = typename Reducer::value_type;
  T own = Reducer::identity();
  for (int k = simulated::place.lane; k < range.size; k += simulated::shape.lanes) body(k, own);
  simulated::meet(simulated::Among::lanes, &own, [](std::span<void*> all) {
    const auto part = [&](std::size_t lane) -> T& { return *static_cast<T*>(all[lane]); };
    for (std::size_t leap = all.size() / 2; leap > 0; leap /= 2) {
      for (std::size_t lane = 0; lane < leap; ++lane) Reducer::join(part(lane), part(lane + leap));
    }
    for (std::size_t lane = 1; lane < all.size(); ++lane) part(lane) = part(0);
  });
  *reducer.result = own;
}

}  // namespace Kokkos
