// Feeds damaged files to the readers. Set CAIRN_FUZZ_ROUNDS for a long run, best under sanitizers.

#include <io/scratch.hpp>
#include <support/catch.hpp>

namespace cairn::test {
namespace {

std::vector<std::string> samples() {
  return {
      matrix_market("coordinate real general\n% note\n3 3 4\n1 1 1.5\n3 1 2D0\n1 1 -3e2\n2 3 +4\n"),
      matrix_market("coordinate complex hermitian\r\n3 3 3\r\n1 1 1 0\r\n3 1 2 1\r\n3 2 3 -1"),
      matrix_market("coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n"),
      matrix_market("array real skew-symmetric\n3 3\n1\n2\n3\n"),
      matrix_market("array complex general\n1 3\n1 2\n0 0\n5 6\n"),
      "%%MatrixMarket vector coordinate integer general\n3 1\n2 7\n",
      small_petsc_matrix() + petsc_vector_of({1, 2, 3}),
      small_petsc_matrix<std::int64_t, float>(),
      petsc_vector_of({1, 2, 3}) + petsc_vector_of({4, 5, 6}),
      big_endian<int>({petsc_matrix, 3, 1, -1}) + big_endian<double>({1, 0, 3})};
}

std::vector<std::string> awkward_pieces() {
  std::vector<std::string> pieces{"0",
                                  "1",
                                  "-1",
                                  "2147483647",
                                  "4294967296",
                                  "9223372036854775807",
                                  "-9223372036854775808",
                                  "1e308",
                                  "1d-400",
                                  "nan",
                                  "+",
                                  "%",
                                  "\n",
                                  " ",
                                  "array",
                                  "coordinate",
                                  "complex",
                                  "pattern",
                                  "general",
                                  "symmetric",
                                  "skew-symmetric",
                                  "\x1f\x8b"};
  for (const int number : {0, 1, 3, -1, INT32_MAX, INT32_MIN, petsc_matrix, petsc_vector}) {
    pieces.push_back(big_endian<int>({number}));
  }
  for (const std::int64_t number : {INT64_C(-1), INT64_MAX, INT64_MIN}) {
    pieces.push_back(big_endian<std::int64_t>({number}));
  }
  return pieces;
}

void damage(std::string& bytes, std::mt19937& random) {
  static const auto pieces = awkward_pieces();
  const std::string& piece = pieces[random() % pieces.size()];
  const std::size_t at = random() % (bytes.size() + 1);
  const std::size_t word = bytes.find_last_of(" \n", at) + 1;
  switch (random() % 8) {
    case 0:
      bytes.replace(at, 1, 1, static_cast<char>(random()));
      break;
    case 1:
      bytes.erase(at, random() % 9);
      break;
    case 2:
      bytes.resize(at);
      break;
    case 3:
      bytes.insert(at, bytes.substr(random() % (bytes.size() + 1), random() % 17));
      break;
    case 4:
    case 5:
      bytes.replace(at / 4 * 4, piece.size(), piece);
      break;
    default:
      bytes.replace(word, bytes.find_first_of(" \n", word) - word, piece);
  }
}

/// Everything that each reader makes of the file, as text.
std::string outcome(const Context& context, const std::string& path) {
  std::ostringstream out;
  out << std::hexfloat;
  const auto attempt = [&](const auto& read) {
    const std::string error = error_of(read);
    if (error == "no error") return;
    CHECK_THAT(error, contains(path));
    out << "refused\n";
  };
  const auto print = [&](const DistVector<Complex>& vector) {
    for (const Complex value : gather(vector)) out << value << '\n';
  };
  const Layout layout = Layout::even(context, 3);
  attempt([&] {
    gather(io::read_matrix<Complex>(context, path)).for_each([&](auto i, auto j, Complex value) {
      out << i << ' ' << j << ' ' << value << '\n';
    });
  });
  attempt([&] {
    for (const auto& vector : io::read_vectors<Complex>(layout, path)) print(vector);
  });
  attempt([&] {
    if (const auto vector = io::read_following_vector<Complex>(layout, path, {0, true}))
      print(*vector);
  });
  return out.str();
}

TEST_CASE("A damaged file is refused by name, or read alike on any number of ranks", "[fuzz]") {
  const char* asked = std::getenv("CAIRN_FUZZ_ROUNDS");
  const long rounds = asked != nullptr ? std::stol(asked) : 500;
  const Scratch scratch;
  const Context alone(MPI_COMM_SELF);
  auto files = samples();
  files.push_back(content_of(scratch.gzipped(files.front())));
  std::mt19937 random(static_cast<unsigned>(rounds));
  for (long round = 0; round < rounds; ++round) {
    std::string bytes = files[random() % files.size()];
    for (auto count = 1 + random() % 3; count > 0; --count) damage(bytes, random);
    INFO("round " << round << ": " << bytes);
    const auto path = random() % 8 == 0 ? scratch.gzipped(bytes) : scratch.file(bytes);
    CHECK(outcome(scratch.context, path) == outcome(alone, path));
  }
}

}  // namespace
}  // namespace cairn::test
