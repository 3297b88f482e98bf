#pragma once

#include <cairn/linalg/detail/scaled_system.hpp>
#include <cairn/precond/detail/factor_row.hpp>
#include <cairn/precond/detail/sweep_plan.hpp>
#include <cairn/sparse/detail/column_slots.hpp>
#include <cairn/sparse/detail/diagonal.hpp>
#include <cairn/sparse/detail/select_rows.hpp>

namespace cairn::detail {

/// ILU as D (I + L) (I + U), with no row waiting for another. All rows are eliminated at once, each
/// with the others' values from the last pass, and each triangle is solved by Jacobi sweeps in
/// single precision. Entries in other ranks' columns take no part in the elimination, but do in the
/// sweeps, so iterations hardly depend on the partition. All calls are collective.
template <class Scalar, class Device>
class SweptFactors {
 public:
  using Vector = DistVector<Scalar, Device>;

  SweptFactors(const SplitMatrix<Scalar>& a, int fill_levels);

  void solve(const Vector& b, Vector& x, int sweeps) const;

  using T = Single<Scalar>;

  // CUDA allows kernels only in public members.
  /// For owned and ghost rows, the S that gives S A |S| a unit diagonal, once that has been raised.
  static Array<Scalar> scale_of(const SplitMatrix<Scalar>& a);
  void factor(const SplitMatrix<Scalar>& a, int fill_levels);

 private:
  /// Those that lie in the lower triangle.
  static LocalIndex earlier_ghosts(const SplitMatrix<Scalar>& a) {
    return static_cast<LocalIndex>(std::ranges::lower_bound(a.halo->ghosts, a.rows.begin()) -
                                   a.halo->ghosts.begin());
  }

  SinglePrecisionSystem<Scalar, Device> system_;
  std::vector<SlicedProduct<T, Device>> triangles_;
  std::array<Array<T>, 2> work_;
};

template <class Scalar, class Device>
SweptFactors<Scalar, Device>::SweptFactors(const SplitMatrix<Scalar>& a, int fill_levels)
    : system_{scale_of(a), {},
              {},          DistVector<T, Device>::workspace(a.rows, "cairn::ilu::sweeps"),
              nullptr,     nullptr} {
  factor(a, fill_levels);
  for (Array<T>& vector : work_)
    vector = system_.residual.executor().template allocate<T>("cairn::ilu::sweeps", a.row_count());
}

// Each diagonal entry is raised to dominate both triangles. Their sweeps would otherwise grow
// before they settle, and fail on SUPG. Even 0.8 of that is too little in two dimensions.
template <class Scalar, class Device>
Array<Scalar> SweptFactors<Scalar, Device>::scale_of(const SplitMatrix<Scalar>& a) {
  using R = Real<Scalar>;
  const auto& executor = a.context().template executor<Device>();
  const auto scales = allocate_ghosted<Scalar, Device>("cairn::ilu::scale", a);
  const SplitRef<Scalar> rows = a.ref();
  Ptr<Scalar> scale = scales.ptr();
  const LocalIndex earlier = earlier_ghosts(a);
  extract_diagonal(executor, a.owned, scale);
  for_each_row(
      executor, "cairn::ilu::scale", a.row_count(), a.row_shape(),
      CAIRN_LAMBDA(const Lanes<Device>& lanes, LocalIndex i) {
        const auto row = rows.row(i, {});
        const auto sides = lanes.template sum<Sums<R, 2>, 4>(row.length(), [&](int k) {
          const LocalIndex j = row.column(k);
          const R size = j == i ? 0 : magnitude(row.value(k));
          const bool is_left = k < row.owned.length ? j < i : j - rows.owned_columns < earlier;
          return Sums<R, 2>{{is_left ? size : 0, is_left ? 0 : size}};
        });
        lanes.once([&] {
          const R size = larger(magnitude(scale[i]), larger(sides[0], sides[1]));
          scale[i] = conjugate(phase(scale[i])) / math::sqrt(size > 0 ? size : 1);
        });
      });
  update_ghosts<Device>(a, scales);
  return scales;
}

template <class Scalar, class Device>
void SweptFactors<Scalar, Device>::factor(const SplitMatrix<Scalar>& a, int fill_levels) {
  const char* label = "cairn::ilu::factor";
  const auto& executor = a.context().template executor<Device>();
  const LocalIndex rows = a.row_count();
  const auto side_of = [&](const Graph& graph, bool is_left, std::optional<LocalIndex> pivot = {}) {
    return one_side(executor, Csr<T>{graph, {}, {}}, {0, rows}, is_left, pivot);
  };
  Graph pattern = a.owned;
  if (fill_levels > 0)
    pattern =
        upload_graph(executor, with_fill(download_graph(executor, pattern), fill_levels), rows);
  Blocks<T> lower{side_of(pattern, true), side_of(a.ghost, true, earlier_ghosts(a))};
  Blocks<T> upper{side_of(pattern, false), side_of(a.ghost, false, earlier_ghosts(a) - 1)};
  pattern = {};

  Ptr<const Scalar> scale = system_.scale.ptr();
  Ptr<T> inverse_pivots = system_.residual.ptr();
  Csr<T> last = with_values<T>(executor, upper.owned, {});
  for (int pass = 0; pass <= swept_eliminations + fill_levels; ++pass) {
    std::swap(upper.owned, last);
    using Kernel = FactorRow<T, Device, Scalar>;
    const Kernel kernel{a.owned.ref(),
                        {lower.owned.ref(), upper.owned.ref(), inverse_pivots, nullptr, nullptr},
                        last.ref(),
                        pass > 0,
                        1,
                        scale};
    if constexpr (is_gpu<Device>) {
      executor.for_each(label, rows, RowsOnThreads<Device, Kernel>{kernel});
    } else {
      for_each_share_with_slots(executor, label, rows, rows, static_cast<double>(a.entries()), T{},
                                kernel);
    }
  }
  last = {};

  system_.row_scale = executor.template allocate<Scalar>("cairn::ilu::scale", rows);
  Ptr<Scalar> row_scale = system_.row_scale.ptr();
  const CsrRef<Scalar> far = a.ghost.ref();
  const CsrRef<T> before = lower.ghost.ref();
  const CsrRef<T> after = upper.ghost.ref();
  executor.for_each(
      label, rows, CAIRN_LAMBDA(LocalIndex i) {
        row_scale[i] = scale[i] * Scalar(inverse_pivots[i]);
        const auto row = far.row(i, {});
        const auto first = before.row(i, {});
        for (int k = 0; k < row.length; ++k) {
          (k < first.length ? first.values[k] : after.row(i, {}).values[k - first.length]) =
              static_cast<T>(row_scale[i] * row.values[k] *
                             magnitude(scale[rows + row.columns[k]]));
        }
      });
  for (Blocks<T>* triangle : {&lower, &upper})
    triangles_.emplace_back(SplitMatrix<T>(std::exchange(*triangle, {}), a.rows, a.columns, a.halo),
                            Factor<T>{}, Factor<T>{});
}

template <class Scalar, class Device>
void SweptFactors<Scalar, Device>::solve(const Vector& b, Vector& x, int sweeps) const {
  system_.take_residual(b);
  Ptr<T> side = system_.residual.ptr();
  Ptr<T> last = work_[0].ptr();
  Ptr<T> next = work_[1].ptr();
  for (const auto& triangle : triangles_) {
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      triangle.update({-1, sweep == 0 ? side : last}, {1, side}, {}, next);
      std::swap(last, next);
    }
    std::swap(side, last);
  }
  system_.template give_solution<T, Scalar>(side, x.ptr());
}

CAIRN_EXTERN(SweptFactors, DefaultDevice)

}  // namespace cairn::detail
