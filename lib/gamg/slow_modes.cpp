#include <cairn/gamg/detail/slow_modes.hpp>

CAIRN_INSTANTIATE(cairn::detail::SlowModes, cairn::DefaultDevice)
