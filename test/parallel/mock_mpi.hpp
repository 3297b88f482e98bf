#pragma once

#include <cairn/core/context.hpp>
#include <functional>

namespace cairn::test {

/// While one lives, it sees the messages that go through MPI, by way of MPI's profiling interface.
///
/// Given a claim, it also makes any MPI a GPU-aware one for `context`, by itself staging whatever
/// Cairn sends directly. On a CPU, host memory then plays the device's.
struct MockMpi {
  explicit MockMpi(const Context& watched, std::optional<bool> claim = std::nullopt);
  MockMpi(const MockMpi&) = delete;
  MockMpi& operator=(const MockMpi&) = delete;
  ~MockMpi();

  Context context;
  /// May damage each message that arrives directly.
  std::function<void(std::vector<unsigned char>&)> damage;
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
  std::int64_t direct_messages = 0;
};

}  // namespace cairn::test
