#pragma once

#include <array>
#include <cstdio>
#include <string>

namespace cairn::detail {

/// One line of a table, by printf's rules.
template <class... Values>
std::string formatted(const char* format, Values... values) {
  std::array<char, 256> line{};
  std::snprintf(line.data(), line.size(), format, values...);
  return line.data();
}

}  // namespace cairn::detail
