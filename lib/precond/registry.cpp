#include <cairn/precond/registry.hpp>

CAIRN_INSTANTIATE(cairn::detail::Registry, cairn::DefaultDevice)
CAIRN_INSTANTIATE(cairn::detail::ColouredFactors, cairn::DefaultDevice)
CAIRN_INSTANTIATE(cairn::detail::SweptFactors, cairn::DefaultDevice)
