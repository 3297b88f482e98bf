#pragma once

#include <cairn/gamg/detail/scaling.hpp>
#include <cstdint>
#include <optional>

namespace cairn::detail {

/// One byte for each entry of a level's matrix. Zero marks a weak edge. Otherwise the low bits give
/// its weight beside the row's heaviest, and the top bit says that the other end finds it strong
/// too. Weights this coarse hide the rounding in which back ends differ.
struct Strength {
  static constexpr int heaviest = 127;
  static constexpr int mutual = 128;
};

struct StrengthTest {
  /// An edge is strong at this share of the heaviest in its row.
  double share;
  /// If set, PETSc's test is used instead: |a_ij| / sqrt|a_ii a_jj| must exceed this.
  std::optional<double> threshold;
};

/// How strongly a row's k-th entry couples its two nodes.
template <class Scalar, int Block>
struct EdgeWeights {
  using R = Real<Scalar>;
  SplitRef<Scalar> a;
  const Scalar* left;
  const R* inverse_root;
  bool is_scaled;

  KOKKOS_FORCEINLINE_FUNCTION int block() const { return Block > 0 ? Block : a.owned.shape.rows; }
  KOKKOS_FORCEINLINE_FUNCTION SplitRow<Scalar> row(LocalIndex i) const {
    return a.row(i, {block(), block()});
  }
  /// The unit number that makes row i's diagonal positive.
  KOKKOS_FORCEINLINE_FUNCTION Scalar sign(LocalIndex i) const {
    return Block != 1 || left[i] == Scalar{} ? Scalar{} : left[i] / magnitude(left[i]);
  }

  KOKKOS_FORCEINLINE_FUNCTION R operator()(const SplitRow<Scalar>& entries, LocalIndex i,
                                           Scalar row_sign, int k) const {
    const LocalIndex j = entries.column(k);
    // Smooth error varies little along negative couplings only.
    if (Block == 1 && !is_scaled) return j == i ? 0 : -real_part(row_sign * entries.value(k));
    R squares = 0;
    for (int r = 0; r < block(); ++r) {
      for (int c = 0; c < block(); ++c) {
        squares +=
            static_cast<R>(squared(entries.value(k, r, c) * (inverse_root[i * block() + r] *
                                                             inverse_root[j * block() + c])));
      }
    }
    return j == i ? 0 : math::sqrt(squares / block());
  }
};

template <class Device, class Scalar, int Block>
Array<std::uint8_t> classify_edges(const SplitMatrix<Scalar>& matrix,
                                   const EdgeWeights<Scalar, Block>& weight, StrengthTest test) {
  using R = Real<Scalar>;
  const auto& executor = matrix.context().template executor<Device>();
  const RowShape shape = matrix.row_shape(Block == 1 ? 4 : 1);
  const auto heaviest_edges = allocate_ghosted<R, Device>("cairn::gamg::heaviest", matrix);
  R* heaviest = heaviest_edges.data();
  // The smoother alone deals with a row whose couplings are all below this share of its diagonal.
  const R negligible = knob("NEGL", 0.02);
  for_each_row(
      executor, "cairn::gamg::heaviest_edge", matrix.row_count(), shape,
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = weight.row(i);
        const Scalar sign = weight.sign(i);
        const R top =
            lanes.template max<R>(row.length(), [&](int k) { return weight(row, i, sign, k); });
        const R root = Block == 1 && !weight.is_scaled ? weight.inverse_root[i] : 1;
        lanes.once([&] { heaviest[i] = top * root * root * row.length() > negligible ? top : 0; });
      });
  update_ghosts<Device>(matrix, heaviest_edges);

  const auto strengths =
      executor.template allocate<std::uint8_t>("cairn::gamg::strength", matrix.entries());
  std::uint8_t* strength = strengths.data();
  // The nudge keeps an edge that lies exactly at the share from depending on rounding.
  const R share = test.share * (1 - 1e-5);
  const R pshare = knob("PSHARE", test.share) * (1 - 1e-5);
  const bool has_threshold = test.threshold.has_value();
  const R threshold = test.threshold.value_or(0);
  for_each_row(
      executor, "cairn::gamg::strength", matrix.row_count(), shape,
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = weight.row(i);
        const Scalar sign = weight.sign(i);
        const R own = heaviest[i];
        const R to_byte = own > 0 ? (Strength::heaviest - 1) / own : 0;
        lanes.for_each(row.length(), [&](int k) {
          const R value = weight(row, i, sign, k);
          const R other = heaviest[row.column(k)];
          const bool is_strong = own > 0 && row.column(k) != i &&
                                 (has_threshold ? value > threshold : value > pshare * own);
          const bool is_mutual = other > 0 && (has_threshold || value > share * larger(own, other));
          const int byte = 1 + static_cast<int>(larger<R>(value, 0) * to_byte + R(0.37));
          strength[row.begin() + k] =
              static_cast<std::uint8_t>(is_strong ? byte + (is_mutual ? Strength::mutual : 0) : 0);
        });
      });
  return strengths;
}

/// Collective.
template <class Device, class Scalar>
Array<std::uint8_t> edge_strengths(const SplitMatrix<Scalar>& matrix,
                                   const Scaling<Scalar>& scaling, StrengthTest test) {
  Array<std::uint8_t> strengths;
  with_block_size(matrix.shape().rows, [&](auto known) {
    const EdgeWeights<Scalar, decltype(known)::value> weights{
        matrix.ref(), scaling.left.data(), scaling.inverse_root.data(), test.threshold.has_value()};
    strengths = classify_edges<Device>(matrix, weights, test);
  });
  return strengths;
}

}  // namespace cairn::detail
