#include <cairn/gamg/gamg.hpp>

namespace cairn::detail {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define CAIRN_INSTANTIATE(Scalar)                                                          \
  template std::unique_ptr<Preconditioner<Scalar>> make_gamg(const DistCsrMatrix<Scalar>&, \
                                                             const Options&, const MatrixFacts&);
// NOLINTEND(bugprone-macro-parentheses)
CAIRN_FOR_EACH_SCALAR(CAIRN_INSTANTIATE)

}  // namespace cairn::detail
