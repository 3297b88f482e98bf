#pragma once

#include <cairn/gamg/detail/coarsening.hpp>
#include <cairn/gamg/detail/coarsest.hpp>
#include <cairn/gamg/detail/cycle.hpp>
#include <cairn/gamg/detail/smoother_steps.hpp>
#include <cairn/gamg/detail/top_eigenvalue.hpp>
#include <cairn/precond/preconditioner.hpp>

namespace cairn::detail {

template <class T, class Scalar, class Device>
struct Hierarchy {
  std::vector<CycleLevel<T, Device>> levels;
  std::vector<LevelReport> reports;
  Array<Scalar> finest_scale;
};

template <class T, class Scalar, class Device>
Hierarchy<T, Scalar, Device> build_hierarchy(const DistCsrMatrix<Scalar, Device>& matrix,
                                             const Coarsening<Scalar, Device>& coarsening) {
  const auto& context = matrix.context();
  const auto& options = coarsening.options;
  Hierarchy<T, Scalar, Device> result;
  SetupLevel<Scalar> level = coarsening.finest(matrix);
  result.finest_scale = level.scaling.left;
  std::optional<ProductPath> path;
  for (;;) {
    const int block = level.matrix.shape().rows;
    const Scalar* left = level.scaling.left.data();
    auto& out = result.levels.emplace_back();
    out.rows = level.matrix.row_count() * block;
    auto& report = result.reports.emplace_back();
    report = {level.global_rows(),
              context.comm().sum(level.matrix.entries()) * block * block,
              block,
              level.matrix.rows.nonempty_ranks(),
              path,
              0,
              0,
              {}};
    std::optional<Transfer<Scalar>> transfer;
    const bool is_small = level.global_rows() <= options.coarse_eq_limit;
    if (!(is_small && options.solves_coarsest)) {
      out.matrix.emplace(level.matrix, Factor<Scalar>{left}, Factor<Scalar>{left, true});
      double top = 1;
      const int steps = level.depth == 0 ? knob("LAN0", 10) : knob("LANC", 10);
      if (coarsening.is_hermitian && steps > 0) {
        top = smaller(1.0, knob("SAFE", 1.05) *
                               estimate_top_eigenvalue(context, *out.matrix,
                                                       level.matrix.rows.begin() * block, steps));
      }
      out.smoother_steps =
          smoother_steps(options,
                         options.smoother_steps.value_or(level.depth == 0   ? knob("DEG0", 1)
                                                         : level.depth == 1 ? knob("DEG1", 1)
                                                                            : knob("DEG2", 1)),
                         top);
      report.smoother = text(out.smoother_steps.size(), " top ", top);
      if (!is_small && level.depth + 1 < options.max_levels)
        transfer = coarsening.coarsen(level, top);
    }
    if (!transfer) {
      if (options.solves_coarsest && (is_small || level.global_rows() <= 500)) {
        const auto inverse = invert_level<Device>(level.matrix, level.scaling);
        out.inverse.emplace(inverse.matrix, Factor<Scalar>{}, Factor<Scalar>{});
        report.smoother = text("direct, nullity ", inverse.nullity);
      }
      return result;
    }
    report.smoother +=
        text(" P ", transfer->prolongator.entries() / double(level.matrix.row_count()));
    const Scalar* coarse = transfer->coarse.scaling.left.data();
    out.restriction.emplace(transfer->restriction, Factor<Scalar>{coarse},
                            Factor<Scalar>{left, false, true});
    out.prolongator.emplace(transfer->prolongator, Factor<Scalar>{left, true, true},
                            Factor<Scalar>{coarse, true});
    path = transfer->path;
    level = transfer->coarse;
  }
}

}  // namespace cairn::detail
