#include <cairn/gamg/detail/coarsening.hpp>

namespace cairn::detail {

#define CAIRN_INSTANTIATE(Scalar) template class Coarsening<Scalar, DefaultDevice>;
CAIRN_FOR_EACH_SCALAR(CAIRN_INSTANTIATE)

}  // namespace cairn::detail
