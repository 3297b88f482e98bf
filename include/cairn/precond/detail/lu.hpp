#pragma once

#include <cairn/precond/detail/sparse_lu.hpp>
#include <cairn/precond/preconditioner.hpp>
#include <cairn/sparse/detail/host_graph.hpp>
#include <numeric>

namespace cairn::detail {

/// An exact solve for small systems: sparse LU in double precision, on the host.
template <class Scalar, class Device>
class Lu : public Preconditioner<Scalar, Device> {
 public:
  using Vector = DistVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  /// Rank 0 solves with the whole matrix, or else each rank with its own block. Throws Error if the
  /// factors would take too long or too much memory.
  explicit Lu(const Matrix& matrix, bool is_global = true)
      : Preconditioner<Scalar, Device>(matrix), is_global_(is_global) {
    matrix.context().comm().collectively([&] {
      const char* advice = "; -pc_type lu is for small systems";
      if (is_global && matrix.global_entries() > most_gathered_entries)
        throw Error(text("the matrix has more than ", most_gathered_entries, " entries", advice));
      factors_.emplace(is_global ? on_first_rank(matrix) : own_block(matrix));
      if (std::isinf(factors_->operations())) {
        throw Error(text("LU would take more than ", most_lu_operations, " operations or ",
                         most_lu_entries, " entries", advice));
      }
      factors_->factor();
    });
  }

  /// Collective. What solving by LU would cost, in iterations with multigrid. Infinite where
  /// finding out is itself too slow, or there is no room to.
  static double cost_in_iterations(const Matrix& matrix) {
    double cost = std::numeric_limits<double>::infinity();
    const auto entries = static_cast<double>(larger<Offset>(matrix.global_entries(), 1));
    if (entries > most_entries_for_cheap_lu) return cost;
    const auto& comm = matrix.context().comm();
    comm.shortage_in([&] {
      const double operations = comm.max(SparseLu<Number>(on_first_rank(matrix)).operations());
      cost = ordering_iterations + operations / (lu_operations_per_iteration * entries);
    });
    return cost;
  }

  /// It allocates on the host, and so may throw.
  void apply(const Vector& x, Vector& y) const override {
    this->require_operands(x, y);
    const Layout& layout = this->row_layout();
    layout.comm().collectively([&] {
      auto whole = converted<Number>(x.to_host());
      if (is_global_) whole = on_first_rank(layout.comm(), whole);
      factors_->solve(whole);
      auto own = converted<Scalar>(whole);
      if (is_global_) {
        Communicator::Mail<Scalar> parts;
        for (int rank = 0; rank < layout.comm().size() && !own.empty(); ++rank)
          parts[rank].assign(own.begin() + layout.begin(rank), own.begin() + layout.end(rank));
        own = layout.comm().exchange(parts)[0];
      }
      y.executor().write(y.data(), own.data(), y.local_size());
    });
  }

  std::string description() const override {
    return is_global_ ? "lu (SuperLU, on the host)" : "lu on each rank's host";
  }

 private:
  using Number = Wide<Scalar>;

  template <class To, class From>
  static std::vector<To> converted(const std::vector<From>& values) {
    return {values.begin(), values.end()};
  }

  static HostRows<Number> own_block(const Matrix& matrix) {
    const auto& executor = matrix.context().template executor<Device>();
    const HostGraph graph = download_graph(executor, matrix.split().owned);
    return {graph.offsets, converted<GlobalIndex>(graph.columns),
            converted<Number>(executor.download(matrix.split().owned.values))};
  }

  template <class T>
  static std::vector<T> on_first_rank(const Communicator& comm, const std::vector<T>& own) {
    std::vector<T> whole;
    for (const auto& [rank, part] : comm.exchange(Communicator::Mail<T>{{0, own}}))
      whole.insert(whole.end(), part.begin(), part.end());
    return whole;
  }

  // The whole matrix on rank 0, and an empty one elsewhere.
  static HostRows<Number> on_first_rank(const Matrix& matrix) {
    const auto& comm = matrix.context().comm();
    auto own = matrix.to_host();
    std::adjacent_difference(own.offsets.begin(), own.offsets.end(), own.offsets.begin());
    own.offsets.erase(own.offsets.begin());
    HostRows<Number> whole{
        {0}, on_first_rank(comm, own.columns), on_first_rank(comm, converted<Number>(own.values))};
    for (const Offset length : on_first_rank(comm, own.offsets))
      whole.offsets.push_back(whole.offsets.back() + length);
    return whole;
  }

  bool is_global_;
  std::optional<SparseLu<Number>> factors_;
};

}  // namespace cairn::detail
