#pragma once

#include <cairn/device/detail/sums.hpp>
#include <cairn/krylov/detail/method.hpp>
#include <cairn/linalg/detail/panel_preconditioner.hpp>

namespace cairn::detail {

/// Separate CG iterations on A e = r for the columns of a panel. They run in step, so that A and
/// the preconditioner are read once for all. Passes over the panels then take most of the time, so
/// M r is never written out, and e takes each step when p is next read.
template <class Scalar, class Device>
class PanelCg {
 public:
  using Row = Pack<Scalar>;
  using Low = Pack<Single<Scalar>>;
  /// Is given a column, and the norm of its residual as it is and weighted.
  using ShouldStop = std::function<bool(int, double, double)>;

  PanelCg(const Layout& layout, PanelMap<Scalar> a, PanelPreconditioner<Scalar, Device> m)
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
    Row alpha{};
    for (m_.take_residual(r()); std::ranges::count(is_running, true) > 0;) {
      Ptr<const Low> y = m_.run();
      const Dots last_rho = std::exchange(rho, dots(ScaledDots{r(), y, scale(), order()}));
      turn(alpha, y, quotients(rho, last_rho));
      a_(p(), q());
      const Dots curvature = dots(ColumnDots{p(), q()});
      for (int c = 0; c < pack_width; ++c)
        is_running[c] = is_running[c] && !watches[c].check(rho[c], curvature[c]);
      alpha = quotients(rho, curvature);
      const auto squares = advance(alpha, weights);
      for (int c = 0; c < pack_width; ++c) {
        is_running[c] = is_running[c] &&
                        !should_stop(c, std::sqrt(squares[c]), std::sqrt(squares[pack_width + c]));
      }
    }
    turn(alpha, nullptr, {});
  }

  // CUDA allows kernels only in public members.

  using Dots = Sums<double, pack_width>;
  using Squares = Sums<double, 2 * pack_width>;

  KOKKOS_FORCEINLINE_FUNCTION static void add_dots(const Row left, const Row right, Dots& sums) {
    CAIRN_UNROLL
    for (int c = 0; c < pack_width; ++c) sums[c] += real_dot(left[c], right[c]);
  }

  struct ColumnDots {
    using Bounds = GroupedLoads;
    Ptr<const Row> x;
    Ptr<const Row> y;

    KOKKOS_FORCEINLINE_FUNCTION void operator()(LocalIndex i, Dots& sums) const {
      add_dots(x[i], y[i], sums);
    }
  };

  /// r . M r, for the preconditioner's scaled result y.
  struct ScaledDots {
    using Bounds = GroupedLoads;
    Ptr<const Row> r;
    Ptr<const Low> y;
    Ptr<const Scalar> scale;
    UnknownOrder order;

    KOKKOS_FORCEINLINE_FUNCTION void operator()(LocalIndex i, Dots& sums) const {
      add_dots(r[order[i]], magnitude(scale[i]) * static_cast<Row>(y[i]), sums);
    }
  };

  template <class Body>
  Dots dots(const Body& body) const {
    return sum_over_ranks(layout_.comm(), executor().template sum<Dots>(
                                              "cairn::panel_cg::dots", layout_.local_size(), body));
  }

  /// e += alpha p and then, if there is a y, p = M r + beta p.
  void turn(const Row& alpha, Ptr<const Low> y, const Row& beta) const {
    Ptr<const Scalar> left = scale();
    const UnknownOrder places = order();
    Ptr<Row> direction = p();
    Ptr<Row> solution = e();
    executor().for_each(
        "cairn::panel_cg::turn", layout_.local_size(), CAIRN_LAMBDA(LocalIndex i) {
          const LocalIndex k = places[i];
          const Row last = direction[k];
          const Row moved = solution[k] + alpha.times(last);
          if (y != nullptr)
            direction[k] = magnitude(left[i]) * static_cast<Row>(y[i]) + beta.times(last);
          solution[k] = moved;
        });
  }

  /// r -= alpha q, which also goes to the preconditioner.
  struct Advance {
    using Bounds = RegisterBudget<128>;
    Row minus_alpha;
    Ptr<const Row> q;
    Ptr<Row> r;
    Ptr<const Scalar> weights;
    Ptr<const Scalar> row_scale;
    UnknownOrder order;
    Ptr<Low> scaled;

    KOKKOS_FORCEINLINE_FUNCTION void operator()(LocalIndex i, Squares& sums) const {
      const LocalIndex k = order[i];
      const Row rest = r[k] + minus_alpha.times(q[k]);
      const Scalar weight = weights[k];
      scaled[i] = static_cast<Low>(row_scale[i] * rest);
      r[k] = rest;
      CAIRN_UNROLL
      for (int c = 0; c < pack_width; ++c) {
        sums[c] += squared(rest[c]);
        sums[pack_width + c] += squared(weight * rest[c]);
      }
    }
  };

 private:
  Squares advance(const Row& alpha, Ptr<const Scalar> weights) const {
    const Advance body{Real<Scalar>(-1) * alpha,   q(),     r(),        weights,
                       m_.system->row_scale.ptr(), order(), m_.residual};
    return sum_over_ranks(
        layout_.comm(),
        executor().template sum<Squares>("cairn::panel_cg::advance", layout_.local_size(), body));
  }

  Ptr<const Scalar> scale() const { return m_.system->scale.ptr(); }
  UnknownOrder order() const { return {m_.system->places.ptr()}; }
  const Executor<Device>& executor() const { return layout_.context().template executor<Device>(); }
  Ptr<Row> p() const { return vectors_[2]; }
  /// A p.
  Ptr<Row> q() const { return vectors_[3]; }

  Layout layout_;
  PanelMap<Scalar> a_;
  PanelPreconditioner<Scalar, Device> m_;
  Panels<Scalar, Device> vectors_;
};

}  // namespace cairn::detail
