#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "spaces.hpp"

namespace Kokkos {

struct LayoutLeft {};
struct LayoutStride {};
struct MemoryUnmanaged {};
inline constexpr struct WithoutInitializingTag {
} WithoutInitializing;

namespace Impl {

struct Uninitialized {
  std::string label;
};

template <class... Properties>
struct MemoryAmong : std::type_identity<CudaSpace> {};
template <class First, class... Rest>
struct MemoryAmong<First, Rest...> : MemoryAmong<Rest...> {};
template <class First, class... Rest>
  requires requires { typename First::memory_space; }
struct MemoryAmong<First, Rest...> : std::type_identity<typename First::memory_space> {};

}  // namespace Impl

template <class... Memory>
Impl::Uninitialized view_alloc(WithoutInitializingTag, const std::string& label, Memory...) {
  return {label};
}

/// A contiguous array of one dimension.
template <class Data, class... Properties>
class View {
 public:
  using data_type = Data;
  using value_type = std::remove_pointer_t<Data>;
  using non_const_value_type = std::remove_const_t<value_type>;
  using memory_space = typename Impl::MemoryAmong<Properties...>::type;
  using array_layout = LayoutLeft;
  using non_const_type = View<non_const_value_type*, Properties...>;

  View() = default;
  View(value_type* data, std::size_t size) : data_(data), size_(size) {}
  View(const Impl::Uninitialized& how, std::size_t size) : size_(size) {
    const std::size_t bytes = size * sizeof(value_type);
    owner_ = {memory_space().allocate(how.label.c_str(), bytes), [how, bytes](void* address) {
                memory_space().deallocate(how.label.c_str(), address, bytes);
              }};
    data_ = static_cast<value_type*>(owner_.get());
  }
  template <class Label>
    requires std::convertible_to<Label, std::string> && (!std::convertible_to<Label, value_type*>)
  View(const Label& label, std::size_t size) : View(Impl::Uninitialized{label}, size) {
    deep_copy(*this, value_type{});
  }

  template <class Other, class... Others>
    requires std::convertible_to<Other, Data> &&
                 std::same_as<typename View<Other, Others...>::memory_space, memory_space>
  View(const View<Other, Others...>& other)
      : data_(other.data_), size_(other.size_), owner_(other.owner_) {}
  template <class Index>
  View(const View& whole, std::pair<Index, Index> range)
      : data_(whole.data_ + range.first), size_(range.second - range.first), owner_(whole.owner_) {}

  value_type* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::size_t extent(int /*dimension*/) const { return size_; }
  bool span_is_contiguous() const { return true; }
  value_type& operator()(std::size_t i) const { return data_[i]; }

 private:
  template <class, class...>
  friend class View;

  value_type* data_ = nullptr;
  std::size_t size_ = 0;
  std::shared_ptr<void> owner_;
};

template <class T>
struct is_view : std::false_type {};
template <class... Arguments>
struct is_view<View<Arguments...>> : std::true_type {};

template <class Whole, class Range>
Whole subview(const Whole& whole, Range range) {
  return {whole, range};
}

template <bool IsGpu, class To, class From>
void deep_copy(const Impl::ExecutionSpace<IsGpu>& /*space*/, const To& to, const From& from) {
  using ToMemory = typename To::memory_space;
  using FromMemory = typename From::memory_space;
  if (to.size() != from.size()) simulated::fail("a copy between Views of two sizes");
  const std::size_t bytes = to.size() * sizeof(typename To::value_type);
  Impl::tell(Impl::events.begin_deep_copy, {ToMemory::name()}, "", to.data(), {FromMemory::name()},
             "", from.data(), bytes);
  const auto copy = [target = to.data(), source = from.data(), count = to.size()] {
    std::copy_n(source, count, target);
  };
  if (!IsGpu && ToMemory::host_reaches && FromMemory::host_reaches) return copy();
  simulated::enqueue("a copy", copy, simulated::Reach::both_sides);
}

template <class To, class From>
void deep_copy(const To& to, const From& from) {
  if constexpr (is_view<From>::value) {
    deep_copy(Cuda(), to, from);
  } else {
    const auto fill = [data = to.data(), size = to.size(), from] { std::fill_n(data, size, from); };
    simulated::enqueue("a fill", fill, simulated::Reach::both_sides);
  }
  fence();
}

}  // namespace Kokkos
