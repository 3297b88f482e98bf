// What a file's name implies, and the parts of a file that are easily passed over.

#include <cairn/core/options.hpp>
#include <io/scratch.hpp>
#include <support/catch.hpp>

namespace cairn::test {
namespace {

std::string unzipped(const std::string& path) {
  gzFile in = gzopen(path.c_str(), "rb");
  std::string content(4096, 0);
  content.resize(gzread(in, content.data(), static_cast<unsigned>(content.size())));
  if (gzdirect(in) != 0) content = "not gzipped";
  gzclose(in);
  return content;
}

TEST_CASE("An output has the format that its name says", "[io]") {
  const Scratch scratch;
  const auto x = distribute(Layout::even(scratch.context, 2), std::vector{0.5, -2.0});
  const std::string as_text = matrix_market("array real general\n2 1\n0.5\n-2\n");
  for (const char* name : {"x.MTX", "x.mtx.gz", "x.gz"}) io::write(scratch.path(name), x);
  CHECK(content_of(scratch.path("x.MTX")) == as_text);
  CHECK(unzipped(scratch.path("x.mtx.gz")) == as_text);
  CHECK(unzipped(scratch.path("x.gz")) == petsc_vector_of({0.5, -2}));
}

TEST_CASE("Writing a matrix keeps the other lines of its .info file", "[io]") {
  const Scratch scratch;
  const auto matrix = io::read_matrix(scratch.context, scratch.file(small_petsc_matrix()));
  scratch.file("# mine\n-vecload_block_size 2\n-matload_block_size 3\n-last 1\n", "a.info");
  io::write(scratch.path("a"), matrix);
  CHECK(content_of(scratch.path("a.info")) ==
        "# mine\n-vecload_block_size 2\n-matload_block_size 1\n-last 1\n");
}

TEST_CASE("A gzipped matrix has its block size in the .info file of its plain name", "[io]") {
  const Scratch scratch;
  scratch.file("-matload_block_size 3\n", "a.info");
  const auto path = scratch.gzipped(small_petsc_matrix(), "a.gz");
  CHECK(io::read_matrix(scratch.context, path).block_size() == 3);
}

TEST_CASE("Half a vector of doubles behind a matrix is not one of floats", "[io]") {
  const Scratch scratch;
  const auto path =
      scratch.file(small_petsc_matrix() + petsc_vector_of({1, 2, 3}).substr(0, 8 + 12));
  CHECK_THAT(error_of([&] { io::read_following_vector(Layout::even(scratch.context, 3), path); }),
             contains("the file ends before"));
}

TEST_CASE("Fortran's exponents of three digits need no letter", "[io]") {
  const Scratch scratch;
  const auto path = scratch.file(matrix_market("array real general\n2 1\n0.25-104\n-0.5+200\n"));
  CHECK(gather(io::read_vector(Layout::even(scratch.context, 2), path)) ==
        std::vector{0.25e-104, -0.5e200});
}

TEST_CASE("A carriage return alone ends a comment in an options file", "[io]") {
  const Scratch scratch;
  const auto path = scratch.file("# mine\r-ksp_max_it 7\r-ksp_rtol 1e-3 # too\r-ksp_view\r");
  const auto options = Options::parse("-options_file " + path);
  CHECK(options.ksp.max_it == 7);
  CHECK(options.ksp.view);
}

}  // namespace
}  // namespace cairn::test
