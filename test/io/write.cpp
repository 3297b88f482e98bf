#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <io/scratch.hpp>
#include <support/catch.hpp>

namespace cairn::test {
namespace {

namespace fs = std::filesystem;

DistVector<double> spread(const Scratch& scratch, const std::vector<double>& values) {
  return distribute(Layout::even(scratch.context, static_cast<GlobalIndex>(values.size())), values);
}

TEMPLATE_TEST_CASE("What is written reads back exactly", "[io]", double, float, Complex) {
  const Scratch scratch;
  std::mt19937 random(3);
  for (const char* name : {"out.mtx", "out"}) {
    const auto path = scratch.path(name);
    for (const GlobalIndex rows : {0, 2, 37}) {
      const auto expected = random_matrix<TestType>(rows, 23, 6, random);
      io::write(path, expected.distribute(random_layout(scratch.context, rows, random),
                                          random_layout(scratch.context, 23, random)));
      CHECK(io::is_complex_file(scratch.context, path) ==
            (is_complex<TestType> && (rows > 0 || fs::path(name).has_extension())));
      CHECK(difference(io::read_matrix<TestType>(scratch.context, path), expected) == 0);
    }
    auto values = random_values<TestType>(140'000, random);  // several pieces
    values[0] = std::numeric_limits<Real<TestType>>::max();
    values[1] = std::numeric_limits<Real<TestType>>::denorm_min();
    values[2] = static_cast<Real<TestType>>(-0.0);
    io::write(path, distribute(random_layout(scratch.context, 140'000, random), values));
    const auto back =
        gather(io::read_vector<TestType>(Layout::even(scratch.context, 140'000), path));
    CHECK(std::memcmp(back.data(), values.data(), values.size() * sizeof(TestType)) == 0);
  }
}

TEST_CASE("Files are written as the formats lay down", "[io]") {
  const Scratch scratch;
  Reference<> whole(3, 3);
  whole.rows = {{{0, 1}, {2, 2}}, {}, {{1, 3}, {2, 4}}};
  const auto written = [&](const char* name, const auto& object) {
    scratch.context.comm().barrier();
    io::write(scratch.path(name), object);
    return content_of(scratch.path(name));
  };
  CHECK(written("a.mtx", whole.distribute(scratch.context)) ==
        matrix_market("coordinate real general\n3 3 4\n1 1 1\n1 3 2\n3 2 3\n3 3 4\n"));
  CHECK(written("x.mtx", spread(scratch, {0.1, -2})) ==
        matrix_market("array real general\n2 1\n0.1\n-2\n"));
  CHECK(written("x", spread(scratch, {0.1, -2})) == petsc_vector_of({0.1, -2}));
  for (const int block_size : {3, 1}) {
    CHECK(written("a", whole.distribute(scratch.context, block_size)) == small_petsc_matrix());
    CHECK(io::read_matrix(scratch.context, scratch.path("a")).block_size() == block_size);
  }
}

TEST_CASE("A failed write leaves the old file whole, and nothing beside it", "[io]") {
  const Scratch scratch;
  const auto x = spread(scratch, std::vector<double>(1000, 1));
  const auto refusal = [&](const std::string& path) {
    return error_of([&] { io::write(path, x); });
  };
  CHECK_THAT(refusal(scratch.path("missing/x")), contains("missing/x: No such file"));
  CHECK_THAT(refusal(scratch.path(".")), contains("Is a directory"));
  CHECK_THAT(refusal(""), contains("No such file"));
  CHECK_THAT(refusal("/dev/full"), contains("No space left"));

  // A limit on file sizes stands in for a full disk.
  const auto path = scratch.file("old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{7000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = refusal(path);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  scratch.context.comm().barrier();
  CHECK_THAT(message, contains("File too large"));
  CHECK(content_of(path) == "old");
  CHECK(std::distance(fs::directory_iterator(scratch.path("")), {}) == 1);
}

TEST_CASE("Links, devices and open descriptors are written through", "[io]") {
  const Scratch scratch;
  const auto x = spread(scratch, {1, 2});
  const std::string bytes = petsc_vector_of({1, 2});
  constexpr auto private_file = fs::perms::owner_read | fs::perms::owner_write;
  scratch.file("old", "target");
  scratch.on_one_rank([&] {
    fs::permissions(scratch.path("target"), private_file);
    fs::create_symlink("target", scratch.path("link"));
    fs::create_symlink("new", scratch.path("dangling"));
    fs::create_symlink("loop", scratch.path("loop"));
  });
  io::write(scratch.path("link"), x);
  io::write(scratch.path("dangling"), x);
  CHECK(fs::is_symlink(scratch.path("link")));
  CHECK(content_of(scratch.path("target")) == bytes);
  CHECK(fs::status(scratch.path("target")).permissions() == private_file);
  CHECK(content_of(scratch.path("new")) == bytes);
  CHECK_THAT(error_of([&] { io::write(scratch.path("loop"), x); }), contains("symbolic links"));

  io::write("/dev/null", x);
  CHECK(fs::is_character_file("/dev/null"));

  // As for /dev/stdout when the shell has pointed it at a file.
  const int log = open(scratch.file("before ", "log").c_str(), O_WRONLY | O_APPEND);
  io::write(detail::text("/dev/fd/", log), x);
  close(log);
  CHECK(content_of(scratch.path("log")) == "before " + bytes);
}

}  // namespace
}  // namespace cairn::test
