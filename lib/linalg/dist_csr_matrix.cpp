#include <cairn/linalg/dist_csr_matrix.hpp>

#define CAIRN_INSTANTIATE(Scalar) template class cairn::DistCsrMatrix<Scalar>;
CAIRN_FOR_EACH_SCALAR(CAIRN_INSTANTIATE)
