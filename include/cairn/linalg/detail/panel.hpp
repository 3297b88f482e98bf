#pragma once

#include <array>
#include <cairn/device/detail/pack.hpp>
#include <cairn/linalg/dist_vector.hpp>
#include <functional>

// A panel is pack_width vectors with their entries interleaved: one Pack for each row.

namespace cairn::detail {

/// Collective. Applies an operator to a panel, and writes another.
template <class Scalar>
using PanelMap = std::function<void(Ptr<const Pack<Scalar>>, Ptr<Pack<Scalar>>)>;

template <class T>
using PerColumn = std::array<T, pack_width>;

/// Panels of zeros, one after another.
template <class Scalar, class Device>
class Panels {
 public:
  explicit Panels(const Layout& layout, int count = 1)
      : rows_(layout.local_size()),
        values_(layout.context().executor<Device>().filled("cairn::panels", rows_ * count,
                                                           Pack<Scalar>{})) {}

  Ptr<Pack<Scalar>> operator[](int panel) const { return values_.ptr() + rows_ * panel; }

 private:
  Offset rows_;
  Array<Pack<Scalar>> values_;
};

/// Vectors that stand for some of a panel's columns, each with a weight.
template <class Scalar>
struct PanelColumns {
  Ptr<Scalar> vectors[pack_width] = {};
  Real<Scalar> weights[pack_width] = {};

  template <class Device>
  PanelColumns& set(int column, const DistVector<Scalar, Device>& vector, double weight = 1) {
    vectors[column] = vector.ptr();
    weights[column] = static_cast<Real<Scalar>>(weight);
    return *this;
  }
};

/// Copies the weighted vectors into their columns.
template <class Device, class Scalar>
void pack_columns(const Layout& layout, const PanelColumns<Scalar>& from, Ptr<Pack<Scalar>> panel) {
  layout.context().executor<Device>().for_each(
      "cairn::panel::pack", layout.local_size(), CAIRN_LAMBDA(LocalIndex i) {
        CAIRN_UNROLL
        for (int c = 0; c < pack_width; ++c) {
          if (from.weights[c] != 0) panel[i][c] = from.weights[c] * from.vectors[c][i];
        }
      });
}

/// Copies the weighted columns to their vectors, or adds them.
template <class Device, class Scalar>
void unpack_columns(const Layout& layout, Ptr<const Pack<Scalar>> panel,
                    const PanelColumns<Scalar>& to, bool adds = false) {
  layout.context().executor<Device>().for_each(
      "cairn::panel::unpack", layout.local_size(), CAIRN_LAMBDA(LocalIndex i) {
        CAIRN_UNROLL
        for (int c = 0; c < pack_width; ++c) {
          if (to.weights[c] != 0)
            to.vectors[c][i] = to.weights[c] * panel[i][c] + (adds ? to.vectors[c][i] : Scalar{});
        }
      });
}

/// For a square operator that takes one vector at a time, as apply(x, y).
template <class Scalar, class Device, class Apply>
PanelMap<Scalar> by_columns(const Layout& layout, const Apply& apply) {
  using Vector = DistVector<Scalar, Device>;
  return [apply, x = Vector::workspace(layout, "cairn::panel::column"),
          y = Vector::workspace(layout, "cairn::panel::column")](Ptr<const Pack<Scalar>> from,
                                                                 Ptr<Pack<Scalar>> to) mutable {
    for (int c = 0; c < pack_width; ++c) {
      unpack_columns<Device>(x.layout(), from, PanelColumns<Scalar>().set(c, x));
      apply(x, y);
      pack_columns<Device>(x.layout(), PanelColumns<Scalar>().set(c, y), to);
    }
  };
}

}  // namespace cairn::detail
