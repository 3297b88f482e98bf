#include <cairn/krylov/factory.hpp>

namespace cairn::detail {

#define CAIRN_INSTANTIATE(Scalar)                                                   \
  template std::unique_ptr<KrylovMethod<Scalar, DefaultDevice>> make_krylov_method( \
      const Layout&, const Options::Krylov&,                                        \
      const std::optional<NarrowSystem<Scalar, DefaultDevice>>&);
CAIRN_FOR_EACH_SCALAR(CAIRN_INSTANTIATE)

}  // namespace cairn::detail
