#pragma once

#include <cairn/gamg/detail/tentative.hpp>
#include <cairn/gamg/detail/triangular_factor.hpp>
#include <cairn/gamg/detail/truncation.hpp>

namespace cairn::detail {

/// Element (r, m) of all blocks in a node's row of (I - step D^-1 A) B, by aggregate.
///
/// An edge to an aggregate that the row leaves out counts toward the node's own, so that P still
/// reproduces the modes.
template <class Scalar, class Device, int Block>
struct SmoothedModes {
  SplitRef<Scalar> a;
  SplitRef<Scalar> p;
  Ptr<const LocalIndex> label;
  Ptr<const Scalar> modes;  // null for the constants
  Ptr<const Scalar> left;
  Real<Scalar> step;
  bool is_adjoint;

  /// The rows of a node that share the reads of its edges and of the modes.
  static constexpr int strip = 3;
  static constexpr int rows_on_gpu = Block > 0 && Block % strip == 0 ? strip : 1;

  /// On a GPU: one mode in `rows_on_gpu` rows, with the sums in registers.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Offset item) const {
    using Column = Sums<Scalar, rows_on_gpu>;
    const int count = p.owned.shape.columns;
    const Offset piece = count == 1 ? item : item / count;
    const Offset unknown = piece * rows_on_gpu;
    const auto i = static_cast<LocalIndex>(unknown / block());
    const Element top{i, static_cast<int>(unknown % block()),
                      static_cast<int>(item - piece * count)};
    const auto out = p.row(i, {block(), count});
    LocalIndex sources[most_sources];
    for (int s = 0; s < most_sources; ++s) sources[s] = s < out.length() ? out.column(s) : -2;
    Column sums[most_sources];
    Column total;
    for_each_part<rows_on_gpu>(top, [&](LocalIndex aggregate, const Column& part) {
      if (aggregate >= 0) total += part;
      for (int s = 0; s < most_sources; ++s) {
        if (sources[s] == aggregate) sums[s] += part;
      }
    });
    CAIRN_UNROLL
    for (int r = 0; r < rows_on_gpu; ++r) {
      Scalar parts[most_sources];
      for (int s = 0; s < most_sources; ++s) parts[s] = sums[s][r];
      write({i, top.r + r, top.m}, out, parts, total[r]);
    }
  }

  /// On a CPU: some nodes. `slots` gives the sum that each aggregate, or none, adds to.
  [[gnu::noinline, gnu::flatten]] KOKKOS_FUNCTION void operator()(LocalIndex first, LocalIndex last,
                                                                  Ptr<std::int8_t> slots) const {
    const SmoothedModes own = *this;
    const int count = p.owned.shape.columns;
    Ptr<std::int8_t> place = slots + 1;
    place[-1] = unaggregated;
    // By place: one for its own sum, and one for the total, which comes last.
    Real<Scalar> shares[unaggregated + 1][left_out + 1] = {};
    for (int s = 0; s <= left_out; ++s) shares[s][s] = shares[s][left_out] = 1;
    for (LocalIndex i = first; i < last; ++i) {
      const auto out = own.p.row(i, {block(), count});
      for (int s = 0; s < out.length(); ++s) place[out.column(s)] = static_cast<std::int8_t>(s);
      const bool is_solid = block() % strip == 0 && count == rigid_motions && modes != nullptr;
      for (int r = 0; r < (is_solid ? block() : 0); r += strip) own.by_strips(i, r, out, place);
      for (int r = 0; r < (is_solid ? 0 : block()); ++r) {
        for (int m = 0; m < count; ++m) {
          // Sums that a variable indexed would lie in memory, and each addition wait for the last.
          Scalar sums[left_out + 1] = {};
          own.template for_each_part<1>({i, r, m}, [&](LocalIndex aggregate, const auto& part) {
            const auto& share = shares[place[aggregate]];
            CAIRN_UNROLL_ON_CPU
            for (int s = 0; s <= left_out; ++s) sums[s] += share[s] * part[0];
          });
          Scalar all[left_out];  // a copy that write() may index
          for (int s = 0; s < left_out; ++s) all[s] = sums[s];
          on_row(out, [&] { own.write({i, r, m}, out, all, sums[left_out]); });
        }
      }
      for (int s = 0; s < out.length(); ++s) place[out.column(s)] = left_out;
    }
  }

  static constexpr std::int8_t left_out = most_sources;
  static constexpr std::int8_t unaggregated = most_sources + 1;

 private:
  struct Element {
    LocalIndex node;
    int r;
    int m;
  };

  KOKKOS_FORCEINLINE_FUNCTION int block() const { return Block > 0 ? Block : a.owned.shape.rows; }

  static constexpr int rigid_motions = 6;

  /// On a CPU: all elements in a strip of rows from `first` on, in one pass over the node's edges.
  KOKKOS_FORCEINLINE_FUNCTION void by_strips(LocalIndex i, int first, const SplitRow<Scalar>& out,
                                             Ptr<const std::int8_t> place) const {
    const int size = block();
    Scalar sums[unaggregated + 1][strip][rigid_motions] = {};
    const auto row = a.row(i, {size, size});
    for (int k = 0; k < row.length(); ++k) {
      const LocalIndex j = row.column(k);
      Ptr<const Scalar> mode = modes + Offset{j} * size * rigid_motions;
      auto& sum = sums[place[label[j]]];
      for (int r = 0; r < strip; ++r) {
        Ptr<const Scalar> value = ptr_to(&row.value(k, first + r, 0), size);
        Scalar product[rigid_motions] = {};
        CAIRN_UNROLL_ON_CPU
        for (int c = 0; c < size; ++c) {
          for (int m = 0; m < rigid_motions; ++m)
            product[m] += value[c] * mode[c * rigid_motions + m];
        }
        for (int m = 0; m < rigid_motions; ++m) sum[r][m] += product[m];
      }
    }
    for_each_element({strip, rigid_motions}, [&](int r, int m) {
      Scalar parts[left_out];
      Scalar total = sums[left_out][r][m];
      for (int s = 0; s < left_out; ++s) total += parts[s] = sums[s][r][m];
      write({i, first + r, m}, out, parts, total);
    });
  }

  /// Calls use(aggregate, part) with each edge's part of `Rows` elements of A B, from `top` down.
  template <int Rows, class Use>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_part(Element top, const Use& use) const {
    struct Part {
      LocalIndex label;
      Sums<Scalar, Rows> values;
    };
    const int count = p.owned.shape.columns;
    const auto row = a.row(top.node, {block(), block()});
    const auto load = [&](int k) {
      const LocalIndex j = row.column(k);
      Part part{label[j], {}};
      if (modes == nullptr) {
        for (int r = 0; r < Rows; ++r) part.values[r] = row.value(k, top.r + r, top.m);
        return part;
      }
      Ptr<const Scalar> mode = modes + Offset{j} * block() * count + top.m;
      for (int c = 0; c < block(); ++c) {
        for (int r = 0; r < Rows; ++r)
          part.values[r] += row.value(k, top.r + r, c) * mode[Offset{c} * count];
      }
      return part;
    };
    constexpr int group = Block == 1 ? loads_in_flight : Rows == 1 ? 2 : 1;
    const auto all = [&] {
      load_and_use<Device, group>(0, 1, row.length(), load,
                                  [&](int, const Part& part) { use(part.label, part.values); });
    };
    takes_shortcut(modes == nullptr) ? on_row(row, all) : all();
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(Element e, const SplitRow<Scalar>& out,
                                         Ptr<const Scalar> sums, Scalar total) const {
    const LocalIndex own = label[e.node];
    const Offset unknown = Offset{e.node} * block() + e.r;
    const Scalar damping =
        step * (is_adjoint ? conjugate(left[unknown]) : left[unknown]) * magnitude(left[unknown]);
    int own_place = -1;
    for (int s = 0; s < (is_gpu<Device> ? most_sources : out.length()); ++s) {
      if (s >= out.length()) continue;
      const bool is_own = out.column(s) == own;
      own_place += (s + 1) * is_own;
      total -= static_cast<Real<Scalar>>(!is_own) * sums[s];
      out.value(s, e.r, e.m) = -damping * sums[s];
    }
    const Scalar mode = modes != nullptr ? modes[unknown * p.owned.shape.columns + e.m]
                                         : Scalar(e.r == e.m ? 1 : 0);
    if (own_place >= 0) out.value(own_place, e.r, e.m) = mode - damping * total;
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
  with_block_size(a.shape().rows, [&](auto known) {
    const char* label = "cairn::gamg::prolongator";
    const SmoothedModes<Scalar, Device, decltype(known)::value> kernel{
        a.ref(),
        p.ref(),
        aggregates.labels.ptr(),
        fine.values.ptr(),
        scaling.left.ptr(),
        static_cast<Real<Scalar>>(step),
        is_adjoint};
    if constexpr (is_gpu<Device>) {
      executor.for_each(label, Offset{a.row_count()} * p.shape().size() / kernel.rows_on_gpu,
                        kernel);
    } else {
      for_each_share_with_slots(executor, label, a.row_count(), Offset{p.column_count()} + 1,
                                static_cast<double>(a.entries()), kernel.left_out, kernel);
    }
  });
  if (coarse.are_constants) return;
  const Offset owned_factors = Offset{p.columns.local_size()} * coarse.count * coarse.count;
  divide_by_factors(executor, p.owned, coarse.values.ptr());
  divide_by_factors(executor, p.ghost, coarse.values.ptr() + owned_factors);
}

}  // namespace cairn::detail
