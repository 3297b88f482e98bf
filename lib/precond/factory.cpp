#include <cairn/precond/factory.hpp>

namespace cairn::detail {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define CAIRN_INSTANTIATE(Scalar)                                                 \
  template std::shared_ptr<Preconditioner<Scalar>> make_one_level_preconditioner( \
      const DistCsrMatrix<Scalar>&, const Options::Preconditioner&);
// NOLINTEND(bugprone-macro-parentheses)
CAIRN_FOR_EACH_SCALAR(CAIRN_INSTANTIATE)

}  // namespace cairn::detail
