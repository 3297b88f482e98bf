#include <cairn/assembly/from_crs_matrix.hpp>
#include <support/catch.hpp>
#include <support/device.hpp>
#include <support/reference.hpp>
#include <support/world.hpp>

namespace cairn::test {
namespace {

// The same matrix with each row reversed and each entry given as two halves.
template <class Scalar>
HostRows<Scalar> scrambled(const HostRows<Scalar>& rows) {
  HostRows<Scalar> result;
  for (std::size_t i = 1; i < rows.offsets.size(); ++i) {
    for (int half = 0; half < 2; ++half) {
      for (Offset e = rows.offsets[i] - 1; e >= rows.offsets[i - 1]; --e) {
        result.columns.push_back(rows.columns[e]);
        result.values.push_back(rows.values[e] / Scalar(2));
      }
    }
    result.offsets.push_back(static_cast<Offset>(result.columns.size()));
  }
  return result;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("A x and A^T x equal a serial loop, whatever y held",
                        "[linalg][many-ranks]", AllScalars) {
  const auto context = world();
  const double tolerance = 100 * detail::epsilon<TestType>;
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const GlobalIndex rows = random() % 200;
    const GlobalIndex columns = random() % 200;
    const auto reference = random_matrix<TestType>(rows, columns, 1U << (seed % 8), random);
    const auto row_layout = random_layout(context, rows, random);
    const auto column_layout = random_layout(context, columns, random);
    const auto matrix = reference.distribute(row_layout, column_layout);
    CHECK(difference(matrix, reference) == 0);

    const auto x = random_values<TestType>(columns, random);
    const auto u = random_values<TestType>(rows, random);
    DistVector<TestType> y(row_layout);
    DistVector<TestType> v(column_layout);
    for (int repeat = 0; repeat < 2; ++repeat) {
      y.fill(std::numeric_limits<Real<TestType>>::quiet_NaN());
      v.fill(std::numeric_limits<Real<TestType>>::quiet_NaN());
      matrix.apply(distribute(column_layout, x), y);
      matrix.apply_transpose(distribute(row_layout, u), v);
      CHECK(difference(gather(y), reference * x) <= tolerance);
      CHECK(difference(gather(v), reference.transposed() * u) <= tolerance);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("x . A x equals a serial loop, also where rows come in threes", "[linalg]",
                        DoubleAndComplex) {
  const auto context = world();
  std::mt19937 random(5);
  for (const unsigned longest : {0, 2, 9, 40}) {
    for (const int block : {1, 3}) {
      CAPTURE(longest, block);
      const GlobalIndex size = 150;
      Reference<TestType> a(size, size);
      random_matrix(size / block, size, longest, random)
          .for_each([&](GlobalIndex i, GlobalIndex j, double) {
            for (int r = 0; r < block; ++r) a(i * block + r, j) = random_value<TestType>(random);
          });
      const auto matrix = a.distribute(context, block);
      const auto x = random_values<TestType>(size, random);
      const auto product = a * x;
      TestType expected{};
      for (GlobalIndex i = 0; i < size; ++i) expected += detail::conjugate(x[i]) * product[i];

      DistVector<TestType> y(matrix.row_layout());
      const TestType dot = matrix.apply_and_dot(distribute(matrix.row_layout(), x), y);
      CHECK(difference(gather(y), product) < 1e-14);
      CHECK(detail::magnitude(dot - expected) < 1e-12);
    }
  }
}

TEST_CASE("unsorted and repeated entries are merged, from host or device arrays", "[linalg]") {
  const auto context = world();
  std::mt19937 random(1);
  auto reference = random_matrix(3000, 3000, 9, random);
  for (GlobalIndex j = 0; j < 3000; ++j) reference(7, j) = 1;
  const auto given = scrambled(reference.local_rows(Layout::even(context, 3000)));
  const std::vector<int> narrow(given.columns.begin(), given.columns.end());

  const DistCsrMatrix<double> from_host(context, given.offsets, narrow, given.values);
  const DistCsrMatrix<double> from_device(context, on_device(given.offsets),
                                          on_device(given.columns), on_device(given.values));
  CHECK(difference(from_host, reference) == 0);
  CHECK(difference(from_device, reference) == 0);
}

TEST_CASE("a matrix is made from one CrsMatrix with global columns", "[linalg]") {
  const auto context = world();
  std::mt19937 random(4);
  const auto reference = random_matrix(50, 50, 7, random);
  const auto layout = random_layout(context, 50, random);
  const auto given = scrambled(reference.local_rows(layout));
  const std::vector<std::size_t> offsets(given.offsets.begin(), given.offsets.end());
  const std::vector<int> columns(given.columns.begin(), given.columns.end());
  const KokkosSparse::CrsMatrix<double, int, DefaultDevice, void, std::size_t> rows(
      "test::rows", layout.local_size(), 50, columns.size(), on_device(given.values),
      on_device(offsets), on_device(columns));
  CHECK(difference(from_crs_matrix(context, rows), reference) == 0);
  CHECK(difference(from_crs_matrix(layout, Layout::even(context, 50), rows), reference) == 0);
}

TEST_CASE("blocks are adopted without a copy", "[linalg]") {
  const auto context = world();
  std::mt19937 random(2);
  const auto reference = random_matrix(60, 60, 9, random);
  const auto matrix = reference.distribute(context);
  const DistCsrMatrix<double> adopted(matrix.row_layout(), matrix.column_layout(),
                                      matrix.owned_block(), matrix.ghost_block(),
                                      matrix.ghost_columns());
  CHECK(adopted.owned_block().values.data() == matrix.owned_block().values.data());
  CHECK(difference(adopted, reference) == 0);
}

TEST_CASE("bad rows on one rank are an error on all", "[linalg]") {
  const auto context = world();
  const bool is_last = context.comm().rank() == context.comm().size() - 1;
  const auto last_row = std::to_string(2 * context.comm().size() - 1);
  std::vector<Offset> offsets{0, 1, 2};
  std::vector<GlobalIndex> columns{0, 1};
  std::vector<double> values{1, 1};
  const auto build = [&] { DistCsrMatrix<double>(context, offsets, columns, values); };

  SECTION("column") {
    if (is_last) columns[1] = 1000;
    CHECK_THAT(error_of(build), contains("row " + last_row + " has a column outside"));
  }
  SECTION("offsets") {
    if (is_last) offsets[2] = 3;
    CHECK_THAT(error_of(build), contains("offsets are wrong at row " + last_row));
  }
  SECTION("values") {
    if (is_last) values.pop_back();
    CHECK_THAT(error_of(build), contains("2 columns and 1 values"));
  }
  CHECK(context.memory().held_bytes() == 0);
}

TEST_CASE("layouts that do not match are an error that says so", "[linalg]") {
  const auto context = world();
  std::mt19937 random(3);
  auto matrix = random_matrix(24, 24, 4, random).distribute(context);
  DistVector<double> fits(matrix.row_layout());
  DistVector<double> longer(Layout::even(context, 25));
  CHECK_THAT(error_of([&] { matrix.apply(longer, fits); }), contains("sizes 24 and 25"));
  CHECK_THAT(error_of([&] { matrix.apply(fits, fits); }), contains("its own input"));
  CHECK_THAT(error_of([&] { matrix.set_block_size(5); }), contains("does not divide"));
  if (context.comm().size() == 1) return;
  DistVector<double> lopsided(Layout(context, context.comm().rank() == 0 ? 24 : 0));
  CHECK_THAT(error_of([&] { matrix.apply(fits, lopsided); }), contains("part of rank 0 ends at"));
  CHECK_THAT(error_of([&] { matrix.set_block_size(24); }), contains("inside a block"));
}

TEST_CASE("rows that come in threes multiply alike, also if one is out of step", "[linalg]") {
  const int nodes_in_row = GENERATE(1, 9, 50);
  const bool has_odd_row = GENERATE(false, true);
  constexpr GlobalIndex nodes = 200;
  std::mt19937 random(3);
  Reference<double> a(3 * nodes, 3 * nodes);
  for (GlobalIndex i = 0; i < a.size(); ++i) {
    // No sample of the nodes takes the last.
    const GlobalIndex shift = has_odd_row && i == a.size() - 1 ? 1 : 0;
    for (int k = 0; k < nodes_in_row + i / 3 % 3; ++k)
      a(i, (i / 3 * 3 + shift + GlobalIndex{7} * k) % a.size()) = random_value(random);
  }
  const auto matrix = a.distribute(world(), 3);
  const auto x = random_values(a.size(), random);
  DistVector<double> y(matrix.row_layout());
  matrix.apply(distribute(matrix.row_layout(), x), y);
  CHECK(difference(gather(y), a * x) < 1e-14);
}

}  // namespace cairn::test
