#pragma once

// CMake reads the project's version from these three lines.
#define CAIRN_VERSION_MAJOR 0
#define CAIRN_VERSION_MINOR 1
#define CAIRN_VERSION_PATCH 0

/// For comparisons in the preprocessor: 1.2.3 is 10203.
#define CAIRN_VERSION \
  (CAIRN_VERSION_MAJOR * 10000 + CAIRN_VERSION_MINOR * 100 + CAIRN_VERSION_PATCH)

#include <string>

namespace cairn {

/// The version of the library that the program is linked with, such as "1.2.3".
std::string version();

}  // namespace cairn
