#include <cairn/core/error.hpp>
#include <cairn/solver/report.hpp>
#include <ostream>

namespace cairn {
namespace {

using detail::formatted;

double megabytes(std::int64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

std::ostream& operator<<(std::ostream& out, const SolverReport& report) {
  out << "KSP Object: " << report.ranks << " MPI process" << (report.ranks == 1 ? "" : "es") << ", "
      << report.backend << "\n  type: " << report.method
      << (report.steps_in_single_precision ? ", with steps in single precision" : "")
      << "\nPC Object:\n  type: " << report.preconditioner << '\n';
  if (!report.levels.empty()) {
    out << "  level         rows      nonzeros  block  ranks  product  held MiB  peak MiB  "
           "smoother\n";
    double nonzeros = 0;
    int depth = 0;
    for (const auto& level : report.levels) {
      nonzeros += static_cast<double>(level.nonzeros);
      out << formatted("  %5d %12lld %13lld %6d %6d  %-7s %9.1f %9.1f  ", depth++,
                       static_cast<long long>(level.rows), static_cast<long long>(level.nonzeros),
                       level.block_size, level.ranks,
                       level.product ? to_string(*level.product) : "-", megabytes(level.held_bytes),
                       megabytes(level.peak_bytes))
          << level.smoother << (level.is_on_host ? ", on the host\n" : "\n");
    }
    const auto finest = static_cast<double>(std::max<Offset>(report.levels.front().nonzeros, 1));
    out << formatted("  operator complexity %.2f\n", nonzeros / finest);
  }
  out << formatted("Memory: %.1f MiB held, %.1f MiB at the peak, on the fullest rank\n",
                   megabytes(report.held_bytes), megabytes(report.peak_bytes));
  if (!report.halos.empty()) out << "Halos: " << report.halos << '\n';
  for (const auto& note : report.notes) out << "Note: " << note << '\n';
  return out;
}

namespace detail {

void note_ranks_and_memory(SolverReport& report, const Context& context) {
  report.ranks = context.comm().size();
  std::array bytes{static_cast<double>(context.memory().held_bytes()),
                   static_cast<double>(context.memory().peak_bytes())};
  context.comm().max_each(bytes.data(), 2);
  report.held_bytes = static_cast<std::int64_t>(bytes[0]);
  report.peak_bytes = static_cast<std::int64_t>(bytes[1]);
}

void print_residual(std::ostream& out, int iteration, double norm) {
  out << formatted("%3d KSP Residual norm %14.12e", iteration, norm) << std::endl;
}

void print_true_residual(std::ostream& out, int iteration, double norm, double true_norm,
                         double b_norm) {
  out << formatted(
             "%3d KSP unpreconditioned resid norm %14.12e true resid norm %14.12e ||r(i)||/||b|| "
             "%14.12e",
             iteration, norm, true_norm, true_norm / b_norm)
      << std::endl;
}

std::string reason_line(const SolveResult& result) {
  return text("Linear solve ", result.converged() ? "converged" : "did not converge", " due to ",
              to_string(result.reason), " iterations ", result.iterations);
}

}  // namespace detail
}  // namespace cairn
