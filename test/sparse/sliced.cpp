#include <cairn/linalg/detail/sliced_operator.hpp>
#include <cairn/multigrid/detail/block_form.hpp>
#include <set>
#include <support/catch.hpp>
#include <support/reference.hpp>
#include <support/world.hpp>

namespace cairn::test {
namespace {

using detail::Gaps;

/// Rows on the same diagonals, of which every `hole`-th entry is left out.
Reference<double> banded(GlobalIndex size, unsigned hole, std::mt19937& random) {
  Reference<double> matrix(size, size);
  for (GlobalIndex i = 0; i < size; ++i) {
    for (const GlobalIndex j : {i - 300, i - 7, i - 1, i, i + 1, i + 7, i + 300}) {
      if (0 <= j && j < size && random() % hole > 0) matrix(i, j) = random_value(random);
    }
  }
  return matrix;
}

/// Checks 2 A x + b, and returns the kinds of gaps that this rank's slices have.
std::set<Gaps> check_product(const Reference<double>& matrix, std::mt19937& random) {
  const Context context(MPI_COMM_SELF);
  const Layout rows(context, matrix.size());
  const Layout columns(context, matrix.columns);
  const auto a = matrix.distribute(rows, columns);
  const auto x = random_values(matrix.columns, random);
  auto expected = random_values(matrix.size(), random);
  const auto y = distribute(rows, expected);
  const auto product = matrix * x;
  for (std::size_t i = 0; i < product.size(); ++i) expected[i] += 2 * product[i];

  const detail::Factor<double> none;
  const detail::SlicedOperator<double, DefaultDevice> sliced(a.split(), none, none);
  sliced.update({2, distribute(columns, x).ptr()}, {1, y.ptr()}, {}, y.ptr());
  CHECK(difference(y.to_host(), expected) < 1e-14);

  const auto& executor = context.executor();
  std::set<Gaps> kinds;
  for (const auto& form :
       executor.download(detail::slice<double>(executor, a.split().owned).forms)) {
    kinds.insert(form.gaps());
  }
  return kinds;
}

}  // namespace

TEST_CASE("a sliced matrix multiplies alike with each kind of gap", "[sparse]") {
  std::mt19937 random(1);
  // A GPU gives each row a thread of its own only if there are many.
  const GlobalIndex size = detail::is_gpu<DefaultDevice> ? 140'003 : 2003;
  CHECK(check_product(banded(size, 40, random), random).count(Gaps::shared) == 1);
  CHECK(check_product(banded(size, 2, random), random).count(Gaps::two_bytes) == 1);
  CHECK(check_product(random_matrix(301, 900, 200, random), random) == std::set{Gaps::two_bytes});
  CHECK(check_product(random_matrix(301, 300'000, 5, random), random).count(Gaps::four_bytes) == 1);

  for (const GlobalIndex gap : {65'535, 65'536}) {
    Reference<double> matrix(1, 70'000);
    matrix(0, 3) = matrix(0, 3 + gap) = 1;
    CHECK(check_product(matrix, random) ==
          std::set{gap == 65'535 ? Gaps::two_bytes : Gaps::four_bytes});
  }
}

TEST_CASE("rows of uneven lengths are sorted, and so take little padding", "[sparse]") {
  std::mt19937 random(2);
  const auto context = world();
  context.thresholds().sorted_slice_bytes = 0;
  for (const int block : {1, 2, 3, 4, 5, 9, 12}) {
    // As in quadratic elements, one node in seven has a long row.
    const GlobalIndex nodes = (detail::is_gpu<DefaultDevice> ? 140'003 : 2003) / block;
    Reference<double> matrix(nodes * block, nodes * block);
    for (GlobalIndex i = 0; i < matrix.size(); ++i) {
      for (GlobalIndex k = 0; k < (i / block % 7 == 0 ? 5 : 1) * (12 - GlobalIndex{12} % block);
           ++k)
        matrix(i, (i / block + k / block * 11) % nodes * block + k % block) = random_value(random);
    }
    const auto a = matrix.distribute(context, block);
    const auto x = random_values(matrix.size(), random);
    DistVector<double> y(a.row_layout());
    const detail::Factor<double> none;
    const detail::SlicedOperator<double, DefaultDevice> sliced(
        detail::in_blocks<DefaultDevice>(a.split(), block), none, none);
    sliced.apply(distribute(a.row_layout(), x), y);
    CHECK(difference(gather(y), matrix * x) < 1e-14);
    if (context.comm().size() == 1) CHECK(sliced.bytes() < 14 * a.global_entries());
  }
}

}  // namespace cairn::test
