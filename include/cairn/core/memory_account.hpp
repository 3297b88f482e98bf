#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string_view>
#include <utility>

namespace cairn {

/// Counts the bytes that one Context holds in the execution space's memory, on this rank.
class MemoryAccount : public std::enable_shared_from_this<MemoryAccount> {
 public:
  static constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

  std::int64_t held_bytes() const { return held_; }
  std::int64_t peak_bytes() const { return peak_; }
  void reset_peak() { peak_ = held_; }

  /// A second peak, since the last start_phase(), which leaves the first alone.
  std::int64_t phase_peak_bytes() const { return phase_peak_; }
  void start_phase() { phase_peak_ = held_; }

  /// A third, for the log: the peak since the last call.
  std::int64_t take_recent_peak() { return std::exchange(recent_peak_, held_); }

  std::int64_t budget() const { return budget_; }
  void set_budget(std::int64_t bytes) { budget_ = bytes; }

  /// `hook(label, bytes)` runs before every allocation and may refuse it by throwing OutOfMemory.
  void set_allocation_hook(std::function<void(std::string_view, std::int64_t)> hook) {
    hook_ = std::move(hook);
  }

  /// Counts `bytes` until the returned token is dropped. Throws OutOfMemory if they exceed the
  /// budget.
  std::shared_ptr<void> charge(std::string_view label, std::int64_t bytes);

  /// Throws the error for an allocation of `bytes` when only `room` more could be had.
  [[noreturn]] void refuse(std::string_view label, std::int64_t bytes, std::int64_t room) const;

  /// Runs `allocate`, which returns the owner of `bytes` of new memory, and counts them for as long
  /// as that owner lives. An exception from `allocate` becomes OutOfMemory, with `room()` as what
  /// was left.
  std::shared_ptr<void> allocate(std::string_view label, std::int64_t bytes,
                                 const std::function<std::shared_ptr<void>()>& allocate,
                                 const std::function<std::int64_t()>& room);

 private:
  std::int64_t held_ = 0;
  std::int64_t peak_ = 0;
  std::int64_t phase_peak_ = 0;
  std::int64_t recent_peak_ = 0;
  std::int64_t budget_ = unlimited;
  std::function<void(std::string_view, std::int64_t)> hook_;
};

}  // namespace cairn
