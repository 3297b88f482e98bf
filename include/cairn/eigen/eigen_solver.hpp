#pragma once

#include <cairn/eigen/detail/lobpcg.hpp>
#include <cairn/solver/detail/budget.hpp>
#include <cairn/solver/make_preconditioner.hpp>
#include <cairn/solver/report.hpp>
#include <numeric>

namespace cairn {

/// The lowest eigenpairs, in rising order. All but the vectors are equal on all ranks.
template <class Scalar, class Device = DefaultDevice>
struct [[nodiscard]] EigenResult {
  std::vector<double> values;
  /// Orthonormal under M.
  DistMultiVector<Scalar, Device> vectors;
  /// The norm of K x - lambda M x over that of lambda M x, with each row divided by the root of K's
  /// diagonal. For an eigenvalue of zero, lambda is there the lowest other one.
  std::vector<double> residuals;
  Reason reason;
  int iterations;
  /// If it did not converge: what to try.
  std::string advice;

  bool converged() const { return is_converged(reason); }
};

/// Finds the lowest eigenpairs of K x = lambda M x by LOBPCG, under the preconditioner that the
/// options name for K. Both matrices are Hermitian and positive semidefinite.
///
/// The constructor is the setup. It is a handle, and every call but report() is collective.
template <class Scalar, class Device = DefaultDevice>
class EigenSolver {
 public:
  using Matrix = DistCsrMatrix<Scalar, Device>;

  EigenSolver(const Matrix& k, const Matrix& m, const Options& options = {})
      : EigenSolver(k, &m, options) {}
  /// M is the identity.
  explicit EigenSolver(const Matrix& k, const Options& options = {})
      : EigenSolver(k, nullptr, options) {}

  /// Takes the matrices' present values, and the preconditioner as it was set up.
  EigenResult<Scalar, Device> solve() const;

  const SolverReport& report() const { return *report_; }

 private:
  EigenSolver(const Matrix& k, const Matrix* m, const Options& options);

  static void require_hermitian(const detail::MatrixFacts& facts, const char* name) {
    if (!facts.is_finite) throw Error(detail::text(name, " holds NaN or Inf"));
    if (!facts.is_hermitian)
      throw Error(detail::text("an eigenproblem needs a Hermitian ", name,
                               "; impose boundary conditions on rows and columns alike"));
  }

  /// Of K.
  detail::Examination<Scalar> examine() const;
  EigenResult<Scalar, Device> iterate(detail::Lobpcg<Scalar, Device>& method) const;

  Matrix k_;
  std::optional<Matrix> m_;
  Options::Eigen options_;
  std::shared_ptr<Preconditioner<Scalar, Device>> preconditioner_;
  std::shared_ptr<SolverReport> report_ = std::make_shared<SolverReport>();
};

template <class Scalar, class Device>
EigenSolver<Scalar, Device>::EigenSolver(const Matrix& k, const Matrix* m, const Options& options)
    : k_(k), options_(options.eps) {
  const Layout& layout = k.row_layout();
  detail::validate_on_all_ranks(layout.comm(), options);
  layout.require_same(k.column_layout(), "K's rows", "its columns");
  if (m != nullptr) {
    layout.require_same(m->row_layout(), "K", "M's rows");
    layout.require_same(m->column_layout(), "K", "M's columns");
    m_ = *m;
  }
  if (options_.nev > layout.global_size())
    throw Error(detail::text("-eps_nev is ", options_.nev, ", but K has only ",
                             layout.global_size(), " rows"));
  detail::set_up_within(layout.context(), options.memory_budget, [&] {
    preconditioner_ = make_preconditioner(k.with_facts(examine().facts), options);
  });
  report_->method = "lobpcg";
  report_->preconditioner = preconditioner_->description();
  report_->backend = Device::execution_space::name();
  report_->levels = preconditioner_->levels();
  report_->notes = options.remarks(true);
  detail::note_ranks_and_memory(*report_, layout.context());
}

template <class Scalar, class Device>
detail::Examination<Scalar> EigenSolver<Scalar, Device>::examine() const {
  if (m_) require_hermitian(m_->facts(), "M");
  auto seen = k_.context().comm().collectively([&] { return detail::examine<Device>(k_.split()); });
  require_hermitian(seen.facts, "K");
  return seen;
}

template <class Scalar, class Device>
EigenResult<Scalar, Device> EigenSolver<Scalar, Device>::solve() const {
  const Context& context = k_.context();
  const auto rows = examine();
  const auto panels = static_cast<int>(
      detail::divide_up(options_.nev + detail::fewest_guard_vectors, detail::pack_width));
  auto result = context.comm().collectively([&] {
    detail::Lobpcg<Scalar, Device> method(
        k_.row_layout(), k_.panel_map(), m_ ? m_->panel_map() : nullptr,
        detail::panel_map_of(*preconditioner_), rows.inverse_diagonal.ptr(), panels);
    auto found = iterate(method);
    detail::note_ranks_and_memory(*report_, context);
    return found;
  });
  context.executor<Device>().fence();
  if (options_.view) context.output() << *report_ << std::flush;
  return result;
}

template <class Scalar, class Device>
EigenResult<Scalar, Device> EigenSolver<Scalar, Device>::iterate(
    detail::Lobpcg<Scalar, Device>& method) const {
  const int wanted = options_.nev;
  DistMultiVector<Scalar, Device> vectors(k_.row_layout(), wanted);
  if (const int found = method.start(); found < wanted) {
    throw Error(detail::text("M is positive on only ", found,
                             " independent vectors, so there are not ", wanted, " eigenpairs"));
  }
  for (int iteration = 0;; ++iteration) {
    const auto pairs = method.measure();
    const detail::EigenVerdict verdict(pairs, options_, detail::epsilon<Scalar>);
    if (options_.monitor) {
      k_.context().output() << detail::formatted(
                                   "%3d EPS largest residual %12.6e", iteration,
                                   *std::max_element(verdict.residuals.begin(),
                                                     verdict.residuals.begin() + wanted))
                            << std::endl;
    }
    if (!verdict.reason && iteration < options_.max_it) {
      method.step(pairs, verdict.is_locked);
      continue;
    }
    // Rounding may have swapped equal eigenvalues.
    std::vector<int> order(wanted);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int j) { return std::pair(pairs[j].value, j); });
    EigenResult<Scalar, Device> result{
        {}, vectors, {}, verdict.reason.value_or(Reason::diverged_its), iteration, {}};
    if (!result.converged())
      result.advice = verdict.reason ? "rounding keeps the residual there; raise -eps_tol"
                                     : "raise -eps_max_it; for a system of equations, give the "
                                       "block size and the coordinates or near-null space";
    for (const int j : order) {
      auto column = vectors.column(static_cast<int>(result.values.size()));
      method.copy_column(j, column);
      result.values.push_back(pairs[j].value);
      result.residuals.push_back(verdict.residuals[j]);
    }
    return result;
  }
}

CAIRN_EXTERN(EigenSolver, DefaultDevice)

}  // namespace cairn
