#pragma once

#include <cairn/gamg/detail/interpolation_pattern.hpp>
#include <cairn/gamg/detail/tentative.hpp>

namespace cairn::detail {

/// Element (r, m) of all blocks in a node's row of (I - step D^-1 A) B, by aggregate.
template <class Scalar, int Block>
struct SmoothedModes {
  using R = Real<Scalar>;
  SplitRef<Scalar> a;
  SplitRef<Scalar> p;
  const std::uint8_t* slots;
  const LocalIndex* label;
  const Scalar* modes;  // null for the constants
  const Scalar* left;
  R step;
  R local;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset item) const {
    const int block = Block > 0 ? Block : a.owned.shape.rows;
    const int count = p.owned.shape.columns;
    const Offset unknown = count == 1 ? item : item / count;
    const auto m = static_cast<int>(item - unknown * count);
    const auto i = static_cast<LocalIndex>(unknown / block);
    const auto r = static_cast<int>(unknown % block);
    const auto row = a.row(i, {block, block});
    const auto out = p.row(i, {block, count});

    Scalar sums[most_sources];
    for (int s = 0; s < out.length(); ++s) sums[s] = Scalar{};
    Scalar diagonal{};
    R others = 0;
    for (int k = 0; k < row.length(); ++k) {
      const int slot = slots[row.begin() + k];
      Scalar product{};
      if (modes == nullptr) {
        product = row.value(k, r, m);
      } else {
        const Scalar* mode = modes + Offset{row.column(k)} * block * count + m;
        for (int c = 0; c < block; ++c) product += row.value(k, r, c) * mode[c * count];
      }
      if (slot != Slot::none) sums[Slot::position(slot)] += product;
      if (Block == 1 && local > 0) {
        if (row.column(k) == i || (slot != Slot::none && slot >= Slot::lumped))
          diagonal += row.value(k);
        else
          others += magnitude(row.value(k));
      }
    }
    Scalar damping = step * left[unknown] * magnitude(left[unknown]);
    if (Block == 1 && local > 0 && left[unknown] != Scalar{})
      damping = local * left[unknown] / magnitude(left[unknown]) /
                (magnitude(diagonal) + larger(magnitude(diagonal), others));
    const Scalar own = modes != nullptr ? modes[item] : Scalar(r == m ? 1 : 0);
    for (int s = 0; s < out.length(); ++s) {
      out.value(s, r, m) = (out.column(s) == label[i] ? own : Scalar{}) - damping * sums[s];
    }
  }
};

/// Collective. Writes the values of P = (I - step D^-1 A) T, where D is the smoother's diagonal.
template <class Device, class Scalar>
void fill_prolongator(const SplitMatrix<Scalar>& p, const SplitMatrix<Scalar>& a,
                      const Scaling<Scalar>& scaling, const Aggregates& aggregates,
                      const Array<std::uint8_t>& slots, const Modes<Scalar>& fine,
                      const Modes<Scalar>& coarse, double step) {
  const auto& executor = a.context().template executor<Device>();
  const int width = p.shape().size();
  Array<Scalar> modes = fine.values;
  if (!fine.are_constants && a.comm().size() > 1) {
    modes = allocate_ghosted<Scalar, Device>("cairn::gamg::modes", a, width);
    executor.copy(modes.data(), fine.values.data(), Offset{a.row_count()} * width);
    update_ghosts<Device>(a, modes, width);
  }
  with_block_size(a.shape().rows, [&](auto known) {
    executor.for_each("cairn::gamg::prolongator", Offset{a.row_count()} * width,
                      SmoothedModes<Scalar, decltype(known)::value>{
                          a.ref(), p.ref(), slots.data(), aggregates.labels.data(), modes.data(),
                          scaling.left.data(), static_cast<Real<Scalar>>(step),
                          static_cast<Real<Scalar>>(step > 0 ? knob("LOCAL", 0) : 0)});
  });
  if (coarse.are_constants) return;
  const Offset owned_factors = Offset{p.columns.local_size()} * coarse.count * coarse.count;
  divide_by_factors(executor, p.owned, coarse.values.data());
  divide_by_factors(executor, p.ghost, coarse.values.data() + owned_factors);
}

}  // namespace cairn::detail
