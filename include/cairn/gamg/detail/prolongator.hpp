#pragma once

#include <cairn/gamg/detail/interpolation_pattern.hpp>
#include <cairn/gamg/detail/tentative.hpp>

namespace cairn::detail {

/// Element (r, m) of all blocks in a node's row of (I - step D^-1 A) B, by aggregate.
///
/// An edge to an aggregate that the row leaves out counts toward the node's own, so that P still
/// reproduces the modes.
template <class Scalar, class Device, int Block>
struct SmoothedModes {
  SplitRef<Scalar> a;
  SplitRef<Scalar> p;
  const LocalIndex* label;
  const Scalar* modes;  // null for the constants
  const Scalar* left;
  Real<Scalar> step;
  bool is_adjoint;

  struct Part {
    LocalIndex label;
    Scalar value;
  };

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset item) const {
    const int block = Block > 0 ? Block : a.owned.shape.rows;
    const int count = p.owned.shape.columns;
    const Offset unknown = count == 1 ? item : item / count;
    const auto m = static_cast<int>(item - unknown * count);
    const auto i = static_cast<LocalIndex>(unknown / block);
    const auto r = static_cast<int>(unknown % block);
    const auto row = a.row(i, {block, block});
    const auto out = p.row(i, {block, count});

    LocalIndex sources[most_sources];
    for (int s = 0; s < most_sources; ++s) sources[s] = s < out.length() ? out.column(s) : -2;
    Scalar sums[most_sources + 1] = {};  // the last takes what a CPU finds no source for
    Scalar total{};
    const auto load = [&](int k) {
      const LocalIndex j = row.column(k);
      if (modes == nullptr) return Part{label[j], row.value(k, r, m)};
      const Scalar* mode = modes + Offset{j} * block * count + m;
      Scalar product{};
      for (int c = 0; c < block; ++c) product += row.value(k, r, c) * mode[Offset{c} * count];
      return Part{label[j], product};
    };
    load_and_use<Device, Block == 1 ? loads_in_flight : 2>(
        0, 1, row.length(), load, [&](int, Part part) {
          total += part.label >= 0 ? part.value : Scalar{};
          if constexpr (is_gpu<Device>) {
            for (int s = 0; s < most_sources; ++s)
              sums[s] += sources[s] == part.label ? part.value : Scalar{};
          } else {
            int found = 0;
            for (int s = 0; s < most_sources; ++s) found += sources[s] == part.label ? s + 1 : 0;
            sums[found > 0 ? found - 1 : most_sources] += part.value;
          }
        });

    const LocalIndex own = label[i];
    const Scalar damping =
        step * (is_adjoint ? conjugate(left[unknown]) : left[unknown]) * magnitude(left[unknown]);
    for (int s = 0; s < most_sources; ++s) total -= sources[s] != own ? sums[s] : Scalar{};
    const Scalar mode = modes != nullptr ? modes[item] : Scalar(r == m ? 1 : 0);
    for (int s = 0; s < most_sources; ++s) {
      if (s < out.length())
        out.value(s, r, m) = sources[s] == own ? mode - damping * total : -damping * sums[s];
    }
  }
};

/// Collective. Writes the values of P = (I - step D^-1 A) T, where D is the smoother's diagonal.
/// The fine modes include the ghost nodes'. With `is_adjoint`, `a` holds A^H.
template <class Device, class Scalar>
void fill_prolongator(const SplitMatrix<Scalar>& p, const SplitMatrix<Scalar>& a,
                      const Scaling<Scalar>& scaling, const Aggregates& aggregates,
                      const Modes<Scalar>& fine, const Modes<Scalar>& coarse, double step,
                      bool is_adjoint) {
  const auto& executor = a.context().template executor<Device>();
  const int width = p.shape().size();
  with_block_size(a.shape().rows, [&](auto known) {
    executor.for_each("cairn::gamg::prolongator", Offset{a.row_count()} * width,
                      SmoothedModes<Scalar, Device, decltype(known)::value>{
                          a.ref(), p.ref(), aggregates.labels.data(), fine.values.data(),
                          scaling.left.data(), static_cast<Real<Scalar>>(step), is_adjoint});
  });
  if (coarse.are_constants) return;
  const Offset owned_factors = Offset{p.columns.local_size()} * coarse.count * coarse.count;
  divide_by_factors(executor, p.owned, coarse.values.data());
  divide_by_factors(executor, p.ghost, coarse.values.data() + owned_factors);
}

}  // namespace cairn::detail
