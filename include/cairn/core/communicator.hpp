#pragma once

#include <mpi.h>

#include <cairn/core/error.hpp>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace cairn {
namespace detail {
/// Running totals of what one rank has done that costs latency. They are always kept, at the price
/// of an addition each, and -log_view shares them out among the phases.
struct Counts {
  /// Sent to other ranks.
  std::int64_t messages = 0;
  std::int64_t message_bytes = 0;
  /// Collective operations of any kind.
  std::int64_t reductions = 0;
  /// Between host and device, a kernel's sum included.
  std::int64_t copies = 0;
  std::int64_t copied_bytes = 0;
};

class Channel;

}  // namespace detail

/// A private duplicate of the application's communicator. All calls but rank(), size(), raw() and
/// counts() are collective.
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

  /// Names the messages of one start().
  using Ticket = std::int64_t;

  explicit Communicator(MPI_Comm comm);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  int rank() const { return rank_; }
  int size() const { return size_; }
  MPI_Comm raw() const { return comm_; }
  /// This rank's traffic, here and on the communicators that every() has made.
  const std::shared_ptr<detail::Counts>& counts() const { return counts_; }

  /// The communicator of every `stride`-th rank, from rank 0 on; null on the others. It is made
  /// once.
  std::shared_ptr<const Communicator> every(int stride) const;

  /// Runs `work` so that an exception on any rank is thrown on all of them, with no hang.
  ///
  /// Inside, each collective starts with a vote on whether a rank has failed. A rank that throws
  /// casts its vote on the way out, and calls those who wait for its messages to it. So `work` may
  /// throw anywhere, and needs no handler of its own. Calls may nest.
  template <class Work>
  auto collectively(const Work& work) const {
    using Result = decltype(work());
    if constexpr (std::is_void_v<Result>) {
      run_collectively(work);
    } else {
      std::optional<Result> result;
      run_collectively([&] { static_cast<void>(result.emplace(work())); });
      return std::move(*result);
    }
  }

  /// collectively(), except that OutOfMemory is returned on all ranks and not thrown.
  std::exception_ptr shortage_in(const std::function<void()>& work) const;

  /// collectively() for the application's own code. If that throws an exception of its own on every
  /// rank, each gets it back as it was.
  void call_application(const std::function<void()>& work) const;

  /// Something that must be equal on all ranks, with its name for the error.
  struct Setting {
    std::string name;
    double value;
  };
  /// Throws if a setting differs between ranks.
  void require_equal(const std::vector<Setting>& settings) const;

  /// Inside collectively(), throws if a rank has failed. Outside, does nothing.
  void vote() const;

  void barrier() const;

  /// Sums `count` numbers over the ranks, in place.
  void sum_each(double* values, int count) const { all_reduce(values, count, MPI_SUM); }
  void max_each(double* values, int count) const { all_reduce(values, count, MPI_MAX); }

  double sum(double value) const { return reduced(value, MPI_SUM); }
  double max(double value) const { return reduced(value, MPI_MAX); }
  std::int64_t sum(std::int64_t value) const { return reduced(value, MPI_SUM); }
  std::int64_t max(std::int64_t value) const { return reduced(value, MPI_MAX); }
  std::int64_t min(std::int64_t value) const { return ~max(~value); }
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
    wait(start(sends, receives));
    return incoming;
  }

  /// Starts messages that both ends expect. Nothing may throw between this and wait().
  Ticket start(const std::vector<Message>& sends, const std::vector<Message>& receives) const;
  void wait(Ticket ticket) const;

 private:
  /// Takes `comm` over. `name` is this rank's number in error messages, if it needs one.
  Communicator(MPI_Comm comm, std::optional<int> name, std::shared_ptr<detail::Counts> counts);

  template <class T>
  static std::int64_t bytes_of(const std::vector<T>& values) {
    return static_cast<std::int64_t>(values.size() * sizeof(T));
  }

  double reduced(double value, MPI_Op operation) const {
    all_reduce(&value, 1, operation);
    return value;
  }

  std::int64_t reduced(std::int64_t value, MPI_Op operation) const;
  void all_reduce(double* values, int count, MPI_Op operation) const;
  void run_collectively(const std::function<void()>& work) const;
  void begin_collective() const;
  void all_gather_bytes(const void* own, const std::vector<std::int64_t>& sizes, void* all) const;
  void broadcast_bytes(void* data, std::int64_t bytes, int root) const;
  /// Tells each receiver its message's length, and returns the lengths that this rank will get.
  std::vector<Message> announce(const std::vector<Message>& sends) const;

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  std::optional<int> name_;
  std::shared_ptr<detail::Counts> counts_;
  std::unique_ptr<detail::Channel> channel_;
  mutable std::map<int, std::shared_ptr<const Communicator>> parts_;
  mutable int announcements_ = 0;
};

namespace detail {

/// Collective. The sum over the ranks, for any type that consists of doubles.
template <class Total>
Total sum_over_ranks(const Communicator& comm, Total total) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): Total may be one double
  comm.sum_each(reinterpret_cast<double*>(&total), sizeof total / sizeof(double));
  return total;
}

/// A sum over the ranks that goes on while the caller works.
class PendingSum {
 public:
  /// Collective. Starts summing `count` numbers in place. They must outlive it.
  PendingSum(const Communicator& comm, double* values, int count);
  PendingSum(const PendingSum&) = delete;
  PendingSum& operator=(const PendingSum&) = delete;
  ~PendingSum() { wait(); }

  void wait();

 private:
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace detail

}  // namespace cairn
