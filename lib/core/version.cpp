#include <cairn/core/error.hpp>
#include <cairn/core/version.hpp>

namespace cairn {

std::string version() {
  return detail::text(CAIRN_VERSION_MAJOR, '.', CAIRN_VERSION_MINOR, '.', CAIRN_VERSION_PATCH);
}

}  // namespace cairn
