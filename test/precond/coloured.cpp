#include <cairn/precond/registry.hpp>
#include <set>
#include <support/dense.hpp>

namespace cairn::test {
namespace {

// The place of each row's node in its rank's sweep.
template <class Scalar>
std::vector<LocalIndex> places_by_colour(const DistCsrMatrix<Scalar>& matrix) {
  const auto& executor = matrix.context().executor();
  const auto nodes = detail::in_blocks(executor, matrix.split().owned, matrix.block_size());
  std::vector<LocalIndex> places;
  for (const LocalIndex place :
       executor.download(detail::order_by_colour(executor, nodes, false).places))
    places.insert(places.end(), matrix.block_size(), place);
  return matrix.context().comm().all_gather(places);
}

template <class Scalar>
Reference<Scalar> plus(Reference<Scalar> a, const Reference<Scalar>& b, double factor = 1) {
  b.for_each([&](GlobalIndex i, GlobalIndex j, Scalar value) { a(i, j) += factor * value; });
  return a;
}

template <class Scalar>
Reference<Scalar> inverse_of(const Reference<Scalar>& a) {
  Reference<Scalar> inverse(a.size(), a.size());
  for (GlobalIndex j = 0; j < a.size(); ++j) {
    std::vector<Scalar> unit(a.size());
    unit[j] = 1;
    const auto column = solve_exactly(a, unit);
    for (GlobalIndex i = 0; i < a.size(); ++i) {
      if (column[i] != Scalar{}) inverse(i, j) = column[i];
    }
  }
  return inverse;
}

}  // namespace

TEST_CASE("each node takes the first colour that its earlier neighbours leave", "[precond]") {
  std::mt19937 random(6);
  auto a = random_matrix(700, 700, 7, random);
  for (GlobalIndex e = 0; e < 6400; ++e)
    a(e / 80, e % 80) = 1;  // more colours than a word has bits
  const auto both_ways = plus(a, a.transposed());
  const Context context(MPI_COMM_SELF);
  const auto matrix = a.distribute(context);
  for (const bool is_shuffled : {false, true}) {
    std::vector<LocalIndex> nodes(a.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    auto turns = nodes;
    if (is_shuffled)
      std::ranges::stable_sort(turns, {}, [](LocalIndex i) { return detail::hash(i, 12); });
    std::vector<int> colours(a.size(), -1);
    for (const LocalIndex i : turns) {
      std::set<int> taken;
      for (const auto& entry : both_ways.rows[i]) taken.insert(colours[entry.first]);
      for (colours[i] = 0; taken.contains(colours[i]);) ++colours[i];
    }
    std::ranges::stable_sort(nodes, {}, [&](LocalIndex i) { return colours[i]; });

    const auto order =
        detail::order_by_colour(context.executor(), matrix.split().owned, false, is_shuffled);
    CHECK(context.executor().download(order.nodes) == nodes);
    REQUIRE(std::ssize(order.colours) == colours[nodes.back()] + 1);
    for (int c = 0; c < std::ssize(order.colours); ++c)
      CHECK(order.colours[c].count == std::ranges::count(colours, c));
  }
}

TEMPLATE_LIST_TEST_CASE("multicolour SOR and DILU invert their block factors", "[precond]",
                        DoubleAndComplex) {
  using Matrix = Reference<TestType>;
  std::mt19937 random(5);
  const auto context = world();
  for (const int block : {1, 3, 4}) {
    auto a = random_matrix<TestType>(48, 48, 7, random);
    for (GlobalIndex i = 0; i < a.size(); ++i) a(i, i) += TestType(12);
    const auto b = random_values<TestType>(a.size(), random);
    const auto layout = random_layout(context, a.size(), random, block);
    auto matrix = a.distribute(layout, layout);
    matrix.set_block_size(block);
    const auto place = places_by_colour(matrix);
    const auto part = [&](const Matrix& whole, auto compare) {
      return entries_where(whole, [&](auto i, auto j) {
        return layout.owner(i) == layout.owner(j) && compare(place[j], place[i]);
      });
    };
    const Matrix lower = part(a, std::less());
    const Matrix upper = part(a, std::greater());
    const Matrix diagonal = part(a, std::equal_to());
    const auto error = [&](const std::string& options, const std::vector<TestType>& expected) {
      DistVector<TestType> x(layout);
      make_preconditioner(matrix, Options::parse(options))->apply(distribute(layout, b), x);
      return difference(gather(x), expected);
    };
    const auto both_ways = [&](const Matrix& e, double weight) {
      return solve_exactly(plus(e, upper),
                           plus(e, e, weight - 1) * solve_exactly(plus(e, lower), b));
    };
    CAPTURE(block);

    const Matrix relaxed = plus(diagonal, diagonal, 1 / 1.2 - 1);
    const std::string sor = "-pc_type sor -pc_sor_omega 1.2 -pc_sor_ordering multicolor";
    CHECK(error(sor + " -pc_sor_local_forward", solve_exactly(plus(relaxed, lower), b)) < 1e-13);
    CHECK(error(sor + " -pc_sor_local_backward", solve_exactly(plus(relaxed, upper), b)) < 1e-13);
    CHECK(error(sor, both_ways(relaxed, 0.8)) < 1e-13);

    // Each pass gets one more colour right.
    Matrix e = diagonal;
    for (int pass = 0; pass < 12; ++pass)
      e = plus(diagonal, part(lower * inverse_of(e) * upper, std::equal_to()), -1);
    CHECK(error("-pc_type dilu", both_ways(e, 1)) < 1e-13);
  }
}

TEST_CASE("DILU stays definite on a nearly incompressible solid", "[precond]") {
  auto rubber = elasticity({{3, 3, 2}, 3, 2}, 0.49);
  clamp(rubber.matrix, rubber.unknowns_where([](Point p, int) { return p[0] == 0; }));
  const auto solved = solve(rubber, "-ksp_type cg -pc_type dilu");
  CHECK(solved.is_solved());
  CHECK(solved.iterations < solve(rubber, "-ksp_type cg -pc_type pbjacobi").iterations);
}

}  // namespace cairn::test
