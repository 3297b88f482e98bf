#pragma once

#include <cairn/core/scalar.hpp>
#include <cairn/sparse/detail/slice_plan.hpp>
#include <optional>

namespace cairn::detail {

/// One of the diagonal matrices that a matrix is multiplied by as it is sliced.
template <class Scalar>
struct Factor {
  Ptr<const Scalar> values = nullptr;  // null for the identity
  bool drops_sign = false;
  bool is_inverted = false;

  KOKKOS_FORCEINLINE_FUNCTION Scalar operator[](Offset i) const {
    if (values == nullptr) return 1;
    const Scalar value = drops_sign ? Scalar(magnitude(values[i])) : values[i];
    return is_inverted && value != Scalar{} ? Scalar(1) / value : value;
  }
};

/// Writes a slice's gaps and values. `IsScalar` says that the blocks are 1 x 1.
template <class T, class Scalar, class Device, bool IsScalar>
struct SliceFill {
  static constexpr int width = slice_width<Device>;
  CsrRef<Scalar> a;
  ScalarRows source;
  Factor<Scalar> left;
  Factor<Scalar> right;
  SlicesRef<T, Device> slices;
  int lane_bits;
  int node_height;
  Ptr<LocalIndex> row_indices;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes<Device>& lanes, LocalIndex index) const {
    const Slice<T> slice = slices.slice(index, shape().columns * height());
    const auto each_thread = [&](const auto& fill) {
      const auto all = [&] { lanes.for_each(width, [&](int t) { fill(thread(index, t)); }); };
      // The usual factor gets loops of its own on a CPU.
      const bool is_usual = right.values != nullptr && right.drops_sign && !right.is_inverted;
      if (takes_shortcut(is_usual)) return all();
      all();
    };
    if (IsScalar && slice.form.gaps() == Gaps::shared) {
      const LocalIndex pilot = slice.form.origin;
      Ptr<const LocalIndex> diagonals = a.graph.row(pilot).columns;
      lanes.for_each(slice.steps, [&](int step) {
        slice.template gaps<LocalIndex>(1)[step] =
            diagonals[step] - (step > 0 ? diagonals[step - 1] : pilot);
      });
      each_thread([&](const Thread& own) { fill_diagonals(slice, own, diagonals); });
    } else if (slice.form.gaps() == Gaps::two_bytes) {
      each_thread([&](const Thread& own) { fill_gaps<ShortGap>(slice, own); });
    } else {
      each_thread([&](const Thread& own) { fill_gaps<LocalIndex>(slice, own); });
    }
  }

 private:
  struct Thread {
    int place;
    LocalIndex node;
    int r;
    CsrRow<Scalar> row;
    /// For each of its rows.
    Scalar factors[IsScalar || !takes_rows_together<T, Device> ? 1 : 6] = {};
  };
  struct Entry {
    LocalIndex column;
    T value;
  };

  KOKKOS_FORCEINLINE_FUNCTION BlockShape shape() const { return IsScalar ? BlockShape{} : a.shape; }

  KOKKOS_FORCEINLINE_FUNCTION int height() const {
    return IsScalar || !takes_rows_together<T, Device> ? 1 : node_height;
  }

  KOKKOS_FORCEINLINE_FUNCTION Thread thread(LocalIndex slice, int place) const {
    const LocalIndex index = source.row_of(Offset{slice} * width + place, lane_bits);
    const LocalIndex node = source.node(index);
    const int parts = shape().rows / height();
    const int r = index % parts * height();
    if (row_indices != nullptr) row_indices[index] = node * parts + index % parts;
    Thread own{place, node, r, a.row(node, shape())};
    for (int n = 0; n < height(); ++n) own.factors[n] = left[Offset{node} * shape().rows + r + n];
    return own;
  }

  KOKKOS_FORCEINLINE_FUNCTION Entry scaled(const Thread& own, int k, int c = 0) const {
    const LocalIndex j = own.row.columns[k];
    const Scalar factor = own.factors[0] * right[Offset{j} * shape().columns + c];
    return {j, static_cast<T>(own.row.value(k, own.r, c) * factor)};
  }

  KOKKOS_FORCEINLINE_FUNCTION void fill_diagonals(const Slice<T>& slice, const Thread& own,
                                                  Ptr<const LocalIndex> diagonals) const {
    const Strided<T, width> values{slice.values + own.place};
    if (own.row.length == slice.steps) {
      return load_and_use<Device>(
          0, 1, slice.steps, [&](int k) { return scaled(own, k).value; },
          [&](int k, T value) { values[k] = value; });
    }
    const LocalIndex shift = own.node - slice.form.origin;
    for (int step = 0, k = 0; step < slice.steps; ++step) {
      const bool is_stored = k < own.row.length && own.row.columns[k] == diagonals[step] + shift;
      values[step] = is_stored ? scaled(own, k++).value : T{};
    }
  }

  /// A whole block, by columns.
  KOKKOS_FORCEINLINE_FUNCTION void fill_block(const Thread& own, int k, Ptr<T>& value) const {
    for (int c = 0; c < shape().columns; ++c) {
      const Scalar factor = right[Offset{own.row.columns[k]} * shape().columns + c];
      for (int r = 0; r < height(); ++r, value += width)
        *value = static_cast<T>(own.row.value(k, own.r + r, c) * (own.factors[r] * factor));
    }
  }

  template <class Gap>
  KOKKOS_FORCEINLINE_FUNCTION void fill_gaps(const Slice<T>& slice, const Thread& own) const {
    const int lanes = 1 << lane_bits;
    Ptr<Gap> gap = slice.template gaps<Gap>(width) + own.place;
    Ptr<const Gap> end = gap + Offset{slice.steps} * width;
    Ptr<T> value = slice.values + own.place;
    LocalIndex last = slice.form.origin;
    load_and_use<Device, IsScalar ? loads_in_flight : 1>(
        own.place & (lanes - 1), lanes, own.row.length, [&](int k) { return scaled(own, k); },
        [&](int k, Entry entry) {
          *gap = static_cast<Gap>(entry.column - last);
          gap += width;
          last = entry.column;
          if (height() > 1) return fill_block(own, k, value);
          for (int c = 0; c < shape().columns; ++c, value += width)
            *value = c == 0 ? entry.value : scaled(own, k, c).value;
        });
    // Padding stays at the last column, which is in the cache by then.
    for (; gap < end; gap += width) {
      *gap = 0;
      for (int c = 0; c < shape().columns * height(); ++c, value += width) *value = T{};
    }
  }
};

/// left times the matrix times right, in precision T. With `listed`, only those block rows.
///
/// `plan` is left for a matrix with the same pattern, which then overwrites this result.
template <class T, class Scalar, class Device>
SlicedMatrix<T, Device> slice(const Executor<Device>& executor, const Csr<Scalar>& matrix,
                              const Array<LocalIndex>& listed, Factor<Scalar> left,
                              Factor<Scalar> right, std::optional<SlicePlan>& plan) {
  const BlockShape shape = matrix.shape;
  const auto nodes = static_cast<LocalIndex>(listed.empty() ? matrix.row_count : listed.size());
  const int height = takes_rows_together<T, Device> ? height_for(shape.rows) : 1;
  const int per_node = shape.rows / height;
  ScalarRows source{matrix.graph_ref(), listed.ptr(), per_node, nodes * per_node};
  const bool is_scalar = shape.size() == 1;
  if (!plan) {
    SlicePlan made = plan_slices(executor, matrix, source, is_scalar,
                                 height * shape.columns * static_cast<int>(sizeof(T)));
    const Array<LocalIndex>& order = made.sorted.empty() ? listed : made.sorted;
    made.storage = executor.template allocate<char>("cairn::sliced::storage", made.bytes);
    made.row_indices = per_node == 1 || order.empty() ? order
                                                      : executor.template allocate<LocalIndex>(
                                                            "cairn::sliced::rows", source.count);
    plan = std::move(made);
  }
  if (!plan->sorted.empty()) source.listed = plan->sorted.ptr();
  SlicedMatrix<T, Device> sliced{source.count, plan->lane_bits, shape.columns, height,
                                 plan->starts, plan->forms,     plan->storage, plan->row_indices};
  const auto fill = [&](auto known) {
    for_each_row_on_lanes(executor, "cairn::sliced::fill", plan->forms.size(),
                          RowShape{slice_width<Device>},
                          SliceFill<T, Scalar, Device, decltype(known)::value>{
                              matrix.ref(), source, left, right, sliced.ref(), plan->lane_bits,
                              height, per_node > 1 ? sliced.row_indices.ptr() : nullptr});
  };
  is_scalar ? fill(std::true_type{}) : fill(std::false_type{});
  return sliced;
}

template <class T, class Scalar, class Device>
SlicedMatrix<T, Device> slice(const Executor<Device>& executor, const Csr<Scalar>& matrix) {
  std::optional<SlicePlan> plan;
  return slice<T, Scalar>(executor, matrix, {}, {}, {}, plan);
}

}  // namespace cairn::detail
