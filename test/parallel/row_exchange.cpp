#include <cairn/linalg/detail/global_rows.hpp>
#include <support/catch.hpp>
#include <support/world.hpp>

namespace cairn::test {

TEST_CASE("rows arrive whole, and a corrupt one is an error on all ranks", "[parallel]") {
  const auto context = world();
  const auto& comm = context.comm();
  const int previous = (comm.rank() + comm.size() - 1) % comm.size();
  const auto rows_of = [](int rank) {
    return HostRows<double>{{0, 2, 2, 3}, {0, 9, rank % 10}, {1, 2, 3, 4, 5, 0.5 * rank}};
  };
  const auto pass_on = [&](HostRows<double> rows) {
    return comm.collectively([&] {
      return detail::exchange_rows(comm, context.executor(), detail::borrow(rows), 2, 10,
                                   {{(comm.rank() + 1) % comm.size(), 0, 3}}, {{previous, 0, 3}});
    });
  };
  const auto listed = [](const auto& array) {
    return std::vector(array.data(), array.data() + array.size());
  };
  const auto got = pass_on(rows_of(comm.rank()));
  CHECK(listed(got.offsets) == rows_of(previous).offsets);
  CHECK(listed(got.columns) == rows_of(previous).columns);
  CHECK(listed(got.values) == rows_of(previous).values);

  for (const GlobalIndex column : std::vector<GlobalIndex>{-1, 10}) {
    auto rows = rows_of(comm.rank());
    if (comm.rank() == 0) rows.columns[1] = column;
    CHECK_THAT(error_of([&] { pass_on(rows); }), contains("corrupt column index"));
  }
  auto rows = rows_of(comm.rank());
  if (comm.rank() == 0) rows.offsets[1] = 3;
  CHECK_THAT(error_of([&] { pass_on(rows); }), contains("corrupt row length"));
}

}  // namespace cairn::test
