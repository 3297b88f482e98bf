#include "outcome.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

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
  using Json = nlohmann::ordered_json;
  const auto& [result, report, setup_seconds, solve_seconds, first_seconds] = outcome;
  Json levels = Json::array();
  for (const auto& level : report.levels) {
    levels.push_back({{"rows", level.rows},
                      {"nonzeros", level.nonzeros},
                      {"ranks", level.ranks},
                      {"held_bytes", level.held_bytes},
                      {"peak_bytes", level.peak_bytes}});
    if (level.product) levels.back()["product"] = to_string(*level.product);
  }
  const Json json{{"converged", result.converged()},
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
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}
