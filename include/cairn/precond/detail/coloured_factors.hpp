#pragma once

#include <cairn/core/options.hpp>
#include <cairn/linalg/dist_csr_matrix.hpp>
#include <cairn/precond/detail/dense_block.hpp>
#include <cairn/sparse/detail/colouring.hpp>
#include <cairn/sparse/detail/in_blocks.hpp>
#include <cairn/sparse/detail/permuted.hpp>
#include <cairn/sparse/detail/select_rows.hpp>
#include <cairn/sparse/detail/sliced_spmv.hpp>
#include <cairn/sparse/detail/slicing.hpp>

namespace cairn::detail {

/// Finds a node's pivot E, and multiplies its row by E^-1 in place. The nodes of earlier colours
/// have had their turn.
template <class Scalar, class Device>
struct DivideByPivot {
  static constexpr int most_unknowns = largest_relaxed_node;

  CsrRef<Scalar> a;
  LocalIndex first_of_colour;
  bool eliminates;
  Real<Scalar> relaxation;
  Ptr<Scalar> inverses;

  KOKKOS_INLINE_FUNCTION void operator()(Offset index) const {
    const LocalIndex i = first_of_colour + static_cast<LocalIndex>(index);
    const int size = a.shape.rows;
    const CsrRow<Scalar> row = a.row(i);
    const DenseBlock<Scalar> pivot{inverses + Offset{i} * size * size, size};
    ColumnNote<Scalar> notes[most_unknowns];
    take_diagonal(i, pivot);
    pivot.invert(Lanes<Device>{}, ptr_to(notes, size));
    if (eliminates) {
      eliminate(i, pivot);
      pivot.invert(Lanes<Device>{}, ptr_to(notes, size));
    }
    for_each_element(a.shape, [&](int r, int c) { pivot(r, c) *= relaxation; });
    for (int e = 0; e < row.length * size; ++e) {
      Scalar column[most_unknowns];
      for (int r = 0; r < size; ++r) column[r] = row.values[r * row.length * size + e];
      for (int r = 0; r < size; ++r) {
        Scalar sum{};
        for (int c = 0; c < size; ++c) sum += pivot(r, c) * column[c];
        row.values[r * row.length * size + e] = sum;
      }
    }
  }

 private:
  /// A single unknown with no diagonal takes its row's largest magnitude.
  KOKKOS_INLINE_FUNCTION void take_diagonal(LocalIndex i, const DenseBlock<Scalar>& pivot) const {
    const CsrRow<Scalar> row = a.row(i);
    const int at = place_of(row, i);
    for_each_element(a.shape,
                     [&](int r, int c) { pivot(r, c) = at < 0 ? Scalar{} : row.value(at, r, c); });
    if (pivot.size > 1 || pivot(0, 0) != Scalar{}) return;
    for (int k = 0; k < row.length; ++k)
      pivot(0, 0) = larger(magnitude(pivot(0, 0)), magnitude(row.values[k]));
  }

  /// Replaces A_ii^-1 by E_i = A_ii - S, with S the sum of A_ij E_j^-1 A_ji, or a share of that.
  KOKKOS_INLINE_FUNCTION void eliminate(LocalIndex i, const DenseBlock<Scalar>& pivot) const {
    const CsrRow<Scalar> row = a.row(i);
    const int size = pivot.size;
    Scalar room[most_unknowns * most_unknowns];
    const DenseBlock<Scalar> sum{ptr_to(room, Offset{size} * size), size};
    for_each_element(a.shape, [&](int r, int c) { sum(r, c) = Scalar{}; });
    for (int k = 0; k < row.length && row.columns[k] < first_of_colour; ++k) {
      const CsrRow<Scalar> other = a.row(row.columns[k]);
      const int at = place_of(other, i);
      if (at < 0) continue;
      for_each_element(a.shape, [&](int r, int c) {
        for (int q = 0; q < size; ++q) sum(r, c) += row.value(k, r, q) * other.value(at, q, c);
      });
    }
    // The sums of the eigenvalues of A_ii^-1 S, and of their squares.
    const auto relative = [&](int r, int c) {
      Scalar entry{};
      for (int q = 0; q < size; ++q) entry += pivot(r, q) * sum(q, c);
      return entry;
    };
    Scalar trace{};
    Scalar squares{};
    for_each_element(a.shape, [&](int r, int c) {
      trace += r == c ? relative(r, r) : Scalar{};
      squares += relative(r, c) * relative(c, r);
    });
    const auto most = static_cast<Real<Scalar>>(most_dilu_share);
    const Real<Scalar> share =
        real_part(trace) > 0 ? most / larger(most, math::sqrt(magnitude(squares))) : 1;
    take_diagonal(i, pivot);
    for_each_element(a.shape, [&](int r, int c) { pivot(r, c) -= share * sum(r, c); });
  }
};

/// E (I + E^-1 L) (I + E^-1 U) for a rank's owned block, with its nodes in the order of their
/// colours: the form of both multicolour SOR and DILU. Each colour's part of each triangle is a
/// sliced matrix, so a sweep is one product in pieces.
template <class Scalar, class Device>
class ColouredFactors {
 public:
  /// With `eliminates`, E is DILU's. Otherwise it is A's diagonal over omega.
  ColouredFactors(const DistCsrMatrix<Scalar, Device>& matrix, bool is_hermitian, bool eliminates,
                  double omega);

  std::string description() const {
    return block_ > 1 ? text("multicolour, blocks of ", block_) : "multicolour";
  }
  void take_values(const Csr<Scalar>& owned) { factor(by_nodes(owned)); }
  /// x = weight times the inverse of the factors that `sweep` names, times b.
  void solve(Ptr<const Scalar> b, Ptr<Scalar> x, SorSweep sweep, double weight = 1) const;

 private:
  struct Colour {
    SlicedMatrix<Scalar, Device> lower;
    SlicedMatrix<Scalar, Device> upper;
  };

  const Executor<Device>& executor() const { return context_.executor<Device>(); }
  Csr<Scalar> by_nodes(const Csr<Scalar>& owned) const {
    return block_ > 1 ? in_blocks(executor(), owned, block_) : owned;
  }

  void factor(Csr<Scalar> a);

  Context context_;
  int block_;
  bool eliminates_;
  double omega_;
  ColourOrder order_;
  std::vector<Colour> colours_;
  Array<Scalar> inverse_pivots_;
  Array<Scalar> work_;
};

template <class Scalar, class Device>
ColouredFactors<Scalar, Device>::ColouredFactors(const DistCsrMatrix<Scalar, Device>& matrix,
                                                 bool is_hermitian, bool eliminates, double omega)
    : context_(matrix.context()),
      block_(matrix.block_size() <= largest_relaxed_node ? matrix.block_size() : 1),
      eliminates_(eliminates),
      omega_(omega) {
  Csr<Scalar> a = by_nodes(matrix.split().owned);
  order_ = order_by_colour(executor(), a, is_hermitian);
  const Offset unknowns = order_.nodes.size() * block_;
  inverse_pivots_ = executor().template allocate<Scalar>("cairn::pivots", unknowns * block_);
  work_ = executor().template allocate<Scalar>("cairn::by_colour", unknowns);
  factor(std::move(a));
}

template <class Scalar, class Device>
void ColouredFactors<Scalar, Device>::factor(Csr<Scalar> a) {
  colours_.clear();
  a = permuted(executor(), a, order_.nodes.ptr(), order_.places.ptr());
  for (const RowRange rows : order_.colours) {
    executor().for_each(
        "cairn::coloured::divide", rows.count,
        DivideByPivot<Scalar, Device>{a.ref(), rows.first, eliminates_,
                                      static_cast<Real<Scalar>>(omega_), inverse_pivots_.ptr()});
    const auto side = [&](bool is_left, LocalIndex pivot) {
      const auto part = one_side(executor(), a, rows, is_left, pivot);
      return part.entries() > 0 ? slice<Scalar>(executor(), part) : SlicedMatrix<Scalar, Device>{};
    };
    colours_.push_back({side(true, rows.first), side(false, rows.first + rows.count - 1)});
  }
}

template <class Scalar, class Device>
void ColouredFactors<Scalar, Device>::solve(Ptr<const Scalar> b, Ptr<Scalar> x, SorSweep sweep,
                                            double weight) const {
  const LocalIndex size = block_;
  const auto factor = static_cast<Real<Scalar>>(weight);
  Ptr<const LocalIndex> place = order_.places.ptr();
  Ptr<const LocalIndex> node = order_.nodes.ptr();
  Ptr<const Scalar> inverses = inverse_pivots_.ptr();
  Ptr<Scalar> work = work_.ptr();
  executor().for_each(
      "cairn::coloured::gather", order_.nodes.size(), CAIRN_LAMBDA(Offset i) {
        for (int r = 0; r < size; ++r) {
          Scalar sum{};
          for (int c = 0; c < size; ++c)
            sum += inverses[(i * size + c) * size + r] * b[node[i] * size + c];
          work[i * size + r] = factor * sum;
        }
      });
  const auto relax = [&](const SlicedMatrix<Scalar, Device>& part, std::size_t colour) {
    Ptr<Scalar> own = work + Offset{order_.colours[colour].first} * size;
    sliced_spmv<Scalar>(executor(), part, {-1, work}, {1, own}, {}, own);
  };
  for (std::size_t c = 0; sweep != SorSweep::backward && c < colours_.size(); ++c)
    relax(colours_[c].lower, c);
  for (std::size_t c = colours_.size(); sweep != SorSweep::forward && c-- > 0;)
    relax(colours_[c].upper, c);
  executor().for_each(
      "cairn::coloured::scatter", order_.nodes.size(), CAIRN_LAMBDA(Offset i) {
        for (int r = 0; r < size; ++r) x[i * size + r] = work[place[i] * size + r];
      });
}

CAIRN_EXTERN(ColouredFactors, DefaultDevice)

}  // namespace cairn::detail
