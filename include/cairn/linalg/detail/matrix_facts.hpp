#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/device/detail/sums.hpp>
#include <cairn/linalg/detail/split_matrix.hpp>
#include <cairn/sparse/detail/diagonal.hpp>
#include <cstring>

namespace cairn::detail {

/// What a solver needs to know about a square matrix to choose its methods. Equal on all ranks.
struct MatrixFacts {
  bool is_hermitian = false;
  bool is_finite = true;
  /// Rows with entries but none on the diagonal.
  GlobalIndex zero_diagonals = 0;
  /// Rows that all but fix their own unknown, such as identity and penalty rows.
  GlobalIndex decoupled_rows = 0;
  /// The mean of |row sum| / |diagonal|, each at most one. Small if constants are nearly null.
  double row_sum_share = 0;
  /// The mean number of stored entries in a row.
  double row_length = 0;
  /// The share of the entries that are stored zeros.
  double zero_share = 0;
  /// The norm of the rows' sums of magnitudes, as they are and divided by the diagonal.
  double row_size = 0;
  double scaled_row_size = 0;
  /// Differs between patterns, all but certainly.
  double pattern = 0;
  /// Whether the diagonal is about as large as the rest of its row, or larger.
  bool is_dominant = true;
  /// Whether it is nearly triangular and far from diagonally dominant, as upwind elements make it
  /// when numbered along the flow. ILU is then close to exact, and Jacobi's method diverges.
  bool is_one_way = false;
  /// Whether it is far from diagonally dominant, with a wind that enters by the boundary. The wind
  /// then carries errors out, and needs no coarse level to.
  bool has_inflow = false;
  /// Whether most rows have no diagonal entry, which no smoother can do without.
  bool lacks_diagonal = false;
  /// Whether a part of the diagonal is zero or, in a Hermitian matrix, negative, as constraints
  /// make it.
  bool is_saddle_point = false;
  /// Whether a part of it is negative. Without symmetry, that may only be the sign of some
  /// equations.
  bool has_mixed_signs = false;
  /// Whether most rows sum to less than zero, as in Helmholtz's equation.
  bool has_negative_mass = false;
  /// Whether it is also complex and not Hermitian, as absorbing walls make it.
  bool has_damped_waves = false;
  /// Whether it is Hermitian and each row sums to a fair share of its diagonal, as in a short time
  /// step. Smooth errors then need no coarse level.
  bool has_dominant_mass = false;
};

template <class Scalar>
struct Examination {
  MatrixFacts facts;
  /// 1 / a_ii. Where the diagonal is zero, the row's largest magnitude takes its place.
  Array<Scalar> inverse_diagonal;
  /// A flag for each row; empty if no rank has such rows.
  Array<char> is_decoupled;
};

/// Two pseudo-random numbers for a row, divided by the root of its diagonal.
struct alignas(16) Probe {
  double x;
  double y;
};

/// Collective. Sets MatrixFacts::is_one_way and has_inflow.
template <class Device, class Scalar>
void examine_wind(const SplitMatrix<Scalar>& matrix, Examination<Scalar>& rows) {
  using Parts = Sums<double, 3>;
  using Tally = Sums<double, 4>;
  const SplitRef<Scalar> a = matrix.ref();
  const auto fixed = with_ghost_values<Device, Scalar, char>(matrix, rows.is_decoupled.ptr());
  const auto& executor = matrix.context().template executor<Device>();
  Ptr<const char> is_fixed = fixed.ptr();
  Ptr<const Scalar> inverse = rows.inverse_diagonal.ptr();
  const auto [lower, upper, inflow, inflow_squared] =
      sum_over_ranks(
          matrix.comm(),
          sum_over_rows<Tally>(
              executor, "cairn::examine::flow", matrix.row_count(), matrix.row_shape(),
              CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
                const auto row = a.row(i, {});
                const Parts sums = lanes.template sum<Parts, 4>(row.length(), [&](int k) {
                  const LocalIndex j = row.column(k);
                  const double weight = k < row.owned.length && row.value(k) != Scalar{} ? 1 : 0;
                  return Parts{{j < i ? weight : 0, j > i ? weight : 0,
                                is_fixed[j] != 0 ? 0.0 : real_part(row.value(k) * inverse[i])}};
                });
                const double loss = smaller(1.0, larger(0.0, sums[2]));
                return Tally{{sums[0], sums[1], loss, loss * loss}};
              }))
          .value;
  rows.facts.is_one_way = std::abs(lower - upper) > one_way_share * (lower + upper);
  rows.facts.has_inflow =
      inflow_squared > least_inflow_strength * inflow &&
      inflow > least_mean_inflow * static_cast<double>(matrix.rows.global_size());
}

/// Collective. Symmetry is probed, with no transpose: x^T B y equals y^T conj(B) x for all x and y
/// only if B is Hermitian. Here B is A scaled to a unit diagonal.
template <class Device, class Scalar>
Examination<Scalar> examine(const SplitMatrix<Scalar>& matrix) {
  using Number = Wide<Scalar>;
  const auto& executor = matrix.context().template executor<Device>();
  const SplitRef<Scalar> a = matrix.ref();
  const LocalIndex rows = matrix.row_count();
  const GlobalIndex first_row = matrix.rows.begin();

  Examination<Scalar> result{{},
                             executor.template allocate<Scalar>("cairn::inverse_diagonal", rows),
                             executor.template allocate<char>("cairn::decoupled_rows", rows)};
  const auto probes = executor.template allocate<Probe>("cairn::probes", matrix.column_count());
  Ptr<Scalar> inverse = result.inverse_diagonal.ptr();
  Ptr<char> is_decoupled = result.is_decoupled.ptr();
  Ptr<Probe> probe = probes.ptr();
  extract_diagonal(executor, matrix.owned, inverse);
  const auto zero_diagonals = executor.template sum<double>(
      "cairn::examine::diagonal", rows, CAIRN_LAMBDA(LocalIndex i, double& count) {
        Scalar diagonal = inverse[i];
        is_decoupled[i] = diagonal != Scalar{} ? 1 : 0;
        if (diagonal == Scalar{}) {
          const auto row = a.row(i, {});
          Real<Scalar> top = 0;
          for (int k = 0; k < row.length(); ++k) top = larger(top, magnitude(row.value(k)));
          count += top > 0 ? 1 : 0;
          diagonal = top > 0 ? top : 1;
        }
        inverse[i] = Scalar(1) / diagonal;
        const double scale = 1 / math::sqrt(static_cast<double>(magnitude(diagonal)));
        probe[i] = {scale * noise(first_row + i, 0), scale * noise(first_row + i, 1)};
      });
  HaloExchange<Probe, Device>(matrix.context(), *matrix.halo).update_ghosts(probe, rows);

  enum Total {
    asymmetry,
    terms_squared,
    decoupled,
    row_sum_share,
    pattern,
    not_finite,
    zeros,
    row_size,
    scaled_row_size,
    negative_sums,
    negative_diagonals,
    light_rows,
    total_count
  };
  using Totals = Sums<Number, total_count>;
  auto totals = sum_over_rows<Totals>(
      executor, "cairn::examine::rows", rows, matrix.row_shape(),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = a.row(i, {});
        const Probe own = probe[i];
        const std::uint32_t salt = hash(first_row + i, 3);
        using Parts = Sums<Number, 6>;
        const auto term = [&](int k) {
          const LocalIndex j = row.column(k);
          const std::uint32_t stirred = (j ^ salt) * 0x9e3779b1U;
          const auto mark = static_cast<std::int32_t>(stirred ^ stirred >> 15);
          const Number value(row.value(k));
          const Number forward = value * (own.x * probe[j].y);
          return Parts{{forward - conjugate(value) * (own.y * probe[j].x), squared(forward),
                        magnitude(value), value, static_cast<double>(mark),
                        value == Number{} ? 1.0 : 0.0}};
        };
        const auto sums =
            on_row(row, [&] { return lanes.template sum<Parts, 4>(row.length(), term); });
        const double weight = magnitude(inverse[i]);
        const double row_sum = real_part(sums[3] * Number(inverse[i]));
        double is_alone = 0;
        lanes.once([&] {
          if (!(real_part(sums[2]) * weight < 1 + decoupled_share)) is_decoupled[i] = 0;
          is_alone = is_decoupled[i];
        });
        return Totals{{sums[0], sums[1], is_alone,
                       is_alone > 0 ? 0 : smaller(1.0, magnitude(sums[3]) * weight), sums[4],
                       is_finite(sums[2]) ? 0.0 : 1.0, sums[5], squared(sums[2]),
                       squared(sums[2] * weight), row_sum < -least_negative_mass ? 1.0 : 0.0,
                       real_part(inverse[i]) < 0 ? 1 - is_alone : 0,
                       row_sum < least_dominant_mass ? 1.0 : 0.0}};
      });
  for (const GlobalIndex ghost : matrix.halo->ghosts)
    totals[pattern] += hash(ghost, static_cast<std::uint32_t>(first_row));
  struct Shared {
    Totals of_rows;
    double zero_diagonals;
    double entries;
  };
  const Shared all = sum_over_ranks(
      matrix.comm(), Shared{totals, zero_diagonals, static_cast<double>(matrix.entries())});

  // Well above the rounding of assembly and of these sums, and far below any real convection.
  const double rounding = larger(1e-11, 30 * epsilon<Scalar>);
  const auto total = [&](Total which) { return magnitude(all.of_rows[which]); };
  result.facts = {
      total(asymmetry) <= rounding * std::sqrt(total(terms_squared)) && total(not_finite) == 0,
      total(not_finite) == 0,
      static_cast<GlobalIndex>(all.zero_diagonals),
      static_cast<GlobalIndex>(total(decoupled)),
      total(row_sum_share) / static_cast<double>(larger<GlobalIndex>(matrix.rows.global_size(), 1)),
      all.entries / static_cast<double>(larger<GlobalIndex>(matrix.rows.global_size(), 1)),
      total(zeros) / larger(all.entries, 1.0),
      std::sqrt(total(row_size)),
      std::sqrt(total(scaled_row_size)),
      real_part(all.of_rows[pattern])};
  result.facts.is_dominant = squared(dominant_share) * total(scaled_row_size) <=
                             static_cast<double>(matrix.rows.global_size());
  if (!result.facts.is_hermitian && !result.facts.is_dominant && result.facts.zero_diagonals == 0)
    examine_wind<Device>(matrix, result);
  result.facts.lacks_diagonal = 2 * result.facts.zero_diagonals > matrix.rows.global_size();
  const auto size = static_cast<double>(matrix.rows.global_size());
  const auto is_a_field = [&](double count) {
    return count > least_constraint_share * size && count <= size / 2;
  };
  result.facts.has_mixed_signs = is_a_field(all.zero_diagonals + total(negative_diagonals));
  result.facts.is_saddle_point =
      result.facts.has_mixed_signs && (result.facts.is_hermitian || is_a_field(all.zero_diagonals));
  result.facts.has_negative_mass = total(negative_sums) > least_share_of_negative_sums * size;
  result.facts.has_damped_waves =
      result.facts.has_negative_mass && is_complex<Scalar> && !result.facts.is_hermitian;
  result.facts.has_dominant_mass = result.facts.is_hermitian &&
                                   total(light_rows) + all.zero_diagonals == 0 &&
                                   !result.facts.has_mixed_signs;
  if (result.facts.decoupled_rows == 0) result.is_decoupled = {};
  return result;
}

/// A constraint's diagonal is only a stabilisation, and no measure of its row. It gets the row's
/// largest magnitude, as if it were zero.
template <class Device, class Scalar>
void weigh_constraints(const SplitMatrix<Scalar>& matrix, const Examination<Scalar>& rows) {
  const SplitRef<Scalar> a = matrix.ref();
  Ptr<Scalar> inverse = rows.inverse_diagonal.ptr();
  matrix.context().template executor<Device>().for_each(
      "cairn::examine::constraints", matrix.row_count(), CAIRN_LAMBDA(LocalIndex i) {
        if (real_part(inverse[i]) >= 0) return;
        const auto row = a.row(i, {});
        Real<Scalar> top = 0;
        for (int k = 0; k < row.length(); ++k) top = larger(top, magnitude(row.value(k)));
        inverse[i] = phase(inverse[i]) / top;
      });
}

template <class Scalar, class Device>
std::uint64_t checksum_of(const Executor<Device>& executor, const Array<Scalar>& array,
                          Offset first_place) {
  Ptr<const Scalar> values = array.ptr();
  return executor.template sum<std::uint64_t>(
      "cairn::checksum", array.size(), CAIRN_LAMBDA(Offset e, std::uint64_t& sum) {
        constexpr int count = (sizeof(Scalar) + 7) / 8;
        std::uint64_t words[count] = {};
        memcpy(words, &values[e], sizeof(Scalar));
        // Were it linear in the place or in the bits, changes in a regular pattern could cancel.
        auto bits = static_cast<std::uint64_t>(first_place + e) * 0x9e3779b97f4a7c15U;
        for (int w = 0; w < count; ++w) {
          bits = (bits ^ words[w] ^ words[w] >> 32) * 0xd6e8feb86659fd93U;
          bits ^= bits >> 32;
        }
        sum += bits;
      });
}

/// A number that, all but certainly, changes with any of this rank's values.
template <class Device, class Scalar>
std::uint64_t checksum_of_values(const SplitMatrix<Scalar>& matrix) {
  const auto& executor = matrix.context().template executor<Device>();
  return checksum_of(executor, matrix.owned.values, 0) +
         checksum_of(executor, matrix.ghost.values, matrix.owned.values.size());
}

}  // namespace cairn::detail
