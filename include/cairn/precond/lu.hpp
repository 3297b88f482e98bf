#pragma once

#include <cairn/precond/detail/band_lu.hpp>
#include <cairn/precond/preconditioner.hpp>
#include <numeric>

namespace cairn {

/// An exact solve for small or slender systems: banded LU in double precision, on rank 0's host.
template <class Scalar, class Device = DefaultDevice>
class Lu : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  /// Collective. Throws Error if the factors would take too long or too much memory.
  explicit Lu(const Matrix& matrix) : Preconditioner<Scalar, Device>(matrix.row_layout()) {
    // About a gigabyte, and seconds with the reference LAPACK.
    constexpr double most_stored = 1.3e8;
    constexpr double most_operations = 3e10;
    constexpr Offset most_entries = 20'000'000;
    matrix.context().comm().collectively([&] {
      const char* advice = "; -pc_type lu is for small systems";
      if (matrix.global_entries() > most_entries) {
        throw Error(detail::text("the matrix has more than ", most_entries, " entries", advice));
      }
      const auto rows = on_first_rank(matrix);
      detail::Band band(rows.offsets, rows.columns);
      if (band.stored() > most_stored || band.operations() > most_operations) {
        throw Error(detail::text("LU would need a band of width ", band.width, advice));
      }
      factors_.emplace(rows, std::move(band));
    });
  }

  /// Collective. Whether the factorisation takes no longer than a few hundred multigrid cycles.
  static bool is_cheap(const Matrix& matrix) {
    constexpr Offset most_entries = 1'000'000;  // above this, finding out is itself too slow
    constexpr double operations_per_entry = 3000;
    if (matrix.global_entries() > most_entries) return false;
    const auto& comm = matrix.context().comm();
    bool is_dear = true;
    // With no room to find out, it is not cheap.
    comm.shortage_in([&] {
      const auto rows = on_first_rank(matrix);
      is_dear = comm.any(detail::Band(rows.offsets, rows.columns).operations() >
                         operations_per_entry * static_cast<double>(matrix.global_entries()));
    });
    return !is_dear;
  }

  /// It allocates on the host, and so may throw.
  void apply(const Vector& x, Vector& y) const override {
    this->context().comm().collectively([&] { solve(x, y); });
  }

  std::string description() const override { return "lu (banded, on the host)"; }

 private:
  using Number = detail::Wide<Scalar>;

  void solve(const Vector& x, Vector& y) const {
    const Layout& layout = this->row_layout();
    auto whole = on_first_rank<Number>(layout.comm(), x.to_host());
    factors_->solve(whole);
    Communicator::Mail<Scalar> parts;
    for (int rank = 0; rank < layout.comm().size() && !whole.empty(); ++rank) {
      parts[rank] =
          converted<Scalar>(whole.data() + layout.begin(rank), whole.data() + layout.end(rank));
    }
    parts = layout.comm().exchange(parts);
    y.executor().template copy<typename Device::memory_space, Kokkos::HostSpace>(
        y.data(), parts[0].data(), y.local_size());
    y.executor().fence();
  }

  template <class To, class From>
  static std::vector<To> converted(const From* first, const From* last) {
    std::vector<To> result(static_cast<std::size_t>(last - first));
    std::transform(first, last, result.begin(),
                   [](const From& value) { return static_cast<To>(value); });
    return result;
  }

  template <class To, class From>
  static std::vector<To> on_first_rank(const Communicator& comm, const std::vector<From>& own) {
    std::vector<To> whole;
    const Communicator::Mail<To> outgoing{{0, converted<To>(own.data(), own.data() + own.size())}};
    for (const auto& [rank, part] : comm.exchange(outgoing))
      whole.insert(whole.end(), part.begin(), part.end());
    return whole;
  }

  // The whole matrix on rank 0, and an empty one elsewhere.
  static HostRows<Number> on_first_rank(const Matrix& matrix) {
    const auto& comm = matrix.context().comm();
    auto own = matrix.to_host();
    std::adjacent_difference(own.offsets.begin(), own.offsets.end(), own.offsets.begin());
    own.offsets.erase(own.offsets.begin());
    HostRows<Number> whole;
    for (const Offset length : on_first_rank<Offset>(comm, own.offsets)) {
      whole.offsets.push_back(whole.offsets.back() + length);
    }
    whole.columns = on_first_rank<GlobalIndex>(comm, own.columns);
    whole.values = on_first_rank<Number>(comm, own.values);
    return whole;
  }

  std::optional<detail::BandLu<Number>> factors_;
};

}  // namespace cairn
