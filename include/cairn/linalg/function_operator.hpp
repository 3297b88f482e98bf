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
  /// the context's execution space instance or wait for them. What it throws in a solve, even on
  /// one rank, ends the solve on all.
  FunctionOperator(Layout layout, std::function<void(const Vector&, Vector&)> function)
      : layout_(std::move(layout)), function_(std::move(function)) {}

  const Layout& row_layout() const override { return layout_; }
  void apply(const Vector& x, Vector& y) const override {
    if (x.overlaps(y)) throw Error("a product cannot overwrite its own input vector");
    function_(x, y);
  }

 private:
  Layout layout_;
  std::function<void(const Vector&, Vector&)> function_;
};

}  // namespace cairn
