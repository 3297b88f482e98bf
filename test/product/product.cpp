#include <cairn/product/product.hpp>
#include <set>
#include <support/catch.hpp>
#include <support/reference.hpp>
#include <support/world.hpp>

namespace cairn::test {
namespace {

constexpr std::array policies{ProductPolicy::automatic, ProductPolicy::device, ProductPolicy::host};

template <class Scalar>
Reference<Scalar> with_new_values(Reference<Scalar> matrix, std::mt19937& random) {
  for (auto& row : matrix.rows) {
    for (auto& entry : row) entry.second = random_value<Scalar>(random);
  }
  return matrix;
}

// Slides each row along so that the matrix is banded, as those of meshes are.
Reference<double> near_diagonal(const Reference<double>& band, GlobalIndex columns) {
  Reference<double> matrix(band.size(), columns);
  band.for_each([&](GlobalIndex i, GlobalIndex j, double value) {
    matrix(i, (i * columns / band.size() + j) % columns) = value;
  });
  return matrix;
}

// Dense blocks on a random pattern, as a scalar matrix and in Cairn's block form.
struct BlockMatrix {
  BlockMatrix(const Layout& rows, const Layout& columns, detail::BlockShape shape,
              std::mt19937& random)
      : scalars(rows.global_size() * shape.rows, columns.global_size() * shape.columns),
        blocks(make(rows, columns, shape, random)) {}

  detail::SplitMatrix<double> make(const Layout& rows, const Layout& columns,
                                   detail::BlockShape shape, std::mt19937& random) {
    const auto pattern = random_matrix(rows.global_size(), columns.global_size(), 6, random);
    auto local = pattern.local_rows(rows);
    local.values.clear();
    pattern.for_each([&](GlobalIndex i, GlobalIndex j, double) {
      for (int e = 0; e < shape.size(); ++e) {
        const double value = random_value(random);
        scalars(i * shape.rows + e / shape.columns, j * shape.columns + e % shape.columns) = value;
        if (rows.owns(i)) local.values.push_back(value);
      }
    });
    auto parts =
        detail::unpack_rows(rows.context().host_executor(), detail::borrow(local), shape, columns);
    parts.owned.is_on_host = parts.ghost.is_on_host = true;
    return detail::make_split_matrix(rows, columns, std::move(parts));
  }

  Reference<double> scalars;
  detail::SplitMatrix<double> blocks;
};

}  // namespace

TEMPLATE_LIST_TEST_CASE("products of any shape equal a serial reference", "[product][many-ranks]",
                        DoubleAndComplex) {
  const auto context = world();
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto size = [&] { return static_cast<GlobalIndex>(random() % (seed % 4 == 0 ? 4 : 90)); };
    const auto matrix = [&](const Layout& rows, const Layout& columns) {
      return random_matrix<TestType>(rows.global_size(), columns.global_size(),
                                     1U << (random() % 6), random);
    };
    const auto top = random_layout(context, size(), random);
    const auto fine = random_layout(context, size(), random);
    const auto coarse = random_layout(context, size(), random);
    const auto r = matrix(top, fine);
    const auto a = matrix(fine, fine);
    const auto p = matrix(fine, coarse);
    const auto dist_r = r.distribute(top, fine);
    const auto dist_a = a.distribute(fine, fine);
    const auto dist_p = p.distribute(fine, coarse);
    const auto policy = policies[seed % 3];

    auto product = multiply(dist_a, dist_p, policy);
    auto galerkin = ptap(dist_a, dist_p, policy);
    auto triple = rap(dist_r, dist_a, dist_p, policy);
    CHECK(difference(transpose(dist_p, policy), p.transposed()) == 0);
    CHECK(difference(product, a * p) < 1e-13);
    CHECK(difference(galerkin, p.transposed(true) * (a * p)) < 1e-13);
    CHECK(difference(triple, r * (a * p)) < 1e-13);

    const auto x = random_values<TestType>(coarse.global_size(), random);
    DistVector<TestType> y(top);
    triple.apply(distribute(coarse, x), y);
    CHECK(difference(gather(y), r * (a * (p * x))) < 1e-12);

    const auto next = with_new_values(a, random);
    const auto dist_next = next.distribute(fine, fine);
    const auto other_policy = policies[seed / 3 % 3];
    update_multiply(product, dist_next, dist_p, other_policy);
    update_ptap(galerkin, dist_next, dist_p, other_policy);
    update_rap(triple, dist_r, dist_next, dist_p, other_policy);
    CHECK(difference(product, next * p) < 1e-13);
    CHECK(difference(galerkin, p.transposed(true) * (next * p)) < 1e-13);
    CHECK(difference(triple, r * (next * p)) < 1e-13);
  }
}

TEST_CASE("block products equal the scalar ones", "[product]") {
  const auto context = world();
  context.thresholds().product_part_entries = 1;
  std::mt19937 random(5);
  const bool sends_sums = GENERATE(false, true);
  for (const auto [top, middle, last] :
       {std::array{6, 3, 6}, std::array{6, 6, 6}, std::array{3, 2, 3}, std::array{4, 1, 4},
        std::array{2, 1, 5}, std::array{3, 3, 3}, std::array{6, 9, 6}, std::array{9, 3, 6}}) {
    CAPTURE(top, middle, last);
    const auto fine = random_layout(context, 40, random);
    const auto coarse = random_layout(context, 12, random);
    const BlockMatrix a(fine, fine, {middle, middle}, random);
    const BlockMatrix p(fine, coarse, {middle, last}, random);
    detail::Products<double, DefaultDevice> products(context, ProductPolicy::device);
    // With R = P^T the ranks send sums.
    const bool is_galerkin = top == last && sends_sums;
    const auto r_transposed = is_galerkin ? p : BlockMatrix(fine, coarse, {middle, top}, random);
    const auto result =
        products.triple_product(products.transpose(r_transposed.blocks, false), a.blocks, p.blocks,
                                is_galerkin ? &p.blocks.ghost : nullptr);

    auto expected = r_transposed.scalars.transposed() * (a.scalars * p.scalars);
    const auto rows = detail::rows_on_host<DefaultDevice>(result);
    std::vector<double> wanted;
    for (LocalIndex i = 0; i < coarse.local_size(); ++i) {
      const GlobalIndex first_row = (coarse.begin() + i) * top;
      CHECK(expected.rows[first_row].size() ==
            static_cast<std::size_t>((rows.offsets[i + 1] - rows.offsets[i]) * last));
      for (Offset k = rows.offsets[i]; k < rows.offsets[i + 1]; ++k) {
        for (int e = 0; e < top * last; ++e) {
          wanted.push_back(expected(first_row + e / last, rows.columns[k] * last + e % last));
        }
      }
    }
    CHECK(difference(rows.values, wanted) < 1e-13);
  }
}

TEST_CASE("a block product in any order holds only a part of A P", "[product]") {
  const Context context(MPI_COMM_SELF);
  context.thresholds().product_part_entries = 1;
  std::mt19937 random(6);
  const Layout fine(context, 1500);
  const Layout coarse(context, 30);
  const BlockMatrix a(fine, fine, {3, 3}, random);
  const BlockMatrix p(fine, coarse, {3, 6}, random);
  const auto on_device = [](detail::SplitMatrix<double> matrix) {
    detail::bring_to_device<DefaultDevice>(matrix);
    return matrix;
  };
  detail::Products<double, DefaultDevice> products(context, ProductPolicy::device);
  const auto left = on_device(a.blocks);
  const auto right = on_device(p.blocks);
  const auto r = products.transpose(right, false);
  const auto ap = products.multiply(left, right);
  const auto expected = detail::rows_on_host<DefaultDevice>(products.multiply(r, ap));

  const std::int64_t before = context.memory().held_bytes();
  context.memory().reset_peak();
  const auto result = products.triple_product(r, left, right);
  CHECK(context.memory().peak_bytes() - before < ap.bytes() / 2);
  CHECK(detail::rows_on_host<DefaultDevice>(result).values == expected.values);
}

TEST_CASE("rows that repeat a pattern, or nearly do, give the whole product", "[product]") {
  const auto context = world();
  for (unsigned seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int size = 2 + static_cast<int>(seed % 2);
    const auto in_blocks = [&](const Reference<double>& nodes) {
      Reference<double> scalars(nodes.size() * size, nodes.columns * size);
      nodes.for_each([&](GlobalIndex i, GlobalIndex j, double) {
        for (int e = 0; e < size * size; ++e)
          scalars(i * size + e / size, j * size + e % size) = random_value(random);
      });
      return scalars;
    };
    auto a = in_blocks(near_diagonal(random_matrix(120, 24, 40, random), 120));
    auto p = in_blocks(near_diagonal(random_matrix(120, 14, 30, random), 120));
    // Moving one entry breaks a run but keeps every count.
    auto& row = (seed / 2 == 1 ? a : p).rows[size + 1];
    if (seed >= 2 && !row.empty()) {
      row.erase(row.begin());
      row[28 * size + static_cast<int>(seed % 2)] = 1;
    }
    const auto dist_a = a.distribute(context, size);
    const auto dist_p = p.distribute(context, size);
    CHECK(difference(multiply(dist_a, dist_p), a * p) < 1e-13);
    CHECK(difference(ptap(dist_a, dist_p), p.transposed() * (a * p)) < 1e-13);
  }
}

TEST_CASE("a shrinking budget leads through batches to the host", "[product]") {
  const auto context = world();
  const unsigned seed = GENERATE(0, 1, 2);
  std::mt19937 random(seed);
  // With fewer rows a rank, batches would save nothing.
  const GlobalIndex n = GlobalIndex{400} * std::max(3, context.comm().size());
  const auto fine = Layout::even(context, n);
  const auto coarse = Layout::even(context, n / 30);
  const auto a = near_diagonal(random_matrix(n, 40, 12, random), n);
  const auto p = near_diagonal(random_matrix(n, 6, 4, random), n / 30);
  const auto dist_a = a.distribute(fine, fine);
  const auto dist_p = p.distribute(fine, coarse);
  const auto expected = p.transposed() * (a * p);
  auto old = ptap(dist_a, dist_p);
  const auto unconstrained = old.to_host().values;

  auto& memory = context.memory();
  const std::int64_t held = memory.held_bytes();
  std::set<ProductPath> paths;
  std::string refusal;
  // With several ranks only the last is short of memory, so that the ranks' paths differ.
  const bool is_short = context.comm().rank() == context.comm().size() - 1;
  for (std::int64_t room = 1 << 20; room > 0 && refusal.empty(); room = room * 3 / 4) {
    CAPTURE(seed, room);
    if (is_short) memory.set_budget(held + room);
    memory.reset_peak();
    ProductPath path{};
    try {
      const auto result = ptap(dist_a, dist_p, ProductPolicy::automatic, &path);
      CHECK(difference(result, expected) < 1e-13);
      // A CPU with room forms R A first, and so rounds otherwise than its batches do.
      if (detail::is_gpu<DefaultDevice> && path != ProductPath::host)
        CHECK(result.to_host().values == unconstrained);
      paths.insert(path);
    } catch (const OutOfMemory& error) {
      CHECK(error.needed_bytes() > error.available_bytes());
      refusal = error.what();
    }
    update_ptap(old, dist_a, dist_p, ProductPolicy::automatic, &path);
    paths.insert(path);
    CHECK(difference(old, expected) < 1e-13);
    CHECK(memory.peak_bytes() <= memory.budget());
    CHECK(memory.held_bytes() == held);
  }
  CHECK(paths.size() == 3);
  if (is_short) memory.set_budget(held + 64);
  CHECK_THAT(error_of([&] { ptap(dist_a, dist_p, ProductPolicy::device); }),
             contains("bytes are needed"));
}

TEST_CASE("dense rows and columns go through the products", "[product]") {
  const auto context = world();
  constexpr GlobalIndex n = 9000;
  std::mt19937 random(7);
  auto a = random_matrix(n, n, 3, random);
  auto b = random_matrix(n, n, 3, random);
  for (GlobalIndex j = 0; j < n; ++j) a(5, j) = b(j, 9) = b(j, j) = random_value(random);
  for (GlobalIndex j = 0; j < n; j += 20) a(n - 1, j) = 1;
  const auto dist_b = b.distribute(context);
  CHECK(difference(multiply(a.distribute(context), dist_b), a * b) < 1e-12);
  CHECK(difference(transpose(dist_b), b.transposed()) == 0);
}

TEST_CASE("a product too large to hold is counted and refused", "[product][many-ranks]") {
  const auto context = world();
  constexpr GlobalIndex n = 50000;
  const bool is_root = context.comm().rank() == 0;
  const Layout one(context, is_root ? 1 : 0);
  const Layout many(context, is_root ? n : 0);
  Reference<double> column(n, 1);
  for (GlobalIndex i = 0; i < n; ++i) column(i, 0) = 1;
  const auto tall = column.distribute(many, one);
  const auto wide = transpose(tall);
  context.memory().set_budget(std::int64_t{1} << 30);
  for (const auto policy : policies) {
    CHECK_THAT(error_of([&] { multiply(tall, wide, policy); }), contains("2500000000 entries"));
  }
  CHECK(context.memory().peak_bytes() < 1 << 24);
  CHECK(context.host_executor().pool().account().peak_bytes() < 1 << 24);
}

TEST_CASE("global columns go past 32 bits", "[product][many-ranks]") {
  const auto context = world();
  const int ranks = context.comm().size();
  const GlobalIndex width = ranks >= 8 ? GlobalIndex{1} << 33 : (GlobalIndex{1} << 30) * ranks;
  const auto one = Layout::even(context, 1);
  Reference<double> two(1, 1);
  Reference<double> row(1, width);
  two(0, 0) = 2;
  for (const GlobalIndex j : {GlobalIndex{3}, width / 2 + 1, width - 1}) row(0, j) = 1;
  const auto product =
      multiply(two.distribute(one, one), row.distribute(one, Layout::even(context, width)));
  CHECK(difference(product, two * row) == 0);
  CHECK(context.memory().peak_bytes() < 1 << 20);
}

TEST_CASE("an update notices a changed pattern", "[product]") {
  const auto context = world();
  Reference<double> identity(12, 12);
  Reference<double> shift(12, 12);
  for (GlobalIndex i = 0; i < 12; ++i) identity(i, i) = shift(i, i ^ 1) = 1;
  const auto p = identity.distribute(context);
  const auto a = shift.distribute(context);
  for (const auto policy : policies) {
    auto result = ptap(p, p);
    CHECK_THAT(error_of([&] { update_ptap(result, a, p, policy); }), contains("old pattern"));
    CHECK_THAT(error_of([&] { update_multiply(result, a, p, policy); }), contains("old pattern"));
  }
}

}  // namespace cairn::test
