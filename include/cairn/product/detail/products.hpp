#pragma once

#include <algorithm>
#include <cairn/device/detail/workspace.hpp>
#include <cairn/product/detail/boundary_rows.hpp>
#include <cairn/product/detail/local_triple_product.hpp>
#include <cairn/product/detail/merged_triple_product.hpp>
#include <cairn/product/detail/planned_triple_product.hpp>
#include <cairn/sparse/detail/transpose.hpp>

namespace cairn::detail {

struct ProductPlan {
  bool was_tried = false;
  std::optional<TripleProductPlan> steps;
};

/// Where a triple product keeps what makes the next one quicker, if it fits. Null for nowhere.
template <class Scalar>
struct ProductMemory {
  /// For blocks, whose arithmetic outweighs the search for their places.
  std::optional<Blocks<Scalar>>* ap_pattern = nullptr;
  /// For scalars.
  ProductPlan* plan = nullptr;
};

/// Distributed products of block matrices, for one policy.
///
/// Each call is collective, and belongs inside Communicator::collectively(). It first exchanges the
/// rows on rank boundaries; what remains is local, so each rank chooses its own path. Operands may
/// lie on the host, and a result that was computed there is left there.
template <class Scalar, class Device>
class Products {
 public:
  using Matrix = SplitMatrix<Scalar>;

  Products(const Context& context, ProductPolicy policy)
      : context_(context), placement_(context, policy) {}

  /// A result is refused, on the host too, if it exceeds the device's room plus the bytes that the
  /// caller promises here to free before it brings the result back.
  void add_spare_bytes(std::int64_t bytes) { spare_bytes_ += bytes; }

  /// For a caller who knows that the factors have the patterns that an old result was made from.
  void trust_old_patterns() { checks_old_patterns_ = false; }

  /// With `old`, a result takes its pattern and its memory. A transpose trusts that they fit,
  /// and can keep a `map` for the next call.
  Matrix transpose(const Matrix& a, bool conjugates, const Matrix* old = nullptr,
                   EntryMap* map = nullptr);
  Matrix multiply(const Matrix& a, const Matrix& b, const Matrix* old = nullptr);
  /// `q_ghost` may be given if R is the adjoint of a Q on P's pattern, and is Q's ghost block. Less
  /// then has to travel. With `memory` the patterns must stay.
  Matrix triple_product(const Matrix& r, const Matrix& a, const Matrix& p,
                        const Csr<Scalar>* q_ghost = nullptr, const Matrix* old = nullptr,
                        ProductMemory<Scalar> memory = {});

  /// The costliest path that any rank has taken.
  ProductPath agreed_path() const {
    return static_cast<ProductPath>(
        context_.comm().max(static_cast<std::int64_t>(placement_.path())));
  }

 private:
  using Ghosts = std::vector<GlobalIndex>;

  using Factors = TripleFactors<Scalar>;

  GhostedBlocks<Scalar> fetch_partial_sums(const Csr<Scalar>& q_ghost, const Matrix& a,
                                           const Matrix& p, const GhostedBlocks<Scalar>& fetched_p,
                                           const Ghosts& ghosts);
  template <class AnySite>
  Blocks<Scalar> local_triple_product(const AnySite& site, const Factors& factors,
                                      const Matrix* old = nullptr,
                                      ProductMemory<Scalar> memory = {});
  std::optional<Blocks<Scalar>> scalar_triple_product(const Executor<Device>& executor,
                                                      const Factors& factors, const Matrix* old,
                                                      ProductPlan* plan);
  void require_room(const CountedBlocks& counted, BlockShape shape) const;
  static void use_old_ghosts(Ghosts& ghosts, const Matrix* old);

  /// Runs refill(blocks) on the old result's blocks at `site`, and brings the values home.
  template <class AnySite, class Refill>
  Blocks<Scalar> refilled(const AnySite& site, const Matrix& old, const Refill& refill) const {
    const Blocks<Scalar> blocks = bring(site, old);
    refill(blocks);
    copy_values(context_.executor<Device>(), site.executor(), old, blocks);
    return old;
  }

  Context context_;
  Placement<Scalar, Device> placement_;
  std::int64_t spare_bytes_ = 0;
  bool checks_old_patterns_ = true;
};

template <class Scalar, class Device>
SplitMatrix<Scalar> Products<Scalar, Device>::transpose(const Matrix& a, bool conjugates,
                                                        const Matrix* old, EntryMap* map) {
  const BlockShape shape{a.shape().columns, a.shape().rows};
  const Flip flip = conjugates ? Flip::adjoint : Flip::transpose;
  auto pieces = trade_rows(
      placement_, a.halo->owners, a.halo->readers, a.rows, shape, {}, [&](const auto& site) {
        return Blocks<Scalar>{transposed(site.executor(), site.bring(a.ghost), flip), {}};
      });
  const Blocks<Scalar> blocks = placement_.run([&](const auto& site) {
    const auto& executor = site.executor();
    const auto source = site.bring(a.owned);
    Blocks<Scalar> result;
    if (site.is_host || (old == nullptr && map == nullptr)) {
      result.owned = transposed(executor, source, flip);
    } else {
      result.owned = old != nullptr
                         ? old->owned
                         : with_values<Scalar>(executor, transpose_graph(executor, source), shape);
      look_up_again(executor, source, flip, result.owned, map);
    }
    result.ghost =
        collect_pieces(executor, site.bring(pieces.ghost), a.halo->shared, a.columns.local_size());
    return made_at(site, result);
  });
  return make_split_matrix<Scalar>(a.columns, a.rows, {blocks, std::move(pieces.ghosts)});
}

template <class Scalar, class Device>
SplitMatrix<Scalar> Products<Scalar, Device>::multiply(const Matrix& a, const Matrix& b,
                                                       const Matrix* old) {
  const auto fetched = fetch_rows(placement_, b, *a.halo);
  Ghosts ghosts = b.halo->ghosts;
  unite(ghosts, fetched.ghosts);
  use_old_ghosts(ghosts, old);

  const Blocks<Scalar> blocks = placement_.run([&](const auto& site) {
    const auto left = bring(site, a);
    const auto right = right_factor(site, b, fetched, ghosts);
    const SplitSpgemm product(site.executor(), left, right, {0, a.row_count()});
    if (old != nullptr) {
      return refilled(site, *old, [&](const Blocks<Scalar>& result) {
        product.fill_values(result, 0, checks_old_patterns_);
      });
    }
    const CountedBlocks counted = product.counted();
    require_room(counted, product.shape());
    return made_at(site, product.values(product.pattern(counted)));
  });
  return old != nullptr ? *old
                        : make_split_matrix<Scalar>(a.rows, b.columns, {blocks, std::move(ghosts)});
}

// R's ghost columns call for rows of A P from other ranks. With Q at hand, those ranks multiply
// them by their part of R, and send only the sum for each coarse row.
template <class Scalar, class Device>
SplitMatrix<Scalar> Products<Scalar, Device>::triple_product(const Matrix& r, const Matrix& a,
                                                             const Matrix& p,
                                                             const Csr<Scalar>* q_ghost,
                                                             const Matrix* old,
                                                             ProductMemory<Scalar> memory) {
  const auto fetched_p = fetch_rows(placement_, p, *a.halo);
  Ghosts ghosts = p.halo->ghosts;
  unite(ghosts, fetched_p.ghosts);

  // The local product takes far rows in the shape of A P's, into which a sum must be cut.
  const bool gets_sums = q_ghost != nullptr && r.shape().rows % r.shape().columns == 0;
  const auto far_rows = gets_sums ? fetch_partial_sums(*q_ghost, a, p, fetched_p, ghosts)
                                  : fetch_rows_of_ap(placement_, a, p, *r.halo, fetched_p, ghosts);
  unite(ghosts, far_rows.ghosts);
  use_old_ghosts(ghosts, old);

  const Blocks<Scalar> blocks = placement_.run([&](const auto& site) {
    const Blocks<Scalar> left{site.bring(r.owned),
                              gets_sums ? summing_matrix<Scalar>(site.executor(), p.halo->shared,
                                                                 r.row_count(), r.shape())
                                        : site.bring(r.ghost)};
    return local_triple_product(site,
                                {left, bring(site, a), right_factor(site, p, fetched_p, ghosts),
                                 bring(site, far_rows, ghosts)},
                                old, memory);
  });
  return old != nullptr ? *old
                        : make_split_matrix<Scalar>(r.rows, p.columns, {blocks, std::move(ghosts)});
}

template <class Scalar, class Device>
template <class AnySite>
Blocks<Scalar> Products<Scalar, Device>::local_triple_product(const AnySite& site,
                                                              const Factors& factors,
                                                              const Matrix* old,
                                                              ProductMemory<Scalar> memory) {
  const auto& [r, a, p, far_rows] = factors;
  if constexpr (!AnySite::is_host) {
    const bool is_scalar = r.owned.shape.size() * p.local.owned.shape.size() == 1;
    if (is_scalar && (old == nullptr || !checks_old_patterns_)) {
      if (const auto quick = scalar_triple_product(site.executor(), factors, old, memory.plan))
        return *quick;
    }
  }
  const LocalIndex most_batches = placement_.policy() == ProductPolicy::automatic
                                      ? most_useful_batches
                                      : std::numeric_limits<LocalIndex>::max();
  LocalTripleProduct product(site.executor(), r, a, p, far_rows, most_batches);
  if (memory.ap_pattern != nullptr && !site.is_host) product.keep_pattern_in(*memory.ap_pattern);
  Blocks<Scalar> result;
  if (old != nullptr) {
    result = refilled(site, *old, [&](const Blocks<Scalar>& kept) {
      product.refill(kept, checks_old_patterns_);
    });
  } else {
    const CountedBlocks counted = product.count();
    if (site.is_host) require_room(counted, product.shape());
    result = made_at(site, product.fill(counted));
  }
  if (product.used_batches()) placement_.note_batches();
  return result;
}

// By the plan, or else merged. Returns nothing if only the counted product can do it.
template <class Scalar, class Device>
std::optional<Blocks<Scalar>> Products<Scalar, Device>::scalar_triple_product(
    const Executor<Device>& executor, const Factors& factors, const Matrix* old,
    ProductPlan* plan) {
  const auto& [r, a, p, far_rows] = factors;
  std::optional<Blocks<Scalar>> result;
  try {
    if (plan != nullptr && plan->steps && old != nullptr) {
      follow_plan(executor, *plan->steps, factors, *old);
      return *old;
    }
    result = merged_triple_product(executor, r, a, p, far_rows, old);
    if (result && plan != nullptr && !std::exchange(plan->was_tried, true))
      plan->steps = plan_triple_product(executor, factors, *result);
  } catch (const OutOfMemory&) {
    if (plan != nullptr) plan->steps.reset();
  }
  return result;
}

// Returns a row for each of p.halo->shared, in strips.
template <class Scalar, class Device>
GhostedBlocks<Scalar> Products<Scalar, Device>::fetch_partial_sums(
    const Csr<Scalar>& q_ghost, const Matrix& a, const Matrix& p,
    const GhostedBlocks<Scalar>& fetched_p, const Ghosts& ghosts) {
  const int height = p.shape().rows;
  const HaloPlan strips(*p.halo, q_ghost.shape.columns / height);
  return trade_rows(
      placement_, strips.owners, strips.readers, p.columns, p.shape(), ghosts,
      [&](const auto& site) {
        const auto& executor = site.executor();
        const auto q = site.bring(q_ghost);
        const auto boundary = nonempty_rows(executor, q);
        const Blocks<Scalar> left{
            transposed(executor, select_rows(executor, q, boundary), Flip::adjoint), {}};
        return local_triple_product(site, {left,
                                           select_rows(executor, bring(site, a), boundary),
                                           right_factor(site, p, fetched_p, ghosts),
                                           {}})
            .map([&](const Csr<Scalar>& sums) { return in_strips(executor, sums, height); });
      });
}

template <class Scalar, class Device>
void Products<Scalar, Device>::require_room(const CountedBlocks& counted, BlockShape shape) const {
  const std::int64_t bytes = bytes_for<Scalar>(counted, shape);
  const std::int64_t room = Workspace(context_).room<Device>();
  if (bytes - spare_bytes_ <= room) return;
  context_.memory().refuse(
      text("a product of ", counted.owned.entries + counted.ghost.entries, " entries"), bytes,
      room);
}

template <class Scalar, class Device>
void Products<Scalar, Device>::use_old_ghosts(Ghosts& ghosts, const Matrix* old) {
  if (old == nullptr) return;
  const Ghosts& kept = old->halo->ghosts;
  if (!std::ranges::includes(kept, ghosts)) {
    throw Error(outside_old_pattern);
  }
  ghosts = kept;
}

CAIRN_EXTERN(Products, DefaultDevice)

}  // namespace cairn::detail
