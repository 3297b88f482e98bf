#include <cairn/gallery/gallery.hpp>
#include <support/solve.hpp>

namespace cairn::test {
namespace {

using Coarsener = detail::SmoothedAggregation<double, DefaultDevice>;

detail::Level<double> finest(const DistCsrMatrix<double>& matrix) {
  return detail::FinestLevel<double, DefaultDevice>(matrix, matrix.facts(), {}, matrix.context(),
                                                    nullptr, nullptr, true)
      .level.value();
}

// A block matrix on every rank, as scalars.
Reference<double> gather_blocks(const detail::SplitMatrix<double>& matrix) {
  const auto [height, width] = matrix.shape();
  const auto rows = detail::rows_on_host<DefaultDevice>(matrix);
  std::vector<GlobalIndex> row_of;
  for (LocalIndex i = 0; i < matrix.row_count(); ++i)
    row_of.resize(rows.offsets[i + 1], matrix.rows.begin() + i);
  const auto all_rows = matrix.comm().all_gather(row_of);
  const auto columns = matrix.comm().all_gather(rows.columns);
  const auto values = matrix.comm().all_gather(rows.values);
  Reference<double> whole(matrix.rows.global_size() * height, matrix.columns.global_size() * width);
  for (std::size_t e = 0; e < values.size(); ++e) {
    const std::size_t block = e / height / width;
    whole(all_rows[block] * height + static_cast<int>(e / width % height),
          columns[block] * width + static_cast<int>(e % width)) = values[e];
  }
  return whole;
}

// Mode m of a level, on every rank.
std::vector<double> gather_mode(const detail::SplitMatrix<double>& matrix,
                                const detail::Modes<double>& modes, int m) {
  const auto& context = matrix.context();
  const auto values = context.executor().download(modes.values);
  std::vector<double> mode(static_cast<std::size_t>(matrix.row_count()) * matrix.shape().rows);
  for (std::size_t i = 0; i < mode.size(); ++i) mode[i] = values[i * modes.count + m];
  return context.comm().all_gather(mode);
}

}  // namespace

TEST_CASE("the prolongator reproduces the modes, and the coarse matrix is Galerkin's", "[gamg]") {
  const int smoothing = GENERATE(0, 1);
  // These options leave aggregates of one or two nodes, which cannot hold every rotation.
  const std::string more =
      GENERATE("", " -pc_gamg_aggressive_coarsening 0 -pc_gamg_relative_strength 0.9");
  const auto far_away = [](Point p) { return Point{p[0] + 1e6, p[1] * 1.5 - 1e6, p[2] * 2 + 1e6}; };
  for (const auto& model :
       {elasticity({{9, 8, 1}, 2, 1, far_away}), elasticity({{30, 1, 1}, 3, 1, far_away}),
        elasticity({{5, 4, 3}, 3, 1, far_away})}) {
    CAPTURE(smoothing, more, model.matrix.size());
    const auto matrix = model.distribute(world());
    const auto options = Options::parse(detail::text("-pc_gamg_agg_nsmooths ", smoothing, more));
    auto fine = finest(matrix);
    std::any state;
    const auto transfer = Coarsener(options.gamg, options.product_policy).build(fine, state);
    CHECK((transfer || !more.empty()));
    if (!transfer) continue;

    const auto p = gather_blocks(transfer->prolongator);
    // Smoothing keeps the modes too, unless it lumps edges into an aggregate that lacks one.
    for (int m = 0; m < fine.modes.count && (smoothing == 0 || more.empty()); ++m) {
      CHECK(difference(p * gather_mode(transfer->coarse_matrix, transfer->coarse_modes, m),
                       gather_mode(fine.matrix, fine.modes, m)) < 1e-12);
    }
    const auto x = some_vector(p.columns);
    CHECK(difference(gather_blocks(transfer->coarse_matrix) * x,
                     p.transposed() * (model.matrix * (p * x))) < 1e-12);
  }
}

TEST_CASE("a matrix in groups has each entry at the places of its nodes", "[gamg][many-ranks]") {
  const auto context = world();
  const int block = GENERATE(1, 3);
  const int size = GENERATE(2, 3);
  // As scalars, a node's rows have the same columns.
  const auto a = elasticity({{5, 4, 3}, 3}).matrix;
  const auto matrix = detail::in_blocks<DefaultDevice>(a.distribute(context, block).split(), block);
  const detail::Grouping groups = [&] {
    std::mt19937 random(context.comm().rank());
    const Layout layout(context, matrix.row_count() / size + 3);
    std::vector<LocalIndex> places(static_cast<std::size_t>(layout.local_size()) * size);
    std::iota(places.begin(), places.end(), 0);
    std::shuffle(places.begin() + std::ssize(places) / 2, places.end(), random);
    places.resize(matrix.row_count());
    return detail::Grouping{size, layout, context.executor().upload("cairn::test", places)};
  }();
  std::vector<GlobalIndex> own;
  for (const LocalIndex place : context.executor().download(groups.places))
    own.push_back(groups.layout.begin() * size + place);
  const auto place = context.comm().all_gather(own);
  const GlobalIndex rows = groups.layout.global_size() * size * block;
  Reference<double> expected(rows, rows);
  a.for_each([&](GlobalIndex i, GlobalIndex j, double value) {
    expected(place[i / block] * block + i % block, place[j / block] * block + j % block) = value;
  });
  const auto x = some_vector(rows);
  CHECK(gather_blocks(detail::in_groups<DefaultDevice>(matrix, groups)) * x == expected * x);
}

TEST_CASE("a scalar coarse matrix is R A P, also with a kept P and an R of its own",
          "[gamg][many-ranks]") {
  const auto context = world();
  const double wind = GENERATE(0.0, 0.7);
  const auto with_diagonal = [&](double factor) {
    return scaled(laplacian({11, 9, 8}), [&](GlobalIndex i, GlobalIndex j) {
      return i == j ? factor : i < j ? 1 - wind : 1 + wind;
    });
  };
  for (unsigned seed = 0; seed < 4; ++seed) {
    std::mt19937 random(seed);
    const auto layout = random_layout(context, with_diagonal(1).size(), random);
    std::optional<detail::Transfer<double>> transfer;
    std::any state;
    for (const double factor : {1.0, 1.5}) {
      CAPTURE(wind, seed, factor);
      const auto a = with_diagonal(factor);
      const auto matrix = a.distribute(layout, layout);
      const Coarsener coarsener(Options::parse("-pc_gamg_reuse_interpolation").gamg,
                                ProductPolicy::automatic);
      auto fine = finest(matrix);
      if (transfer) coarsener.refresh(*transfer, fine, state);
      if (!transfer) transfer = coarsener.build(fine, state);
      REQUIRE(transfer);
      const auto r = gather_blocks(transfer->restriction);
      const auto p = gather_blocks(transfer->prolongator);
      const auto x = some_vector(p.columns);
      CHECK(difference(gather_blocks(transfer->coarse_matrix) * x, r * (a * (p * x))) < 1e-12);
    }
  }
}

TEST_CASE("sparsification moves exactly the entries that are small at both ends", "[gamg]") {
  std::mt19937 random(3);
  const GlobalIndex size = 300;
  Reference<double> a(size, size);
  random_matrix(size, size, 12, random).for_each([&](GlobalIndex i, GlobalIndex j, double value) {
    if (i != j) a(i, j) = a(j, i) = std::pow(value, 9);
  });
  for (GlobalIndex i = 0; i < size; ++i) a(i, i) = static_cast<double>(1 + i % 5);
  const auto bar = [&](GlobalIndex i) {
    return 0.15 * a(i, i) / static_cast<double>(a.rows[i].size());
  };
  Reference<double> expected(size, size);
  a.for_each([&](GlobalIndex i, GlobalIndex j, double value) {
    expected(i, std::abs(value) < std::min(bar(i), bar(j)) ? i : j) += value;
  });

  const auto context = world();
  const auto layout = random_layout(context, size, random);
  const auto whole = a.distribute(layout, layout).split();
  const auto thin =
      detail::sparsified<DefaultDevice>(whole, detail::scale_level<DefaultDevice>(whole, {}));
  REQUIRE(thin);
  CHECK(difference(DistCsrMatrix<double>(*thin), expected) < 1e-14);
}

TEST_CASE("the smoother's bound is not under the top eigenvalue", "[gamg][large]") {
  const auto sliver = [](Point p) {
    return Point{p[0], p[1] == 21 && p[0] == 20 ? 20.0001 : p[1], 0};
  };
  for (const auto& model :
       {diffusion({{40, 40, 1}, 2, 1, sliver}), elasticity({{40, 40, 1}, 2, 1, sliver}),
        diffusion({{5, 5, 5}, 3, 2}), elasticity({{7, 7, 7}, 3}, 0.49)}) {
    const auto context = world();
    const auto matrix = model.distribute(context);
    const auto level = finest(matrix);
    const auto left = level.scaling.left.ptr();
    const detail::SlicedOperator<float, DefaultDevice> sliced(
        level.matrix, detail::Factor<double>{left}, detail::Factor<double>{left});
    const double bound = detail::bound_eigenvalues(sliced, context, detail::usual_lanczos_steps);

    const auto scale = context.comm().all_gather(context.executor().download(level.scaling.left));
    const auto a = scaled(model.matrix, [&](auto i, auto j) { return scale[i] * scale[j]; });
    auto v = some_vector(a.size());
    double growth = 0;
    for (int step = 0; step < 150; ++step) {
      v = a * v;
      growth = std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
      for (double& value : v) value /= growth;
    }
    CHECK(growth <= bound);
    CHECK(bound <= 1.2 * growth);
  }
}

TEST_CASE("every model problem solves with no options", "[gamg]") {
  const auto context = world();
  for (const auto& name : gallery::names()) {
    const auto system = gallery::make(context, name, name == "elasticity" ? 10 : 24);
    const auto solved = solve(Solver(system.matrix), gather(system.matrix), gather(system.rhs));
    CAPTURE(name, solved.report);
    CHECK(solved.is_solved());
    CHECK(solved.iterations <= 28);
    CHECK(solved.report.method == (name == "convection" ? "bcgs" : "cg"));
    CHECK(solved.report.notes.empty());
  }
}

TEST_CASE("each option of the cycle has its effect", "[gamg]") {
  const auto a = laplacian({80, 80, 1});
  const auto with = [&](const std::string& options) {
    const auto solved = solve(a, "-pc_type gamg " + options);
    CAPTURE(options, solved.report);
    CHECK(solved.is_solved());
    return solved;
  };
  const auto plain = with("");
  const auto& levels = plain.report.levels;
  CHECK(with("-pc_mg_cycle_type w").iterations <= plain.iterations);
  CHECK(with("-pc_mg_cycle_type w -pc_gamg_agg_nsmooths 0").iterations <
        with("-pc_gamg_agg_nsmooths 0").iterations);
  CHECK(with("-mg_levels_ksp_max_it 4").iterations < plain.iterations * 2 / 3);
  CHECK(with("-mg_levels_ksp_max_it 16").iterations < plain.iterations / 2);
  CHECK(with("-mg_levels_ksp_type richardson -mg_levels_ksp_max_it 2").iterations <
        plain.iterations);
  CHECK(with("-mg_levels_ksp_chebyshev_esteig 0,0.9,0,1.5").iterations > plain.iterations);
  CHECK(with("-mg_coarse_pc_type jacobi").report.levels.back().smoother != "direct");
  CHECK(are_like(with("-pc_mg_precision full").iterations, plain.iterations));
  CHECK(with("-pc_mg_levels 2").report.levels.size() == 2);
  CHECK(with("-pc_gamg_coarse_eq_limit 300").report.levels.size() <
        with("-pc_gamg_coarse_eq_limit 5").report.levels.size());
  CHECK(with("-pc_gamg_aggressive_coarsening 0").report.levels[1].rows > 2 * levels[1].rows);
  // Every edge of this matrix has |a_ij| / sqrt(a_ii a_jj) = 0.25.
  CHECK(with("-pc_gamg_threshold 0.24 -pc_gamg_threshold_scale 0").report.levels[1].rows ==
        levels[1].rows);
  CHECK(with("-pc_gamg_threshold 0.25").report.levels.size() == 1);
}

TEST_CASE("a run repeats bit for bit, and the partition hardly changes it", "[gamg]") {
  const auto run = [](const Context& context, const std::string& name) {
    const auto system = gallery::make(context, name, name == "elasticity" ? 9 : 24);
    DistVector<double> x(system.rhs.layout());
    const Solver solver(system.matrix);
    const int iterations = solver.solve(system.rhs, x).iterations;
    return std::tuple(gather(x), iterations, solver.report().levels[1].rows);
  };
  for (const char* name : {"jumps", "elasticity", "convection"}) {
    CAPTURE(name);
    const auto first = run(world(), name);
    CHECK(run(world(), name) == first);
    const auto alone = run(Context(MPI_COMM_SELF), name);
    // On more ranks the last few roots may differ.
    if (world().comm().size() <= 6) CHECK(std::get<2>(alone) == std::get<2>(first));
    CHECK(100 * std::abs(std::get<2>(alone) - std::get<2>(first)) <= std::get<2>(alone));
    CHECK(std::abs(std::get<1>(alone) - std::get<1>(first)) <= 2);
  }
}

}  // namespace cairn::test
