#pragma once

#include <cairn/linalg/operator.hpp>
#include <functional>

namespace cairn {

/// A square operator given by a function: a matrix-free A, or the user's own preconditioner.
template <class Scalar, class Device = DefaultDevice>
class FunctionOperator : public Operator<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;

  /// All ranks call `function(x, y)` together, and it sets y = A x. It must queue its kernels on
  /// the context's execution space instance or wait for them, and may throw only on all ranks.
  FunctionOperator(Layout layout, std::function<void(const Vector&, Vector&)> function)
      : layout_(std::move(layout)), function_(std::move(function)) {}

  const Layout& row_layout() const override { return layout_; }
  void apply(const Vector& x, Vector& y) const override { function_(x, y); }

 private:
  Layout layout_;
  std::function<void(const Vector&, Vector&)> function_;
};

}  // namespace cairn
