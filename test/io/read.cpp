#include <sys/stat.h>

#include <io/scratch.hpp>
#include <support/catch.hpp>

namespace cairn::test {
namespace {

using Doubles = std::vector<double>;

/// All of the file's matrix, row after row.
template <class Scalar = double>
std::vector<Scalar> dense(const Scratch& scratch, const std::string& path,
                          const io::ReadOptions& options = {}) {
  const auto whole = gather(io::read_matrix<Scalar>(scratch.context, path, options));
  std::vector<Scalar> values(static_cast<std::size_t>(whole.size() * whole.columns));
  whole.for_each(
      [&](GlobalIndex i, GlobalIndex j, Scalar value) { values[i * whole.columns + j] = value; });
  return values;
}

using Refusals = std::vector<std::pair<std::string, std::string>>;

void check_refusals(const Refusals& cases) {
  const Scratch scratch;
  for (const auto& [content, message] : cases) {
    const std::string path = scratch.file(content);
    CHECK_THAT(error_of([&] { io::read_matrix(scratch.context, path); }), contains(path + message));
  }
  CHECK(scratch.context.memory().peak_bytes() == 0);
}

TEST_CASE("One matrix is read from all its spellings", "[io]") {
  const Scratch scratch;
  const std::string general = matrix_market("coordinate real general\n");
  const Doubles expected{1, 0, 2, 0, 0, 0, 0, 3, 4};
  for (const std::string& content : std::vector<std::string>{
           general + "3 3 4\n1 1 1\n1 3 2\n3 2 3\n3 3 4\n",
           // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one file
           "\xEF\xBB\xBF%%MATRIXMARKET\tMATRIX Coordinate INTEGER General \r\n% "
           "note\r\n\r\n3\t3\t4\r\n"
           "3 3 4\r\n\r\n  1 1 1 \r\n% more\r\n1\t3\t2 % last\r\n3 2 3",
           "\n" + general + "3 3 5\n+1 01 +1.\n1 3 .2D+01\n3 2 +30d-1\n3 3 0.4E1\n2 2 1e-400\n\n\n",
           general + "3 3 6\n3 3 1\n1 1 1\n3 3 2.5\n1 3 2\n3 2 3\n3 3 0.5\n",
           matrix_market("array real general\n3 3\n1\n0\n0\n0\n0\n3\n\n2\n0\n4\n"),
           small_petsc_matrix(), small_petsc_matrix<std::int64_t>(),
           small_petsc_matrix<int, float>(),
           small_petsc_matrix<std::int64_t, float>() + big_endian<std::int64_t>({1211218, 1, 0}),
           big_endian<int>({petsc_matrix, 3, 3, -1}) + big_endian(expected),
           big_endian<int>({petsc_matrix, 3, 3, 2147483647}) + small_petsc_matrix().substr(16)}) {
    INFO(content);
    CHECK(dense(scratch, scratch.file(content)) == expected);
    CHECK(dense(scratch, scratch.gzipped(content)) == expected);
    CHECK_FALSE(io::is_complex_file(scratch.context, scratch.path("z")));
  }
}

TEST_CASE("Symmetries are expanded, and the diagonal is not doubled", "[io]") {
  const Scratch scratch;
  const auto read = [&](const char* rest) {
    return dense<Complex>(scratch, scratch.file(matrix_market(rest)));
  };
  using Complexes = std::vector<Complex>;
  CHECK(read("coordinate real symmetric\n2 2 2\n1 1 5\n2 1 3\n") == Complexes{5, 3, 3, 0});
  CHECK(read("coordinate real symmetric\n2 2 2\n1 1 5\n1 2 3\n") == Complexes{5, 3, 3, 0});
  CHECK(read("coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n") == Complexes{0, 1, 1, 1});
  CHECK(read("coordinate complex hermitian\n2 2 1\n2 1 3 4\n") == Complexes{0, {3, -4}, {3, 4}, 0});
  CHECK(read("coordinate complex skew-symmetric\n2 2 1\n2 1 3 4\n") ==
        Complexes{0, {-3, -4}, {3, 4}, 0});
  CHECK(read("array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n") ==
        Complexes{1, 2, 3, 2, 4, 5, 3, 5, 6});
  CHECK(read("array real skew-symmetric\n3 3\n1\n2\n3\n") ==
        Complexes{0, -1, -2, 1, 0, -3, 2, 3, 0});
  CHECK(read("array real skew-symmetric\n0 0\n").empty());
  CHECK(read("array complex general\n1 3\n0 0\n0 2\n3 0\n") == Complexes{0, {0, 2}, 3});
  CHECK(io::read_matrix<Complex>(scratch.context, scratch.path("a")).global_entries() == 2);
}

TEST_CASE("A long file gives the same bits on any number of ranks", "[io]") {
  const Scratch scratch;
  constexpr int size = 150;
  constexpr int count = 160'000;  // several rounds of a gzipped file, and many repeats
  std::mt19937 random(1);
  Reference<> expected(size, size);
  std::ostringstream lines;
  lines.precision(17);
  for (int e = 0; e < count; ++e) {
    const auto i = static_cast<GlobalIndex>(random() % size);
    const auto j = static_cast<GlobalIndex>(random()) % (i + 1);
    const double value = random_value(random);
    lines << i + 1 << ' ' << j + 1 << ' ' << value << '\n';
    expected(j, i) = expected(i, j) += value;
  }
  const std::string content =
      matrix_market(detail::text("coordinate real symmetric\n150 150 ", count, "\n")) + lines.str();
  CHECK(difference(io::read_matrix(scratch.context, scratch.file(content)), expected) == 0);
  CHECK(difference(io::read_matrix(scratch.context, scratch.gzipped(content)), expected) == 0);

  const auto refusal = [&](const std::string& path) {
    return error_of([&] { io::read_matrix(scratch.context, path); });
  };
  std::string packed = content_of(scratch.path("z"));
  CHECK_THAT(refusal(scratch.file(packed.substr(0, packed.size() - 5))),
             contains("cut short or damaged"));
  packed[packed.size() - 6] ^= 1;  // the checksum
  CHECK_THAT(refusal(scratch.file(packed)), contains("cut short or damaged"));
  CHECK_THAT(refusal(scratch.gzipped(content + "1 1 1\n")), contains(":160003: there are more"));
}

TEST_CASE("A bad Matrix Market file is refused with its line", "[io]") {
  const std::string general = matrix_market("coordinate real general\n");
  const std::string two_good = general + "3 3 3\n1 1 1\n\n2 2 1\n";
  check_refusals(
      {{"", ": the file is empty"},
       {"3 3 1\n1 1 1\n", ":1: expected a %%MatrixMarket banner"},
       {matrix_market("coordinate float general\n"), ":1: expected one of real, complex"},
       {matrix_market("array pattern general\n1 1\n"), ":1: an array cannot be a pattern"},
       {matrix_market("array real general\r1 1\r1\r"), ":1: lines must end in LF or CR LF"},
       {general + "% only a comment\n", ":2: the file ends before"},
       {general + "3 -3 0\n", ":2: a size is negative"},
       {general + "3 3\n", ":2: expected the number of entries"},
       {general + "3 3 1000000000000000\n1 1 1\n", ":2: the file is too short"},
       {general + "2000000000 2000000000 1\n1 1 1\n",
        ":2: a 2000000000 x 2000000000 matrix with 1"},
       {general + "1 9223372036854775807 1\n1 1 1\n", ":2: a 1 x 9223372036854775807 matrix"},
       {matrix_market("array real general\n4294967296 4294967296\n"), ":2: the file is too short"},
       {matrix_market("array real symmetric\n2 3\n"), ":2: a 2 x 3 matrix cannot"},
       {matrix_market("array real general\n2 2\n1 2\n3 4\n"), ":3: expected the end of the line"},
       {matrix_market("coordinate complex general\n1 1 1\n1 1 1 0\n"),
        ":2: the values are complex"},
       {matrix_market("coordinate real symmetric\n2 2 4\n1 2 1\n1 1 1\n2 2 1\n2 1 1\n"),
        ":6: the banner names a symmetry"},
       {two_good, ":5: the file ends after 2 of the 3 entries that line 2"},
       {two_good + "3 3 1\n1 2 1\n1 3 1\n", ":7: there are more entries than the 3"},
       {two_good + "0 1 1\n", ":6: expected a row index from 1 to 3 but found 0"},
       {two_good + "1 4 1\n", ":6: expected a column index from 1 to 3 but found 4"},
       {two_good + "1.5 1 1\n", ":6: expected a row index but found '1.5'"},
       {two_good + "3 3", ":6: expected a value but found the end of the line"},
       {two_good + "3 3 1,5\n", ":6: expected a value but found '1,5'"},
       {two_good + "3 3 +-1\n", ":6: expected a value"},
       {two_good + "3 3 1\x1b\n", ":6: expected a value but found '1?'"},
       {two_good + "3 3 1 2\n", ":6: expected the end of the line but found '2'"},
       {two_good + "3 3 nan\n", ":6: the value nan is not finite"},
       {two_good + "3 3 1e400\n", ":6: the value inf is not finite"},
       {two_good + std::string(1 << 20, '1'), ":6: a line must be shorter"}});
}

TEST_CASE("A bad PETSc file is refused with its offset", "[io]") {
  const std::string good = small_petsc_matrix();
  const auto with = [&](std::size_t offset, int number) {
    return std::string(good).replace(offset, 4, big_endian<int>({number}));
  };
  check_refusals(
      {{good.substr(0, 10), ": byte 10: the file is cut short"},
       {good.substr(0, 30), ": byte 30: the file ends before the 4 columns"},
       {good.substr(0, 70), ": byte 44: 26 bytes follow"},
       {good + "xx", ": byte 44: 34 bytes follow"},
       {with(0, 1211218), ": byte 0: the PETSc object of class 1211218"},
       {with(4, 2000000000), ": byte 76: the file ends before the 2000000000 row lengths"},
       {with(8, 2000000000), ": byte 0: a 3 x 2000000000 matrix with 4"},
       {with(12, -2), ": byte 12: the size -2 is negative"},
       {with(20, -1), ": byte 20: row 1 cannot have -1 entries"},
       {with(20, 1), ": byte 16: the rows' lengths add up to 5"},
       {with(40, 3), ": byte 40: expected a column from 0 to 2 but found 3"},
       {with(68, 0x7ff00000), ": byte 68: the value inf is not finite"},
       {good + good.substr(44), ": byte 0: the values are complex"},
       {big_endian<std::int64_t>({petsc_matrix, 1LL << 32, 1LL << 32, -1}),
        ": byte 0: the file is too short"}});
}

TEST_CASE("A path that is no file is refused", "[io]") {
  const Scratch scratch;
  scratch.on_one_rank([&] { mkfifo(scratch.path("pipe").c_str(), 0600); });
  const auto refusal = [&](const char* name) {
    return error_of([&] { io::read_matrix(scratch.context, scratch.path(name)); });
  };
  CHECK_THAT(refusal("missing"), contains("missing: No such file"));
  CHECK_THAT(refusal("."), contains("a regular file is needed"));
  CHECK_THAT(refusal("pipe"), contains("a regular file is needed"));
}

TEST_CASE("The scalar type is the caller's", "[io]") {
  const Scratch scratch;
  const auto path =
      scratch.file(big_endian<int>({petsc_vector, 2}) + big_endian<float>({1, 2, 3, 4}));
  CHECK_FALSE(io::is_complex_file(scratch.context, path));
  CHECK(io::is_complex_file(scratch.context, path, {0, true}));
  CHECK(dense<Complex>(scratch, path, {0, true}) == std::vector<Complex>{{1, 2}, {3, 4}});
  CHECK(dense<float>(scratch, scratch.file(petsc_vector_of({0.1, 2}))) ==
        std::vector<float>{0.1F, 2});
  CHECK_THAT(error_of([&] { dense<float>(scratch, scratch.file(petsc_vector_of({1, 1e39}))); }),
             contains("byte 16: the value 1e+39 is too large for single precision"));
}

TEST_CASE("The block size comes from the options or from NAME.info", "[io]") {
  const Scratch scratch;
  const auto path = scratch.file(matrix_market("coordinate real general\n6 6 1\n1 1 1\n"));
  const auto block_size = [&](int given) {
    return io::read_matrix(scratch.context, path, {given}).block_size();
  };
  CHECK(block_size(0) == 1);
  scratch.file("-vecload_block_size 2\r\n-matload_block_size 3,3\r\n", "a.info");
  CHECK(block_size(0) == 3);
  CHECK(block_size(2) == 2);
  CHECK_THAT(error_of([&] { block_size(-1); }), contains("not positive"));
  scratch.file("-matload_block_size 4", "a.info");
  CHECK_THAT(error_of([&] { block_size(0); }), contains("a.info does not divide the 6 rows"));
  scratch.file("\n-matload_block_size three\n", "a.info");
  CHECK_THAT(error_of([&] { block_size(0); }), contains("a.info:2: expected a positive"));
}

TEST_CASE("Vectors are read into any layout", "[io]") {
  const Scratch scratch;
  std::mt19937 random(2);
  const Doubles expected{5, 0, 7};
  for (const std::string& content : std::vector<std::string>{
           petsc_vector_of(expected), petsc_vector_of(expected) + petsc_vector_of({1}),
           matrix_market("array real general\n3 1\n5\n0\n7\n"),
           matrix_market("array real general\n1 3\n5\n0\n7\n"),
           matrix_market("coordinate real general\n3 1 3\n3 1 3\n1 1 5\n3 1 4\n"),
           matrix_market("coordinate real general\n1 3 2\n1 3 7\n1 1 5\n"),
           "%%MatrixMarket vector coordinate real general\n3 2\n1 5\n3 7\n"}) {
    const auto path = scratch.file(content);
    CHECK(gather(io::read_vector(random_layout(scratch.context, 3, random), path)) == expected);
    CHECK_THAT(error_of([&] { io::read_vector(Layout::even(scratch.context, 4), path); }),
               contains("expected a vector of length 4 but found a vector of length 3"));
  }

  const Layout layout = Layout::even(scratch.context, 3);
  const auto following = [&](const std::string& content) {
    return io::read_following_vector(layout, scratch.file(content));
  };
  CHECK(gather(following(small_petsc_matrix() + petsc_vector_of(expected)).value()) == expected);
  CHECK_FALSE(following(small_petsc_matrix()));
  CHECK_FALSE(following(small_petsc_matrix() + small_petsc_matrix()));
  CHECK_FALSE(following(matrix_market("array real general\n1 1\n1\n")));
  CHECK_THAT(error_of([&] { following(small_petsc_matrix() + petsc_vector_of({1, 2})); }),
             contains("byte 76: expected a vector of length 3"));
}

TEST_CASE("Near-null spaces and coordinates are read from arrays and from vectors", "[io]") {
  const Scratch scratch;
  const Layout layout = Layout::even(scratch.context, 3);
  const auto array = scratch.file(matrix_market("array real general\n3 2\n1\n2\n3\n4\n5\n6\n"));
  for (const auto& path :
       {array, scratch.gzipped(petsc_vector_of({1, 2, 3}) + petsc_vector_of({4, 5, 6}))}) {
    std::vector<Doubles> vectors;
    for (const auto& vector : io::read_vectors(layout, path)) vectors.push_back(gather(vector));
    CHECK(vectors == std::vector<Doubles>{{1, 2, 3}, {4, 5, 6}});
  }
  const auto wide =
      scratch.file(matrix_market("coordinate real general\n3 2000000000 0\n"), "wide");
  CHECK_THAT(error_of([&] { io::read_vectors(layout, wide); }), contains("at most 256 vectors"));

  auto matrix = Reference<>(6, 6).distribute(scratch.context, 2);
  for (const auto& path :
       {array, scratch.file(petsc_vector_of({1, 4, 2, 5, 3, 6}), "interleaved"),
        scratch.file(matrix_market("array complex general\n3 2\n1 0\n2 0\n3 0\n4 0\n5 0\n6 0\n"),
                     "complex")}) {
    io::read_coordinates(matrix, path);
    CHECK(matrix.dimensions() == 2);
    CHECK(gather(matrix.coordinates().value()) == Doubles{1, 4, 2, 5, 3, 6});
  }
  CHECK_THAT(error_of([&] { io::read_coordinates(matrix, wide); }), contains("each of 3 nodes"));
}

}  // namespace
}  // namespace cairn::test
