#pragma once

// A CPU's vector registers. Whether a compiler vectorises a short loop by itself changes from one
// release to the next, and in a product with a matrix that makes a factor of up to four.

#include <cairn/device/detail/ptr.hpp>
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
  Simd<std::decay_t<decltype(*items)>, Size> result;
  if constexpr (Size == 1) {
    result = *items;
  } else {
    std::memcpy(&result, bare(items, Size), sizeof result);
  }
  return result;
}

template <class Pointer, class Register>
[[gnu::always_inline]] inline void store_simd(const Pointer& items, const Register& value) {
  if constexpr (sizeof value == sizeof *items) {
    *items = value;
  } else {
    std::memcpy(bare(items, sizeof value / sizeof *items), &value, sizeof value);
  }
}

}  // namespace cairn::detail
