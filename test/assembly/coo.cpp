#include <assembly/entries.hpp>
#include <cairn/assembly/coo_matrix.hpp>
#include <cairn/assembly/coo_vector.hpp>
#include <support/catch.hpp>
#include <support/device.hpp>
#include <support/world.hpp>

namespace cairn::test {

TEMPLATE_LIST_TEST_CASE("COO assembly gives the serial sums, step after step", "[assembly]",
                        DoubleAndComplex) {
  const auto context = world();
  const auto rank = static_cast<std::size_t>(context.comm().rank());
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const GlobalIndex rows = seed < 2 ? seed : random() % 60;
    const GlobalIndex columns = seed % 5 == 4 ? 2'000'000'000 : 1 + random() % 60;
    const auto row_layout = random_layout(context, rows, random);
    const auto column_layout = random_layout(context, columns, random);
    auto all = random_entries<TestType>(context, rows, columns, 3000, random);
    const auto& own = all[rank];
    CooMatrix<TestType> coo =
        seed % 2 == 0 ? CooMatrix<TestType>(row_layout, column_layout, own.rows, own.columns)
                      : CooMatrix<TestType>(row_layout, column_layout, on_device(own.rows),
                                            on_device(own.columns));
    CooVector<TestType> coo_vector(row_layout, on_device(own.rows));
    const auto matrix = coo.matrix();
    DistVector<TestType> vector(row_layout);
    vector.fill(std::numeric_limits<double>::quiet_NaN());

    Reference<TestType> expected(rows, columns);
    std::vector<TestType> expected_vector;
    for (const auto mode : {InsertMode::insert, InsertMode::add, InsertMode::insert}) {
      for (auto& given : all) {
        given.values = random_values<TestType>(static_cast<GlobalIndex>(given.rows.size()), random);
      }
      if (mode == InsertMode::insert) {
        expected = Reference<TestType>(rows, columns);
        expected_vector.assign(static_cast<std::size_t>(rows), TestType{});
      }
      coo.set_values(on_device(own.values), mode);
      coo_vector.set_values(vector, own.values, mode);
      apply_serially(all, row_layout, InsertMode::add, expected);
      apply_serially(all, row_layout, InsertMode::add, expected_vector);
      CHECK(difference(matrix, expected) < 1e-12);
      CHECK(difference(gather(vector), expected_vector) < 1e-12);
    }
  }
}

TEST_CASE("COO reassembly allocates nothing and repeats its bits", "[assembly]") {
  const auto context = world();
  std::mt19937 random(8);
  const auto layout = random_layout(context, 25, random);
  const auto all = random_entries(context, 25, 25, 20'000, random);
  const auto& own = all[static_cast<std::size_t>(context.comm().rank())];
  const auto values = on_device(own.values);
  CooMatrix<double> first(layout, own.rows, own.columns);
  CooMatrix<double> second(layout, own.rows, own.columns);

  int allocations = 0;
  context.memory().set_allocation_hook([&](std::string_view, std::int64_t) { ++allocations; });
  first.set_values(values);
  second.set_values(values);
  context.memory().set_allocation_hook({});
  CHECK(allocations == 0);
  CHECK(first.matrix().to_host().values == second.matrix().to_host().values);

  const auto x = random_values(25, random);
  DistVector<double> y(layout);
  first.matrix().apply(distribute(layout, x), y);
  Reference<> expected(25, 25);
  apply_serially(all, layout, InsertMode::add, expected);
  CHECK(difference(gather(y), expected * x) < 1e-12);
}

TEST_CASE("the GPU's shape of the COO kernel sums in the same order", "[assembly]") {
  const auto context = world();
  const auto& executor = context.executor();
  std::mt19937 random(9);
  const auto values = random_values(500, random);
  std::vector<LocalIndex> starts{0};
  std::vector<LocalIndex> sources;
  std::vector<double> expected(203);
  for (double& sum : expected) {
    for (auto terms = random() % 14; terms > 0; --terms) {
      sources.push_back(static_cast<LocalIndex>(random() % values.size()));
      sum += values[static_cast<std::size_t>(sources.back())];
    }
    starts.push_back(static_cast<LocalIndex>(sources.size()));
  }
  const auto device_starts = executor.upload("cairn::test", starts);
  const auto device_sources = executor.upload("cairn::test", sources);
  const auto device_values = executor.upload("cairn::test", values);
  const auto sums = executor.filled("cairn::test", 203, 1.0);
  const detail::SumSourcesInFlight<double> kernel{
      {device_starts.ptr(), device_sources.ptr(), device_values.ptr(), sums.ptr(), 203, false}};
  executor.for_each("cairn::test", kernel.threads(), kernel);
  CHECK(executor.download(sums) == expected);
}

TEST_CASE("keys are grouped alike on one thread and on many", "[assembly]") {
  const auto context = world();
  const auto& executor = context.executor();
  const auto keys = executor.upload("cairn::test", std::vector<LocalIndex>{3, -1, 0, 3, 1, 3, 0});
  for (const auto& groups :
       {detail::group_by_key(executor, keys, 5), detail::group_in_parallel(executor, keys, 5)}) {
    CHECK(executor.download(groups.starts) == std::vector<LocalIndex>{0, 2, 3, 3, 6, 6});
    CHECK(executor.download(groups.members) == std::vector<LocalIndex>{2, 6, 4, 0, 3, 5});
  }
}

TEST_CASE("one rank's bad COO arrays are an error on all", "[assembly]") {
  const auto context = world();
  const auto layout = Layout::even(context, 6);
  const std::vector<int> good{0, 5, -1};
  const auto bad = is_last_rank(context) ? std::vector<int>{0, 6, 9} : good;
  const std::vector<double> values(is_last_rank(context) ? 2 : 3, 1.0);
  const std::vector<int> fewer(values.size(), 0);
  CHECK_THAT(error_of([&] { CooMatrix<double>(layout, bad, good); }), contains("row 6, column 5"));
  CHECK_THAT(error_of([&] { CooMatrix<double>(layout, good, bad); }), contains("row 5, column 6"));
  CHECK_THAT(error_of([&] { CooMatrix<double>(layout, good, fewer); }),
             contains("2 column indices"));
  CHECK_THAT(error_of([&] { CooVector<double>(layout, bad); }), contains("index 6, outside"));
  const IndexSpan too_many(good.data(), std::size_t{1} << 31);
  CHECK_THAT(error_of([&] { CooMatrix<double>(layout, too_many, too_many); }),
             contains("the limit is 2147483647"));
  CHECK(context.memory().held_bytes() == 0);

  CooMatrix<double> coo(layout, good, good);
  CHECK_THAT(error_of([&] { coo.set_values(values); }), contains("gave 2 values"));
  const std::vector<double> ones(3, 1.0);
  if (context.comm().size() > 1) {
    const auto mode = is_last_rank(context) ? InsertMode::add : InsertMode::insert;
    CHECK_THAT(error_of([&] { coo.set_values(ones, mode); }), contains("both added and inserted"));
  }
  Reference<> zeros(6, 6);
  zeros(0, 0) = zeros(5, 5) = 0;
  CHECK(difference(coo.matrix(), zeros) == 0);

  DistVector<double> longer(Layout::even(context, 7));
  CHECK_THAT(error_of([&] { CooVector<double>(layout, good).set_values(longer, ones); }),
             contains("sizes 6 and 7"));
}

TEST_CASE("any allocation of the COO pattern may fail on one rank", "[assembly]") {
  const auto context = world();
  std::mt19937 random(10);
  const auto layout = Layout::even(context, 12);
  const auto own = random_entries(context, 12, 12, 90, random).back();
  std::string outcome;
  for (int failing = 0; outcome != "no error"; ++failing) {
    int count = 0;
    context.memory().set_allocation_hook([&](std::string_view label, std::int64_t bytes) {
      if (count++ == failing && is_last_rank(context)) context.memory().refuse(label, bytes, 0);
    });
    outcome = error_of([&] { CooMatrix<double>(layout, own.rows, own.columns); });
    context.memory().set_allocation_hook({});
    CHECK((outcome == "no error") == !context.comm().any(is_last_rank(context) && count > failing));
    CHECK(context.memory().held_bytes() == 0);
  }
}

}  // namespace cairn::test
