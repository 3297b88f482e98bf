#include <cairn/solver/detail/solver_state.hpp>

#define CAIRN_INSTANTIATE(Scalar) \
  template class cairn::detail::SolverState<Scalar, cairn::DefaultDevice>;
CAIRN_FOR_EACH_SCALAR(CAIRN_INSTANTIATE)
