#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cairn/core/communicator.hpp>
#include <cairn/core/detail/memory_pool.hpp>
#include <cairn/core/detail/parameters.hpp>
#include <cairn/device/detail/array.hpp>
#include <cairn/device/detail/hardware.hpp>
#include <cairn/device/detail/kokkos_compat.hpp>
#include <cairn/device/detail/lambda.hpp>
#include <cairn/device/detail/launch_bounds.hpp>
#include <cairn/device/detail/running_totals.hpp>
#include <concepts>
#include <cstring>
#include <vector>

namespace cairn::detail {

/// The memory of the GPU that `space` runs on, which need not be the process's first.
template <class MemorySpace, class Space>
RawMemory raw_memory(const Space& space) {
  const auto memory = memory_space_of<MemorySpace>(space);
  return {[memory](const char* label, std::int64_t bytes) {
            return memory.allocate(label, static_cast<std::size_t>(bytes));
          },
          [memory](const char* label, void* address, std::int64_t bytes) {
            memory.deallocate(label, address, static_cast<std::size_t>(bytes));
          },
          [space] { return free_bytes<MemorySpace>(space); },
          std::is_same_v<MemorySpace, Kokkos::HostSpace>};
}

/// Converts to an Index and to nothing else.
template <class Index>
struct Exactly {
  template <std::same_as<Index> Same>
  operator Same() const;
};

/// The index that a loop's body takes. A wider counter might wrap on its way in, for all that a
/// compiler knows, which keeps it from vectorising.
template <class Body, class... Total>
using IndexOf = std::conditional_t<std::is_invocable_v<Body, Exactly<LocalIndex>, Total&...> &&
                                       !std::is_invocable_v<Body, Exactly<Offset>, Total&...>,
                                   LocalIndex, Offset>;

/// A CPU's loop, cut into runs. A run is a function of its own, so that its captures and its total
/// get registers; inside Kokkos's loop they end up in memory, at up to four times the cost.
template <class Body, class... Total>
struct InRuns {
  InRuns(Body whole, Offset count, int threads)
      : body(std::move(whole)),
        size(count),
        length(std::clamp<Offset>(count / threads / 8, 1, 1024)) {}

  using Index = IndexOf<Body, Total...>;

  Offset runs() const { return divide_up(size, length); }
  Index start_of(Offset run) const { return static_cast<Index>(smaller(size, run * length)); }

  [[gnu::noinline, gnu::flatten]] void operator()(Offset run, Total&... total) const {
    // NOLINTNEXTLINE(performance-unnecessary-value-param): a copy stays in registers
    const auto loop = [&](const Body own, Total... running) {
      for (Index i = start_of(run), end = start_of(run + 1); i < end; ++i) own(i, running...);
      ((total = running), ...);
    };
    loop(body, total...);
  }

  Body body;
  Offset size;
  Offset length;
};

/// The same for a sum, in several parts so that no addition waits for the last.
template <class Body, class Total>
struct SumInRuns : InRuns<Body, Total> {
  using InRuns<Body, Total>::InRuns;

  [[gnu::noinline, gnu::flatten]] void operator()(Offset run, Total& total) const {
    constexpr int parts = 4;
    const Body own = this->body;
    Total sums[parts] = {};
    auto i = this->start_of(run);
    const auto end = this->start_of(run + 1);
    for (; i <= end - parts; i += parts) {
      CAIRN_UNROLL_ON_CPU
      for (int part = 0; part < parts; ++part) own(i + part, sums[part]);
    }
    for (; i < end; ++i) own(i, sums[0]);
    for (const Total& sum : sums) total += sum;
  }
};

/// An execution space instance with its accounted memory. Every allocation, copy and kernel of
/// Cairn goes through one, so all are labelled and run in order on the caller's instance.
template <class Device>
class Executor {
 public:
  using Space = typename Device::execution_space;
  using Memory = typename Device::memory_space;
  template <class Bounds = AnyBounds>
  using Range = Kokkos::RangePolicy<Space, Kokkos::IndexType<Offset>, Bounds>;

  /// With no `account` it spills: its arrays lie in host memory that the device can reach, if
  /// slowly.
  Executor(const Space& space, const std::shared_ptr<MemoryAccount>& account,
           std::shared_ptr<const Thresholds> thresholds, std::shared_ptr<Counts> counts)
      : space_(space),
        thresholds_(std::move(thresholds)),
        counts_(std::move(counts)),
        pool_(account ? make_pool<Memory>(account, device_slabs) : make_pinned_pool()),
        pinned_(make_pinned_pool()) {}

  const Space& space() const { return space_; }
  const Thresholds& thresholds() const { return *thresholds_; }
  MemoryPool& pool() const { return *pool_; }
  void fence() const { detail::fence(space_); }

  /// Tells the log of a copy between host and device. On a CPU there is no such thing.
  void count_copy(std::size_t bytes) const {
    if (!is_gpu<Device>) return;
    ++counts_->copies;
    counts_->copied_bytes += static_cast<std::int64_t>(bytes);
  }

  template <class T>
  Array<T> allocate(const char* label, Offset size) const {
    return allocate_from<T>(*pool_, label, size);
  }

  /// For an array that outlives the pool's arena, and would keep all of it.
  template <class T>
  Array<T> allocate_lasting(const char* label, Offset size) const {
    const auto outside = pool_->use_arena(0);
    return allocate<T>(label, size);
  }

  /// An uninitialised View that owns its memory, which the caller must account for.
  template <class T>
  Kokkos::View<T*, Device> make_view(const std::string& label, Offset size) const {
    return Kokkos::View<T*, Device>(
        Kokkos::view_alloc(Kokkos::WithoutInitializing, label, memory_space_of<Memory>(space_)),
        static_cast<std::size_t>(size));
  }

  /// Page-locked host memory, for staging. It lies outside the budget.
  template <class T>
  Array<T> allocate_pinned(const char* label, Offset size) const {
    return allocate_from<T>(*pinned_, label, size);
  }

  template <class T>
  Array<T> filled(const char* label, Offset size, T value) const {
    auto array = allocate<T>(label, size);
    fill(array.ptr(), size, value);
    return array;
  }

  /// 0, 1, ..., size - 1.
  template <class T>
  Array<T> sequence(const char* label, Offset size) const {
    auto array = allocate<T>(label, size);
    Ptr<T> data = array.ptr();
    for_each("cairn::sequence", size, CAIRN_LAMBDA(Offset i) { data[i] = static_cast<T>(i); });
    return array;
  }

  template <class T>
  void fill(Ptr<T> data, Offset size, T value) const {
    for_each("cairn::fill", size, CAIRN_LAMBDA(Offset i) { data[i] = value; });
  }

  /// Queues a copy; `To` and `From` are the memory spaces of its ends.
  template <class To = Memory, class From = Memory, class Target, class Source>
  void copy(Target to, Source from, Offset size) const {
    static_assert(std::is_same_v<std::decay_t<decltype(*to)>, std::decay_t<decltype(*from)>>);
    copy_bytes<To, From>(bare(to, size), bare(from, size),
                         static_cast<std::size_t>(size) * sizeof(*to));
  }

  /// Copies from the host, and waits.
  template <class T>
  void write(T* to, const T* host, Offset size) const {
    copy<Memory, Kokkos::HostSpace>(to, host, size);
    fence();
  }

  template <class T>
  Array<T> upload(const char* label, const T* host, Offset size) const {
    auto array = allocate<T>(label, size);
    write(array.data(), host, size);
    return array;
  }

  template <class T>
  Array<T> upload(const char* label, const std::vector<T>& host) const {
    return upload(label, host.data(), static_cast<Offset>(host.size()));
  }

  template <class Source>
  auto download(Source data, Offset size) const {
    std::vector<std::decay_t<decltype(*data)>> host(static_cast<std::size_t>(size));
    copy<Kokkos::HostSpace, Memory>(host.data(), data, size);
    fence();
    return host;
  }

  template <class T>
  std::vector<T> download(const Array<T>& array) const {
    return download(array.data(), array.size());
  }

  template <class T>
  T read(Ptr<const T> address) const {
    return download(address, 1).front();
  }

  /// Runs body(i) for 0 <= i < size.
  template <class Body>
  void for_each(const char* label, Offset size, const Body& body) const {
    using Whole = Kernel<Body, Offset>;
    launch<Whole, InRuns<Whole>>(label, size, body);
  }

  /// Runs body(i, total), which adds to total, and returns this rank's sum.
  template <class T, class Body>
  T sum(const char* label, Offset size, const Body& body) const {
    T total{};
    using Whole = Kernel<Body, Offset, T&>;
    // More parts than fit in registers would gain nothing.
    using Loop =
        std::conditional_t<sizeof(T) <= 2 * sizeof(double), SumInRuns<Whole, T>, InRuns<Whole, T>>;
    launch<Whole, Loop>(label, size, body, Kokkos::Sum<T>(total));
    return total;
  }

  /// Runs body(i, top), which raises top, and returns this rank's maximum, or zero if that is more.
  template <class T, class Body>
  T max(const char* label, Offset size, const Body& body) const {
    T top{};
    using Whole = Kernel<Body, Offset, T&>;
    launch<Whole, InRuns<Whole, T>>(label, size, body, Kokkos::Max<T>(top));
    return larger(top, T{});
  }

  /// Replaces `size` counts by their size + 1 running totals, and returns the last.
  template <class T>
  T counts_to_offsets(Ptr<T> counts, Offset size) const {
    T total = 0;
    const char* label = "cairn::counts_to_offsets";
    const RunningTotals<T> totals{counts, size};
    // A parallel scan reads the list twice.
    if (size > thresholds().serial_scan_items && space_.concurrency() > 1) {
      Kokkos::parallel_scan(label, Range<>(space_, 0, size + 1), totals, total);
    } else if constexpr (is_gpu<Device>) {
      Kokkos::parallel_reduce(label, Kokkos::TeamPolicy<Space>(space_, 1, scan_team_threads),
                              RunningTotalsOnOneTeam<T, Space>{totals}, total);
    } else {
      fence();
      for (Offset i = 0; i <= size; ++i) totals(i, total, true);
    }
    count_copy(sizeof total);
    return total;
  }

 private:
  template <class Source>
  std::shared_ptr<MemoryPool> make_pool(std::shared_ptr<MemoryAccount> account,
                                        SlabPolicy slabs) const {
    return std::make_shared<MemoryPool>(raw_memory<Source>(space_), std::move(account),
                                        is_gpu<Device> ? slabs : SlabPolicy{});
  }
  std::shared_ptr<MemoryPool> make_pinned_pool() const {
    return make_pool<PinnedSpace>(std::make_shared<MemoryAccount>(), pinned_slabs);
  }

  template <class Whole, class CpuLoop, class Body, class... Reducer>
  void launch(const char* label, Offset size, const Body& body, const Reducer&... reducer) const {
    if (size == 0) return;
    if constexpr (is_gpu<Device>) {
      dispatch(label, size, Whole{body}, reducer...);
    } else {
      const CpuLoop loop(Whole{body}, size, space_.concurrency());
      dispatch(label, loop.runs(), loop, reducer...);
    }
  }

  template <class Body>
  void dispatch(const char* label, Offset size, const Body& body) const {
    Kokkos::parallel_for(label, Range<BoundsOf<Body>>(space_, 0, size), body);
  }

  template <class Body, class Reducer>
  void dispatch(const char* label, Offset size, const Body& body, const Reducer& reducer) const {
    Kokkos::parallel_reduce(label, Range<BoundsOf<Body>>(space_, 0, size), body, reducer);
    count_copy(sizeof(typename Reducer::value_type));
  }

  template <class T>
  static Array<T> allocate_from(MemoryPool& pool, const char* label, Offset size) {
    if (size == 0) return {};
    auto block = pool.allocate(label, size * static_cast<Offset>(sizeof(T)));
    T* data = static_cast<T*>(block.get());
    // NaN for numbers, and for integers a value that is out of every range.
    constexpr int poison = std::is_integral_v<T> ? 0x7f : 0xff;
    if (is_checked_build) std::memset(block.get(), poison, size * sizeof(T));
    return {data, size, std::move(block)};
  }

  template <class To, class From>
  void copy_bytes(void* to, const void* from, std::size_t bytes) const {
    if (bytes == 0) return;
    if (!std::is_same_v<To, From>) count_copy(bytes);
    Kokkos::deep_copy(space_, Kokkos::View<char*, To>(static_cast<char*>(to), bytes),
                      Kokkos::View<const char*, From>(static_cast<const char*>(from), bytes));
  }

  Space space_;
  std::shared_ptr<const Thresholds> thresholds_;
  std::shared_ptr<Counts> counts_;
  std::shared_ptr<MemoryPool> pool_;
  std::shared_ptr<MemoryPool> pinned_;
};

/// Copies an array from the memory of one executor to that of another.
template <class To, class From, class T>
Array<T> transfer(const Executor<To>& to, const Executor<From>& from, const char* label,
                  const Array<T>& array) {
  auto result = to.template allocate<T>(label, array.size());
  copy_between(to, from, result.data(), array.data(), array.size());
  return result;
}

/// Copies between the memories of two executors, on the GPU's queue if there is one, and waits.
template <class To, class From, class Target, class Source>
void copy_between(const Executor<To>& to, const Executor<From>& from, Target target, Source source,
                  Offset size) {
  using ToMemory = typename To::memory_space;
  using FromMemory = typename From::memory_space;
  from.fence();
  if constexpr (is_gpu<From>) {
    from.template copy<ToMemory, FromMemory>(target, source, size);
    from.fence();
  } else {
    to.template copy<ToMemory, FromMemory>(target, source, size);
    to.fence();
  }
}

}  // namespace cairn::detail
