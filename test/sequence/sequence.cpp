// Plays random sequences of public calls, and checks each against a serial model.
//
// CAIRN_SEQUENCE_SECONDS makes it run for that long with fresh seeds, which it prints.
// CAIRN_SEQUENCE_SEED replays one, on the same number of ranks.

#include <cairn/eigen/eigen_solver.hpp>
#include <cairn/product/product.hpp>
#include <iostream>
#include <numeric>
#include <support/solve.hpp>

#include "random_system.hpp"

namespace cairn::test {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Context with_random_thresholds(Dice& dice) {
  Context context = world();
  detail::Thresholds& at = context.thresholds();
  const auto perhaps_lower = [&](auto& threshold, int low) {
    if (dice.one_in(2)) threshold = low;
  };
  perhaps_lower(at.single_precision_rows, 0);
  if (dice.one_in(2)) {
    at.renumbering_rows = 20;
    at.cached_distance = 16;
    at.patch_nodes = 32;
  }
  perhaps_lower(at.sparsification_rows, 10);
  perhaps_lower(at.sorted_slice_bytes, 0);
  perhaps_lower(at.lanczos_rows, 0);
  perhaps_lower(at.inverted_rows_after_a_stall, 0);
  perhaps_lower(at.product_part_entries, 500);
  perhaps_lower(at.unsampled_product_rows, 0);
  perhaps_lower(at.serial_scan_items, 4);
  perhaps_lower(at.host_sort_items, 0);
  return context;
}

std::string random_options(Dice& dice) {
  std::string options =
      dice.one_of({"", "", "", "", "-pc_type gamg", "-ksp_type fgmres", "-pc_gamg_keep_patterns",
                   "-pc_gamg_reuse_interpolation", "-product_policy host", "-pc_mg_cycle_type w",
                   "-pc_mg_precision full", "-mg_levels_pc_type sor", "-mg_levels_pc_type dilu",
                   "-pc_gamg_cpu_pin_coarse_grids", "-pc_type ilu", "-pc_type lu"});
  if (dice.one_in(2)) options += " -ksp_initial_guess_nonzero";
  if (dice.one_in(4)) options += " -ksp_guess_type fischer";
  if (dice.one_in(2)) options += " -pc_gamg_coarse_eq_limit 12";
  if (dice.one_in(2)) options += " -pc_gamg_process_eq_limit 4";
  return options;
}

/// An application's objects, beside the serial matrix that they should hold.
class Sequence {
 public:
  explicit Sequence(unsigned seed) : dice_(seed), context_(with_random_thresholds(dice_)) {
    start_over();
  }

  void step() {
    using Move = void (Sequence::*)();
    using S = Sequence;
    const Move move = dice_.one_of<Move>(
        {&S::start_over, &S::new_size, &S::new_pattern, &S::new_values, &S::new_values,
         &S::change_in_place, &S::change_in_place, &S::change_in_place, &S::change_unannounced,
         &S::add_monitor, &S::throw_from_monitor, &S::update_under_budget, &S::solve_with_nan,
         &S::solve_singular, &S::solve_in_place, &S::multiply, &S::solve_columns, &S::find_modes});
    (this->*move)();
    if (!dice_.one_in(4)) solve_well_posed();
  }

 private:
  const Layout& layout() const { return matrix_->row_layout(); }
  bool is_one_rank() { return dice_.below(context_.comm().size()) == context_.comm().rank(); }
  std::vector<double> random_vector() { return random_values(a_.size(), dice_.engine); }

  template <class... Parts>
  void note(const Parts&... parts) {
    history_ += detail::text(parts..., "\n");
  }

  Reuse random_reuse() {
    const Reuse reuse = dice_.one_of(
        {Reuse::keep, Reuse::refresh, Reuse::refresh, Reuse::rebuild, Reuse::automatic});
    note("update with Reuse ", static_cast<int>(reuse));
    return reuse;
  }

  void draw_values(const char* how) {
    std::string kind;
    a_ = system_.values(dice_, kind);
    note(how, ": ", kind);
  }

  void draw_system() {
    constexpr GlobalIndex most_for_lu = 1000;
    do {
      system_ = RandomSystem(dice_);
    } while (options_.pc.type == PreconditionerType::lu && system_.size() > most_for_lu);
    draw_values("new system");
    matrix_ = system_.distribute(
        a_, random_layout(context_, a_.size(), dice_.engine, system_.block_size()));
    note(a_.size(), " rows in blocks of ", system_.block_size());
  }

  void start_over() {
    history_.clear();
    solver_.reset();
    watchers_ = calls_ = 0;
    const std::string options = random_options(dice_);
    note("new solver: ", options);
    options_ = Options::parse(options);
    draw_system();
    solver_.emplace(*matrix_, options_);
  }

  void new_size() {
    draw_system();
    solver_->update(*matrix_, Reuse::rebuild);
  }

  void new_pattern() {
    system_.change_pattern(dice_);
    note("new pattern");
    new_values();
  }

  void new_values() {
    draw_values("new matrix");
    matrix_ = system_.distribute(a_, layout());
    solver_->update(*matrix_, random_reuse());
  }

  void change_unannounced() {
    draw_values("values in place");
    overwrite(*matrix_, a_);
  }

  void change_in_place() {
    change_unannounced();
    solver_->update(random_reuse());
  }

  void add_monitor() {
    note("monitor");
    if (!is_one_rank()) return;
    ++watchers_;
    solver_->add_monitor([this](int, double) { ++calls_; });
  }

  void throw_from_monitor() {
    note("a monitor throws");
    const int last = dice_.below(3);
    if (is_one_rank()) {
      solver_->add_monitor([this, last](int iteration, double) {
        if (is_impatient_ && iteration >= last) throw Error("the monitor's own");
      });
    }
    DistVector<double> x(layout());
    const auto b = random_vector();
    is_impatient_ = true;
    int iterations = 0;
    const auto error =
        error_of([&] { iterations = solver_->solve(distribute(layout(), b), x).iterations; });
    is_impatient_ = false;
    CAPTURE(history_);
    if (error == "no error") {
      CHECK(iterations <= last);
    } else {
      CHECK_THAT(error, contains("the monitor's own"));
    }
  }

  // Either it all fits, or all ranks are told so. The solver works again once there is room.
  void update_under_budget() {
    change_unannounced();
    const auto truth = random_vector();
    const auto b = distribute(layout(), a_ * truth);
    DistVector<double> x(layout());
    const double share = dice_.between(0.7, 2);
    const Reuse reuse = random_reuse();
    note("under a budget of ", share, " times what is held");
    auto& memory = context_.memory();
    if (dice_.one_in(2) || is_one_rank())
      memory.set_budget(std::llround(share * static_cast<double>(memory.held_bytes())));
    bool has_fitted = true;
    bool has_converged = false;
    try {
      solver_->update(reuse);
      has_converged = solver_->solve(b, x).converged();
    } catch (const OutOfMemory&) {
      has_fitted = false;
    }
    memory.set_budget(MemoryAccount::unlimited);
    CAPTURE(history_);
    CHECK(context_.comm().any(has_fitted) == has_fitted);
    if (has_converged) CHECK(difference(gather(x), truth) < 1e-3);
  }

  void solve_with_nan() {
    auto b = random_vector();
    auto spoilt = a_;
    const int i = dice_.below(a_.size());
    auto& row = spoilt.rows[i];
    double& entry = std::next(row.begin(), dice_.below(static_cast<int>(row.size())))->second;
    (dice_.one_in(2) ? b[i] : entry) = dice_.one_of({not_a_number, HUGE_VAL});
    note("a number that is not finite");
    overwrite(*matrix_, spoilt);
    if (dice_.one_in(2)) solver_->update(random_reuse());
    CAPTURE(history_);
    CHECK(solve(*solver_, a_, b).reason == Reason::diverged_nanorinf);
    overwrite(*matrix_, a_);
  }

  void solve_singular() {
    // A factorisation may refuse a singular matrix.
    if (options_.pc.type == PreconditionerType::lu || options_.pc.type == PreconditionerType::ilu ||
        system_.block_size() > 1)
      return;
    const auto singular = system_.singular_values(dice_);
    auto b = random_vector();
    const double excess = dice_.one_of({1.0, 10.0});
    for (double& value : b) value += excess;
    note("no solution exists");
    overwrite(*matrix_, singular);
    if (dice_.one_in(2)) solver_->update(random_reuse());
    const auto solved = solve(*solver_, singular, b);
    CAPTURE(history_, solved.report, solved.advice, solved.iterations);
    CHECK_FALSE(solved.converged());
    CHECK(solved.checked_residual <= 1 + 1e-9);
    CHECK(std::abs(solved.relative_residual - solved.checked_residual) < 0.05);
    overwrite(*matrix_, a_);
  }

  void solve_in_place() {
    const auto values = random_vector();
    const auto b = distribute(layout(), values);
    DistVector<double> x(layout(), b.view());
    CHECK_THAT(error_of([&] { static_cast<void>(solver_->solve(b, x)); }), contains("share no"));
    CHECK(gather(b) == values);
  }

  void multiply() {
    CAPTURE(history_);
    const auto x = random_vector();
    DistVector<double> y(layout());
    matrix_->apply(distribute(layout(), x), y);
    CHECK(difference(gather(y), a_ * x) < 1e-12);
    matrix_->apply_transpose(distribute(layout(), x), y);
    CHECK(difference(gather(y), a_.transposed() * x) < 1e-12);
    const auto p = random_matrix(a_.size(), 1 + a_.size() / 8, 2, dice_.engine);
    const auto coarse = random_layout(context_, p.columns, dice_.engine);
    CHECK(
        difference(gather(ptap(*matrix_, p.distribute(layout(), coarse))) * some_vector(p.columns),
                   p.transposed() * (a_ * (p * some_vector(p.columns)))) < 1e-9);
  }

  void solve_columns() {
    std::vector<std::vector<double>> b(1 + dice_.below(9));
    for (auto& column : b) column = a_ * random_vector();
    note(b.size(), " columns");
    DistMultiVector<double> x(layout(), static_cast<int>(b.size()));
    const auto results = solver_->solve(distribute_columns(layout(), b), x);
    CAPTURE(history_, solver_->report());
    for (int j = 0; j < x.columns(); ++j) {
      CHECK(results[j].converged());
      CHECK(relative_residual(a_, b[j], gather(x.column(j))) <= tolerance_for(results[j]));
    }
  }

  void find_modes() {
    if (!matrix_->facts().is_hermitian) return;
    note("modes");
    Options options = options_;
    options.eps.max_it = 5;
    const auto modes = EigenSolver(*matrix_, options).solve();
    const auto x = gather(modes.vectors.column(0));
    const auto ax = a_ * x;
    CAPTURE(history_);
    CHECK(std::abs(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) - 1) < 1e-5);
    CHECK(std::abs(std::inner_product(x.begin(), x.end(), ax.begin(), 0.0) / modes.values[0] - 1) <
          1e-5);
  }

  static double tolerance_for(const SolveResult& result) {
    return result.reason == Reason::converged_rounding ? 1e-6 : 1.01e-8;
  }

  void solve_well_posed() {
    const auto truth = random_vector();
    const auto b = a_ * truth;
    std::vector<double> guess = dice_.one_of({truth, random_vector(), std::vector(b.size(), 0.0)});
    if (!options_.ksp.initial_guess_nonzero) guess.assign(b.size(), not_a_number);
    auto x = distribute(layout(), guess);
    calls_ = 0;
    const SolveResult result = solver_->solve(distribute(layout(), b), x);
    note("solved in ", result.iterations);
    const auto found = gather(x);
    CAPTURE(history_, result.advice, solver_->report());
    CHECK(result.converged());
    CHECK(relative_residual(a_, b, found) <= tolerance_for(result));
    CHECK(difference(found, truth) < 1e-3);
    CHECK(calls_ >= watchers_ * result.iterations);
  }

  Dice dice_;
  Context context_;
  RandomSystem system_{dice_};
  Reference<double> a_{0, 0};
  std::optional<DistCsrMatrix<double>> matrix_;
  Options options_;
  std::optional<Solver<double>> solver_;
  /// This rank's counting monitors, and their calls in the last solve.
  int watchers_ = 0;
  int calls_ = 0;
  bool is_impatient_ = false;
  std::string history_;
};

void play(unsigned seed) {
  constexpr int steps = 25;
  CAPTURE(seed);
  Sequence sequence(seed);
  for (int step = 0; step < steps; ++step) sequence.step();
}

}  // namespace

TEST_CASE("random sequences of calls give the answers of a serial model", "[sequence]") {
  const auto context = world();
  const auto& comm = context.comm();
  if (const char* given = std::getenv("CAIRN_SEQUENCE_SEED")) {
    play(std::stoul(given));
  } else if (const char* seconds = std::getenv("CAIRN_SEQUENCE_SECONDS")) {
    const double end = MPI_Wtime() + std::stod(seconds);
    while (!comm.any(MPI_Wtime() > end)) {
      std::vector<unsigned> fresh{std::random_device()()};
      comm.broadcast(fresh);
      if (comm.rank() == 0) std::cout << "seed " << fresh[0] << '\n' << std::flush;
      play(fresh[0]);
    }
  } else {
    for (int seed = 0; seed < 6; ++seed) play(100 * comm.size() + seed);
  }
}

}  // namespace cairn::test
