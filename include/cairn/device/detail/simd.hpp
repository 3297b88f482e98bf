#pragma once

// A CPU's vector registers. Whether a compiler vectorises a short loop by itself changes from one
// release to the next, and in a product with a matrix that makes a factor of up to four.

#include <cairn/device/detail/pack.hpp>
#include <cstring>
#include <utility>

namespace cairn::detail {

/// Every 64-bit CPU has registers of 16 bytes. Types that they cannot hold go one at a time.
template <class T>
inline constexpr int simd_size = std::is_arithmetic_v<T> ? 16 / sizeof(T) : 1;

template <class T, int Size>
struct SimdType {
  typedef T Type __attribute__((vector_size(Size * sizeof(T))));  // NOLINT(modernize-use-using)
};
template <class T>
struct SimdType<T, 1> {
  using Type = T;
};
template <class T, int Size = simd_size<T>>
using Simd = typename SimdType<T, Size>::Type;

/// The register whose item k is item(k).
template <int Size, class Item>
[[gnu::always_inline]] inline auto simd_of(const Item& item) {
  using Result = Simd<std::decay_t<decltype(item(0))>, Size>;
  static_assert(Size == 1 || Size == 2 || Size == 4);
  if constexpr (Size == 1) return Result(item(0));
  if constexpr (Size == 2) return Result{item(0), item(1)};
  if constexpr (Size == 4) return Result{item(0), item(1), item(2), item(3)};
}

/// `items` need not be aligned.
template <int Size, class Pointer>
[[gnu::always_inline]] inline auto load_simd(const Pointer& items) {
  using Result = Simd<std::decay_t<decltype(*items)>, Size>;
  if constexpr (Size == 1) {
    return Result(*items);
  } else {
    Result result;
    std::memcpy(&result, bare(items, Size), sizeof result);
    return result;
  }
}

template <class Pointer, class Register>
[[gnu::always_inline]] inline void store_simd(const Pointer& items, const Register& value) {
  if constexpr (sizeof value == sizeof *items) {
    *items = static_cast<std::decay_t<decltype(*items)>>(value);
  } else {
    std::memcpy(bare(items, sizeof value / sizeof *items), &value, sizeof value);
  }
}

/// A Pack goes one at a time, in several registers.
template <class T>
struct SimdPack {
  static constexpr int size = simd_size<T>;
  static constexpr int count = pack_width / size;
  Simd<T> part[count] = {};

  /// The pack whose register k is item(k).
  template <class Item>
  [[gnu::always_inline]] static SimdPack of(const Item& item) {
    SimdPack pack;
    CAIRN_UNROLL_ON_CPU
    for (int k = 0; k < count; ++k) pack.part[k] = item(k);
    return pack;
  }

  SimdPack() = default;
  explicit SimdPack(const Pack<T>& pack)
      : SimdPack(of([&](Offset k) { return load_simd<size>(pack.value + k * size); })) {}
  explicit operator Pack<T>() const {
    Pack<T> pack;
    for (Offset k = 0; k < count; ++k) store_simd(pack.value + k * size, part[k]);
    return pack;
  }

  SimdPack operator+(const SimdPack& other) const {
    return of([&](int k) { return part[k] + other.part[k]; });
  }
  SimdPack& operator+=(const SimdPack& other) { return *this = *this + other; }
  template <class Factor>
  friend SimdPack operator*(Factor factor, const SimdPack& pack) {
    return of([&](int k) { return factor * pack.part[k]; });
  }
};

template <class T>
struct SimdType<Pack<T>, 1> {
  using Type = SimdPack<T>;
};

}  // namespace cairn::detail
