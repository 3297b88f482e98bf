#include <cairn/eigen/eigen_solver.hpp>

#include "arrays.hpp"
#include "handles.hpp"

namespace cairn::c {
namespace {

/// Collective. Returns the outcome for each pair, and leaves any advice in cairn_message().
template <class Scalar>
std::vector<cairn_result> find_pairs(const MatrixOf<Scalar>& k, const cairn_matrix* m,
                                     const Options& options, double* values,
                                     const cairn_array& vectors) {
  const Layout& layout = k.csr.row_layout();
  const Communicator& comm = layout.comm();
  auto places = comm.collectively([&] {
    comm.require_equal({{"whether M is given", m != nullptr ? 1.0 : 0.0}});
    if (m != nullptr) m->require_like<Scalar>(layout.context(), "M");
    if (options.eps.nev < 1) throw Error("the number of eigenpairs must be positive");
    non_null(values, "the place for the values");
    return Columns<Scalar>(layout, options.eps.nev, vectors, "the vectors")
        .borrow_all(detail::BorrowedVector<Scalar>::overwrite);
  });
  const auto found =
      (m != nullptr ? EigenSolver<Scalar>(k.csr, std::get<MatrixOf<Scalar>>(m->typed).csr, options)
                    : EigenSolver<Scalar>(k.csr, options))
          .solve();
  if (!found.converged()) report(CAIRN_NOT_CONVERGED, found.advice.c_str());
  std::ranges::copy(found.values, values);
  std::vector<cairn_result> results;
  for (int j = 0; auto& place : places) {
    (*place).copy_from(found.vectors.column(j));
    place.give_back();
    const double residual = found.residuals[static_cast<std::size_t>(j++)];
    results.push_back({found.converged() ? 1 : 0, found.iterations, residual, residual,
                       to_string(found.reason), found.converged() ? "" : cairn_message()});
  }
  return results;
}

}  // namespace
}  // namespace cairn::c

namespace c = cairn::c;

cairn_status cairn_eigenpairs(const cairn_matrix* k, const cairn_matrix* m, const char* options,
                              int count, double* values, cairn_array vectors,
                              cairn_result* results) {
  cairn_status verdict = CAIRN_SUCCESS;
  const cairn_status status = c::guarded([&] {
    cairn::Options parsed = c::non_null(k, "a matrix").read_options({}, options);
    parsed.eps.nev = count;
    const auto found = std::visit(
        [&](const auto& typed) { return c::find_pairs(typed, m, parsed, values, vectors); },
        k->typed);
    if (results != nullptr) std::ranges::copy(found, results);
    if (found.front().converged == 0) verdict = CAIRN_NOT_CONVERGED;
  });
  return status != CAIRN_SUCCESS ? status : verdict;
}
