#include "outcome.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

namespace {

using Json = nlohmann::ordered_json;

Json as_json(const cairn::LogReport& log) {
  Json rows = Json::array();
  for (const auto& row : log.rows) {
    rows.push_back({{"phase", row.phase},
                    {"level", row.level ? Json(*row.level) : Json()},
                    {"ranks", row.ranks},
                    {"calls", row.calls},
                    {"seconds", row.seconds},
                    {"imbalance", row.imbalance},
                    {"bytes_per_second", row.bytes_per_second},
                    {"messages", row.messages},
                    {"message_bytes", row.message_bytes},
                    {"reductions", row.reductions},
                    {"copies", row.copies},
                    {"copied_bytes", row.copied_bytes},
                    {"peak_bytes", row.peak_bytes}});
  }
  return {{"rows", rows}, {"remarks", log.remarks}};
}

}  // namespace

cairn::SolveResult Outcome::worst() const {
  cairn::SolveResult worst = *std::ranges::max_element(results, {}, [](const auto& each) {
    return std::pair(!each.converged(), each.reason == cairn::Reason::converged_rounding);
  });
  for (const auto& each : results) {
    worst.iterations = std::max(worst.iterations, each.iterations);
    if (std::isnan(each.relative_residual) || each.relative_residual > worst.relative_residual)
      worst.relative_residual = each.relative_residual;
  }
  return worst;
}

std::string to_summary(const Outcome& outcome) {
  const auto result = outcome.worst();
  std::ostringstream out;
  for (std::size_t j = 0; j < outcome.eigenvalues.size(); ++j) {
    out << "Eigenvalue " << j + 1 << ": " << std::setprecision(12) << outcome.eigenvalues[j]
        << ", residual " << std::setprecision(3) << outcome.eigen_residuals[j] << '\n';
  }
  for (std::size_t j = 0; j < outcome.results.size() && outcome.results.size() > 1; ++j) {
    const auto& each = outcome.results[j];
    out << "Column " << j + 1 << ": " << to_string(each.reason) << " after " << each.iterations
        << " iterations, true relative residual " << std::setprecision(3) << each.relative_residual
        << '\n';
  }
  out.precision(3);
  out << to_string(result.reason) << " after " << result.iterations
      << " iterations, true relative residual " << result.relative_residual << ", setup "
      << outcome.setup_seconds << " s, solve " << outcome.solve_seconds << " s\n";
  return out.str();
}

std::string to_json(const Outcome& outcome) {
  const auto result = outcome.worst();
  const auto& report = outcome.report;
  Json levels = Json::array();
  for (const auto& level : report.levels) {
    levels.push_back({{"rows", level.rows},
                      {"nonzeros", level.nonzeros},
                      {"ranks", level.ranks},
                      {"on_host", level.is_on_host},
                      {"held_bytes", level.held_bytes},
                      {"peak_bytes", level.peak_bytes}});
    if (level.product) levels.back()["product"] = to_string(*level.product);
  }
  Json json{{"converged", result.converged()},
            {"reason", to_string(result.reason)},
            {"advice", result.advice},
            {"iterations", result.iterations},
            {"relative_residual", result.relative_residual},
            {"setup_seconds", outcome.setup_seconds},
            {"solve_seconds", outcome.solve_seconds},
            {"first_seconds", outcome.first_seconds},
            {"peak_bytes", report.peak_bytes},
            {"held_bytes", report.held_bytes},
            {"ranks", report.ranks},
            {"backend", report.backend},
            {"method", report.method},
            {"preconditioner", report.preconditioner},
            {"notes", report.notes},
            {"levels", levels}};
  if (outcome.results.size() > 1) {
    for (const auto& each : outcome.results) {
      json["columns"].push_back({{"converged", each.converged()},
                                 {"reason", to_string(each.reason)},
                                 {"iterations", each.iterations},
                                 {"relative_residual", each.relative_residual}});
    }
  }
  if (!outcome.eigenvalues.empty()) {
    json["eigenvalues"] = outcome.eigenvalues;
    json["residuals"] = outcome.eigen_residuals;
  }
  if (!report.halos.empty()) json["halos"] = report.halos;
  if (!report.log.rows.empty()) json["log"] = as_json(report.log);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}
