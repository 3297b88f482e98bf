#pragma once

#include <cairn/gamg/detail/regrouping.hpp>
#include <cairn/gamg/detail/slow_modes.hpp>
#include <cairn/gamg/detail/smoothed_aggregation.hpp>
#include <cairn/multigrid/detail/multigrid.hpp>

namespace cairn {

/// One cycle of smoothed-aggregation multigrid. It reads the -pc_gamg, -pc_mg and -mg options, and
/// the matrix's block size and coordinates or near-null space.
template <class Scalar, class Device = DefaultDevice>
class Gamg : public detail::Multigrid<Scalar, Device> {
 public:
  explicit Gamg(const DistCsrMatrix<Scalar, Device>& matrix, const Options& options = {})
      : detail::Multigrid<Scalar, Device>(
            matrix, options,
            std::make_shared<detail::Regrouping<Scalar, Device>>(
                std::make_shared<detail::SmoothedAggregation<Scalar, Device>>(
                    options.gamg, options.product_policy))) {}

  std::string description() const override {
    return "gamg (" + detail::Multigrid<Scalar, Device>::description() + ")";
  }

  // The rest is for Cairn's own use.

  bool can_adapt() const override {
    const auto& levels = this->reports();
    if (!this->may_lack_modes() || levels.size() < 3) return false;
    const int size = levels[levels[0].block_size > 1 ? 0 : 1].block_size;
    return size == 2 || size == 3;
  }

  bool adapt(const DistCsrMatrix<Scalar, Device>& matrix) override {
    if (!can_adapt()) return false;
    std::vector<DistVector<Scalar, Device>> modes;
    const auto shortage = this->context().comm().shortage_in([&] {
      modes = detail::SlowModes<Scalar, Device>(matrix, this->for_panels().value()).run();
    });
    if (shortage) modes.clear();
    return this->take_modes(matrix, modes);
  }
};

namespace detail {

/// Collective. For a GAMG inside another preconditioner. `is_hermitian` vouches for a symmetry that
/// cancellation may hide.
template <class Scalar, class Device>
void refresh_or_build(std::optional<Gamg<Scalar, Device>>& cycle,
                      const DistCsrMatrix<Scalar, Device>& matrix, const Options& options,
                      bool is_hermitian = false) {
  MatrixFacts facts = matrix.facts();
  facts.is_hermitian = facts.is_hermitian || is_hermitian;
  const auto examined = matrix.with_facts(facts);
  if (!cycle || !cycle->refresh(examined)) cycle = Gamg<Scalar, Device>(examined, options);
}

}  // namespace detail

}  // namespace cairn
