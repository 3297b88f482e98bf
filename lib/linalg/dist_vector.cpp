#include <cairn/linalg/dist_vector.hpp>

#define CAIRN_INSTANTIATE(Scalar) template class cairn::DistVector<Scalar>;
CAIRN_FOR_EACH_SCALAR(CAIRN_INSTANTIATE)
