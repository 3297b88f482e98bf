// What one rank does or is told, and the others are not.

#include <cairn/linalg/function_operator.hpp>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

bool is_last(const Context& context) { return context.comm().rank() == context.comm().size() - 1; }

// The message of whatever `work` throws.
template <class Work>
std::string exception_of(const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no exception";
}

}  // namespace

TEST_CASE("a monitor may be on one rank alone", "[parallel]") {
  const int n = GENERATE(10, 30);
  const auto a = laplacian({n, n, n});
  const auto context = world();
  Solver solver(a.distribute(context));
  int calls = 0;
  if (is_last(context)) solver.add_monitor([&](int, double) { ++calls; });
  const auto solved = solve(solver, a, some_vector(a.size()));
  CHECK(solved.is_solved());
  CHECK(calls == (is_last(context) ? solved.iterations + 1 : 0));
}

TEST_CASE("what the application throws on one rank ends the solve on all", "[parallel]") {
  const auto a = laplacian({30, 30, 30});
  const auto b = some_vector(a.size());
  const auto context = world();
  const auto matrix = a.distribute(context);
  int calls_left = -1;
  const auto count_down = [&] {
    if (calls_left-- == 0 && is_last(context)) throw std::runtime_error("the application's own");
  };
  const FunctionOperator<double> function(matrix.row_layout(), [&](const auto& x, auto& y) {
    matrix.apply(x, y);
    count_down();
  });
  Solver watched(matrix);
  watched.add_monitor([&](int, double) { count_down(); });
  for (const auto& solver : {watched, Solver(function, matrix), Solver(matrix, function)}) {
    for (const int calls : {0, 3}) {
      calls_left = calls;
      CHECK_THAT(exception_of([&] { solve(solver, a, b); }), contains("the application's own"));
    }
  }
  CHECK(solve(watched, a, b).is_solved());
}

TEST_CASE("settings that differ between ranks are an error on all", "[parallel]") {
  const auto context = world();
  const auto a = laplacian({24, 24, 1});
  const auto layout = Layout::even(context, a.size(), 2);
  const auto check_refusal = [&](const char* what, const auto& work) {
    CHECK_THAT(error_of(work), contains(context.comm().size() > 1 ? what : "no error"));
  };
  auto matrix = a.distribute(layout, layout);
  for (const std::string option : {"-ksp_rtol 1e-3", "-pc_type jacobi", "-pc_mg_levels 2"}) {
    check_refusal(option.substr(0, option.find(' ')).c_str(),
                  [&] { Solver(matrix, Options::parse(is_last(context) ? option : "")); });
  }
  Solver solver(matrix);
  check_refusal("Reuse", [&] { solver.update(is_last(context) ? Reuse::keep : Reuse::rebuild); });
  CHECK(solve(solver, a, some_vector(a.size())).is_solved());

  matrix.set_block_size(is_last(context) ? 2 : 1);
  check_refusal("block size", [&] { Solver<double>{matrix}; });
  matrix.set_block_size(1);
  const auto mode = distribute(layout, std::vector(a.size(), 1.0));
  matrix.set_near_null_space(std::vector(is_last(context) ? 2 : 1, mode));
  check_refusal("near-null", [&] { Solver<double>{matrix}; });
}

TEST_CASE("running out of communicators is an error, which passes", "[parallel][large]") {
  // MPICH has about 2000. An MPI with more than this never runs out in practice.
  constexpr std::size_t most = 5000;
  std::vector<Context> contexts;
  const auto error = error_of([&] {
    while (contexts.size() < most) contexts.emplace_back(MPI_COMM_WORLD);
  });
  CHECK_THAT(error, contains(contexts.size() < most ? "run out of communicators" : "no error"));
  contexts.clear();
  CHECK(solve(laplacian({10, 10, 1})).is_solved());
}

}  // namespace cairn::test
