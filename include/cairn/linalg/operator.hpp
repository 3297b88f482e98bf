#pragma once

#include <cairn/linalg/detail/panel.hpp>
#include <cairn/linalg/dist_vector.hpp>

namespace cairn {

/// A linear map: a matrix, a matrix-free operator, a preconditioner or a solver.
template <class Scalar, class Device = DefaultDevice>
class Operator {
 public:
  using value_type = Scalar;
  using device_type = Device;
  using Vector = DistVector<Scalar, Device>;

  virtual ~Operator() = default;

  /// The layout of y in y = A x.
  virtual const Layout& row_layout() const = 0;
  /// The layout of x in y = A x.
  virtual const Layout& column_layout() const { return row_layout(); }

  /// Collective. y = A x, whatever y held. x and y are different vectors.
  virtual void apply(const Vector& x, Vector& y) const = 0;

  /// Collective. apply(), then x.dot(y). An operator that can do both in one pass overrides it.
  virtual Scalar apply_and_dot(const Vector& x, Vector& y) const {
    apply(x, y);
    return x.dot(y);
  }

  /// Collective. r = b - A x.
  virtual void residual(const Vector& b, const Vector& x, Vector& r) const {
    apply(x, r);
    r.axpby(1, b, -1);
  }

  const Context& context() const { return row_layout().context(); }

  /// For Cairn's own use: a way to apply it to several vectors for less than the price of each, if
  /// it has one. That holds its own work space, and is valid until the operator is set up again.
  virtual detail::PanelMap<Scalar> panel_map() const { return {}; }

 protected:
  Operator() = default;
  Operator(const Operator&) = default;
  Operator& operator=(const Operator&) = default;
};

namespace detail {

/// The same for any square operator, which must outlive the result.
template <class Scalar, class Device>
PanelMap<Scalar> panel_map_of(const Operator<Scalar, Device>& map) {
  if (auto own = map.panel_map()) return own;
  return by_columns<Scalar, Device>(map.row_layout(),
                                    [&map](const auto& x, auto& y) { map.apply(x, y); });
}

}  // namespace detail
}  // namespace cairn
