#pragma once

#include <cairn/core/context.hpp>
#include <cairn/core/option_table.hpp>

namespace cairn::detail {

/// Gives the Context the budget of -memory_budget, if there is one. If `set_up` throws, the old one
/// returns.
template <class SetUp>
void set_up_within(const Context& context, std::optional<Bytes> budget, const SetUp& set_up) {
  MemoryAccount& memory = context.memory();
  const std::int64_t old_budget = memory.budget();
  if (budget) memory.set_budget(budget->count);
  try {
    set_up();
  } catch (...) {
    memory.set_budget(old_budget);
    throw;
  }
}

}  // namespace cairn::detail
