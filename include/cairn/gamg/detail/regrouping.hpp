#pragma once

#include <cairn/gamg/detail/fibres.hpp>
#include <cairn/gamg/detail/hidden_nodes.hpp>
#include <cairn/gamg/detail/node_basis.hpp>
#include <cairn/multigrid/detail/coarsener.hpp>

namespace cairn::detail {

/// Another Coarsener, behind steps that keep every unknown. One gathers a scalar matrix's rows into
/// the nodes that it shows, and one a thin wall's nodes into fibres. Unknowns that a group lacks
/// get rows of zeros, which the cycle ignores.
template <class Scalar, class Device>
class Regrouping : public Coarsener<Scalar> {
 public:
  explicit Regrouping(std::shared_ptr<const Coarsener<Scalar>> next) : next_(std::move(next)) {}

  bool only_regroups(const Level<Scalar>& level, std::any& state) const override {
    if (!state.has_value()) {
      if (auto found = find_groups(level)) state = *found;
    }
    return state.type() == typeid(Grouping);
  }

  std::optional<Transfer<Scalar>> build(Level<Scalar>& level, std::any& state) const override;
  void refresh(Transfer<Scalar>& transfer, Level<Scalar>& level,
               const std::any& state) const override;
  /// What has left a GPU is too small to gain.
  std::shared_ptr<const Coarsener<Scalar>> on_host() const override { return next_->on_host(); }

  static SplitMatrix<Scalar> prolongator(const Level<Scalar>& level, const Grouping& groups);
  static Modes<Scalar> modes_by_group(const Level<Scalar>& level, const Grouping& groups);

 private:
  static Transfer<Scalar> regroup(Level<Scalar>& level, const Grouping& groups);

  static std::optional<Grouping> find_groups(const Level<Scalar>& level) {
    if (level.depth == 0 && level.block_size() == 1)
      return NodeFinder<Scalar, Device>(level.matrix).run(level.modes.count);
    const bool is_solid = level.is_hermitian && level.block_size() > 1 && level.block_size() <= 3;
    if (level.lineage.coarsenings == 0 && is_solid) return FibreFinder<Scalar, Device>(level).run();
    return std::nullopt;
  }

  std::shared_ptr<const Coarsener<Scalar>> next_;
};

template <class Scalar, class Device>
std::optional<Transfer<Scalar>> Regrouping<Scalar, Device>::build(Level<Scalar>& level,
                                                                  std::any& state) const {
  const auto* groups = std::any_cast<Grouping>(&state);
  if (groups == nullptr) return next_->build(level, state);
  return regroup(level, *groups);
}

template <class Scalar, class Device>
void Regrouping<Scalar, Device>::refresh(Transfer<Scalar>& transfer, Level<Scalar>& level,
                                         const std::any& state) const {
  const auto* groups = std::any_cast<Grouping>(&state);
  if (groups == nullptr) return next_->refresh(transfer, level, state);
  transfer.coarse_matrix.owned = {};  // makes room
  transfer = regroup(level, *groups);
}

template <class Scalar, class Device>
Transfer<Scalar> Regrouping<Scalar, Device>::regroup(Level<Scalar>& level, const Grouping& groups) {
  level.adjoint.reset();
  const SplitMatrix<Scalar> p = prolongator(level, groups);
  const auto r = Products<Scalar, Device>(p.context(), ProductPolicy::automatic).transpose(p, true);
  Transfer<Scalar> transfer{p, r, in_groups<Device>(level.matrix, groups),
                            modes_by_group(level, groups), ProductPath::device};
  transfer.is_thin = level.block_size() > 1;
  if (transfer.is_thin) uncouple_nodes<Device>(transfer);
  return transfer;
}

template <class Scalar, class Device>
SplitMatrix<Scalar> Regrouping<Scalar, Device>::prolongator(const Level<Scalar>& level,
                                                            const Grouping& groups) {
  const Layout& rows = level.matrix.rows;
  const auto& executor = rows.context().template executor<Device>();
  const LocalIndex count = rows.local_size();
  const int size = groups.size;
  const int block = level.block_size();
  const int width = block * size;
  const Layout columns = groups.layout.on(rows.context());
  const Split<Graph> pattern{graph_with_lengths(
                                 executor, "cairn::gamg::regroup", count, columns.local_size(),
                                 CAIRN_LAMBDA(LocalIndex) { return 1; }),
                             {count, 0, {}, {}}};
  const auto blocks = with_values<Scalar>(executor, pattern, {block, width});
  Ptr<const LocalIndex> place = groups.places.ptr();
  Ptr<LocalIndex> column = blocks.owned.columns.ptr();
  Ptr<Scalar> value = blocks.owned.values.ptr();
  executor.for_each(
      "cairn::gamg::regroup", Offset{count} * block, CAIRN_LAMBDA(Offset unknown) {
        const Offset i = unknown / block;
        const auto component = static_cast<int>(unknown % block);
        if (component == 0) column[i] = place[i] / size;
        for (int c = 0; c < width; ++c)
          value[unknown * width + c] = c == place[i] % size * block + component ? 1 : 0;
      });
  return {blocks, rows, columns, std::make_shared<HaloPlan>(columns, std::vector<GlobalIndex>{})};
}

template <class Scalar, class Device>
Modes<Scalar> Regrouping<Scalar, Device>::modes_by_group(const Level<Scalar>& level,
                                                         const Grouping& groups) {
  const int count = level.modes.count;
  if (level.block_size() == 1 && count < groups.size) return {groups.size, true, {}};
  const auto& executor = level.matrix.context().template executor<Device>();
  const Offset each = Offset{level.block_size()} * count;
  const auto values = executor.filled("cairn::multigrid::modes",
                                      each * groups.size * groups.layout.local_size(), Scalar{});
  Ptr<const LocalIndex> place = groups.places.ptr();
  Ptr<const Scalar> from = level.modes.values.ptr();
  Ptr<Scalar> to = values.ptr();
  executor.for_each(
      "cairn::gamg::regroup_modes", groups.places.size() * each, CAIRN_LAMBDA(Offset e) {
        const Offset k = e % each;
        to[place[e / each] * each + k] =
            from != nullptr ? from[e] : Scalar(k / count == k % count ? 1 : 0);
      });
  return {count, false, values};
}

CAIRN_EXTERN(Regrouping, DefaultDevice)

}  // namespace cairn::detail
