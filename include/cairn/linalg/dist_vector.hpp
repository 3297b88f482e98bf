#pragma once

#include <Kokkos_Core.hpp>
#include <cairn/device/detail/executor.hpp>
#include <cairn/linalg/detail/norm.hpp>
#include <cairn/linalg/span.hpp>
#include <vector>

namespace cairn {

/// A vector whose entries are shared among ranks by a Layout.
///
/// Like a Kokkos::View it is a handle: a copy refers to the same entries, and clone() makes new
/// ones. Operations are queued on the context's execution space instance.
template <class Scalar, class Device = DefaultDevice>
class DistVector {
 public:
  using View = Kokkos::View<Scalar*, Device>;

  /// Collective. All zeros.
  explicit DistVector(const Layout& layout);

  /// Collective. A copy of this rank's entries, from host or device memory.
  DistVector(const Layout& layout, Span<Scalar> values);

  /// Collective. Wraps the caller's View without a copy.
  DistVector(const Layout& layout, const View& values);

  /// Collective. Wraps a View of another type too, unless it is const, strided or in other memory.
  template <class Data, class... Properties, class Given = Kokkos::View<Data, Properties...>>
  DistVector(const Layout& layout, const Kokkos::View<Data, Properties...>& values)
      : DistVector(layout, std::conditional_t<can_wrap<Given>, View, Span<Scalar>>(values)) {}

  /// Uninitialised and quick to make, for use inside solvers. Its view() does not keep it alive.
  static DistVector workspace(const Layout& layout, const char* label);
  static DistVector workspace(const Layout& layout, const detail::Array<Scalar>& room);

  const Layout& layout() const { return layout_; }
  LocalIndex local_size() const { return layout_.local_size(); }
  GlobalIndex global_size() const { return layout_.global_size(); }

  /// This rank's entries.
  const View& view() const { return view_; }
  Scalar* data() const { return view_.data(); }
  detail::Ptr<Scalar> ptr() const { return detail::ptr_to(data(), local_size()); }
  std::vector<Scalar> to_host() const { return executor().download(data(), local_size()); }

  /// Collective. Points this handle at another View, without a copy.
  void wrap(const View& values) { *this = DistVector(layout_, values); }

  /// Collective.
  DistVector clone() const { return {layout_, Span<Scalar>(view_)}; }

  /// Whether the two are copies of one handle. All ranks give the same answer, even empty ones.
  bool is_same_as(const DistVector& other) const { return storage_ == other.storage_; }

  /// Collective. Whether the two have an entry in the same memory, on any rank. It communicates
  /// only if one of them wraps a View, and not for the pair that it last found apart.
  bool overlaps(const DistVector& other) const;

  void fill(Scalar value) { executor().fill(ptr(), local_size(), value); }

  void copy_from(const DistVector& x) {
    layout_.require_same(x.layout_, "the vector", "x");
    if (x.data() != data()) executor().copy(data(), x.ptr(), local_size());
  }

  /// this = alpha this.
  void scale(Scalar alpha) { axpby(alpha, *this, 0); }
  /// this += alpha x.
  void axpy(Scalar alpha, const DistVector& x) { axpby(alpha, x, 1); }
  /// this = alpha x + beta this. With beta zero, the old entries are not read.
  void axpby(Scalar alpha, const DistVector& x, Scalar beta);

  /// Collective. The sum of conj(this_i) x_i.
  Scalar dot(const DistVector& x) const;
  /// Collective. The 2-norm.
  double norm() const;

  // The rest is for Cairn's own use.

  /// overlaps() for this rank's entries alone.
  bool overlaps_here(const DistVector& other) const {
    const std::less<const Scalar*> is_before;
    return local_size() > 0 && other.local_size() > 0 &&
           is_before(data(), other.data() + other.local_size()) &&
           is_before(other.data(), data() + local_size());
  }

  /// Runs body(i) for each of this rank's entries.
  template <class Body>
  void for_each(const char* label, const Body& body) const {
    executor().for_each(label, local_size(), body);
  }
  /// Collective. Runs body(i, total), which adds to total, for the entries of all ranks.
  template <class Total, class Body>
  Total sum(const char* label, const Body& body) const {
    return detail::sum_over_ranks(layout_.comm(),
                                  executor().template sum<Total>(label, local_size(), body));
  }

  const detail::Executor<Device>& executor() const {
    return layout_.context().template executor<Device>();
  }

 private:
  template <class Given>
  static constexpr bool can_wrap =
      std::is_same_v<typename Given::data_type, Scalar*> &&
      std::is_same_v<typename Given::memory_space, typename Device::memory_space> &&
      !std::is_same_v<typename Given::array_layout, Kokkos::LayoutStride>;

  /// What the copies of one handle share.
  struct Storage {
    enum Kind { own, wrapped, workspace } kind;
    std::shared_ptr<void> accounted = {};
    std::weak_ptr<Storage> known_apart = {};
  };

  DistVector(Layout layout, View view, typename Storage::Kind kind)
      : layout_(std::move(layout)),
        view_(std::move(view)),
        storage_(std::make_shared<Storage>(Storage{kind})) {}

  void allocate();

  void require_local_size(Offset size) const {
    if (size == local_size()) return;
    throw Error(detail::text("rank ", layout_.comm().rank(), " owns ", local_size(),
                             " entries of the vector but gave ", size));
  }

  std::int64_t bytes() const { return Offset{local_size()} * Offset{sizeof(Scalar)}; }

  Layout layout_;
  View view_;
  std::shared_ptr<Storage> storage_;
};

template <class Scalar, class Device>
DistVector<Scalar, Device>::DistVector(const Layout& layout)
    : DistVector(layout, View(), Storage::own) {
  layout.comm().collectively([&] { allocate(); });
  fill(0);
}

template <class Scalar, class Device>
DistVector<Scalar, Device>::DistVector(const Layout& layout, Span<Scalar> values)
    : DistVector(layout, View(), Storage::own) {
  using Memory = typename Device::memory_space;
  layout.comm().collectively([&] {
    require_local_size(values.size());
    allocate();
    if (values.is_on_host()) {
      executor().template copy<Memory, Kokkos::HostSpace>(data(), values.data(), local_size());
    } else {
      using Source = std::conditional_t<detail::is_gpu<Device>, Device, DefaultDevice>;
      executor().template copy<Memory, typename Source::memory_space>(data(), values.data(),
                                                                      local_size());
    }
    executor().fence();
  });
}

template <class Scalar, class Device>
DistVector<Scalar, Device>::DistVector(const Layout& layout, const View& values)
    : DistVector(layout, values, Storage::wrapped) {
  layout.comm().collectively([&] {
    require_local_size(static_cast<Offset>(values.size()));
    storage_->accounted = layout.context().memory().charge("cairn::vector", bytes());
  });
}

template <class Scalar, class Device>
DistVector<Scalar, Device> DistVector<Scalar, Device>::workspace(const Layout& layout,
                                                                 const char* label) {
  return workspace(layout, layout.context().executor<Device>().template allocate<Scalar>(
                               label, layout.local_size()));
}

template <class Scalar, class Device>
DistVector<Scalar, Device> DistVector<Scalar, Device>::workspace(
    const Layout& layout, const detail::Array<Scalar>& room) {
  DistVector vector(layout, View(room.data(), static_cast<std::size_t>(room.size())),
                    Storage::workspace);
  vector.storage_->accounted = std::make_shared<detail::Array<Scalar>>(room);
  return vector;
}

template <class Scalar, class Device>
bool DistVector<Scalar, Device>::overlaps(const DistVector& other) const {
  if (is_same_as(other)) return true;
  const auto is_either = [&](typename Storage::Kind kind) {
    return storage_->kind == kind || other.storage_->kind == kind;
  };
  if (!is_either(Storage::wrapped) || is_either(Storage::workspace)) return false;
  if (storage_->known_apart.lock() == other.storage_) return false;
  if (layout_.comm().any(overlaps_here(other))) return true;
  storage_->known_apart = other.storage_;
  return false;
}

template <class Scalar, class Device>
void DistVector<Scalar, Device>::allocate() {
  const auto make_view = [&] {
    view_ = executor().template make_view<Scalar>("cairn::vector", local_size());
    return nullptr;
  };
  storage_->accounted = layout_.context().memory().allocate(
      "cairn::vector", bytes(), make_view, [&] { return executor().pool().room(); });
}

template <class Scalar, class Device>
void DistVector<Scalar, Device>::axpby(Scalar alpha, const DistVector& x, Scalar beta) {
  layout_.require_same(x.layout_, "the vector", "x");
  detail::Ptr<const Scalar> from = x.ptr();
  detail::Ptr<Scalar> to = ptr();
  const bool overwrites = beta == Scalar{};
  for_each(
      "cairn::axpby", CAIRN_LAMBDA(LocalIndex i) {
        to[i] = overwrites ? alpha * from[i] : alpha * from[i] + beta * to[i];
      });
}

template <class Scalar, class Device>
Scalar DistVector<Scalar, Device>::dot(const DistVector& x) const {
  using Wide = detail::Wide<Scalar>;
  layout_.require_same(x.layout_, "the vector", "x");
  detail::Ptr<const Scalar> left = ptr();
  detail::Ptr<const Scalar> right = x.ptr();
  const auto total = sum<Wide>(
      "cairn::dot", CAIRN_LAMBDA(LocalIndex i, Wide & own) {
        own += detail::conjugate(Wide(left[i])) * Wide(right[i]);
      });
  return static_cast<Scalar>(total);
}

template <class Scalar, class Device>
double DistVector<Scalar, Device>::norm() const {
  detail::Ptr<const Scalar> entries = ptr();
  return detail::norm_of<detail::Wide<Scalar>, Device>(
      layout_, CAIRN_LAMBDA(LocalIndex i) { return entries[i]; });
}

CAIRN_EXTERN(DistVector, DefaultDevice)

}  // namespace cairn
