#pragma once

#include <cairn/krylov/detail/method.hpp>
#include <cairn/linalg/function_operator.hpp>
#include <memory>

namespace cairn::detail {

/// Runs a method on W A e = W r, for a positive diagonal W. The method must keep its residual.
///
/// Where rows lie decades apart in size, GMRES sees only the largest. It then loses the others at
/// each restart, and in the end spoils them to chase the rounding of the large ones.
template <class Scalar, class Device>
class WeightedRows : public KrylovMethod<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;

  WeightedRows(std::unique_ptr<KrylovMethod<Scalar, Device>> method, const Vector& weights)
      : method_(std::move(method)),
        weights_(weights),
        weighted_(Vector::workspace(weights.layout(), "cairn::weighted_rows")) {}

  std::optional<Reason> run(const KrylovRun<Scalar, Device>& given) override {
    using Function = FunctionOperator<Scalar, Device>;
    const Function matrix(weights_.layout(), [&](const Vector& v, Vector& w) {
      given.matrix->apply(v, w);
      weigh(w, w, false);
    });
    const Function preconditioner(weights_.layout(), [&](const Vector& r, Vector& z) {
      weigh(r, given.r, true);
      given.preconditioner->apply(given.r, z);
    });
    const auto should_stop = [&](double /*weighted_norm*/, bool /*is_r_current*/) {
      weigh(weighted_, given.r, true);
      return given.should_stop(given.r.norm(), true);
    };
    weigh(given.r, weighted_, false);
    return method_->run({&matrix, &preconditioner, weighted_, given.x, given.scale, given.norm_type,
                         given.needs_x, should_stop});
  }

  /// It holds a kernel, which CUDA allows only in public members.
  void weigh(const Vector& v, Vector& result, bool divides) const {
    Ptr<const Scalar> weight = weights_.ptr();
    Ptr<const Scalar> from = v.ptr();
    Ptr<Scalar> to = result.ptr();
    v.for_each(
        "cairn::weighted_rows", CAIRN_LAMBDA(LocalIndex i) {
          to[i] = divides ? from[i] / real_part(weight[i]) : from[i] * real_part(weight[i]);
        });
  }

 private:
  std::unique_ptr<KrylovMethod<Scalar, Device>> method_;
  Vector weights_;
  Vector weighted_;
};

}  // namespace cairn::detail
