#pragma once

#include <cairn/krylov/detail/basis.hpp>

namespace cairn::detail {

/// An orthonormal basis of the null vectors that the caller has declared.
template <class Scalar, class Device>
class NullSpace {
 public:
  using Vector = DistVector<Scalar, Device>;

  NullSpace() = default;

  /// Collective. Vectors that depend on earlier ones are left out.
  NullSpace(const Layout& layout, const std::vector<Vector>& given, bool has_constant)
      : basis_(layout, static_cast<int>(given.size()) + (has_constant ? 1 : 0)) {
    for (std::size_t j = 0; static_cast<int>(j) < basis_.size(); ++j) {
      Vector& v = basis_[size()];
      if (j < given.size())
        v.copy_from(given[j]);
      else
        v.fill(1);
      const double before = v.norm();
      if (!std::isfinite(before)) throw Error(text("null vector ", j, " holds NaN or Inf"));
      remove_from(v);
      remove_from(v);
      const double after = v.norm();
      if (!(after > 1000 * epsilon<Scalar> * before)) continue;
      v.scale(static_cast<Real<Scalar>>(1 / after));
      components_.emplace_back();
    }
    basis_.shrink(size());
  }

  int size() const { return static_cast<int>(components_.size()); }

  /// Collective. The norm of v's part in the null space, over that of v.
  double share_of(const Vector& v) const {
    if (size() == 0) return 0;
    basis_.dots(size(), v, components_.data());
    double part = 0;
    for (const auto& component : components_) part = std::hypot(part, magnitude(component));
    return part / v.norm();
  }

  /// Collective.
  void remove_from(Vector& x) const {
    if (size() > 0) basis_.project_out(size(), x, components_.data());
  }

 private:
  Basis<Scalar, Device> basis_;
  mutable std::vector<Wide<Scalar>> components_;
};

}  // namespace cairn::detail
