#pragma once

// Multigrid takes a matrix to be about as large in column i as in row i. Equations that come in
// other units, or were divided by their cells' volumes, break that. GAMG then works on W A, for a
// diagonal W that undoes it.

#include <cairn/multigrid/detail/adjoint.hpp>
#include <cairn/multigrid/detail/symmetrizer.hpp>
#include <cairn/sparse/detail/diagonal.hpp>

namespace cairn::detail {

template <class Scalar>
struct BalancedMatrix {
  /// W A.
  SplitMatrix<Scalar> matrix;
  /// The diagonal of W, unless that is the identity.
  std::optional<Array<Scalar>> weights;
  /// Apart from the columns of identity rows, which no coarse level sees.
  bool is_hermitian = false;
  /// Set if it was needed here and the matrix is still that of the caller.
  std::optional<SplitMatrix<Scalar>> adjoint = {};
};

/// Finds W for a scalar matrix that is not Hermitian and has no zero on its diagonal. All calls are
/// collective.
template <class Scalar, class Device>
class RowBalance {
 public:
  RowBalance(const SplitMatrix<Scalar>& matrix, EntryMap* adjoint_map)
      : matrix_(matrix),
        executor_(matrix.context().template executor<Device>()),
        adjoint_(adjoint_on_pattern<Device>(matrix, adjoint_map)),
        diagonal_(allocate_ghosted<Scalar, Device>(label, matrix)) {
    extract_diagonal(executor_, matrix.owned, diagonal_.ptr());
    update_ghosts<Device>(matrix, diagonal_);
  }

  BalancedMatrix<Scalar> run();

  using Edge = typename EdgePairs<Scalar>::Edge;
  /// Calls of_row(i, the sum of of_edge(e) over row i), and sums the results over all ranks.
  template <int Parts, int Count, class OfEdge, class OfRow>
  Sums<double, Count> sum_over_edges(const OfEdge& of_edge, const OfRow& of_row) const;

  bool is_plain_convection() const;
  void mark_identity_rows();
  bool gains_by_phases() const;
  double share_of_diagonal_in_units() const;
  void set_power_of_diagonal(double exponent);
  /// The logarithms of the least and the greatest |w_i a_ii|, identity rows apart.
  std::array<double, 2> diagonal_range() const;
  bool is_hermitian(bool uses_phases) const;
  bool has_small_identity_rows() const;
  BalancedMatrix<Scalar> weighted(bool uses_phases, double log_of_top);

 private:
  static constexpr const char* label = "cairn::multigrid::balance";

  EdgePairs<Scalar> pairs() const { return {matrix_.ref(), adjoint_->ref(), diagonal_.ptr()}; }

  const SplitMatrix<Scalar>& matrix_;
  const Executor<Device>& executor_;
  std::optional<SplitMatrix<Scalar>> adjoint_;
  // For owned and ghost rows.
  Array<Scalar> diagonal_;
  Array<char> is_identity_;
  Array<double> log_weights_;
};

template <class Scalar, class Device>
BalancedMatrix<Scalar> RowBalance<Scalar, Device>::run() {
  // A steady wind can be symmetrized too, by weights that grow without bound along it.
  const double most_added_range = std::log(1e12);
  if (is_plain_convection()) return {matrix_, {}, false, adjoint_};
  mark_identity_rows();
  const bool uses_phases = gains_by_phases();
  set_power_of_diagonal(0);
  const auto [least, greatest] = diagonal_range();
  bool is_symmetric = is_hermitian(uses_phases);
  bool is_scaled = false;
  if (!is_symmetric) {
    Symmetrizer<Scalar, Device>(matrix_, pairs()).run(log_weights_.ptr());
    update_ghosts<Device>(matrix_, log_weights_);
    const auto [low, high] = diagonal_range();
    is_symmetric = is_scaled =
        high - low <= greatest - least + most_added_range && is_hermitian(uses_phases);
  }
  if (!is_symmetric) {
    const double share = smaller(1.0, share_of_diagonal_in_units());
    is_scaled = share > least_share_in_units;
    set_power_of_diagonal(is_scaled ? -share : 0);
  }
  if (!is_scaled && !uses_phases && !has_small_identity_rows())
    return {matrix_, {}, is_symmetric, is_symmetric ? std::nullopt : adjoint_};
  adjoint_.reset();
  BalancedMatrix<Scalar> result = weighted(uses_phases, greatest);
  result.is_hermitian = is_symmetric;
  return result;
}

template <class Scalar, class Device>
template <int Parts, int Count, class OfEdge, class OfRow>
Sums<double, Count> RowBalance<Scalar, Device>::sum_over_edges(const OfEdge& of_edge,
                                                               const OfRow& of_row) const {
  const EdgePairs<Scalar> edges = pairs();
  const auto totals = sum_over_rows<Sums<double, Count>>(
      executor_, label, matrix_.row_count(), matrix_.row_shape(),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = edges.a.row(i, {});
        const auto other = edges.adjoint.row(i, {});
        return call(of_row, i, lanes.template sum<Sums<double, Parts>, 4>(row.length(), [&](int k) {
          return call(of_edge, Edge{i, row.column(k), row.value(k), other.value(k)});
        }));
      });
  return sum_over_ranks(matrix_.comm(), totals);
}

/// For sum_over_edges(), where rows play no part.
struct AsItIs {
  template <class Totals>
  KOKKOS_FORCEINLINE_FUNCTION Totals operator()(LocalIndex /*row*/, const Totals& totals) const {
    return totals;
  }
};

// The one pass that most matrices take. A wind with no sources brings as much into a row as it
// takes out, which a scaling does not.
template <class Scalar, class Device>
bool RowBalance<Scalar, Device>::is_plain_convection() const {
  using Parts = Sums<double, 3>;
  using Rows = Sums<double, 3>;
  Ptr<const Scalar> diagonal = diagonal_.ptr();
  const Rows rows = sum_over_edges<3, 3>(
      CAIRN_LAMBDA(const Edge& e) {
        const bool is_odd = magnitude(e.out) > swamping * magnitude(diagonal[e.to]) ||
                            phase(diagonal[e.to]) != phase(diagonal[e.from]);
        return Parts{{real_part(e.out - e.in), magnitude(e.out - e.in), is_odd ? 1.0 : 0.0}};
      },
      CAIRN_LAMBDA(LocalIndex i, const Parts& row) {
        constexpr double rounding = 1e-5;
        const double size = magnitude(diagonal[i]);
        const bool is_skew = row[1] > rounding * size;
        const bool is_odd = row[2] > 0 || magnitude(real_part(diagonal[i])) != size;
        return Rows{{is_skew ? 1.0 : 0.0,
                     is_skew && magnitude(row[0]) <= most_source_share * row[1] ? 1.0 : 0.0,
                     is_odd ? 1.0 : 0.0}};
      });
  const auto [skew, sourceless, odd] = rows.value;
  return odd == 0 && 2 * sourceless > skew;
}

template <class Scalar, class Device>
void RowBalance<Scalar, Device>::mark_identity_rows() {
  using Count = Sums<double, 1>;
  is_identity_ = allocate_ghosted<char, Device>(label, matrix_);
  log_weights_ = allocate_ghosted<double, Device>(label, matrix_);
  Ptr<char> is_identity = is_identity_.ptr();
  sum_over_edges<1, 1>(
      CAIRN_LAMBDA(const Edge& e) {
        return Count{{e.from != e.to && e.out != Scalar{} ? 1.0 : 0.0}};
      },
      CAIRN_LAMBDA(LocalIndex i, const Count& ties) {
        is_identity[i] = ties[0] == 0 ? 1 : 0;
        return ties;
      });
  update_ghosts<Device>(matrix_, is_identity_);
}

// Whether an edge's two entries point more nearly the same way once each row has a positive
// diagonal.
template <class Scalar, class Device>
bool RowBalance<Scalar, Device>::gains_by_phases() const {
  using Angles = Sums<double, 2>;
  const EdgePairs<Scalar> edges = pairs();
  const Angles angles = sum_over_edges<2, 2>(
      CAIRN_LAMBDA(const Edge& e) {
        if (e.out == Scalar{} || e.in == Scalar{}) return Angles{};
        const Scalar own = phase(edges.diagonal[e.from]);
        const Scalar other = phase(edges.diagonal[e.to]);
        const double weight =
            magnitude(e.out / edges.diagonal[e.from]) * magnitude(e.in / edges.diagonal[e.to]);
        return Angles{{weight * squared(phase(e.out) - phase(e.in)),
                       weight * squared(conjugate(own) * phase(e.out) - other * phase(e.in))}};
      },
      AsItIs{});
  return angles[0] > least_gain_by_phases * angles[1];
}

// A coefficient changes a row's diagonal and leaves its edges symmetric; a unit changes both alike.
// This is the least-squares slope of the one against the other.
template <class Scalar, class Device>
double RowBalance<Scalar, Device>::share_of_diagonal_in_units() const {
  using Moments = Sums<double, 2>;
  const EdgePairs<Scalar> edges = pairs();
  const Moments moments = sum_over_edges<2, 2>(
      CAIRN_LAMBDA(const Edge& e) {
        if (!edges.has_ratio(e)) return Moments{};
        const double step = math::log(
            static_cast<double>(magnitude(edges.diagonal[e.to] / edges.diagonal[e.from])));
        return Moments{{step * edges.log_ratio(e), step * step}};
      },
      AsItIs{});
  return moments[1] > 0 ? moments[0] / moments[1] : 0;
}

template <class Scalar, class Device>
void RowBalance<Scalar, Device>::set_power_of_diagonal(double exponent) {
  Ptr<const Scalar> diagonal = diagonal_.ptr();
  Ptr<double> log_weight = log_weights_.ptr();
  executor_.for_each(
      label, log_weights_.size(), CAIRN_LAMBDA(LocalIndex i) {
        log_weight[i] =
            exponent == 0 ? 0 : exponent * math::log(static_cast<double>(magnitude(diagonal[i])));
      });
}

template <class Scalar, class Device>
std::array<double, 2> RowBalance<Scalar, Device>::diagonal_range() const {
  // Peaks are never below zero, and no logarithm reaches this.
  constexpr double offset = 1e9;
  using Ends = Peaks<double, 2>;
  Ptr<const Scalar> diagonal = diagonal_.ptr();
  Ptr<const char> is_identity = is_identity_.ptr();
  Ptr<const double> log_weight = log_weights_.ptr();
  Ends ends = executor_.template sum<Ends>(
      label, matrix_.row_count(), CAIRN_LAMBDA(LocalIndex i, Ends & top) {
        if (is_identity[i] != 0) return;
        const double size = log_weight[i] + math::log(static_cast<double>(magnitude(diagonal[i])));
        top += Ends{{offset - size, offset + size}};
      });
  matrix_.comm().max_each(ends.value, 2);
  if (ends[1] == 0) return {0, 0};
  return {offset - ends[0], ends[1] - offset};
}

template <class Scalar, class Device>
bool RowBalance<Scalar, Device>::is_hermitian(bool uses_phases) const {
  using Count = Sums<double, 1>;
  Ptr<const Scalar> diagonal = diagonal_.ptr();
  Ptr<const char> is_identity = is_identity_.ptr();
  Ptr<const double> log_weight = log_weights_.ptr();
  const Count skew = sum_over_edges<1, 1>(
      CAIRN_LAMBDA(const Edge& e) {
        if (is_identity[e.from] != 0 || is_identity[e.to] != 0) return Count{};
        using Number = Wide<Scalar>;
        const Number own(diagonal[e.from]);
        const Number other(diagonal[e.to]);
        const double ratio = math::exp((log_weight[e.from] - log_weight[e.to]) / 2);
        const Number out = Number(e.out) * (uses_phases ? conjugate(phase(own)) : Number(1));
        const Number in = Number(e.in) * (uses_phases ? phase(other) : Number(1));
        const double size = math::sqrt(magnitude(own)) * math::sqrt(magnitude(other));
        return Count{{magnitude(ratio * out - in / ratio) <= most_skew * size ? 0.0 : 1.0}};
      },
      AsItIs{});
  return skew[0] == 0;
}

template <class Scalar, class Device>
bool RowBalance<Scalar, Device>::has_small_identity_rows() const {
  using Count = Sums<double, 1>;
  Ptr<const Scalar> diagonal = diagonal_.ptr();
  Ptr<const char> is_identity = is_identity_.ptr();
  const Count small = sum_over_edges<1, 1>(
      CAIRN_LAMBDA(const Edge& e) {
        const bool swamps =
            squared(e.out / diagonal[e.from]) * magnitude(diagonal[e.from] / diagonal[e.to]) > 1;
        return Count{{is_identity[e.to] != 0 && e.from != e.to && swamps ? 1.0 : 0.0}};
      },
      AsItIs{});
  return small[0] > 0;
}

// The largest diagonal entry stays as it was, and the identity rows get that too.
template <class Scalar, class Device>
BalancedMatrix<Scalar> RowBalance<Scalar, Device>::weighted(bool uses_phases, double log_of_top) {
  using R = Real<Scalar>;
  const double shift = log_of_top - diagonal_range()[1];
  BalancedMatrix<Scalar> result{matrix_.with(with_values<Scalar>(executor_, matrix_, {})),
                                executor_.template allocate<Scalar>(label, matrix_.row_count())};
  const SplitRef<Scalar> from = matrix_.ref();
  const SplitRef<Scalar> to = result.matrix.ref();
  Ptr<const Scalar> diagonal = diagonal_.ptr();
  Ptr<const char> is_identity = is_identity_.ptr();
  Ptr<const double> log_weight = log_weights_.ptr();
  Ptr<Scalar> weights = result.weights->ptr();
  for_each_row(
      executor_, label, matrix_.row_count(), matrix_.row_shape(),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const R size = magnitude(diagonal[i]);
        const double factor =
            is_identity[i] != 0 ? math::exp(log_of_top) / size : math::exp(log_weight[i] + shift);
        const Scalar weight = (size > 0 ? static_cast<R>(factor) : R(1)) *
                              (uses_phases ? conjugate(phase(diagonal[i])) : Scalar(1));
        const auto source = from.row(i, {});
        const auto target = to.row(i, {});
        lanes.once([&] { weights[i] = weight; });
        lanes.for_each(source.length(), [&](int k) { target.value(k) = weight * source.value(k); });
      });
  return result;
}

}  // namespace cairn::detail
