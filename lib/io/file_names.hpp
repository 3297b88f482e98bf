#pragma once

#include <string>
#include <string_view>

namespace cairn::detail::io {

inline std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& c : lower) c = 'A' <= c && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// In any letter case.
inline bool has_ending(std::string_view path, std::string_view ending) {
  return path.size() >= ending.size() &&
         lower_case(path.substr(path.size() - ending.size())) == ending;
}

inline bool names_gzip(const std::string& path) { return has_ending(path, ".gz"); }

inline std::string without_gz(const std::string& path) {
  return names_gzip(path) ? path.substr(0, path.rfind('.')) : path;
}

}  // namespace cairn::detail::io
