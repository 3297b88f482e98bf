#include <cairn/gallery/gallery.hpp>
#include <support/catch.hpp>
#include <support/reference.hpp>
#include <support/world.hpp>

namespace cairn::test {
namespace {

struct Fingerprint {
  const char* name;
  GlobalIndex rows;
  Offset entries;
  double frobenius_norm;
  double product_norm;  // of A b
};

// At n = 24, from the benchmark suite's own generator.
constexpr std::array<Fingerprint, 7> fingerprints{
    {{"poisson7", 13824, 93312, 7.5970520598e+02, 2.2278496808e+02},
     {"poisson27", 13824, 343000, 3.1103376023e+03, 9.4352329834e+02},
     {"jumps", 13824, 93312, 2.3581714430e+05, 7.2280481385e+04},
     {"stretched", 13824, 93312, 3.8323987570e+03, 1.0780744825e+03},
     {"tets", 13824, 193822, 8.0128856514e+02, 2.3496686444e+02},
     {"elasticity", 41472, 3087000, 1.6601721066e+03, 4.8064326636e+02},
     {"convection", 13824, 93312, 1.8511052853e+03, 5.4075972345e+02}}};

template <class Scalar>
void check_fingerprint(const Fingerprint& expected, double tolerance) {
  INFO(expected.name);
  const Context context = world();
  const auto [matrix, rhs] = gallery::make<Scalar>(context, expected.name, 24);
  CHECK(matrix.row_layout().global_size() == expected.rows);
  CHECK(matrix.global_entries() == expected.entries);
  double squares = 0;
  for (const Scalar value : matrix.to_host().values) squares += detail::squared(value);
  CHECK(std::abs(std::sqrt(context.comm().sum(squares)) / expected.frobenius_norm - 1) < tolerance);
  DistVector<Scalar> product(matrix.row_layout());
  matrix.apply(rhs, product);
  CHECK(std::abs(product.norm() / expected.product_norm - 1) < tolerance);
}

TEST_CASE("The gallery's problems have the suite's fingerprints", "[gallery]") {
  std::vector<std::string> names;
  for (const auto& expected : fingerprints) {
    check_fingerprint<double>(expected, 1e-10);
    names.emplace_back(expected.name);
  }
  CHECK(gallery::names() == names);
  check_fingerprint<float>(fingerprints[4], 1e-5);
  check_fingerprint<Kokkos::complex<double>>(fingerprints[6], 1e-10);
}

TEST_CASE("Elasticity comes with its block size and coordinates", "[gallery]") {
  const auto matrix = gallery::make(world(), "elasticity", 2).matrix;
  CHECK(matrix.block_size() == 3);
  CHECK(matrix.dimensions() == 3);
  CHECK(gather(matrix.coordinates().value()) == std::vector<double>{0, 0, 0, 1, 0, 0, 0, 1,
                                                                    0, 1, 1, 0, 0, 0, 1, 1,
                                                                    0, 1, 0, 1, 1, 1, 1, 1});
}

TEST_CASE("The gallery does not depend on the layout", "[gallery]") {
  const Context context = world();
  std::mt19937 random(1);
  const auto alone = gallery::make(Context(MPI_COMM_SELF), "tets", 8);
  CHECK(difference(gallery::make(context, "tets", 8).matrix, gather(alone.matrix)) == 0);
  CHECK(gather(gallery::suite_vector(random_layout(context, 512, random))) == alone.rhs.to_host());
  CHECK(gather(gallery::make(context, "poisson7", 1).matrix)(0, 0) == 6);
}

TEST_CASE("The gallery refuses what it cannot make", "[gallery]") {
  const Context context = world();
  const auto refusal = [&](const char* name, std::int64_t n) {
    return error_of([&] { gallery::make(context, name, n); });
  };
  CHECK_THAT(refusal("poisson", 8), contains("poisson7, poisson27, jumps"));
  CHECK_THAT(refusal("poisson7", 0), contains("from 1 to"));
  CHECK_THAT(refusal("stretched", 1), contains("from 2 to"));
  CHECK_THAT(refusal("tets", 12), contains("multiple of 8"));
  CHECK_THAT(refusal("jumps", std::int64_t{1} << 32), contains("not 4294967296"));
  CHECK_THAT(refusal("elasticity", 1'000'000), contains("a rank can own"));
  CHECK_THAT(error_of([&] { detail::require_host_memory(context.comm(), 1e18, "a test"); }),
             contains("bytes of host memory"));
  context.memory().set_budget(1000);
  CHECK_THROWS_AS(gallery::make(context, "poisson7", 64), OutOfMemory);
}

}  // namespace
}  // namespace cairn::test
