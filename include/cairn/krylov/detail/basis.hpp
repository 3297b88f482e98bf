#pragma once

#include <cairn/device/detail/sums.hpp>
#include <cairn/linalg/dist_vector.hpp>
#include <vector>

namespace cairn::detail {

/// A list of vectors that is combined several at a time, to save passes over memory.
template <class Scalar, class Device>
class Basis {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Coefficient = Wide<Scalar>;

  Basis() = default;
  Basis(const Layout& layout, int size) {
    for (int j = 0; j < size; ++j) vectors_.push_back(Vector::workspace(layout, "cairn::basis"));
  }

  int size() const { return static_cast<int>(vectors_.size()); }
  Vector& operator[](int j) { return vectors_[static_cast<std::size_t>(j)]; }
  void shrink(int size) { vectors_.erase(vectors_.begin() + size, vectors_.end()); }

  /// Collective. The dot products of the first `count` vectors with w, in one reduction.
  void dots(int count, const Vector& w, Coefficient* result) const {
    using Totals = Sums<Coefficient, group>;
    Ptr<const Scalar> right = w.ptr();
    for (int first = 0; first < count; first += group) {
      const Group v = group_from(first, count, nullptr);
      const auto totals = w.executor().template sum<Totals>(
          "cairn::basis::dots", w.local_size(), CAIRN_LAMBDA(LocalIndex i, Totals & sums) {
            for (int j = 0; j < group; ++j) {
              sums[j] += conjugate(Coefficient(v.entries[j][i])) * Coefficient(right[i]);
            }
          });
      std::copy_n(totals.value, smaller(group, count - first), result + first);
    }
    w.layout().comm().sum_each(reinterpret_cast<double*>(result),
                               is_complex<Scalar> ? 2 * count : count);
  }

  /// w += factor times the combination of the first `count` vectors.
  void add_to(Vector& w, int count, const Coefficient* weights, double factor) const {
    Ptr<Scalar> target = w.ptr();
    for (int first = 0; first < count; first += group) {
      const Group v = group_from(first, count, weights, factor);
      w.for_each(
          "cairn::basis::add", CAIRN_LAMBDA(LocalIndex i) {
            Scalar sum = target[i];
            for (int j = 0; j < group; ++j) sum += v.weights[j] * v.entries[j][i];
            target[i] = sum;
          });
    }
  }

  /// Collective. Takes the first `count` vectors' components out of w, and stores them.
  void project_out(int count, Vector& w, Coefficient* components) const {
    dots(count, w, components);
    add_to(w, count, components, -1);
  }

  /// A GPU waits for each sum, and so takes more at once.
  static constexpr int group = is_gpu<Device> ? 8 : 4;

  struct Group {
    Ptr<const Scalar> entries[group];
    Scalar weights[group];
  };

 private:
  // A short group repeats its last vector, with no weight.
  Group group_from(int first, int count, const Coefficient* weights, double factor = 1) const {
    Group v{};
    for (int j = 0; j < group; ++j) {
      v.entries[j] = vectors_[static_cast<std::size_t>(smaller(first + j, count - 1))].ptr();
      if (weights != nullptr && first + j < count) {
        v.weights[j] = static_cast<Scalar>(factor * weights[first + j]);
      }
    }
    return v;
  }

  std::vector<Vector> vectors_;
};

}  // namespace cairn::detail
