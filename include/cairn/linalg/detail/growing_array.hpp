#pragma once

#include <algorithm>
#include <cairn/core/context.hpp>

namespace cairn::detail {

/// A host array that grows at its end. Unlike a std::vector it gets the pool's huge pages and
/// leaves new items uninitialised, and first touch is most of what filling it costs.
template <class T>
class GrowingArray {
 public:
  explicit GrowingArray(Context context) : context_(std::move(context)) {}
  GrowingArray(GrowingArray&&) noexcept = default;
  GrowingArray& operator=(GrowingArray&&) noexcept = default;

  T* data() const { return room_.data(); }
  Offset size() const { return size_; }
  Array<T> items() const { return room_.slice(0, size_); }
  T& back() const { return data()[size_ - 1]; }

  /// Adds `count` items, and returns the first.
  T* extend(Offset count) {
    if (size_ + count > room_.size()) grow(size_ + count);
    size_ += count;
    return data() + size_ - count;
  }

  /// Keeps the memory.
  void clear() { size_ = 0; }

 private:
  void grow(Offset needed) {
    // Pages that are never written cost nothing, so a large factor only saves copies.
    constexpr Offset growth = 4;
    constexpr Offset least = 256;
    const auto larger_room = context_.host_executor().template allocate<T>(
        "cairn::builder", std::max({needed, growth * size_, least}));
    std::copy_n(data(), size_, larger_room.data());
    room_ = larger_room;
  }

  Context context_;
  Array<T> room_;
  Offset size_ = 0;
};

}  // namespace cairn::detail
