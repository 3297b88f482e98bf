#include <cairn/composite/field_split.hpp>
#include <cairn/composite/schwarz.hpp>

#define CAIRN_INSTANTIATE(Scalar)                                         \
  template class cairn::detail::FieldSplit<Scalar, cairn::DefaultDevice>; \
  template class cairn::detail::Schwarz<Scalar, cairn::DefaultDevice>;
CAIRN_FOR_EACH_SCALAR(CAIRN_INSTANTIATE)
