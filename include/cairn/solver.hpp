#pragma once

#include <cairn/solver/detail/solver_state.hpp>
#include <concepts>

namespace cairn {

/// Solves A x = b with a Krylov method and a preconditioner, which it chooses unless told.
///
/// The constructor is the setup, and a solve allocates nothing unless it has to move on to a
/// stronger method. A Solver is a handle, and keeps its operators alive. Every call is collective,
/// but for report() and those on monitors and interrupts. As an Operator it applies the inverse of
/// A.
template <class Scalar, class Device = DefaultDevice>
class Solver : public Operator<Scalar, Device> {
  using Base = Operator<Scalar, Device>;

 public:
  using Vector = DistVector<Scalar, Device>;
  using MultiVector = DistMultiVector<Scalar, Device>;
  using Matrix = DistCsrMatrix<Scalar, Device>;

  explicit Solver(const Matrix& matrix, const Options& options = {})
      : Solver(matrix, matrix, options) {}

  /// `a` is any Operator. If `preconditioning` is a matrix, the preconditioner is built from it;
  /// any other Operator is the preconditioner itself. Both are copied, as handles.
  template <std::derived_from<Base> A, std::derived_from<Base> P>
  Solver(const A& a, const P& preconditioning, const Options& options = {})
      : state_(std::make_shared<State>(handles(a, preconditioning), options)) {}

  /// Starts from zero, or from x with ksp.initial_guess_nonzero. The work is complete on return.
  /// After a failure x is no worse than it was at the start, and the result describes that x.
  SolveResult solve(const Vector& b, Vector& x) const { return state_->solve(b, x, false); }

  /// The same for each column, with a result for each. Under CG and GAMG eight columns at a time
  /// share each pass over the matrices, if there is room for about 50 more vectors.
  std::vector<SolveResult> solve(const MultiVector& b, MultiVector& x) const {
    return state_->solve(b, x);
  }

  /// Call after changing the values of the operators in place. The Krylov method always uses the
  /// new values; `reuse` says what becomes of the preconditioner.
  void update(Reuse reuse) { state_->update(state_->operators(), reuse); }

  /// The same for a new matrix. A refresh on another pattern rebuilds.
  void update(const Matrix& matrix, Reuse reuse) { update(matrix, matrix, reuse); }

  template <std::derived_from<Base> A, std::derived_from<Base> P>
  void update(const A& a, const P& preconditioning, Reuse reuse) {
    state_->update(handles(a, preconditioning), reuse);
  }

  /// Any ranks may have monitors. What one throws ends the solve on all.
  void add_monitor(Monitor monitor) { state_->add_monitor(std::move(monitor)); }

  void clear_monitors() { state_->clear_monitors(); }

  /// The same for a function that is told nothing, such as one that looks for Ctrl-C. Unlike a
  /// monitor it costs no norm, and lets columns go in step. An empty one takes the old one away.
  void set_interrupt(std::function<void()> interrupt) {
    state_->set_interrupt(std::move(interrupt));
  }

  const SolverReport& report() const { return state_->report(); }

  const Layout& row_layout() const override { return state_->operators().layout(); }

  /// A solve from zero whose result is dropped, for use as a preconditioner.
  void apply(const Vector& b, Vector& x) const override {
    static_cast<void>(state_->solve(b, x, true));
  }

  friend std::ostream& operator<<(std::ostream& out, const Solver& solver) {
    return out << solver.report();
  }

 private:
  using State = detail::SolverState<Scalar, Device>;

  template <class A, class P>
  static typename State::Given handles(const A& a, const P& preconditioning) {
    return {std::make_shared<A>(a), std::make_shared<P>(preconditioning)};
  }

  std::shared_ptr<State> state_;
};

template <class A, class P>
Solver(const A&, const P&) -> Solver<typename A::value_type, typename A::device_type>;
template <class A, class P>
Solver(const A&, const P&, const Options&)
    -> Solver<typename A::value_type, typename A::device_type>;

}  // namespace cairn
