#pragma once

#include <cairn/core/error.hpp>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace cairn {

/// A number of bytes. As text it may end in K, M or G, which stand for powers of 1024.
struct Bytes {
  std::int64_t count = 0;
};

/// The values that a number may take.
struct Range {
  double lowest = std::numeric_limits<double>::lowest();
  double highest = std::numeric_limits<double>::max();
};

/// Ties option names to variables. Parsing, range checks, -help and the reference page all come
/// from one table, to which an application can add options of its own. The variables must outlive
/// it.
class OptionTable {
 public:
  /// An option as it was given. A switch may have no value.
  struct Setting {
    std::string name;
    std::optional<std::string> value;
  };

  /// Starts a heading for the options that follow.
  void group(const std::string& title, std::vector<std::string> methods = {}) {
    next_.group = title;
    only_for(std::move(methods));
  }
  /// The options that follow have an effect only on these methods, or on all if there are none.
  void only_for(std::vector<std::string> methods) { next_.methods = std::move(methods); }
  /// The options that follow are appended to `list` as they are given, unless it is null.
  void record_in(std::vector<Setting>* list) { next_.record = list; }

  /// For bool, int, double, Bytes, std::string and std::vector<double>. A bool needs no value.
  template <class T>
  void add(const char* name, T& variable, const char* help, Range range = {}) {
    declare(name, placeholder(variable), format(variable), help,
            [&variable](const std::string& word) { read(word, variable); });
    if constexpr (std::is_arithmetic_v<T>) limit(range, [&variable] { return variable; });
  }

  /// For an option whose default Cairn works out; `fallback` describes it.
  template <class T>
  void add(const char* name, std::optional<T>& variable, const char* fallback, const char* help,
           Range range = {}) {
    declare(name, placeholder(T{}), variable ? format(*variable) : fallback, help,
            [&variable](const std::string& word) { read(word, variable.emplace()); });
    if constexpr (std::is_arithmetic_v<T>) limit(range, [&variable] { return variable; });
  }

  /// For an enumeration whose values are 0, 1, ... in the order of `words`.
  template <class Enum, class Words>
  void add_choice(const char* name, Enum& variable, const Words& words, const char* help) {
    const std::vector<std::string> list(std::begin(words), std::end(words));
    declare(name, joined(list), list[static_cast<std::size_t>(variable)], help,
            [&variable, list](const std::string& word) {
              variable = static_cast<Enum>(index_of(word, list));
            });
  }
  /// For a string that must be one of `words`.
  void add_word(const char* name, std::string& variable, const std::vector<std::string>& words,
                const char* help);
  /// For an option of PETSc's that can have only one value here.
  void add_fixed(const char* name, const std::string& only, const char* help);
  /// For a switch that only has an effect when it is on.
  void add_switch(const std::string& name, bool is_on, const std::string& help,
                  const std::function<void()>& turn_on);

  /// The general form: `set` takes the value's text, and throws Error if it is wrong.
  void declare(std::string name, std::string placeholder, std::string fallback, std::string help,
               std::function<void(const std::string&)> set);
  /// Hands `take` every option that starts with `prefix` and has no entry of its own, without it.
  void nest(const std::string& prefix, std::string help, std::function<void(const Setting&)> take);
  /// Gives the last option a rule. `fault` returns what is wrong with its value, or nothing.
  void require(std::function<std::string()> fault) { entries_.back().fault = std::move(fault); }

  void set(const Setting& setting) const;
  /// Throws Error if a variable breaks its rule. `prefix` goes into the option's name.
  void check(const std::string& prefix = "") const;
  /// Whether the option has an effect on any of these methods.
  bool affects(const std::string& name, const std::vector<std::string>& methods) const;

  /// Throws Error for an unknown option or a bad value. Later settings override earlier ones.
  void parse(const std::vector<std::string>& words) const { parse(words, 0); }
  /// Skips argv[0].
  void parse(int argc, const char* const* argv) const;
  /// Splits at white space, except inside double quotes. A word that starts with # ends its line.
  void parse(const std::string& text) const;

  /// The files that -options_file has read.
  const std::vector<std::string>& files_read() const { return files_read_; }

  /// Reads true, false, 1, 0, yes, no, on or off.
  static bool is_true(const std::string& word);
  /// Reads and writes numbers, with commas between those of a list.
  static void read(const std::string& word, std::vector<double>& value);
  static std::string format(const std::vector<double>& values);
  static std::string format(double value);

  /// Each option's name, and the value that it had when it was added.
  std::vector<std::pair<std::string, std::string>> values() const;

  /// Both leave out options whose help is empty.
  std::string help() const;
  std::string markdown() const;

 private:
  struct Entry {
    std::string group;
    std::string name;
    std::string placeholder;
    std::string fallback;
    std::string help;
    std::function<void(const Setting&)> set;
    std::function<std::string()> fault;
    std::vector<std::string> methods;
    std::vector<Setting>* record = nullptr;
  };

  void limit(Range range, const std::function<std::optional<double>()>& value);
  void parse(const std::vector<std::string>& words, int file_depth) const;
  const Entry& find(const std::string& name) const;

  static void read(const std::string& word, bool& value) { value = is_true(word); }
  static void read(const std::string& word, int& value);
  static void read(const std::string& word, double& value);
  static void read(const std::string& word, Bytes& value);
  static void read(const std::string& word, std::string& value) { value = word; }

  static std::string placeholder(bool /*value*/) { return ""; }
  static std::string placeholder(int /*value*/) { return "N"; }
  static std::string placeholder(double /*value*/) { return "X"; }
  static std::string placeholder(Bytes /*value*/) { return "BYTES"; }
  static std::string placeholder(const std::vector<double>& /*value*/) { return "X,X,..."; }
  static std::string placeholder(const std::string& /*value*/) { return "TEXT"; }

  template <class T>
  static std::string format(const T& value) {
    return detail::text(value);
  }
  static std::string format(bool value) { return value ? "on" : "off"; }
  static std::string format(Bytes value) { return detail::text(value.count); }

  static std::string joined(const std::vector<std::string>& words);
  static std::size_t index_of(const std::string& word, const std::vector<std::string>& words);

  /// What the next entry starts from.
  Entry next_;
  std::vector<Entry> entries_;
  mutable std::vector<std::string> files_read_;
};

}  // namespace cairn
