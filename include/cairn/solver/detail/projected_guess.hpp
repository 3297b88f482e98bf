#pragma once

#include <cairn/linalg/detail/panel_algebra.hpp>
#include <cairn/solver/detail/system.hpp>

namespace cairn::detail {

/// Fischer's first guess: the combination of the last pack_width solutions that has the least
/// residual, divided by the diagonal. It takes the present A, so it holds when that has changed.
///
/// The solutions are kept as the last one and its backward differences. Those span the same space,
/// and stay far from parallel when the solutions change little.
template <class Scalar, class Device>
class ProjectedGuess {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Row = Pack<Scalar>;

  explicit ProjectedGuess(const Layout& layout)
      : layout_(layout), panels_(layout, 2), algebra_(layout, 1) {}

  const Layout& layout() const { return layout_; }

  /// `system` must last until the next call, and null ends its use.
  void use(const System<Scalar, Device>* system) {
    product_ = system != nullptr ? panel_map_of(*system->a) : nullptr;
    weights_ = system != nullptr && system->rows ? system->rows->inverse_diagonal.ptr() : nullptr;
  }

  /// Collective. Overwrites x and returns true, unless there is nothing to guess from. b's own norm
  /// or, if there is a diagonal, its scaled norm is `b_size`.
  bool write(const Vector& b, double b_size, Vector& x) const {
    if (count_ == 0) return false;
    using Number = Wide<Scalar>;
    using Dots = Sums<Number, pack_width>;
    Ptr<const Row> differences = panels_[0];
    Ptr<Row> images = panels_[1];
    Ptr<const Scalar> weights = weights_;
    Ptr<const Scalar> rhs = b.ptr();
    const auto unit = static_cast<Real<Scalar>>(1 / b_size);
    product_(differences, images);
    const Dots dots = b.template sum<Dots>(
        "cairn::guess::project", CAIRN_LAMBDA(LocalIndex i, Dots & sums) {
          const Scalar weight = weights != nullptr ? unit * weights[i] : Scalar(unit);
          const Row image = weight * images[i];
          images[i] = image;
          CAIRN_UNROLL
          for (int c = 0; c < pack_width; ++c)
            sums[c] += conjugate(Number(image[c])) * Number(weight * rhs[i]);
        });
    const auto gram = algebra_.inner_products(images, 1, images);
    if (!gram.is_finite()) return false;
    SmallMatrix<Number> right(pack_width, 1);
    right.values.assign(dots.value, dots.value + pack_width);
    const auto basis = gram.orthonormalizer(1, least_guess_share);
    const auto least = basis * (basis.adjoint() * right);
    const Row factors = pack_on_host<Scalar>([&](int c) { return least(c, 0); });
    Ptr<Scalar> guess = x.ptr();
    x.for_each(
        "cairn::guess::combine", CAIRN_LAMBDA(LocalIndex i) {
          const Row terms = factors.times(differences[i]);
          Scalar sum{};
          CAIRN_UNROLL
          for (int c = 0; c < pack_width; ++c) sum += terms[c];
          guess[i] = sum;
        });
    return true;
  }

  void remember(const Vector& x) {
    count_ = smaller(count_ + 1, pack_width);
    const int count = count_;
    Ptr<Row> differences = panels_[0];
    Ptr<const Scalar> solution = x.ptr();
    x.for_each(
        "cairn::guess::remember", CAIRN_LAMBDA(LocalIndex i) {
          const Row old = differences[i];
          Row next;
          next[0] = solution[i];
          CAIRN_UNROLL
          for (int c = 1; c < pack_width; ++c)
            next[c] = c < count ? next[c - 1] - old[c - 1] : Scalar{};
          differences[i] = next;
        });
  }

 private:
  Layout layout_;
  /// The differences, and A times them.
  Panels<Scalar, Device> panels_;
  PanelAlgebra<Scalar, Device> algebra_;
  PanelMap<Scalar> product_;
  Ptr<const Scalar> weights_ = nullptr;
  int count_ = 0;
};

}  // namespace cairn::detail
