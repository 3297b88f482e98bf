#pragma once

// Cairn's option -NAME is -cairn_NAME in PETSc's database, after the object's own prefix.

#include <cairn/core/options.hpp>
#include <set>

#include "calls.hpp"

namespace cairn::petsc {

/// What the database holds for one PC or KSP.
class Settings {
 public:
  /// Returns whether they have changed, since a program may read its options before each solve.
  bool read(PetscObject owner) {
    std::vector<std::string> words;
    for (const std::string& name : names_under_any_prefix(owner->options)) {
      const char* value = nullptr;
      PetscBool is_set = PETSC_FALSE;
      // By PETSc's rules, so that -mg_levels_cairn_NAME reaches mg_levels_1_ too.
      check(PetscOptionsFindPair(owner->options, owner->prefix, ("-" + stem + name).c_str(), &value,
                                 &is_set));
      if (is_set == PETSC_FALSE) continue;
      words.push_back("-" + name);
      if (value != nullptr) words.emplace_back(value);
    }
    static_cast<void>(parsed({}, words));
    return std::exchange(words_, words) != words;
  }

  Options on_top_of(const Options& defaults) const { return parsed(defaults, words_); }

  /// The first that is for the Krylov method, as the user wrote it, or nothing.
  std::string first_for_method() const {
    const auto found = std::ranges::find_if(words_, is_for_method);
    return found == words_.end() ? "" : "-" + stem + found->substr(1);
  }

  /// `items` is what PETSc gives to setfromoptions, whose type differs between its versions.
  template <class Items>
  static void print_help(Items items, Options defaults, bool has_method) {
    if (!items->printhelp || items->count != 1 || items->alreadyprinted) return;
    OptionTable table;
    declare_options(table, defaults);
    std::istringstream help(table.help());
    const std::string start = std::string("  -") + (items->prefix ? items->prefix : "") + stem;
    for (std::string line, meaning; std::getline(help, line);) {
      if (!line.starts_with("  -") || !std::getline(help >> std::ws, meaning)) continue;
      if (!has_method && is_for_method(line.substr(2))) continue;
      check((*PetscHelpPrintf)(items->comm, "%s%s: %s\n", start.c_str(), line.substr(3).c_str(),
                               meaning.c_str()));
    }
  }

 private:
  static inline const std::string stem = "cairn_";

  static bool is_for_method(const std::string& word) { return word.starts_with("-ksp_"); }

  /// In the database's order, in which later ones win.
  static std::vector<std::string> names_under_any_prefix(PetscOptions database) {
    char* all = nullptr;
    check(PetscOptionsGetAll(database, &all));
    check(PetscStrtolower(all));
    std::istringstream in(all);
    check(PetscFree(all));
    std::vector<std::string> names;
    std::set<std::string> seen;
    for (std::string word; in >> word;) {
      const std::size_t place = word.rfind(stem);
      if (!word.starts_with('-') || place == std::string::npos) continue;
      const std::string name = word.substr(place + stem.size());
      if (seen.insert(name).second) names.push_back(name);
    }
    return names;
  }

  static Options parsed(Options options, const std::vector<std::string>& words) {
    OptionTable table;
    declare_options(table, options);
    table.parse(words);
    options.validate();
    return options;
  }

  std::vector<std::string> words_;
};

}  // namespace cairn::petsc
