#pragma once

#include <cairn/device/detail/sums.hpp>
#include <cairn/krylov/detail/method.hpp>
#include <cairn/linalg/detail/panel.hpp>

namespace cairn::detail {

/// Separate CG iterations on A e = r for the columns of a panel. They run in step, so that A and
/// the preconditioner are read once for all.
template <class Scalar, class Device>
class PanelCg {
 public:
  using Row = Pack<Scalar>;
  /// Is given a column, and the norm of its residual as it is and weighted.
  using ShouldStop = std::function<bool(int, double, double)>;

  PanelCg(const Layout& layout, PanelMap<Scalar> a, PanelMap<Scalar> m)
      : layout_(layout), a_(std::move(a)), m_(std::move(m)), vectors_(layout, 4) {}

  /// The caller fills the first, and takes the second. Both start as zeros.
  Ptr<Row> r() const { return vectors_[0]; }
  Ptr<Row> e() const { return vectors_[1]; }

  /// Collective. A column that breaks down ends with no call of `should_stop`.
  void run(PerColumn<bool> is_running, Ptr<const Scalar> weights, const ShouldStop& should_stop) {
    PerColumn<DefinitenessWatch> watches;
    Dots rho;
    const auto quotients = [&](const Dots& above, const Dots& below) {
      return pack_on_host<Scalar>(
          [&](int c) { return is_running[c] && below[c] != 0 ? above[c] / below[c] : 0; });
    };
    while (std::ranges::count(is_running, true) > 0) {
      m_(r(), z());
      const Dots last_rho = std::exchange(rho, dots(r(), z()));
      turn(quotients(rho, last_rho));
      a_(p(), z());
      const Dots curvature = dots(p(), z());
      for (int c = 0; c < pack_width; ++c)
        is_running[c] = is_running[c] && !watches[c].check(rho[c], curvature[c]);
      const auto squares = advance(quotients(rho, curvature), weights);
      for (int c = 0; c < pack_width; ++c) {
        is_running[c] = is_running[c] &&
                        !should_stop(c, std::sqrt(squares[c]), std::sqrt(squares[pack_width + c]));
      }
    }
  }

  // CUDA allows kernels only in public members.

  using Dots = Sums<double, pack_width>;

  struct ColumnDots {
    using Bounds = RegisterBudget<80>;
    Ptr<const Row> x;
    Ptr<const Row> y;

    KOKKOS_FORCEINLINE_FUNCTION void operator()(LocalIndex i, Dots& sums) const {
      const Row left = x[i];
      const Row right = y[i];
      CAIRN_UNROLL
      for (int c = 0; c < pack_width; ++c) sums[c] += real_dot(left[c], right[c]);
    }
  };

  Dots dots(Ptr<const Row> x, Ptr<const Row> y) const {
    return sum_over_ranks(
        layout_.comm(), executor().template sum<Dots>("cairn::panel_cg::dots", layout_.local_size(),
                                                      ColumnDots{x, y}));
  }

  void turn(const Row& beta) const {
    Ptr<const Row> preconditioned = z();
    Ptr<Row> direction = p();
    executor().for_each(
        "cairn::panel_cg::turn", layout_.local_size(), CAIRN_LAMBDA(LocalIndex i) {
          direction[i] = preconditioned[i] + beta.times(direction[i]);
        });
  }

  Sums<double, 2 * pack_width> advance(const Row& alpha, Ptr<const Scalar> weights) const {
    using Squares = Sums<double, 2 * pack_width>;
    const Row minus_alpha = Real<Scalar>(-1) * alpha;
    Ptr<const Row> direction = p();
    Ptr<const Row> image = z();
    Ptr<Row> solution = e();
    Ptr<Row> residual = r();
    return sum_over_ranks(layout_.comm(), executor().template sum<Squares>(
                                              "cairn::panel_cg::advance", layout_.local_size(),
                                              CAIRN_LAMBDA(LocalIndex i, Squares & sums) {
                                                const Row rest =
                                                    residual[i] + minus_alpha.times(image[i]);
                                                const Scalar weight = weights[i];
                                                solution[i] += alpha.times(direction[i]);
                                                residual[i] = rest;
                                                CAIRN_UNROLL
                                                for (int c = 0; c < pack_width; ++c) {
                                                  sums[c] += squared(rest[c]);
                                                  sums[pack_width + c] += squared(weight * rest[c]);
                                                }
                                              }));
  }

 private:
  const Executor<Device>& executor() const { return layout_.context().template executor<Device>(); }
  Ptr<Row> p() const { return vectors_[2]; }
  /// M r, and later in an iteration A p.
  Ptr<Row> z() const { return vectors_[3]; }

  Layout layout_;
  PanelMap<Scalar> a_;
  PanelMap<Scalar> m_;
  Panels<Scalar, Device> vectors_;
};

}  // namespace cairn::detail
