#include <cairn/assembly/ghosted_vector.hpp>
#include <numeric>
#include <support/catch.hpp>
#include <support/device.hpp>
#include <support/reference.hpp>
#include <support/world.hpp>

namespace cairn::test {

TEMPLATE_LIST_TEST_CASE("vector operations equal serial loops", "[linalg][many-ranks]",
                        AllScalars) {
  const auto context = world();
  const double tolerance = 100 * detail::epsilon<TestType>;
  for (const GlobalIndex size : {0, 1, 3, 500}) {
    CAPTURE(size);
    std::mt19937 random(static_cast<unsigned>(size));
    const auto layout = random_layout(context, size, random);
    const auto x = random_values<TestType>(size, random);
    auto y = random_values<TestType>(size, random);
    const auto alpha = random_value<TestType>(random);
    const auto beta = random_value<TestType>(random);
    const auto u = distribute(layout, x);
    auto v = distribute(layout, y);

    detail::Wide<TestType> dot = 0;
    double squares = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      dot += detail::conjugate(x[i]) * y[i];
      squares += detail::squared(x[i]);
      y[i] = beta * (alpha * x[i] + beta * y[i] + alpha * x[i]);
    }
    CHECK(detail::magnitude(u.dot(v) - dot) <= tolerance * squares);
    CHECK(std::abs(u.norm() - std::sqrt(squares)) <= tolerance * std::sqrt(squares));
    v.axpby(alpha, u, beta);
    v.axpy(alpha, u);
    v.scale(beta);
    CHECK(difference(gather(v), y) <= tolerance);

    v.fill(std::numeric_limits<Real<TestType>>::quiet_NaN());
    v.axpby(1, u, 0);
    CHECK(difference(gather(v), x) == 0);
    DistVector<TestType> fresh(layout);
    CHECK(fresh.norm() == 0);
    fresh.copy_from(u);
    CHECK(difference(gather(fresh), x) == 0);
  }
}

TEST_CASE("the norm neither overflows nor underflows", "[linalg]") {
  DistVector<double> x(Layout::even(world(), 16));
  for (const double value : {1e-300, 1e-150, 1e150, 1e300}) {
    x.fill(value);
    CHECK(std::abs(x.norm() / (4 * value) - 1) < 1e-14);
  }
}

TEST_CASE("a vector shares a wrapped View, and a clone shares nothing", "[linalg]") {
  const auto context = world();
  const Layout layout(context, 2);
  const auto first = on_device(std::vector<double>{1, 2});
  const auto second = on_device(std::vector<double>{3, 4});
  {
    DistVector<double> x(layout, first);
    const auto copy = x;
    const auto clone = x.clone();
    x.scale(2);
    CHECK(x.data() == first.data());
    CHECK(DistVector<double>(layout, Kokkos::View<const double*>(first)).data() != first.data());
    CHECK(copy.is_same_as(x));
    CHECK(!clone.is_same_as(x));
    CHECK(clone.to_host() == std::vector<double>{1, 2});
    x.wrap(second);
    CHECK(x.to_host() == std::vector<double>{3, 4});
    CHECK(copy.to_host() == std::vector<double>{2, 4});
  }
  CHECK(context.memory().held_bytes() == 0);
}

TEST_CASE("vectors of the wrong size are an error on all ranks", "[linalg]") {
  const auto context = world();
  const Layout layout(context, 2);
  const std::vector<double> values(context.comm().rank() == 0 ? 3 : 2);
  CHECK_THAT(error_of([&] { DistVector<double>(layout, values); }), contains("but gave 3"));
  CHECK_THAT(error_of([&] { DistVector<double>(layout, on_device(values)); }), contains("gave 3"));
  DistVector<double> x(layout);
  const DistVector<double> longer(Layout(context, 3));
  CHECK_THAT(error_of([&] { x.axpy(1, longer); }), contains("layouts of the vector and x differ"));
  CHECK_THAT(error_of([&] { x.copy_from(longer); }), contains("differ"));
  CHECK_THAT(error_of([&] { x.dot(longer); }), contains("differ"));
}

TEST_CASE("ghosts are read from their owners and added back", "[linalg]") {
  const auto context = world();
  constexpr GlobalIndex size = 30;
  for (unsigned seed = 0; seed < 8; ++seed) {
    std::mt19937 random(seed);
    const auto layout = random_layout(context, size, random);
    const auto x = random_values(size, random);
    auto sums = x;
    std::vector<GlobalIndex> own;
    for (int rank = 0; rank < context.comm().size(); ++rank) {
      std::vector<GlobalIndex> candidates(size);
      std::iota(candidates.begin(), candidates.end(), 0);
      std::shuffle(candidates.begin(), candidates.end(), random);
      candidates.resize(random() % size);
      for (const auto i : candidates) {
        if (layout.owner(i) == rank) continue;
        sums[i] += x[i];
        if (rank == context.comm().rank()) own.push_back(i);
      }
    }
    std::vector<double> local(x.begin() + layout.begin(), x.begin() + layout.end());
    for (const auto i : own) local.push_back(x[i]);

    GhostedVector<double> ghosted(layout, on_device(own));
    CHECK(ghosted.vector().norm() == 0);
    ghosted.vector().copy_from(distribute(layout, x));
    ghosted.update_ghosts();
    const auto& view = ghosted.local_view();
    CHECK(context.executor().download(view.data(), static_cast<Offset>(view.size())) == local);
    ghosted.add_ghosts_to_owners();
    CHECK(gather(ghosted.vector()) == sums);
  }
  CHECK(context.memory().held_bytes() == 0);
}

TEST_CASE("bad ghosts on one rank are an error on all", "[linalg]") {
  const auto context = world();
  const Layout layout(context, 2);
  const auto error_for = [&](std::vector<int> ghosts) {
    if (context.comm().rank() > 0) ghosts.clear();
    return error_of([&] { GhostedVector<double>(layout, ghosts); });
  };
  CHECK_THAT(error_for({1}), contains("ghost 1 of rank 0 is its own entry"));
  CHECK_THAT(error_for({-1}), contains("index -1, outside"));
  CHECK_THAT(error_for({99}), contains("index 99, outside"));
  if (context.comm().size() > 1) CHECK_THAT(error_for({2, 3, 2}), contains("given twice"));
}

}  // namespace cairn::test
