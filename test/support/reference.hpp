#pragma once

// A plain serial sparse matrix that every rank holds whole, to check the library against.

#include <cairn/linalg/dist_csr_matrix.hpp>
#include <map>
#include <random>
#include <vector>

namespace cairn::test {

using Complex = Kokkos::complex<double>;

template <class Scalar = double>
struct Reference {
  Reference(GlobalIndex row_count, GlobalIndex column_count)
      : rows(static_cast<std::size_t>(row_count)), columns(column_count) {}

  GlobalIndex size() const { return static_cast<GlobalIndex>(rows.size()); }
  Scalar& operator()(GlobalIndex i, GlobalIndex j) { return rows[static_cast<std::size_t>(i)][j]; }

  /// Calls visit(i, j, value) for each stored entry.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (const auto& [j, value] : rows[i]) visit(static_cast<GlobalIndex>(i), j, value);
    }
  }

  std::vector<Scalar> operator*(const std::vector<Scalar>& x) const {
    std::vector<Scalar> y(rows.size());
    for_each([&](GlobalIndex i, GlobalIndex j, Scalar value) { y[i] += value * x[j]; });
    return y;
  }

  Reference operator*(const Reference& right) const {
    Reference product(size(), right.columns);
    for_each([&](GlobalIndex i, GlobalIndex k, Scalar value) {
      for (const auto& [j, other] : right.rows[k]) product(i, j) += value * other;
    });
    return product;
  }

  Reference transposed(bool conjugated = false) const {
    Reference result(columns, size());
    for_each([&](GlobalIndex i, GlobalIndex j, Scalar value) {
      result(j, i) = conjugated ? detail::conjugate(value) : value;
    });
    return result;
  }

  HostRows<Scalar> local_rows(const Layout& layout) const {
    HostRows<Scalar> local;
    for (GlobalIndex i = layout.begin(); i < layout.end(); ++i) {
      for (const auto& [j, value] : rows[i]) {
        local.columns.push_back(j);
        local.values.push_back(value);
      }
      local.offsets.push_back(static_cast<Offset>(local.columns.size()));
    }
    return local;
  }

  DistCsrMatrix<Scalar> distribute(const Layout& row_layout, const Layout& column_layout) const {
    const auto local = local_rows(row_layout);
    return {row_layout, column_layout, local.offsets, local.columns, local.values};
  }

  DistCsrMatrix<Scalar> distribute(const Context& context, int block_size = 1) const {
    const auto layout = Layout::even(context, size(), block_size);
    auto matrix = distribute(layout, layout);
    matrix.set_block_size(block_size);
    return matrix;
  }

  std::vector<std::map<GlobalIndex, Scalar>> rows;
  GlobalIndex columns;
};

template <class Scalar = double>
Scalar random_value(std::mt19937& random) {
  std::uniform_real_distribution<Real<Scalar>> uniform(-1, 1);
  if constexpr (is_complex<Scalar>) {
    const auto real = uniform(random);
    return {real, uniform(random)};
  } else {
    return uniform(random);
  }
}

template <class Scalar = double>
std::vector<Scalar> random_values(GlobalIndex size, std::mt19937& random) {
  std::vector<Scalar> values(static_cast<std::size_t>(size));
  for (auto& value : values) value = random_value<Scalar>(random);
  return values;
}

/// Rows of up to `longest` entries, some of them empty and some entries stored zeros.
template <class Scalar = double>
Reference<Scalar> random_matrix(GlobalIndex rows, GlobalIndex columns, unsigned longest,
                                std::mt19937& random) {
  Reference<Scalar> matrix(rows, columns);
  for (GlobalIndex i = 0; i < rows && columns > 0; ++i) {
    for (auto k = random() % (longest + 1); k > 0; --k) {
      const auto j = static_cast<GlobalIndex>(random()) % columns;
      matrix(i, j) = random() % 8 == 0 ? Scalar{} : random_value<Scalar>(random);
    }
  }
  return matrix;
}

template <class Scalar>
DistVector<Scalar> distribute(const Layout& layout, const std::vector<Scalar>& whole) {
  return {layout, Span<Scalar>(whole.data() + layout.begin(), layout.local_size())};
}

/// The whole vector, on every rank.
template <class Scalar, class Device>
std::vector<Scalar> gather(const DistVector<Scalar, Device>& vector) {
  return vector.layout().comm().all_gather(vector.to_host());
}

/// The whole matrix, on every rank.
template <class Scalar>
Reference<Scalar> gather(const DistCsrMatrix<Scalar>& matrix) {
  const auto local = matrix.to_host();
  std::vector<GlobalIndex> row_of;
  for (std::size_t i = 1; i < local.offsets.size(); ++i) {
    row_of.resize(local.offsets[i], matrix.row_layout().begin() + static_cast<GlobalIndex>(i) - 1);
  }
  const auto& comm = matrix.context().comm();
  const auto rows = comm.all_gather(row_of);
  const auto columns = comm.all_gather(local.columns);
  const auto values = comm.all_gather(local.values);
  Reference<Scalar> whole(matrix.row_layout().global_size(), matrix.column_layout().global_size());
  for (std::size_t e = 0; e < rows.size(); ++e) whole(rows[e], columns[e]) += values[e];
  return whole;
}

/// The largest difference over the largest expected magnitude; infinite for NaN or unequal sizes.
template <class Scalar>
double difference(const std::vector<Scalar>& actual, const std::vector<Scalar>& expected) {
  constexpr double infinite = std::numeric_limits<double>::infinity();
  if (actual.size() != expected.size()) return infinite;
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!detail::is_finite(actual[i])) return infinite;
    error = std::max<double>(error, detail::magnitude(actual[i] - expected[i]));
    size = std::max<double>(size, detail::magnitude(expected[i]));
  }
  return error == 0 ? 0 : error / size;
}

/// The same for this rank's rows of a matrix; infinite unless the patterns are equal too.
template <class Scalar>
double difference(const DistCsrMatrix<Scalar>& actual, const Reference<Scalar>& expected) {
  if (actual.row_layout().global_size() != expected.size() ||
      actual.column_layout().global_size() != expected.columns) {
    return std::numeric_limits<double>::infinity();
  }
  const auto got = actual.to_host();
  const auto want = expected.local_rows(actual.row_layout());
  const bool same_pattern = got.offsets == want.offsets && got.columns == want.columns;
  return same_pattern ? difference(got.values, want.values)
                      : std::numeric_limits<double>::infinity();
}

}  // namespace cairn::test
