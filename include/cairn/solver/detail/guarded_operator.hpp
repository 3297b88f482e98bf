#pragma once

#include <cairn/linalg/operator.hpp>

namespace cairn::detail {

/// An operator of the application's, which may throw on one rank while the others go on.
template <class Scalar, class Device>
class GuardedOperator : public Operator<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;

  explicit GuardedOperator(std::shared_ptr<const Operator<Scalar, Device>> inner)
      : inner_(std::move(inner)) {}

  const Layout& row_layout() const override { return inner_->row_layout(); }

  void apply(const Vector& x, Vector& y) const override {
    comm().call_application([&] { inner_->apply(x, y); });
  }

  Scalar apply_and_dot(const Vector& x, Vector& y) const override {
    Scalar dot{};
    comm().call_application([&] { dot = inner_->apply_and_dot(x, y); });
    return dot;
  }

  void residual(const Vector& b, const Vector& x, Vector& r) const override {
    comm().call_application([&] { inner_->residual(b, x, r); });
  }

 private:
  const Communicator& comm() const { return row_layout().comm(); }

  std::shared_ptr<const Operator<Scalar, Device>> inner_;
};

}  // namespace cairn::detail
