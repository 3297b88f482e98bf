#pragma once

#include <cairn/core/options.hpp>
#include <cairn/gamg/detail/block_form.hpp>
#include <cairn/gamg/detail/prolongator.hpp>
#include <optional>

namespace cairn::detail {

/// A level during setup, in the precision of the user's matrix.
template <class Scalar>
struct SetupLevel {
  int depth;
  SplitMatrix<Scalar> matrix;
  Scaling<Scalar> scaling;
  Modes<Scalar> modes;

  GlobalIndex global_rows() const { return matrix.rows.global_size() * matrix.shape().rows; }
};

/// What leads from one level to the next.
template <class Scalar>
struct Transfer {
  SplitMatrix<Scalar> prolongator;
  SplitMatrix<Scalar> restriction;
  SetupLevel<Scalar> coarse;
  ProductPath path;
};

/// Smoothed aggregation: makes the next level from one. All calls are collective.
template <class Scalar, class Device>
struct Coarsening {
  SetupLevel<Scalar> finest(const DistCsrMatrix<Scalar, Device>& matrix) const;

  /// Nothing if no smaller level can be made. `top` bounds the scaled matrix's eigenvalues.
  std::optional<Transfer<Scalar>> coarsen(SetupLevel<Scalar>& fine, double top) const;

  Options::Gamg options;
  ProductPolicy policy;
  bool is_hermitian;
};

template <class Scalar, class Device>
SetupLevel<Scalar> Coarsening<Scalar, Device>::finest(
    const DistCsrMatrix<Scalar, Device>& matrix) const {
  const auto blocks = in_blocks<Device>(matrix.split(), matrix.block_size());
  return {0, blocks, scale_level<Device>(blocks, {}), finest_modes(matrix)};
}

template <class Scalar, class Device>
std::optional<Transfer<Scalar>> Coarsening<Scalar, Device>::coarsen(SetupLevel<Scalar>& fine,
                                                                    double top) const {
  const SplitMatrix<Scalar>& a = fine.matrix;
  const auto& executor = a.context().template executor<Device>();
  StrengthTest test{
      fine.depth == 0 ? options.relative_strength : knob("THETAC", options.relative_strength),
      options.threshold};
  if (test.threshold) *test.threshold *= std::pow(options.threshold_scale, fine.depth);
  const bool is_aggressive = fine.depth < options.aggressive_coarsening.value_or(fine.depth + 1);

  StrongGraph graph{a.rows, a.owned, a.ghost, a.halo,
                    edge_strengths<Device>(a, fine.scaling, test)};
  const Aggregates aggregates = Aggregation<Device>(graph, is_aggressive ? 2 : 1).run();
  const GlobalIndex coarse_rows = aggregates.layout.global_size() * fine.modes.count;
  if (coarse_rows == 0 || coarse_rows > 0.8 * fine.global_rows()) return std::nullopt;

  const bool smooths = options.agg_nsmooths > 0;
  const Thinning thinning{smooths ? int(fine.depth == 0 ? knob("PMAX", 16) : knob("PMAXC", 16)) : 1,
                          float(fine.depth == 0 ? knob("PTAU", 0) : knob("PTAUC", 0))};
  const auto pattern = interpolation_pattern<Device>(graph, aggregates, thinning);
  const auto modes = coarse_modes<Device>(a.rows, a.shape().rows, fine.modes, aggregates);
  const BlockShape shape{a.shape().rows, modes.count};
  const SplitMatrix<Scalar> p{a.rows, aggregates.layout,
                              with_values<Scalar>(executor, pattern.owned, shape),
                              with_values<Scalar>(executor, pattern.ghost, shape), aggregates.halo};
  fill_prolongator<Device>(p, a, fine.scaling, aggregates, pattern.slots, fine.modes, modes,
                           smooths ? knob("OMEGA", 4.0 / 3) / top : 0);

  Products<Scalar, Device> products(a.context(), policy);
  auto q = p;
  if (!is_hermitian && knob("PG", 0)) {
    auto at = products.transpose(a, true);
    StrongGraph gt{at.rows, at.owned, at.ghost, at.halo,
                   edge_strengths<Device>(at, fine.scaling, test)};
    const auto pt = interpolation_pattern<Device>(gt, aggregates, thinning);
    q = {a.rows, aggregates.layout, with_values<Scalar>(executor, pt.owned, shape),
         with_values<Scalar>(executor, pt.ghost, shape), aggregates.halo};
    fill_prolongator<Device>(q, at, fine.scaling, aggregates, pt.slots, fine.modes, modes,
                             knob("OMEGAR", 4.0 / 3) / top);
  }
  auto r = products.transpose(q, true);
  auto coarse = products.triple_product(r, a, p);
  unpark<Device>(r);
  unpark<Device>(coarse);
  const auto scaling = scale_level<Device>(coarse, coarse_mass<Device>(r, fine.scaling));
  return Transfer<Scalar>{p, r, {fine.depth + 1, coarse, scaling, modes}, products.agreed_path()};
}

#define CAIRN_DECLARE(Scalar) extern template struct Coarsening<Scalar, DefaultDevice>;
CAIRN_FOR_EACH_SCALAR(CAIRN_DECLARE)
#undef CAIRN_DECLARE

}  // namespace cairn::detail
