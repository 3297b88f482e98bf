#pragma once

// The measurements as rows of a table and as JSON. Every ratio of times is the other figure over
// Cairn's, so more is better, unless its heading says otherwise.

#include <nlohmann/json.hpp>

#include "../harness.hpp"
#include "case.hpp"
#include "published.hpp"
#include "run.hpp"

namespace cairn::bench {

using Json = nlohmann::ordered_json;

/// All that was measured on one case. What was not asked for is unset in every row.
struct Row {
  Case problem;
  GlobalIndex unknowns = 0;
  Offset entries = 0;
  Run cairn;
  std::optional<Run> gamg;
  std::optional<Run> hypre;
  std::optional<Run> amgcl;
  std::optional<Run> squeezed;
  std::optional<Run> refreshed;
  std::optional<std::int64_t> driver_peak_bytes;

  const GpuFigures* on_gpu() const {
    return detail::is_gpu<DefaultDevice> ? find_figures(gpu_figures, problem.name, problem.n)
                                         : nullptr;
  }
  const CpuFigures* on_cpu() const {
    return detail::is_gpu<DefaultDevice> ? nullptr
                                         : find_figures(cpu_figures, problem.name, problem.n);
  }
};

using Figure = std::optional<double>;

inline Figure ratio(Figure top, Figure bottom) {
  return top && bottom ? Figure(*top / *bottom) : std::nullopt;
}

/// Unset unless the run solved its system, as are all figures derived from it.
inline Figure if_solved(const Run& run, double value) {
  return run.is_solved() ? Figure(value) : std::nullopt;
}

inline Figure total_ms(const std::optional<Run>& run) {
  return run ? if_solved(*run, 1e3 * run->seconds()) : std::nullopt;
}

inline std::string cell(Figure figure) { return figure ? rounded(*figure) : ""; }

inline std::string cell(const Run& run) {
  if (!run.is_solved()) {
    return detail::text("fails (", run.iterations, "): ", run.reason, ", residual ",
                        std::setprecision(2), run.relative_residual);
  }
  return detail::text(milliseconds(run.setup_seconds), " + ", milliseconds(run.solve_seconds),
                      " = ", milliseconds(run.seconds()), " (", run.iterations, ")");
}

inline void add_gpu_figures(Table& table, const Row& row) {
  const GpuFigures* known = row.on_gpu();
  const auto figure = [&](double GpuFigures::* member) {
    return known != nullptr ? Figure(known->*member) : std::nullopt;
  };
  const Run& run = row.cairn;
  table.add("Published hypre", known != nullptr
                                   ? detail::text(known->hypre_setup, " + ", known->hypre_solve,
                                                  " (", known->hypre_iterations, ")")
                                   : "");
  const Figure total =
      known != nullptr ? Figure(known->hypre_setup + known->hypre_solve) : std::nullopt;
  table.add_ratio("Published hypre / Cairn", ratio(total, total_ms(run)));
  table.add_ratio("Fastest peer solve / Cairn's", ratio(figure(&GpuFigures::fastest_solve),
                                                        if_solved(run, 1e3 * run.solve_seconds)));
  table.add_ratio("hypre's peak / Cairn's",
                  ratio(figure(&GpuFigures::hypre_peak_gigabytes),
                        if_solved(run, 1e-9 * static_cast<double>(run.peak_bytes))));
}

inline void add_memory(Table& table, const Row& row) {
  table.add("First run", milliseconds(row.cairn.first_seconds));
  table.add("Held, GB", gigabytes(row.cairn.held_bytes));
  table.add("Peak, GB", gigabytes(row.cairn.peak_bytes));
  if (row.driver_peak_bytes) table.add("Driver's peak, GB", gigabytes(*row.driver_peak_bytes));
}

inline void add_peer(Table& table, const std::string& name, const Run& peer, const Run& cairn) {
  table.add(name, cell(peer));
  table.add_ratio(name + " / Cairn", ratio(total_ms(peer), total_ms(cairn)));
}

inline void add_variants(Table& table, const Row& row) {
  if (const auto& run = row.squeezed) {
    std::string paths;
    for (const auto& path : run->product_paths) paths += (paths.empty() ? "" : " ") + path;
    table.add("Squeezed", cell(*run));
    table.add("Its peak, GB", gigabytes(run->peak_bytes));
    table.add("Its products", paths);
    table.add_ratio("Squeezed / free", ratio(total_ms(run), total_ms(row.cairn)));
  }
  if (const auto& run = row.refreshed) {
    table.add("Refresh + solve", cell(*run));
    table.add_ratio("Setup / refresh", ratio(if_solved(row.cairn, row.cairn.setup_seconds),
                                             if_solved(*run, run->setup_seconds)));
  }
}

inline void print_row(Table& table, const Row& row) {
  const auto& n = row.problem.n;
  table.add("Problem", row.problem.name);
  table.add(n ? "n" : "Rows", std::to_string(n ? *n : row.unknowns));
  table.add("Cairn", cell(row.cairn));
  table.add("ns an entry",
            cell(ratio(total_ms(row.cairn), 1e-6 * static_cast<double>(row.entries))));
  if (row.gamg) add_peer(table, "PETSc GAMG", *row.gamg, row.cairn);
  if (row.hypre) add_peer(table, "hypre", *row.hypre, row.cairn);
  if (row.amgcl) add_peer(table, "AMGCL", *row.amgcl, row.cairn);
  add_memory(table, row);
  if (n && detail::is_gpu<DefaultDevice>) add_gpu_figures(table, row);
  const auto listed = row.problem.listed_gamg_iterations;
  if (!row.problem.tunes_peers)
    table.add("PETSc GAMG's listed iterations", listed ? std::to_string(*listed) : "");
  add_variants(table, row);
  table.end_row();
}

inline Json as_json(const Run& run) {
  Json json{{"solved", run.is_solved()},
            {"reason", run.reason},
            {"setting", run.setting},
            {"iterations", run.iterations},
            {"setup_seconds", run.setup_seconds},
            {"solve_seconds", run.solve_seconds},
            {"relative_residual", run.relative_residual}};
  if (run.first_seconds > 0) json["first_seconds"] = run.first_seconds;
  if (run.peak_bytes > 0) {
    json["held_bytes"] = run.held_bytes;
    json["peak_bytes"] = run.peak_bytes;
    json["product_paths"] = run.product_paths;
  }
  return json;
}

inline Json as_json(const Row& row) {
  Json json{{"problem", row.problem.name}, {"rows", row.unknowns}, {"entries", row.entries}};
  if (row.problem.n) json["n"] = *row.problem.n;
  json["cairn"] = as_json(row.cairn);
  if (row.gamg) json["gamg"] = as_json(*row.gamg);
  if (row.hypre) json["hypre"] = as_json(*row.hypre);
  if (row.amgcl) json["amgcl"] = as_json(*row.amgcl);
  if (row.squeezed) json["squeezed"] = as_json(*row.squeezed);
  if (row.refreshed) json["refreshed"] = as_json(*row.refreshed);
  if (row.driver_peak_bytes) json["driver_peak_bytes"] = *row.driver_peak_bytes;
  if (const auto* known = row.on_gpu()) {
    json["published_seconds"]["hypre"] = (known->hypre_setup + known->hypre_solve) / 1e3;
  }
  if (const auto* known = row.on_cpu()) {
    json["published_seconds"] = {{"gamg", known->gamg / 1e3}, {"hypre", known->hypre / 1e3}};
    if (known->amgcl) json["published_seconds"]["amgcl"] = *known->amgcl / 1e3;
  }
  return json;
}

}  // namespace cairn::bench
