#pragma once

#include <cairn/device/detail/sums.hpp>
#include <cairn/eigen/detail/eigen_verdict.hpp>
#include <cairn/linalg/detail/panel_algebra.hpp>
#include <cairn/linalg/dist_multi_vector.hpp>

namespace cairn::detail {

/// The steps of Knyazev's locally optimal block preconditioned CG for the lowest eigenpairs of
/// K x = lambda M x. All calls are collective.
///
/// The basis is the block X and, for each panel that is not locked, its preconditioned residuals W
/// and its last steps P. Every product with K and M is formed anew, so no residual drifts, and only
/// the basis is stored.
template <class Scalar, class Device>
class Lobpcg {
 public:
  using Row = Pack<Scalar>;
  using Small = SmallMatrix<Wide<Scalar>>;

  /// An empty `m` is the identity. X has `panels` panels.
  Lobpcg(const Layout& layout, PanelMap<Scalar> k, PanelMap<Scalar> m,
         PanelMap<Scalar> preconditioner, Ptr<const Scalar> inverse_diagonal, int panels)
      : layout_(layout),
        k_(std::move(k)),
        m_(std::move(m)),
        preconditioner_(std::move(preconditioner)),
        inverse_diagonal_(inverse_diagonal),
        panels_(panels),
        basis_(layout, 3 * panels),
        residuals_(layout, panels),
        steps_(layout, panels),
        products_(layout, 2),
        algebra_(layout, 3 * panels),
        stiffness_(3 * width(), 3 * width()),
        mass_(stiffness_) {}

  int width() const { return panels_ * pack_width; }

  /// Starts from noise with like energy in all rows, the same on any number of ranks. Returns the
  /// number of independent columns.
  int start() {
    Ptr<Row> x = basis_[0];
    Ptr<const Scalar> inverse = inverse_diagonal_;
    const Offset rows = layout_.local_size();
    const GlobalIndex first_row = layout_.begin();
    executor().for_each(
        "cairn::lobpcg::start", rows * panels_, CAIRN_LAMBDA(Offset e) {
          const Real<Scalar> size = math::sqrt(magnitude(inverse[e % rows]));
          const auto salt = static_cast<std::uint32_t>(e / rows * pack_width);
          for (int c = 0; c < pack_width; ++c)
            x[e][c] = size * noise(first_row + e % rows, salt + c);
        });
    for (int panel = 0; panel < panels_; ++panel) project(panel);
    return rayleigh_ritz(panels_);
  }

  std::vector<RitzPair> measure() {
    std::vector<RitzPair> pairs(width());
    for (int panel = 0; panel < panels_; ++panel) {
      Ptr<const Row> mx = project(panel);
      const int first = panel * pack_width;
      for (int j = first; j < first + pack_width; ++j) {
        pairs[j].mass = real_part(mass_(j, j));
        pairs[j].value = pairs[j].mass > 0 ? real_part(stiffness_(j, j)) / pairs[j].mass : 0;
      }
      const auto squares = write_residuals(
          panel, mx, pack_on_host<Scalar>([&](int c) { return -pairs[first + c].value; }));
      for (int c = 0; c < pack_width; ++c) {
        pairs[first + c].residual = std::sqrt(squares[c]);
        pairs[first + c].weighted_mass = std::sqrt(squares[pack_width + c]);
        pairs[first + c].diagonal_size = std::sqrt(squares[2 * pack_width + c]);
      }
    }
    return pairs;
  }

  /// Follows measure(). A locked column adds no directions, but still takes part in the projection.
  void step(const std::vector<RitzPair>& pairs, const std::vector<bool>& is_locked) {
    int used = panels_;
    for (int panel = 0; panel < panels_; ++panel) {
      const int first = panel * pack_width;
      if (std::count(is_locked.begin() + first, is_locked.begin() + first + pack_width, false) == 0)
        continue;
      // The preconditioner may work in float, so it gets vectors of a moderate size.
      scale(residuals_[panel], pack_on_host<Scalar>([&](int c) {
              return is_locked[first + c] ? 0 : 1 / pairs[first + c].residual;
            }),
            residuals_[panel]);
      preconditioner_(residuals_[panel], basis_[used]);
      project(used++);
      scale(steps_[panel],
            pack_on_host<Scalar>([&](int c) { return is_locked[first + c] ? 0 : 1; }),
            basis_[used]);
      project(used++);
    }
    rayleigh_ritz(used);
  }

  void copy_column(int j, DistVector<Scalar, Device>& to) const {
    unpack_columns<Device, Scalar>(layout_, basis_[j / pack_width],
                                   PanelColumns<Scalar>().set(j % pack_width, to));
  }

  // CUDA allows kernels only in public members.

  Sums<double, 3 * pack_width> write_residuals(int panel, Ptr<const Row> mx,
                                               const Row& minus_values) const {
    using Squares = Sums<double, 3 * pack_width>;
    Ptr<const Scalar> inverse = inverse_diagonal_;
    Ptr<const Row> x = basis_[panel];
    Ptr<const Row> kx = products_[0];
    Ptr<Row> r = residuals_[panel];
    return sum_over_ranks(layout_.comm(), executor().template sum<Squares>(
                                              "cairn::lobpcg::residuals", layout_.local_size(),
                                              CAIRN_LAMBDA(LocalIndex i, Squares & sums) {
                                                const double weight = magnitude(inverse[i]);
                                                const Row own = x[i];
                                                const Row mass = mx[i];
                                                const Row rest = kx[i] + minus_values.times(mass);
                                                r[i] = rest;
                                                CAIRN_UNROLL
                                                for (int c = 0; c < pack_width; ++c) {
                                                  sums[c] += weight * squared(rest[c]);
                                                  sums[pack_width + c] += weight * squared(mass[c]);
                                                  sums[2 * pack_width + c] +=
                                                      squared(own[c]) / weight;
                                                }
                                              }));
  }

  void scale(Ptr<const Row> from, const Row& factors, Ptr<Row> to) const {
    executor().for_each(
        "cairn::lobpcg::scale", layout_.local_size(),
        CAIRN_LAMBDA(LocalIndex i) { to[i] = factors.times(from[i]); });
  }

 private:
  const Executor<Device>& executor() const { return layout_.context().template executor<Device>(); }

  /// Extends the projections of K and M to a panel of the basis. Returns M times that panel, and
  /// leaves K times it in the first of products_.
  Ptr<const Row> project(int panel) {
    k_(basis_[panel], products_[0]);
    if (m_) m_(basis_[panel], products_[1]);
    Ptr<const Row> mx = m_ ? products_[1] : basis_[panel];
    const auto extend = [&](Small& projection, Ptr<const Row> image) {
      const Small part = algebra_.inner_products(basis_[0], panel + 1, image);
      if (!part.is_finite())
        throw Error("the preconditioner's result, or its product with K or M, holds NaN or Inf");
      projection.set_block(0, panel * pack_width, part);
      projection.set_block(panel * pack_width, 0, part.adjoint());
    };
    extend(stiffness_, products_[0]);
    extend(mass_, mx);
    return mx;
  }

  /// Makes X the lowest Ritz vectors of the first `used` panels, and returns how many there are.
  int rayleigh_ritz(int used) {
    const int size = used * pack_width;
    const Small z = mass_.block(0, 0, size, size)
                        .orthonormalizer(width(), std::pow(epsilon<Scalar>, basis_cancellation));
    Small vectors = z.adjoint() * stiffness_.block(0, 0, size, size) * z;
    vectors.diagonalize();
    Small weights = z * vectors.block(0, 0, vectors.rows, width());
    // Another processor's LAPACK might choose other signs.
    layout_.comm().broadcast(weights.values);
    for (int panel = 0; panel < panels_; ++panel) {
      const int first = panel * pack_width;
      algebra_.combine(basis_[0], weights.block(0, first, size, pack_width), residuals_[panel]);
      algebra_.combine(basis_[panels_], weights.block(width(), first, size - width(), pack_width),
                       steps_[panel]);
    }
    executor().copy(basis_[0], residuals_[0], Offset{layout_.local_size()} * panels_);
    return smaller(z.columns, width());
  }

  Layout layout_;
  PanelMap<Scalar> k_;
  PanelMap<Scalar> m_;
  PanelMap<Scalar> preconditioner_;
  Ptr<const Scalar> inverse_diagonal_;
  int panels_;
  Panels<Scalar, Device> basis_;
  /// Also the room in which the next X is formed.
  Panels<Scalar, Device> residuals_;
  Panels<Scalar, Device> steps_;
  Panels<Scalar, Device> products_;
  PanelAlgebra<Scalar, Device> algebra_;
  /// K and M on the basis.
  Small stiffness_;
  Small mass_;
};

}  // namespace cairn::detail
