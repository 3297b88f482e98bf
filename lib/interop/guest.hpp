#pragma once

// What Cairn needs in a program that knows nothing of Kokkos.

#include <cairn/linalg/dist_multi_vector.hpp>

namespace cairn::detail {

/// Starts Kokkos on that GPU, or on one of its own choice if the number is negative.
inline void start_kokkos(int gpu) {
#if defined(CAIRN_HAS_GPU)
  if (gpu >= 0) return Kokkos::initialize(Kokkos::InitializationSettings().set_device_id(gpu));
#endif
  static_cast<void>(gpu);
  Kokkos::initialize();
}

/// The GPU that Kokkos runs on, or -1.
inline int kokkos_gpu() {
#if defined(CAIRN_HAS_GPU)
  if (Kokkos::is_initialized()) return Kokkos::device_id();
#endif
  return -1;
}

/// The program's own array as a vector. Only a host array under a GPU is copied. Does not
/// communicate.
template <class Scalar>
class BorrowedVector {
 public:
  enum Use { read, overwrite };

  BorrowedVector(const Layout& layout, const Scalar* data, bool is_on_host, Use use)
      : data_(const_cast<Scalar*>(data)),
        is_copy_(is_on_host && is_gpu<DefaultDevice>),
        vector_(is_copy_ ? Vector::workspace(layout, "cairn::borrowed")
                         : Vector::workspace(layout, {data_, layout.local_size(), nullptr})) {
    if (is_copy_ && use == read) vector_.executor().write(vector_.data(), data, size());
    // The program's streams may still be at work on the array.
    if (!is_on_host) Kokkos::fence();
  }

  DistVector<Scalar>& operator*() { return vector_; }

  /// Leaves the vector's entries in the program's array, and waits.
  void give_back() const {
    if (is_copy_) {
      vector_.executor().template copy<Kokkos::HostSpace, DefaultDevice::memory_space>(
          data_, vector_.data(), size());
    }
    vector_.executor().fence();
  }

 private:
  using Vector = DistVector<Scalar>;

  Offset size() const { return vector_.local_size(); }

  Scalar* data_;
  bool is_copy_;
  Vector vector_;
};

/// Collective.
template <class Scalar>
DistMultiVector<Scalar> as_columns(std::vector<BorrowedVector<Scalar>>& borrowed) {
  std::vector<DistVector<Scalar>> columns;
  columns.reserve(borrowed.size());
  for (auto& each : borrowed) columns.push_back(*each);
  return DistMultiVector<Scalar>(std::move(columns));
}

/// The program's own array, in either memory.
template <class T>
Span<T> span_of(const T* data, Offset size, bool is_on_host) {
  const auto count = static_cast<std::size_t>(size);
  if (is_on_host) return {data, count};
  Kokkos::fence();
  return Kokkos::View<const T*, DefaultDevice, Kokkos::MemoryUnmanaged>(data, count);
}

}  // namespace cairn::detail
