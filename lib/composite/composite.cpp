#include <cairn/composite/detail/ams.hpp>
#include <cairn/composite/detail/green.hpp>
#include <cairn/composite/detail/relaxed_split.hpp>
#include <cairn/composite/detail/schur_split.hpp>
#include <cairn/composite/detail/schwarz.hpp>
#include <cairn/composite/detail/shifted_laplacian.hpp>

CAIRN_INSTANTIATE(cairn::detail::FieldSplit, cairn::DefaultDevice)
CAIRN_INSTANTIATE(cairn::detail::SchwarzLevels, cairn::DefaultDevice)
CAIRN_INSTANTIATE(cairn::detail::Ams, cairn::DefaultDevice)
CAIRN_INSTANTIATE(cairn::detail::ShiftedLaplacian, cairn::DefaultDevice)
CAIRN_INSTANTIATE(cairn::detail::SchurSplit, cairn::DefaultDevice)
CAIRN_INSTANTIATE(cairn::detail::RelaxedSplit, cairn::DefaultDevice)
CAIRN_INSTANTIATE(cairn::detail::OuterSmoother, cairn::DefaultDevice)
CAIRN_INSTANTIATE(cairn::detail::Green, cairn::DefaultDevice)
