#include <algorithm>
#include <cairn/core/scalar.hpp>
#include <cairn/precond/detail/band_lu.hpp>
#include <numeric>

using Complex = Kokkos::complex<double>;

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names
extern "C" {
void dgbtrf_(const int* m, const int* n, const int* kl, const int* ku, double* ab, const int* ldab,
             int* pivots, int* info);
void zgbtrf_(const int* m, const int* n, const int* kl, const int* ku, Complex* ab, const int* ldab,
             int* pivots, int* info);
void dgbtrs_(const char* trans, const int* n, const int* kl, const int* ku, const int* nrhs,
             const double* ab, const int* ldab, const int* pivots, double* b, const int* ldb,
             int* info, std::size_t trans_length);
void zgbtrs_(const char* trans, const int* n, const int* kl, const int* ku, const int* nrhs,
             const Complex* ab, const int* ldab, const int* pivots, Complex* b, const int* ldb,
             int* info, std::size_t trans_length);
}
// NOLINTEND(readability-identifier-naming)

namespace cairn::detail {
namespace {

// Each node's neighbours in the pattern and in its transpose.
class Neighbours {
 public:
  Neighbours(const std::vector<Offset>& offsets, const std::vector<GlobalIndex>& columns)
      : ends_(offsets.size()), nodes_(2 * columns.size()) {
    const auto for_each_end = [&](const auto& visit) {
      for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
        for (Offset e = offsets[i]; e < offsets[i + 1]; ++e) {
          visit(static_cast<int>(i), static_cast<int>(columns[e]));
          visit(static_cast<int>(columns[e]), static_cast<int>(i));
        }
      }
    };
    for_each_end([&](int from, int) { ++ends_[from + 1]; });
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    auto next = ends_;
    for_each_end([&](int from, int to) { nodes_[next[from]++] = to; });
  }

  // Breadth first from `start`, with the less connected of a node's new neighbours first.
  std::vector<int> sweep(int start, std::vector<int>& seen_in, int pass) const {
    std::vector<int> order{start};
    seen_in[start] = pass;
    for (std::size_t head = 0; head < order.size(); ++head) {
      const auto known = static_cast<std::ptrdiff_t>(order.size());
      for (Offset e = ends_[order[head]]; e < ends_[order[head] + 1]; ++e) {
        if (std::exchange(seen_in[nodes_[e]], pass) != pass) order.push_back(nodes_[e]);
      }
      std::sort(order.begin() + known, order.end(), [&](int a, int b) {
        return std::pair(ends_[a + 1] - ends_[a], a) < std::pair(ends_[b + 1] - ends_[b], b);
      });
    }
    return order;
  }

 private:
  std::vector<Offset> ends_;
  std::vector<int> nodes_;
};

}  // namespace

Band::Band(const std::vector<Offset>& offsets, const std::vector<GlobalIndex>& columns)
    : position(offsets.size() - 1) {
  const Neighbours neighbours(offsets, columns);
  std::vector<int> seen_in(position.size());
  auto next = static_cast<int>(position.size());
  for (std::size_t node = 0; node < position.size(); ++node) {
    if (seen_in[node] != 0) continue;
    // Each sweep starts where the last one ended, which leads to the far end of the region.
    std::vector<int> order{static_cast<int>(node)};
    for (int pass = 1; pass <= 3; ++pass) order = neighbours.sweep(order.back(), seen_in, pass);
    for (const int member : order) position[member] = --next;
  }
  for (std::size_t i = 0; i < position.size(); ++i) {
    for (Offset e = offsets[i]; e < offsets[i + 1]; ++e) {
      width = std::max(width, std::abs(position[i] - position[columns[e]]));
    }
  }
}

template <class T>
BandLu<T>::BandLu(const HostRows<T>& matrix, Band band)
    : band_(std::move(band)),
      row_scales_(band_.position.size()),
      factors_(static_cast<std::size_t>(band_.stored())),
      pivots_(band_.position.size()) {
  const auto size = static_cast<int>(band_.position.size());
  const int height = 3 * band_.width + 1;
  const auto entry = [&](Offset i, Offset j) -> T& {
    return factors_[j * height + 2 * Offset{band_.width} + i - j];
  };
  for (int i = 0; i < size; ++i) {
    // Pivoting compares rows, so they must be of like size.
    double largest = 0;
    for (Offset e = matrix.offsets[i]; e < matrix.offsets[i + 1]; ++e) {
      largest = std::max(largest, magnitude(matrix.values[e]));
    }
    row_scales_[i] = largest > 0 ? 1 / largest : 1;
    for (Offset e = matrix.offsets[i]; e < matrix.offsets[i + 1]; ++e) {
      entry(band_.position[i], band_.position[matrix.columns[e]]) =
          matrix.values[e] * row_scales_[i];
    }
  }
  int info = 0;
  if constexpr (is_complex<T>) {
    zgbtrf_(&size, &size, &band_.width, &band_.width, factors_.data(), &height, pivots_.data(),
            &info);
  } else {
    dgbtrf_(&size, &size, &band_.width, &band_.width, factors_.data(), &height, pivots_.data(),
            &info);
  }
  // A singular matrix leaves a pivot that is only rounding. Replacing it pins one unknown, which
  // still solves a compatible system.
  for (int i = 0; i < size; ++i) {
    if (magnitude(entry(i, i)) <= height * epsilon<T>) entry(i, i) = 1;
  }
}

template <class T>
void BandLu<T>::solve(std::vector<T>& b) const {
  const auto size = static_cast<int>(b.size());
  if (size == 0) return;
  const int height = 3 * band_.width + 1;
  const int one = 1;
  std::vector<T> ordered(b.size());
  for (int i = 0; i < size; ++i) ordered[band_.position[i]] = b[i] * row_scales_[i];
  int info = 0;
  if constexpr (is_complex<T>) {
    zgbtrs_("N", &size, &band_.width, &band_.width, &one, factors_.data(), &height, pivots_.data(),
            ordered.data(), &size, &info, 1);
  } else {
    dgbtrs_("N", &size, &band_.width, &band_.width, &one, factors_.data(), &height, pivots_.data(),
            ordered.data(), &size, &info, 1);
  }
  for (int i = 0; i < size; ++i) b[i] = ordered[band_.position[i]];
}

template class BandLu<double>;
template class BandLu<Complex>;

}  // namespace cairn::detail
