#pragma once

#include <cairn/device/detail/sums.hpp>
#include <cairn/linalg/detail/sliced_operator.hpp>

namespace cairn::detail {

/// Where the unknowns of a ScaledSystem lie in the caller's vectors.
struct UnknownOrder {
  /// Null if the two orders agree.
  Ptr<const LocalIndex> places = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION LocalIndex operator[](LocalIndex i) const {
    return places == nullptr ? i : places[i];
  }
};

/// A e = r as L W A |L| y = L W r, for diagonal L and W that bring the norm near one. It is held in
/// precision T and in an order of its own. A cycle works on it, and so may a Krylov method.
template <class T, class Scalar, class Device>
struct ScaledSystem {
  using Vector = DistVector<Scalar, Device>;

  /// L, and L W. They are one array unless the rows are weighted.
  Array<Scalar> scale;
  Array<Scalar> row_scale;
  Array<LocalIndex> places;
  /// The scaled residual, for whoever works on the system at the moment.
  DistVector<T, Device> residual;
  /// Null if the preconditioner needs none.
  const SlicedOperator<T, Device>* matrix;
  const Operator<T, Device>* preconditioner;

  /// residual = L W r.
  void take_residual(const Vector& r) const { take_residual<Scalar, T>(r.ptr(), residual.ptr()); }

  /// The same for vectors of any width.
  template <class From, class To>
  void take_residual(Ptr<const From> from, Ptr<To> to) const {
    Ptr<const Scalar> left = row_scale.ptr();
    const UnknownOrder order{places.ptr()};
    residual.for_each(
        "cairn::scaled::take_residual",
        CAIRN_LAMBDA(LocalIndex i) { to[i] = static_cast<To>(left[i] * from[order[i]]); });
  }

  /// e = |L| y.
  template <class From, class To>
  void give_solution(Ptr<const From> y, Ptr<To> e) const {
    Ptr<const Scalar> left = scale.ptr();
    const UnknownOrder order{places.ptr()};
    residual.for_each(
        "cairn::scaled::give_solution",
        CAIRN_LAMBDA(LocalIndex i) { e[order[i]] = magnitude(left[i]) * static_cast<To>(y[i]); });
  }

  /// Norms of a residual as it is and as scaled, and of the change to the scaled one.
  struct Sizes {
    double plain;
    double scaled;
    double change;
  };

  /// Collective. take_residual() for `factor` times r, with the norms.
  Sizes replace_residual(const Vector& r, Real<Scalar> factor) const {
    using Squares = Sums<double, 3>;
    Ptr<const Scalar> left = row_scale.ptr();
    const UnknownOrder order{places.ptr()};
    Ptr<const Scalar> from = r.ptr();
    Ptr<T> to = residual.ptr();
    Squares squares = r.template sum<Squares>(
        "cairn::scaled::replace_residual", CAIRN_LAMBDA(LocalIndex i, Squares & sums) {
          const Scalar value = factor * from[order[i]];
          const T scaled(left[i] * value);
          sums += Squares{{squared(value), squared(scaled), squared(scaled - to[i])}};
          to[i] = scaled;
        });
    return {std::sqrt(squares[0]), std::sqrt(squares[1]), std::sqrt(squares[2])};
  }

  /// Collective. The inverse of take_residual(). Returns the norm of r.
  double give_residual(Vector& r) const {
    Ptr<const Scalar> left = row_scale.ptr();
    const UnknownOrder order{places.ptr()};
    Ptr<const T> from = residual.ptr();
    Ptr<Scalar> to = r.ptr();
    return std::sqrt(r.template sum<double>(
        "cairn::scaled::give_residual", CAIRN_LAMBDA(LocalIndex i, double& sum) {
          const Scalar value = left[i] == Scalar{} ? Scalar{} : Scalar(from[i]) / left[i];
          sum += squared(value);
          to[order[i]] = value;
        }));
  }

  /// x += factor |L| y, and y = 0.
  void move_into(Vector& x, Real<Scalar> factor, DistVector<T, Device>& y) const {
    Ptr<const Scalar> left = scale.ptr();
    const UnknownOrder order{places.ptr()};
    Ptr<T> from = y.ptr();
    Ptr<Scalar> to = x.ptr();
    x.for_each(
        "cairn::scaled::move_steps", CAIRN_LAMBDA(LocalIndex i) {
          to[order[i]] += factor * (magnitude(left[i]) * Scalar(from[i]));
          from[i] = T{};
        });
  }
};

template <class Scalar, class Device>
using SinglePrecisionSystem = ScaledSystem<Single<Scalar>, Scalar, Device>;

}  // namespace cairn::detail
