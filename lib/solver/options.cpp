#include <cairn/core/communicator.hpp>
#include <cairn/core/options.hpp>
#include <set>
#include <span>

namespace cairn {

namespace {

using Names = std::vector<std::string>;
using Pc = PreconditionerType;

void declare_preconditioner(OptionTable& table, Options& options);

std::string prefix_of(int field) { return detail::text("fieldsplit_", field, "_"); }

// All that may follow a prefix.
void declare_nested(OptionTable& table, Options& options, const std::string& prefix) {
  if (!prefix.ends_with("mg_levels_")) options.pc.inner.declare_inner(table);
  declare_preconditioner(table, options);
}

// `inner` is a member of `options`.
void nest(OptionTable& table, const std::string& prefix, Options& options,
          Options::Preconditioner& inner, const char* help) {
  table.nest(prefix, help, [&options, &inner, prefix](const OptionTable::Setting& setting) {
    Options nested = options.nested(inner);
    OptionTable own;
    own.record_in(&nested.pc.settings);
    declare_nested(own, nested, prefix);
    own.set(setting);
    inner = nested.pc;
  });
}

void declare_preconditioner(OptionTable& table, Options& options) {
  Names types(Pc::all.begin(), Pc::all.end());
  for (const auto& method : options.registered) types.push_back(method.name);
  table.group("Preconditioner");
  table.add_word("-pc_type", options.pc.type, types,
                 "Automatic is GAMG or what suits the family of A, and moves on to a stronger "
                 "method if that stalls.");
  options.pc.declare(table);
  for (const auto& method : options.registered) {
    table.group(method.name, {method.name});
    method.declare(table, options.pc);
  }
  options.gamg.declare_aggregation(table);
  options.gamg.declare_levels(table);
  nest(table, "mg_levels_", options, options.gamg.smoother_pc,
       "Any option of the smoother's preconditioner. Its `pc_type` is jacobi, with l1 row sums, or "
       "pbjacobi, sor, ilu, dilu, bjacobi or a registered one.");
  options.fieldsplit.declare(table);
  const std::array helps{
      "Any option of the first field's preconditioner, which is gamg. With `ksp_type`, `ksp_rtol` "
      "(1e-5), `ksp_max_it` (100) and `ksp_gmres_restart` it gets an inner solve.",
      "The same for the second field, and so on. The Schur complement's preconditioner is jacobi "
      "for viscous flow, and else gamg.",
      ""};
  for (int field = 0; field < Options::FieldSplit::most_fields; ++field)
    nest(table, prefix_of(field), options, options.fieldsplit.fields[field],
         helps[std::min(field, 2)]);
  options.schwarz.declare(table);
  options.hypre.declare(table);
}

void declare_device(OptionTable& table, Options& options) {
  table.group("Device", {"gamg", "schwarz", "fieldsplit"});
  table.add_choice("-product_policy", options.product_policy,
                   std::array{"automatic", "device", "host"}, "Where GAMG's matrix products run.");
  for (const char* name : {"-matptap_backend_cpu", "-matmatmult_backend_cpu"}) {
    table.add_switch(name, false, "The same as -product_policy host.",
                     [&options] { options.product_policy = ProductPolicy::host; });
  }
  table.only_for({});
  table.add("-memory_budget", options.memory_budget, "what the device has free",
            "The most device memory that each rank's Context may hold, A, b and x included.");
  table.add("-use_gpu_aware_mpi", options.use_gpu_aware_mpi, "what the MPI library claims",
            "Whether to give MPI device memory during iterations, once a checked exchange has "
            "passed. Otherwise messages are staged through the host.");
  for (const std::string name : {"-mat_type", "-vec_type"}) {
    table.declare(name, "TEXT", "", "Ignored, with a note: the build fixes the back end.",
                  [&options, name](const std::string& word) {
                    options.notes.push_back(
                        detail::text(name, " ", word, " is ignored: the build fixes the back end"));
                  });
  }
}

std::string method_of(const Options::Preconditioner& pc) {
  const bool has_gamg =
      pc.type == Pc::automatic || pc.type == Pc::ams || pc.type == Pc::shifted_laplacian;
  return has_gamg ? Pc::gamg : pc.type;
}

// Calls visit(prefix, options, table) for the solver, and for each preconditioner in use inside it.
template <class Visit>
void for_each_nested(Options options, const Visit& visit, const std::string& prefix = "") {
  OptionTable table;
  prefix.empty() ? declare_options(table, options) : declare_nested(table, options, prefix);
  visit(prefix, options, table);

  const auto descend = [&](const std::string& more, const Options::Preconditioner& inner,
                           const Names& refused) {
    if (std::count(refused.begin(), refused.end(), inner.type) > 0)
      throw Error(detail::text("-", prefix, more, "pc_type cannot be ", inner.type));
    for_each_nested(options.nested(inner), visit, prefix + more);
  };
  const auto& smoother = options.gamg.smoother_pc;
  // The usual smoother has no options, and a small solve would notice the time.
  if (method_of(options.pc) == Pc::gamg &&
      (smoother.type != Pc::jacobi || !smoother.settings.empty())) {
    descend("mg_levels_", smoother,
            {Pc::automatic, Pc::gamg, Pc::lu, Pc::none, Pc::hypre, Pc::fieldsplit, Pc::schwarz,
             Pc::ams, Pc::shifted_laplacian, Pc::green});
  }
  // The automatic choice may be a split too.
  const bool has_split_options = std::ranges::any_of(
      options.pc.settings, [](const auto& each) { return each.name.starts_with("-fieldsplit_"); });
  if (options.pc.type != Pc::fieldsplit && !(options.pc.type == Pc::automatic && has_split_options))
    return;
  for (int field = 0; field < Options::FieldSplit::most_fields; ++field) {
    const auto& inner = options.fieldsplit.fields[field];
    if (field < 2 || !inner.settings.empty()) descend(prefix_of(field), inner, {Pc::fieldsplit});
  }
}

template <class... Source>
Options read_into(Options options, const Source&... source) {
  OptionTable table;
  declare_options(table, options);
  table.parse(source...);
  options.validate();
  return options;
}

}  // namespace

void Options::Eigen::declare(OptionTable& table) {
  table.group("Eigenproblems");
  table.add_fixed("-eps_type", "lobpcg", "The method.");
  table.add("-eps_nev", nev, "The number of lowest eigenpairs.", {1, 200});
  table.add("-eps_tol", tol, "1e-6, or 1e-3 for float",
            "Tolerance for K x - lambda M x, relative to lambda M x. The eigenvalue's error is "
            "about its square.",
            {0, 1});
  table.add("-eps_max_it", max_it, "Gives up after this many iterations.", {0});
  table.add("-eps_monitor", monitor, "Prints the largest residual at each iteration.");
  table.add("-eps_view", view, "Prints the method and the hierarchy after each solve.");
}

void declare_options(OptionTable& table, Options& options) {
  table.record_in(&options.pc.settings);
  options.ksp.declare(table);
  table.add("-log_view", options.log_view,
            "Prints the time, traffic and memory of each phase and level after each solve.");
  declare_preconditioner(table, options);
  options.eps.declare(table);
  declare_device(table, options);
  table.record_in(nullptr);
}

Options Options::parse(const std::string& text) { return read_into({}, text); }
Options Options::parse(int argc, const char* const* argv) { return read_into({}, argc, argv); }
void Options::read(const std::string& text) { *this = read_into(*this, text); }
void Options::read(int argc, const char* const* argv) { *this = read_into(*this, argc, argv); }

bool Options::Preconditioner::names_levels() const {
  return std::ranges::any_of(settings, [](const auto& each) {
    return each.name.starts_with("-pc_gamg_") || each.name.starts_with("-pc_mg_") ||
           each.name.starts_with("-mg_");
  });
}

Options Options::nested(const Preconditioner& inner) const {
  Options options = *this;
  options.fieldsplit = {};
  if (&inner == &gamg.smoother_pc) options.gamg = {};
  if (!inner.settings.empty()) {
    OptionTable table;
    declare_nested(table, options, "");
    for (const auto& setting : inner.settings) table.set(setting);
  }
  options.pc = inner;
  return options;
}

void Options::validate() const {
  if (ksp.norm_type == NormType::preconditioned && pc.was_given("-ksp_pc_side"))
    throw Error("-ksp_pc_side right does not go with -ksp_norm_type preconditioned");
  for_each_nested(*this, [](const std::string& prefix, const Options&, const OptionTable& table) {
    table.check(prefix);
  });
}

std::vector<std::string> Options::remarks(bool is_eigenproblem, const std::string& chosen) const {
  Names remarks = notes;
  if (pc.settings.empty()) return remarks;
  for_each_nested(*this, [&](const std::string& prefix, const Options& own,
                             const OptionTable& table) {
    const KrylovType krylov = (prefix.empty() ? ksp : own.pc.inner).type;
    const char* method = krylov_names[static_cast<std::size_t>(krylov)];
    Names methods{krylov == KrylovType::automatic ? "fgmres" : method, method_of(own.pc),
                  prefix.empty() ? chosen : ""};
    // A field takes over the options of the multilevel methods.
    const bool has_two = own.fieldsplit.type == SplitType::schur;
    for (const auto& field :
         std::span(own.fieldsplit.fields).first(has_two ? 2 : Options::FieldSplit::most_fields)) {
      const std::string type = method_of(field);
      if (own.pc.type == Pc::fieldsplit &&
          (type == Pc::gamg || type == Pc::schwarz || type == Pc::hypre))
        methods.push_back(type);
    }
    for (const auto& setting : own.pc.settings) {
      if (prefix.empty() && setting.name.starts_with(is_eigenproblem ? "-ksp_" : "-eps_")) {
        remarks.push_back(setting.name + " has no effect on " +
                          (is_eigenproblem ? "an eigenproblem" : "a linear solve"));
        continue;
      }
      if (table.affects(setting.name, methods)) continue;
      const bool is_krylov = setting.name.starts_with("-ksp_");
      remarks.push_back(detail::text("-", prefix, setting.name.substr(1), " has no effect, as -",
                                     prefix, is_krylov ? "ksp_type is " : "pc_type is ",
                                     is_krylov ? method : own.pc.type));
    }
  });
  return remarks;
}

void detail::validate_on_all_ranks(const Communicator& comm, const Options& options) {
  comm.collectively([&] { options.validate(); });
  if (comm.size() == 1) return;
  const std::set<std::string> free_to_differ{
      "-ksp_monitor", "-ksp_progress", "-ksp_converged_reason", "-ksp_view",
      "-eps_monitor", "-eps_view",     "-memory_budget",        "-use_gpu_aware_mpi"};
  std::vector<Communicator::Setting> settings;
  for_each_nested(
      options, [&](const std::string& prefix, const Options&, const OptionTable& table) {
        for (const auto& [name, value] : table.values()) {
          const auto fingerprint = static_cast<std::uint32_t>(std::hash<std::string>{}(value));
          if (!free_to_differ.contains(name))
            settings.push_back({"-" + prefix + name.substr(1), static_cast<double>(fingerprint)});
        }
      });
  // Lists that differ in length show it by an entry of the shorter, if there is one.
  const auto count = static_cast<std::int64_t>(settings.size());
  settings.resize(static_cast<std::size_t>(comm.min(count)));
  settings.push_back(
      {"the preconditioners that are registered or nested", static_cast<double>(count)});
  comm.require_equal(settings);
}

}  // namespace cairn
