#pragma once

// The ways in which Cairn is measured on one system.

#include <cairn/solver.hpp>

#include "../harness.hpp"
#include "../kernel_profile.hpp"
#include "../memory_watch.hpp"
#include "run.hpp"

namespace cairn::bench {

/// Stands in for an application that holds all device memory but `spare_bytes`. Where no driver
/// can be asked what is free, a budget does the same.
class Ballast {
 public:
  Ballast(MemoryAccount& account, std::int64_t spare_bytes)
      : account_(account), old_budget_(account.budget()) {
    if (!driver_free_bytes()) account.set_budget(account.held_bytes() + spare_bytes);
    for (;;) {
      const std::int64_t excess = driver_free_bytes().value_or(0) - spare_bytes;
      if (excess < driver_page_bytes) break;
      // Halving leaves room for the driver's rounding and page tables.
      blocks_.emplace_back(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("ballast")),
                           static_cast<std::size_t>(excess / 2));
    }
  }
  Ballast(const Ballast&) = delete;
  Ballast& operator=(const Ballast&) = delete;
  ~Ballast() { account_.set_budget(old_budget_); }

 private:
  static constexpr std::int64_t driver_page_bytes = std::int64_t{2} << 20;

  MemoryAccount& account_;
  std::int64_t old_budget_;
  std::vector<Kokkos::View<char*, DeviceMemory>> blocks_;
};

/// All calls are collective, and each makes solvers of its own.
class CairnRuns {
 public:
  CairnRuns(const LinearSystem<>& system, Options options, int runs)
      : system_(system),
        x_(system.matrix.row_layout()),
        options_(std::move(options)),
        runs_(runs) {}

  Run best() {
    return best_run(runs_, [&] { return run_once(); });
  }

  /// best(), with no more device memory than 1.1 times what `unlimited` held, plus the driver's
  /// allowance.
  Run squeezed(const Run& unlimited, std::int64_t allowance) {
    if (!unlimited.is_solved()) return unlimited;
    const std::int64_t held_bytes = unlimited.held_bytes;
    auto& account = context().memory();
    const std::int64_t limit = held_bytes + held_bytes / 10 + (driver_free_bytes() ? allowance : 0);
    const Ballast ballast(account, limit - account.held_bytes());
    return best();
  }

  /// The most memory that the driver saw in use during a run, beyond what was before A was made.
  std::int64_t driver_peak_bytes(std::int64_t free_before_matrix) {
    MemoryWatch watch(free_before_matrix);
    context().memory().set_allocation_hook([&](std::string_view, std::int64_t) { watch.sample(); });
    run_once();
    watch.sample();
    context().memory().set_allocation_hook(nullptr);
    return context().comm().max(watch.peak_bytes());
  }

  /// The fastest refresh once there is a plan, as the setup time of a run that then solves.
  Run refreshed() {
    return attempt([&](std::optional<Solver<double>>& solver) {
      solver.emplace(system_.matrix, options_);
      for (int early = 0; early < 2; ++early) solver->update(Reuse::refresh);
      return best_seconds(context(), runs_, [&] { solver->update(Reuse::refresh); });
    });
  }

  void print_kernels() {
    std::optional<Solver<double>> solver;
    profile("setup", [&] { solver.emplace(system_.matrix, options_); });
    x_.fill(0);
    profile("solve", [&] { static_cast<void>(solver->solve(system_.rhs, x_)); });
  }

 private:
  const Context& context() const { return system_.matrix.context(); }

  Run run_once() {
    return attempt([&](std::optional<Solver<double>>& solver) {
      return seconds_of(context(), [&] { solver.emplace(system_.matrix, options_); });
    });
  }

  /// set_up(solver) makes the solver and returns the seconds to count for that.
  template <class SetUp>
  Run attempt(const SetUp& set_up) {
    Run run;
    try {
      x_.fill(0);
      context().memory().reset_peak();
      std::optional<Solver<double>> solver;
      run.setup_seconds = set_up(solver);
      solve(*solver, run);
      solver.reset();  // so that the check fits wherever the solver did
      run.relative_residual = true_residual(system_, x_);
    } catch (const Error& error) {
      run.reason = error.what();
    }
    return run;
  }

  void solve(const Solver<double>& solver, Run& run) {
    run.solve_seconds = seconds_of(context(), [&] {
      const SolveResult result = solver.solve(system_.rhs, x_);
      run.iterations = result.iterations;
      run.reason = to_string(result.reason);
    });
    const SolverReport& report = solver.report();
    run.setting = report.method + " with " + report.preconditioner;
    run.held_bytes = report.held_bytes;
    run.peak_bytes = context().comm().max(context().memory().peak_bytes());
    for (const auto& level : report.levels) {
      if (level.product) run.product_paths.emplace_back(to_string(*level.product));
    }
  }

  template <class Work>
  void profile(const char* title, const Work& work) const {
    const KernelProfile listener;
    work();
    if (context().comm().rank() == 0) KernelProfile::print(title);
  }

  LinearSystem<> system_;
  DistVector<double> x_;
  Options options_;
  int runs_;
};

}  // namespace cairn::bench
