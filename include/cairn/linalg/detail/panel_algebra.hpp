#pragma once

#include <cairn/device/detail/row_kernels.hpp>
#include <cairn/linalg/detail/panel.hpp>
#include <cairn/linalg/detail/small_matrix.hpp>

namespace cairn::detail {

/// Dense products with a run of panels. Kokkos Kernels' products of tall matrices sum with atomics,
/// so they would not repeat to the bit.
template <class Scalar, class Device>
class PanelAlgebra {
 public:
  using Number = Wide<Scalar>;
  using Small = SmallMatrix<Number>;
  using Panel = Ptr<const Pack<Scalar>>;

  /// For runs of up to `most_panels`.
  PanelAlgebra(const Layout& layout, int most_panels)
      : layout_(layout),
        parts_(is_gpu<Device> ? smaller<Offset>(layout.local_size(), panel_parts_on_gpu)
                              : divide_up(layout.local_size(), panel_part_rows_on_cpu)),
        sums_(executor().template allocate<Pack<Number>>("cairn::panel::sums",
                                                         (parts_ + 1) * pack_width * most_panels)),
        weights_(executor().template allocate<Pack<Scalar>>("cairn::panel::weights",
                                                            Offset{pack_width} * most_panels)) {}

  /// Collective. L^H R, for the `count` panels L that begin at `left`.
  Small inner_products(Panel left, int count, Panel right) const {
    const Offset rows = layout_.local_size();
    const Offset parts = parts_;
    const int height = count * pack_width;
    Ptr<Pack<Number>> totals = sums_.ptr();
    Ptr<Pack<Number>> sums = totals + height;
    // A GPU's parts alternate row by row.
    const Offset stride = is_gpu<Device> ? parts : 1;
    const Offset part_rows = is_gpu<Device> ? 1 : panel_part_rows_on_cpu;
    const Offset span = is_gpu<Device> ? rows : part_rows;
    executor().for_each(
        "cairn::panel::inner_products", parts * height, CAIRN_LAMBDA(Offset t) {
          const auto column = static_cast<int>(t % height);
          Panel own = left + column / pack_width * rows;
          const Offset first = t / height * part_rows;
          Pack<Number> sum;
          for (Offset i = first; i < smaller(rows, first + span); i += stride)
            sum += conjugate(Number(own[i][column % pack_width])) *
                   static_cast<Pack<Number>>(right[i]);
          sums[t] = sum;
        });
    for_each_row_on_lanes(
        executor(), "cairn::panel::join_parts", Offset{height} * pack_width, {max_lanes, 0},
        CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex e) {
          const auto sum = lanes.template sum<Number>(static_cast<int>(parts), [&](int part) {
            return sums[Offset{part} * height + e / pack_width][e % pack_width];
          });
          lanes.once([&] { totals[e / pack_width][e % pack_width] = sum; });
        });
    const auto own = executor().download(totals, height);
    Small products(height, pack_width);
    for (int i = 0; i < height; ++i) {
      for (int c = 0; c < pack_width; ++c) products(i, c) = own[i][c];
    }
    layout_.comm().sum_each(reinterpret_cast<double*>(products.values.data()),
                            height * pack_width * (is_complex<Scalar> ? 2 : 1));
    return products;
  }

  /// result = L W, for as many panels L from `left` on as W has rows for.
  void combine(Panel left, const Small& w, Ptr<Pack<Scalar>> result) const {
    std::vector<Pack<Scalar>> packed(w.rows);
    for (int i = 0; i < w.rows; ++i)
      packed[i] = pack_on_host<Scalar>([&](int c) { return w(i, c); });
    executor().write(weights_.data(), packed.data(), w.rows);
    Panel weights = weights_.ptr();
    const Offset rows = layout_.local_size();
    const int count = w.rows / pack_width;
    executor().for_each(
        "cairn::panel::combine", rows, CAIRN_LAMBDA(Offset i) {
          Pack<Scalar> sum;
          for (int panel = 0; panel < count; ++panel) {
            const Pack<Scalar> row = left[panel * rows + i];
            CAIRN_UNROLL
            for (int c = 0; c < pack_width; ++c) sum += row[c] * weights[panel * pack_width + c];
          }
          result[i] = sum;
        });
  }

 private:
  const Executor<Device>& executor() const { return layout_.context().template executor<Device>(); }

  Layout layout_;
  Offset parts_;
  Array<Pack<Number>> sums_;
  Array<Pack<Scalar>> weights_;
};

}  // namespace cairn::detail
