#include "outcome.hpp"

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

std::string to_summary(const Outcome& outcome) {
  const auto& result = outcome.result;
  std::ostringstream out;
  out.precision(3);
  out << to_string(result.reason) << " after " << result.iterations
      << " iterations, true relative residual " << result.relative_residual << ", setup "
      << outcome.setup_seconds << " s, solve " << outcome.solve_seconds << " s\n";
  return out.str();
}

std::string to_json(const Outcome& outcome) {
  const auto& [result, report, setup_seconds, solve_seconds, first_seconds] = outcome;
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
            {"setup_seconds", setup_seconds},
            {"solve_seconds", solve_seconds},
            {"first_seconds", first_seconds},
            {"peak_bytes", report.peak_bytes},
            {"held_bytes", report.held_bytes},
            {"ranks", report.ranks},
            {"backend", report.backend},
            {"method", report.method},
            {"preconditioner", report.preconditioner},
            {"notes", report.notes},
            {"levels", levels}};
  if (!report.halos.empty()) json["halos"] = report.halos;
  if (!report.log.rows.empty()) json["log"] = as_json(report.log);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}
