#include <assembly/entries.hpp>
#include <cairn/assembly/matrix_builder.hpp>
#include <cairn/assembly/vector_builder.hpp>
#include <support/catch.hpp>
#include <support/device.hpp>
#include <support/world.hpp>

namespace cairn::test {
namespace {

using Indices = std::vector<GlobalIndex>;
using Values = std::vector<double>;

// One at a time, from host arrays or from device arrays, by `route`.
template <class Scalar>
void give(MatrixBuilder<Scalar>& builder, const Entries<Scalar>& own, InsertMode mode,
          unsigned route) {
  if (route % 3 == 0) return builder.set_entries(own.rows, own.columns, own.values, mode);
  if (route % 3 == 1) {
    return builder.set_entries(on_device(own.rows), on_device(own.columns), on_device(own.values),
                               mode);
  }
  for (std::size_t k = 0; k < own.rows.size(); ++k) {
    builder.set_value(own.rows[k], own.columns[k], own.values[k], mode);
  }
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("matrix entries set on any rank give the serial result", "[assembly]",
                        DoubleAndComplex) {
  const auto context = world();
  const auto rank = static_cast<std::size_t>(context.comm().rank());
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const GlobalIndex rows = seed == 0 ? 0 : random() % 40;
    // The widest are too wide for a slot for each column.
    const GlobalIndex columns = seed % 5 == 4 ? 2'000'000'000 : random() % 40;
    const auto row_layout = random_layout(context, rows, random);
    const auto column_layout = random_layout(context, columns, random);
    const auto mode = seed % 2 == 0 ? InsertMode::add : InsertMode::insert;
    auto all = random_entries<TestType>(context, rows, columns, seed % 4 == 1 ? 6000 : 900, random);

    MatrixBuilder<TestType> builder(row_layout, column_layout);
    give(builder, all[rank], mode, seed);
    auto matrix = builder.assemble();
    Reference<TestType> expected(rows, columns);
    apply_serially(all, row_layout, mode, expected);
    CHECK(difference(matrix, expected) == 0);

    for (const auto next_mode : {InsertMode::insert, InsertMode::add}) {
      for (auto& given : all) {
        given.rows.resize(given.rows.size() / 2);
        given.columns.resize(given.rows.size());
        given.values = random_values<TestType>(static_cast<GlobalIndex>(given.rows.size()), random);
      }
      give(builder, all[rank], next_mode, seed + 1);
      builder.assemble_into(matrix);
      apply_serially(all, row_layout, next_mode, expected);
      CHECK(difference(matrix, expected) == 0);
    }
    CHECK(builder.assemble().global_entries() == 0);
  }
}

TEST_CASE("dense blocks give the serial result, between single entries too", "[assembly]") {
  const auto context = world();
  std::mt19937 random(5);
  const auto layout = random_layout(context, 30, random);
  MatrixBuilder<double> builder(layout);
  std::vector<Entries<double>> all(static_cast<std::size_t>(context.comm().size()));
  for (int element = 0; element < 200; ++element) {
    const auto index = [&] { return static_cast<int>(random() % 32) - 2; };
    const Indices rows{index(), index(), index()};
    const std::vector<int> columns{index(), index(), index(), index()};
    const auto values = random_values(12, random);
    const int rank = element % context.comm().size();
    for (std::size_t k = 0; k <= values.size(); ++k) {  // the last entry comes twice
      const std::size_t e = std::min(k, values.size() - 1);
      all[rank].rows.push_back(rows[e / 4]);
      all[rank].columns.push_back(columns[e % 4]);
      all[rank].values.push_back(values[e]);
    }
    if (rank != context.comm().rank()) continue;
    if (element % 8 < 4) {
      builder.set_values(rows, columns, values, InsertMode::add);
    } else {
      builder.set_values(on_device(rows), columns, on_device(values), InsertMode::add);
    }
    builder.set_value(rows.back(), columns.back(), values.back(), InsertMode::add);
  }
  Reference<> expected(30, 30);
  apply_serially(all, layout, InsertMode::add, expected);
  auto matrix = builder.assemble();
  CHECK(difference(matrix, expected) == 0);

  zero_entries(matrix);
  expected.for_each([&](GlobalIndex i, GlobalIndex j, double) { expected(i, j) = 0; });
  CHECK(difference(matrix, expected) == 0);
}

TEST_CASE("rows that share their blocks are each assembled and checked", "[assembly]") {
  const auto context = world();
  constexpr GlobalIndex size = 3000;
  const auto layout = Layout::even(context, size, 2);
  MatrixBuilder<double> builder(layout);
  Reference<> expected(size, size);
  const auto values = Values(16, 0.5);
  for (GlobalIndex node = 0; node + 2 < size; node += 2) {
    const Indices unknowns{node, node + 1, node + 2, node + 3};
    if (layout.owns(node)) builder.set_values(unknowns, unknowns, values, InsertMode::add);
    for (std::size_t k = 0; k < 16; ++k) expected(unknowns[k / 4], unknowns[k % 4]) += values[k];
  }
  CHECK(difference(builder.assemble(), expected) == 0);

  expected.rows[1].erase(3);
  auto matrix = expected.distribute(layout, layout);
  builder.set_values(Indices{0, 1}, Indices{2, 3}, Values(4), InsertMode::add);
  CHECK_THAT(error_of([&] { builder.assemble_into(matrix); }), contains("row 1 was given"));
}

TEMPLATE_LIST_TEST_CASE("vector entries set on any rank give the serial result", "[assembly]",
                        DoubleAndComplex) {
  const auto context = world();
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const GlobalIndex size = GlobalIndex{seed} * 7;
    const auto layout = random_layout(context, size, random);
    VectorBuilder<TestType> builder(layout);
    auto vector = builder.assemble();
    std::vector<TestType> expected(static_cast<std::size_t>(size));
    for (const auto mode :
         {InsertMode::add, InsertMode::insert, InsertMode::insert, InsertMode::add}) {
      const auto all = random_entries<TestType>(context, size, 1, 60, random);
      const auto& own = all[static_cast<std::size_t>(context.comm().rank())];
      if (seed % 3 == 0) builder.set_values(on_device(own.rows), on_device(own.values), mode);
      if (seed % 3 == 1) {
        builder.set_values(std::vector<int>(own.rows.begin(), own.rows.end()), own.values, mode);
      }
      for (std::size_t k = 0; seed % 3 == 2 && k < own.rows.size(); ++k) {
        builder.set_value(own.rows[k], own.values[k], mode);
      }
      builder.assemble_into(vector);
      apply_serially(all, layout, mode, expected);
      CHECK(difference(gather(vector), expected) < 1e-14);
    }
  }
}

TEST_CASE("one rank's bad entry is an error on all, and changes nothing", "[assembly]") {
  const auto context = world();
  const auto layout = Layout::even(context, 8);
  MatrixBuilder<double> entries(layout);
  VectorBuilder<double> loads(layout);
  Reference<> identity(8, 8);
  for (GlobalIndex i = 0; i < 8; ++i) identity(i, i) = 1;
  auto matrix = identity.distribute(context);
  DistVector<double> vector(layout);
  if (context.comm().rank() == 0) {
    entries.set_value(7, 7, 2, InsertMode::add);
    loads.set_value(7, 2, InsertMode::add);
  }

  std::string matrix_fault;
  std::string vector_fault;
  const auto on_last_rank = [&](const Indices& rows, const Indices& columns, InsertMode mode) {
    if (!is_last_rank(context)) return;
    entries.set_values(rows, columns, Values{1}, mode);
    loads.set_values(Indices(rows.size(), std::max(rows[0], columns[0])), Values{1}, mode);
  };
  SECTION("row") {
    on_last_rank({8}, {0}, InsertMode::add);
    matrix_fault = "row 8, column 0, outside a 8 x 8 matrix";
    vector_fault = "index 8, outside a vector of size 8";
  }
  SECTION("column") {
    on_last_rank({0}, {GlobalIndex{1} << 32}, InsertMode::add);
    matrix_fault = "row 0, column 4294967296, outside";
    vector_fault = "index 4294967296, outside";
  }
  SECTION("modes") {
    on_last_rank({0}, {0}, InsertMode::insert);
    matrix_fault = vector_fault = "both added and inserted";
  }
  SECTION("count") {
    on_last_rank({0, 1}, {0}, InsertMode::add);
    matrix_fault = vector_fault = "gave 1 values where its indices call for 2";
  }
  CHECK_THAT(error_of([&] { entries.assemble_into(matrix); }), contains(matrix_fault));
  CHECK_THAT(error_of([&] { loads.assemble_into(vector); }), contains(vector_fault));

  entries.assemble_into(matrix);
  loads.assemble_into(vector);
  CHECK(difference(matrix, identity) == 0);
  CHECK(vector.norm() == 0);
}

TEST_CASE("an entry outside the pattern changes nothing and is not lost", "[assembly]") {
  const auto context = world();
  Reference<> reference(8, 8);
  for (GlobalIndex i = 0; i < 8; ++i) reference(i, i) = 1;
  reference(0, 6) = reference(1, 7) = 1;
  for (const GlobalIndex column : {1, 5, 7}) {  // owned, no ghost, and a ghost of another row
    auto matrix = reference.distribute(context);
    MatrixBuilder<double> builder(matrix.row_layout());
    if (is_last_rank(context)) {
      builder.set_entries(Indices{7, 0, 0}, Indices{7, column, column}, Values{5, 3, 4},
                          InsertMode::insert);
    }
    CHECK_THAT(error_of([&] { builder.assemble_into(matrix); }),
               contains("row 0 was given an entry outside the matrix's pattern"));
    CHECK(difference(matrix, reference) == 0);
    Reference<> given(8, 8);
    given(7, 7) = 5;
    given(0, column) = 4;
    CHECK(difference(builder.assemble(), given) == 0);
  }
}

TEST_CASE("a builder refuses a matrix or vector of another layout", "[assembly]") {
  const auto context = world();
  const auto layout = Layout::even(context, 8);
  auto matrix = MatrixBuilder<double>(layout, Layout::even(context, 9)).assemble();
  DistVector<double> vector(matrix.column_layout());
  CHECK_THAT(error_of([&] { MatrixBuilder<double>(layout).assemble_into(matrix); }),
             contains("sizes 8 and 9"));
  CHECK_THAT(error_of([&] { VectorBuilder<double>(layout).assemble_into(vector); }),
             contains("sizes 8 and 9"));
}

}  // namespace cairn::test
