#include <cairn/product/detail/products.hpp>

#define CAIRN_INSTANTIATE(Scalar) \
  template class cairn::detail::Products<Scalar, cairn::DefaultDevice>;
CAIRN_FOR_EACH_SCALAR(CAIRN_INSTANTIATE)
