#include <cairn/composite/detail/ams.hpp>
#include <cairn/composite/detail/field_split.hpp>
#include <cairn/composite/detail/schwarz.hpp>
#include <cairn/composite/detail/shifted_laplacian.hpp>

CAIRN_INSTANTIATE(cairn::detail::FieldSplit, cairn::DefaultDevice)
CAIRN_INSTANTIATE(cairn::detail::SchwarzLevels, cairn::DefaultDevice)
CAIRN_INSTANTIATE(cairn::detail::Ams, cairn::DefaultDevice)
CAIRN_INSTANTIATE(cairn::detail::ShiftedLaplacian, cairn::DefaultDevice)
