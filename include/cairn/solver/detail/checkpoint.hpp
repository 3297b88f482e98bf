#pragma once

#include <cairn/linalg/dist_vector.hpp>

namespace cairn::detail {

/// The best x of a solve so far, to go back to when a method does harm. Zero takes no room.
template <class Scalar, class Device>
class Checkpoint {
 public:
  using Vector = DistVector<Scalar, Device>;

  bool is_zero() const { return is_zero_; }

  void reserve(const Layout& layout) {
    if (!saved_) saved_ = Vector::workspace(layout, "cairn::checkpoint");
  }
  void release() { *this = {}; }

  void save_zero() { is_zero_ = true; }

  /// Collective. If there is no room for x, the older checkpoint stays.
  void save(const Vector& x) {
    if (!saved_ && x.layout().comm().shortage_in([&] { reserve(x.layout()); })) return release();
    saved_->copy_from(x);
    is_zero_ = false;
  }

  void restore(Vector& x) const { is_zero_ ? x.fill(0) : x.copy_from(*saved_); }

 private:
  std::optional<Vector> saved_;
  bool is_zero_ = true;
};

}  // namespace cairn::detail
