#pragma once

#include <Kokkos_Core.hpp>
#include <cairn/device/detail/hardware.hpp>
#include <cairn/device/detail/kokkos_compat.hpp>

namespace cairn::detail {

/// Calls use(k, load(k)) for k = first, first + stride, ... below `size`. On a GPU the loads go in
/// groups with no branch between them: past the end, the last one is repeated and not used.
template <class Device, int Group = loads_in_flight, class Load, class Use>
KOKKOS_FORCEINLINE_FUNCTION void load_and_use(int first, int stride, int size, const Load& load,
                                              const Use& use) {
  constexpr int group = smaller(Group, is_gpu<Device> ? loads_in_flight : 1);
  for (; first < size; first += group * stride) {
    decltype(load(0)) loaded[group];
    CAIRN_UNROLL
    for (int j = 0; j < group; ++j)
      loaded[j] = load(j == 0 ? first : smaller(first + j * stride, size - 1));
    CAIRN_UNROLL
    for (int j = 0; j < group; ++j) {
      if (j == 0 || first + j * stride < size) use(first + j * stride, loaded[j]);
    }
  }
}

/// The threads that share one row of a kernel. On a CPU that is always one, and on a GPU it is one
/// for short rows; each call is then a plain loop.
///
/// Code outside these calls runs on every lane, and every lane gets the result of a reduction.
template <class Device>
class Lanes {
 public:
  using device_type = Device;
  using Member = typename Kokkos::TeamPolicy<typename Device::execution_space>::member_type;

  /// A single lane.
  Lanes() = default;

  KOKKOS_FORCEINLINE_FUNCTION Lanes(const Member& member, int count, char* scratch)
      : member_(&member), count_(count), is_team_(true), scratch_(scratch) {}

  KOKKOS_FORCEINLINE_FUNCTION int count() const { return is_gpu<Device> ? count_ : 1; }

  /// Which of the lanes this is.
  KOKKOS_FORCEINLINE_FUNCTION int index() const { return is_shared() ? lane_index(*member_) : 0; }

  /// Waits for the other lanes, and for what they wrote.
  KOKKOS_FORCEINLINE_FUNCTION void meet() const {
    if (is_shared()) lane_barrier(*member_);
  }

  /// This row's share of a GPU's fast memory.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T* scratch() const {
    return in_scratch(reinterpret_cast<T*>(scratch_));
  }

  /// Runs body(k) for 0 <= k < size. What it wrote is then visible to all lanes.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int size, const Body& body) const {
    for (int k = index(); k < size; k += count()) body(k);
    meet();
  }

  /// Runs body(k, total), which adds to total.
  template <class T, class Body>
  KOKKOS_FORCEINLINE_FUNCTION T accumulate(int size, const Body& body) const {
    T total{};
    if constexpr (is_gpu<Device>) {
      if (is_team_) {
        Kokkos::parallel_reduce(Kokkos::ThreadVectorRange(*member_, size), body, total);
        return total;
      }
    }
    for (int k = 0; k < size; ++k) body(k, total);
    return total;
  }

  /// The sum of term(k), which must have no side effect.
  template <class T, int Group = loads_in_flight, class Term>
  KOKKOS_FORCEINLINE_FUNCTION T sum(int size, const Term& term) const {
    return accumulate<T>(count(), [&](int lane, T& total) {
      load_and_use<Device, Group>(lane, count(), size, term,
                                  [&](int, const T& value) { total += value; });
    });
  }

  /// The largest of zero and term(k), which must have no side effect.
  template <class T, int Group = loads_in_flight, class Term>
  KOKKOS_FORCEINLINE_FUNCTION T max(int size, const Term& term) const {
    const auto on_lane = [&](int lane, T& top) {
      top = T{};
      load_and_use<Device, Group>(lane, count(), size, term,
                                  [&](int, const T& value) { top = larger(top, value); });
    };
    T result{};
    if constexpr (is_gpu<Device>) {
      if (is_team_) {
        Kokkos::parallel_reduce(Kokkos::ThreadVectorRange(*member_, count_), on_lane,
                                Kokkos::Max<T>(result));
        return result;
      }
    }
    on_lane(0, result);
    return result;
  }

  /// Writes the sum of the earlier lanes' `own` to each lane's item of `starts`, in scratch memory.
  /// Returns the sum of all.
  KOKKOS_FORCEINLINE_FUNCTION int scan(int own, int* starts) const {
    const int lane = index();
    int sum = own;
    for (int leap = 1; leap < count(); leap *= 2) {
      meet();
      starts[lane] = sum;
      meet();
      sum += lane >= leap ? starts[lane - leap] : 0;
    }
    meet();
    starts[lane] = sum - own;
    meet();
    return accumulate<int>(count(), [&](int, int& total) { total += own; });
  }

  /// A bit for each lane, which is set if that lane's `is_set` is.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t ballot(bool is_set) const {
    return accumulate<std::uint32_t>(count(), [&](int lane, std::uint32_t& bits) {
      bits += static_cast<std::uint32_t>(is_set) << lane;
    });
  }

  /// Calls store(k, load(k)), with all of a group's loads before its stores.
  template <int Group = loads_in_flight, class Load, class Store>
  KOKKOS_FORCEINLINE_FUNCTION void transform(int size, const Load& load, const Store& store) const {
    load_and_use<Device, Group>(index(), count(), size, load, store);
    meet();
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void once(const Body& body) const {
    if (index() == 0) body();
    meet();
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool is_shared() const { return is_gpu<Device> && is_team_; }

  // Each kind of launch sets is_team_ to a constant, so the compiler keeps only one side of a test.
  const Member* member_ = nullptr;
  int count_ = 1;
  bool is_team_ = false;
  char* scratch_ = nullptr;
};

/// An array whose items lie `Stride` apart.
template <class T, int Stride>
struct Strided {
  Ptr<T> first;
  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int i) const { return *(*this + i).first; }
  // NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result): scratch memory is small
  KOKKOS_FORCEINLINE_FUNCTION Strided operator+(int i) const { return {first + i * Stride}; }
};

}  // namespace cairn::detail
