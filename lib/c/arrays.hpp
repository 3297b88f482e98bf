#pragma once

// Checks a cairn_array, and hands it on as what the C++ library takes. All of it may throw on one
// rank alone, so it belongs inside collectively().

#include <cairn/cairn.h>

#include <cairn/linalg/operator.hpp>
#include <interop/guest.hpp>

namespace cairn::c {

template <class T>
inline constexpr int type_code = std::is_same_v<T, std::int32_t>   ? CAIRN_INT32
                                 : std::is_same_v<T, std::int64_t> ? CAIRN_INT64
                                 : std::is_same_v<T, float>        ? CAIRN_FLOAT
                                 : std::is_same_v<T, double>       ? CAIRN_DOUBLE
                                                                   : CAIRN_COMPLEX;

inline const char* type_name(int type) {
  constexpr std::array names{"32-bit integers", "64-bit integers", "floats", "doubles",
                             "complex doubles"};
  if (type < CAIRN_INT32 || type > CAIRN_COMPLEX) return "of an unknown type";
  return names[static_cast<std::size_t>(type - CAIRN_INT32)];
}

inline bool is_on_host(const cairn_array& array) {
  return array.memory == CAIRN_HOST || !detail::is_gpu<DefaultDevice>;
}

template <class T>
const T* checked_data(const cairn_array& array, const char* name) {
  using detail::text;
  if (array.type != type_code<T>)
    throw Error(text(name, " must be ", type_name(type_code<T>), ", not ", type_name(array.type)));
  if (array.memory != CAIRN_HOST && array.memory != CAIRN_DEVICE)
    throw Error(text("the memory of ", name, " is neither CAIRN_HOST nor CAIRN_DEVICE"));
  if (array.size < 0) throw Error(text("the size of ", name, " is negative"));
  if (array.size == 0) return nullptr;
  if (array.data == nullptr) throw Error(text(name, " must be a contiguous array, and not null"));
  if (reinterpret_cast<std::uintptr_t>(array.data) % alignof(T) != 0)
    throw Error(text(name, " must start at a multiple of ", alignof(T), " bytes"));
  return static_cast<const T*>(array.data);
}

template <class T>
Span<T> span_of(const cairn_array& array, const char* name) {
  return detail::span_of(checked_data<T>(array, name), array.size, is_on_host(array));
}

/// `count` vectors, one after another in the caller's array.
template <class Scalar>
class Columns {
 public:
  using Borrowed = detail::BorrowedVector<Scalar>;

  /// Collective.
  Columns(const Layout& layout, int count, const cairn_array& array, const char* name)
      : layout_(layout), count_(count), data_(checked_data<Scalar>(array, name)), array_(array) {
    layout.comm().require_equal({{"the number of vectors", 1.0 * count}});
    if (count < 0) throw Error("the number of vectors is negative");
    const Offset expected = Offset{count} * layout.local_size();
    if (array.size != expected) {
      throw Error(detail::text(name, " must have ", expected, " entries on rank ",
                               layout.comm().rank(), ", not ", array.size));
    }
  }

  Span<Scalar> span(int k) const {
    return detail::span_of(column(k), layout_.local_size(), is_on_host(array_));
  }

  Borrowed borrow(int k, typename Borrowed::Use use = Borrowed::read) const {
    return {layout_, column(k), is_on_host(array_), use};
  }

  std::vector<Borrowed> borrow_all(typename Borrowed::Use use = Borrowed::read) const {
    std::vector<Borrowed> all;
    all.reserve(static_cast<std::size_t>(count_));
    for (int k = 0; k < count_; ++k) all.push_back(borrow(k, use));
    return all;
  }

  void require_apart(const Columns& other) const {
    const std::less<const Scalar*> is_before;
    if (is_before(data_, other.data_ + other.array_.size) &&
        is_before(other.data_, data_ + array_.size))
      throw Error("the input and the output must be different arrays, which share no memory");
  }

 private:
  const Scalar* column(int k) const { return data_ + Offset{k} * layout_.local_size(); }

  Layout layout_;
  int count_;
  const Scalar* data_;
  cairn_array array_;
};

/// Collective, and throws on all ranks. y = map x.
template <class Scalar>
void apply(const Operator<Scalar>& map, const cairn_array& x, const cairn_array& y) {
  const Layout& layout = map.row_layout();
  auto [input, output] = layout.comm().collectively([&] {
    const Columns<Scalar> from(layout, 1, x, "the input");
    const Columns<Scalar> to(layout, 1, y, "the output");
    from.require_apart(to);
    return std::pair(from.borrow(0), to.borrow(0, Columns<Scalar>::Borrowed::overwrite));
  });
  map.apply(*input, *output);
  output.give_back();
}

}  // namespace cairn::c
