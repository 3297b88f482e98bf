#pragma once

#include <cairn/linalg/detail/entrywise.hpp>
#include <cairn/precond/registry.hpp>
#include <cairn/product/product.hpp>

// Approximations of the Schur complement S = A11 - A10 A00^-1 A01. D is the diagonal of A00.

namespace cairn::detail {

/// Collective. D. With `takes_root` it is the root of the diagonal times the diagonal's mean, which
/// stands for the mass matrix times the root of the viscosity, as in weighted BFBT.
template <class Scalar, class Device>
DistVector<Scalar, Device> velocity_weights(const DistCsrMatrix<Scalar, Device>& a00,
                                            bool takes_root) {
  auto weights =
      DistVector<Scalar, Device>::workspace(a00.row_layout(), "cairn::fieldsplit::diagonal");
  a00.get_diagonal(weights);
  if (!takes_root) return weights;
  Ptr<Scalar> d = weights.ptr();
  // A geometric mean, which penalty rows hardly move.
  const auto logarithms = weights.template sum<double>(
      "cairn::fieldsplit::weights", CAIRN_LAMBDA(LocalIndex i, double& sum) {
        if (d[i] != Scalar{}) sum += math::log(static_cast<double>(magnitude(d[i])));
      });
  const auto root = static_cast<Real<Scalar>>(
      std::exp(logarithms / (2.0 * static_cast<double>(weights.global_size()))));
  weights.for_each(
      "cairn::fieldsplit::weights",
      CAIRN_LAMBDA(LocalIndex i) { d[i] = phase(d[i]) * root * math::sqrt(magnitude(d[i])); });
  return weights;
}

/// 1 / sqrt|a_ii|, in which a zero counts as one.
template <class Scalar, class Device>
void write_inverse_roots(const DistCsrMatrix<Scalar, Device>& matrix,
                         DistVector<Scalar, Device>& roots) {
  matrix.get_diagonal(roots);
  Ptr<Scalar> d = roots.ptr();
  roots.for_each(
      "cairn::fieldsplit::weights", CAIRN_LAMBDA(LocalIndex i) {
        d[i] = d[i] == Scalar{} ? 1 : 1 / math::sqrt(magnitude(d[i]));
      });
}

/// Collective. -D^-1 times a block in the velocities' rows. A zero in D counts as one.
template <class Scalar, class Device>
DistCsrMatrix<Scalar, Device> lumped_response(const DistVector<Scalar, Device>& weights,
                                              const DistCsrMatrix<Scalar, Device>& block) {
  Ptr<const Scalar> d = weights.ptr();
  return entrywise<Device>(
      block.split(), CAIRN_LAMBDA(LocalIndex i, LocalIndex /*j*/, Scalar value) {
        return d[i] == Scalar{} ? -value : -value / d[i];
      });
}

/// Collective. A11 - A10 D^-1 A01. For Stokes's equations its diagonal is like the pressure's mass
/// matrix over the viscosity, whatever the mesh. For Darcy's it is like S itself.
template <class Scalar, class Device>
DistCsrMatrix<Scalar, Device> lumped_complement(const DistCsrMatrix<Scalar, Device>& a11,
                                                const DistCsrMatrix<Scalar, Device>& a10,
                                                const DistCsrMatrix<Scalar, Device>& response,
                                                ProductPolicy policy) {
  const auto product = multiply(a10, response, policy);
  if (a11.global_entries() == 0) return product;
  // The constructor sums the entries that the two terms share.
  const Layout& layout = a11.row_layout();
  const std::array terms{a11.to_host(), product.to_host()};
  HostRows<Scalar> sum;
  for (LocalIndex i = 0; i < layout.local_size(); ++i) {
    for (const auto& term : terms) {
      for (Offset e = term.offsets[i]; e < term.offsets[i + 1]; ++e) {
        sum.columns.push_back(term.columns[e]);
        sum.values.push_back(term.values[e]);
      }
    }
    sum.offsets.push_back(static_cast<Offset>(sum.columns.size()));
  }
  return {layout, layout, sum.offsets, sum.columns, sum.values};
}

/// Collective. The diagonal of that, as a matrix, if A01 is the adjoint of A10. It takes no
/// product.
template <class Scalar, class Device>
DistCsrMatrix<Scalar, Device> lumped_diagonal(const DistCsrMatrix<Scalar, Device>& a11,
                                              const DistCsrMatrix<Scalar, Device>& a10,
                                              const DistVector<Scalar, Device>& weights) {
  const Layout& layout = a11.row_layout();
  const auto& executor = layout.context().template executor<Device>();
  const LocalIndex rows = layout.local_size();
  const Graph graph{rows, rows, executor.template sequence<Offset>("cairn::offsets", rows + 1),
                    executor.template sequence<LocalIndex>("cairn::columns", rows)};
  const auto diagonal = with_values<Scalar>(executor, graph, {});
  const auto ghosted = with_ghost_values<Device, Scalar, Scalar>(a10.split(), weights.ptr());
  const SplitRef<Scalar> b = a10.split().ref();
  Ptr<const Scalar> d = ghosted.ptr();
  Ptr<Scalar> result = diagonal.values.ptr();
  extract_diagonal(executor, a11.split().owned, result);
  for_each_row(
      executor, "cairn::fieldsplit::lumped_diagonal", rows, a10.split().row_shape(),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = b.row(i, {});
        const auto sum = lanes.template sum<Scalar, 2>(row.length(), [&](int k) {
          const Scalar weight = d[row.column(k)];
          return row.value(k) * conjugate(row.value(k)) / (weight == Scalar{} ? Scalar(1) : weight);
        });
        lanes.once([&] { result[i] -= sum; });
      });
  return DistCsrMatrix<Scalar, Device>(
      make_split_matrix<Scalar>(layout, layout, {{diagonal, {{rows, 0, {}, {}}, {}, {}}}, {}}));
}

/// Elman's least-squares commutator, for flow with inertia. With L the lumped complement, S^-1 is
/// about -L^-1 A10 D^-1 A00 D^-1 A01 L^-1.
template <class Scalar, class Device>
class LeastSquaresCommutator : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  /// Collective. `inverse` is a preconditioner for `lumped`.
  LeastSquaresCommutator(const Matrix& lumped, PreconditionerPtr<Scalar, Device> inverse,
                         const Matrix& minus_scaled_a00, const Matrix& a10, const Matrix& response)
      : Preconditioner<Scalar, Device>(lumped),
        inverse_(std::move(inverse)),
        minus_scaled_a00_(minus_scaled_a00),
        a10_(a10),
        response_(response),
        velocity_(Vector::workspace(response.row_layout(), "cairn::lsc")),
        force_(Vector::workspace(response.row_layout(), "cairn::lsc")),
        pressure_(Vector::workspace(lumped.row_layout(), "cairn::lsc")) {}

  void apply(const Vector& r, Vector& z) const override {
    inverse_->apply(r, z);
    response_.apply(z, velocity_);
    minus_scaled_a00_.apply(velocity_, force_);
    a10_.apply(force_, pressure_);
    pressure_.scale(-1);
    inverse_->apply(pressure_, z);
  }

  std::string description() const override { return "lsc with " + inverse_->description(); }

 private:
  PreconditionerPtr<Scalar, Device> inverse_;
  Matrix minus_scaled_a00_;
  Matrix a10_;
  Matrix response_;
  mutable Vector velocity_;
  mutable Vector force_;
  mutable Vector pressure_;
};

}  // namespace cairn::detail
