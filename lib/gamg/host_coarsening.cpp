// For -pc_gamg_cpu_pin_coarse_grids. Without a GPU, the default device is the host already.

#include <cairn/gamg/detail/coarsening.hpp>

#if defined(CAIRN_HAS_GPU)
#define CAIRN_INSTANTIATE(Scalar) \
  template class cairn::detail::Coarsening<Scalar, cairn::HostDevice>;
CAIRN_FOR_EACH_SCALAR(CAIRN_INSTANTIATE)
#endif
