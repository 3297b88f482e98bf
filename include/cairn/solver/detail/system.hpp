#pragma once

#include <cairn/linalg/detail/matrix_facts.hpp>
#include <cairn/solver/detail/null_space.hpp>
#include <cairn/solver/detail/progress.hpp>

namespace cairn::detail {

/// A power of two near the norm of r over the root of the diagonal. Divided by it, r gives dot
/// products near one, and no digit of the iteration changes.
template <class Scalar>
Real<Scalar> scale_for(Norms r) {
  const int exponent =
      r.scaled > 0 ? (std::ilogb(r.plain) + std::ilogb(r.scaled)) >> 1 : std::ilogb(r.plain);
  constexpr int limit = std::numeric_limits<Real<Scalar>>::max_exponent - 2;
  return std::ldexp(Real<Scalar>(1), std::clamp(exponent, -limit, limit));
}

/// The operator of a solve, with what is known of its rows, and the work on true residuals.
template <class Scalar, class Device>
struct System {
  using Vector = DistVector<Scalar, Device>;

  std::shared_ptr<const Operator<Scalar, Device>> a;
  /// `a` itself, if it is a matrix.
  const DistCsrMatrix<Scalar, Device>* matrix = nullptr;
  /// Of that matrix, or else of the preconditioner's if there is one.
  std::optional<Examination<Scalar>> rows;
  NullSpace<Scalar, Device> null_space;

  MatrixFacts facts() const { return rows ? rows->facts : MatrixFacts{}; }

  /// Collective. The norm of v divided by the diagonal, or zero if no diagonal is known.
  double scaled_norm(const Vector& v) const {
    if (!rows) return 0;
    Ptr<const Scalar> inverse = rows->inverse_diagonal.ptr();
    Ptr<const Scalar> entries = v.ptr();
    return norm_of<Wide<Scalar>, Device>(
        v.layout(),
        CAIRN_LAMBDA(LocalIndex i) { return Wide<Scalar>(inverse[i]) * Wide<Scalar>(entries[i]); });
  }

  /// Collective. The norm of v and scaled_norm(v), in one pass unless their squares leave the
  /// range.
  Norms norms(const Vector& v) const {
    if (!rows) return {v.norm(), 0};
    using Squares = Sums<double, 2>;
    Ptr<const Scalar> inverse = rows->inverse_diagonal.ptr();
    Ptr<const Scalar> entries = v.ptr();
    Squares squares = v.template sum<Squares>(
        "cairn::norms", CAIRN_LAMBDA(LocalIndex i, Squares & sums) {
          sums[0] += squared(Wide<Scalar>(entries[i]));
          sums[1] += squared(Wide<Scalar>(inverse[i]) * Wide<Scalar>(entries[i]));
        });
    const auto is_safe = [](double sum) { return 0x1p-900 < sum && sum < 0x1p900; };
    return {is_safe(squares[0]) ? std::sqrt(squares[0]) : v.norm(),
            is_safe(squares[1]) ? std::sqrt(squares[1]) : scaled_norm(v)};
  }

  /// Collective. The largest magnitude in v. NaN counts as infinite.
  static double largest_entry(const Vector& v) {
    constexpr double infinite = std::numeric_limits<double>::infinity();
    Ptr<const Scalar> entries = v.ptr();
    return v.layout().comm().max(v.executor().template max<double>(
        "cairn::largest_entry", v.local_size(), CAIRN_LAMBDA(LocalIndex i, double& top) {
          top = larger<double>(top, is_finite(entries[i]) ? magnitude(entries[i]) : +infinite);
        }));
  }

  /// Collective. A bound on the rounding error of b - A x that takes no product. For matrices only.
  Norms rounding_bound(const Vector& x) const {
    const double error = roundings_per_row * epsilon<Scalar> * largest_entry(x);
    return {error * rows->facts.row_size, error * rows->facts.scaled_row_size};
  }

  /// About the bytes that a product with `a` reads and writes on this rank.
  std::int64_t product_traffic() const {
    const Offset vectors = 2 * Offset{sizeof(Scalar)} * a->row_layout().local_size();
    return vectors + (matrix ? matrix->split().bytes() : 0);
  }

  bool has_decoupled_rows() const { return matrix != nullptr && rows->facts.decoupled_rows > 0; }

  /// Solves each decoupled row for its own unknown. A Krylov method would otherwise spend a digit's
  /// worth of iterations on each digit of a penalty.
  void solve_decoupled_rows(const Vector& r, Vector& x) const {
    Ptr<const char> is_decoupled = rows->is_decoupled.ptr();
    Ptr<const Scalar> inverse = rows->inverse_diagonal.ptr();
    Ptr<const Scalar> residual = r.ptr();
    Ptr<Scalar> solution = x.ptr();
    x.for_each(
        "cairn::solve_decoupled_rows", CAIRN_LAMBDA(LocalIndex i) {
          if (is_decoupled[i] != 0) solution[i] += inverse[i] * residual[i];
        });
  }

  /// Zeroes what is only rounding in decoupled rows of r. In a penalty row that can dwarf the rest.
  void drop_rounding(const Vector& b, Vector& r) const {
    Ptr<const char> is_decoupled = rows->is_decoupled.ptr();
    Ptr<const Scalar> rhs = b.ptr();
    Ptr<Scalar> residual = r.ptr();
    const Real<Scalar> rounding = 4 * epsilon<Scalar>;
    r.for_each(
        "cairn::drop_rounding", CAIRN_LAMBDA(LocalIndex i) {
          if (is_decoupled[i] != 0 && magnitude(residual[i]) <= rounding * magnitude(rhs[i])) {
            residual[i] = Scalar{};
          }
        });
  }
};

}  // namespace cairn::detail
