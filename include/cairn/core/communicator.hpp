#pragma once

#include <mpi.h>

#include <cairn/core/error.hpp>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <type_traits>
#include <vector>

namespace cairn {

/// A private duplicate of the application's communicator. All calls but rank(), size() and raw()
/// are collective.
class Communicator {
 public:
  /// Messages by the rank that they go to or came from.
  template <class T>
  using Mail = std::map<int, std::vector<T>>;

  /// Bytes to or from one rank.
  struct Message {
    int rank;
    void* data;
    std::int64_t bytes;
  };

  explicit Communicator(MPI_Comm comm);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  int rank() const { return rank_; }
  int size() const { return size_; }
  MPI_Comm raw() const { return comm_; }

  /// Runs `work` so that an exception on any rank is thrown on all of them, with no hang.
  ///
  /// Inside, each communication starts with a vote on whether a rank has failed. A rank that
  /// throws casts its vote on the way out, which meets the others' next one. So `work` may throw
  /// anywhere, and needs no handler of its own. Calls may nest.
  template <class Work>
  auto collectively(const Work& work) const {
    using Result = decltype(work());
    if constexpr (std::is_void_v<Result>) {
      run_collectively(work);
    } else {
      std::optional<Result> result;
      run_collectively([&] { result.emplace(work()); });
      return std::move(*result);
    }
  }

  void barrier() const;

  /// Sums `count` numbers over the ranks, in place.
  void sum_each(double* values, int count) const { all_reduce(values, count, MPI_DOUBLE, MPI_SUM); }
  void max_each(double* values, int count) const { all_reduce(values, count, MPI_DOUBLE, MPI_MAX); }

  double sum(double value) const { return reduced(value, MPI_DOUBLE, MPI_SUM); }
  double max(double value) const { return reduced(value, MPI_DOUBLE, MPI_MAX); }
  std::int64_t sum(std::int64_t value) const { return reduced(value, MPI_INT64_T, MPI_SUM); }
  std::int64_t max(std::int64_t value) const { return reduced(value, MPI_INT64_T, MPI_MAX); }
  std::int64_t min(std::int64_t value) const { return reduced(value, MPI_INT64_T, MPI_MIN); }
  bool any(bool value) const { return max(std::int64_t{value ? 1 : 0}) != 0; }

  /// Every rank's value, in rank order.
  std::vector<std::int64_t> all_gather(std::int64_t value) const;

  /// Every rank's values, joined in rank order. For at most 2 GB in all.
  template <class T>
  std::vector<T> all_gather(const std::vector<T>& values) const {
    const auto sizes = all_gather(bytes_of(values));
    std::int64_t total = 0;
    for (const auto bytes : sizes) total += bytes;
    std::vector<T> all(static_cast<std::size_t>(total) / sizeof(T));
    all_gather_bytes(values.data(), sizes, all.data());
    return all;
  }

  /// Makes every rank's `values` equal to those of `root`.
  template <class T>
  void broadcast(std::vector<T>& values, int root = 0) const {
    auto count = static_cast<std::int64_t>(values.size());
    broadcast_bytes(&count, sizeof count, root);
    values.resize(static_cast<std::size_t>(count));
    broadcast_bytes(values.data(), bytes_of(values), root);
  }

  /// Delivers each non-empty message, of any length. No rank need know who writes to it, and the
  /// cost follows the number of messages, not of ranks.
  template <class T>
  Mail<T> exchange(const Mail<T>& outgoing) const {
    std::vector<Message> sends;
    for (const auto& [rank, values] : outgoing) {
      if (!values.empty()) sends.push_back({rank, const_cast<T*>(values.data()), bytes_of(values)});
    }
    auto receives = announce(sends);
    Mail<T> incoming;
    for (auto& message : receives) {
      auto& values = incoming[message.rank];
      values.resize(static_cast<std::size_t>(message.bytes) / sizeof(T));
      message.data = values.data();
    }
    std::vector<MPI_Request> requests;
    start(sends, receives, requests);
    wait(requests);
    return incoming;
  }

  /// Starts messages that both ends expect. Nothing may throw between this and wait().
  void start(const std::vector<Message>& sends, const std::vector<Message>& receives,
             std::vector<MPI_Request>& requests) const;
  static void wait(std::vector<MPI_Request>& requests);

 private:
  template <class T>
  static std::int64_t bytes_of(const std::vector<T>& values) {
    return static_cast<std::int64_t>(values.size() * sizeof(T));
  }

  template <class T>
  T reduced(T value, MPI_Datatype type, MPI_Op operation) const {
    all_reduce(&value, 1, type, operation);
    return value;
  }

  void run_collectively(const std::function<void()>& work) const;
  void vote(const std::exception_ptr& own_failure = nullptr) const;
  void all_reduce(void* values, int count, MPI_Datatype type, MPI_Op operation) const;
  void all_gather_bytes(const void* own, const std::vector<std::int64_t>& sizes, void* all) const;
  void broadcast_bytes(void* data, std::int64_t bytes, int root) const;
  /// Tells each receiver its message's length, and returns the lengths that this rank will get.
  std::vector<Message> announce(const std::vector<Message>& sends) const;

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  mutable int collective_depth_ = 0;
  mutable int announcements_ = 0;
};

}  // namespace cairn
