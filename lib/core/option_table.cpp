#include <algorithm>
#include <cairn/core/option_table.hpp>
#include <cctype>
#include <charconv>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <limits>
#include <numeric>

namespace cairn {
namespace {

constexpr int deepest_options_file = 8;

template <class Number>
Number number_from(std::string_view word, const char* kind) {
  const std::string_view digits = word.substr(word.starts_with('+') ? 1 : 0);
  Number value{};
  const auto [end, status] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (status != std::errc{} || end != digits.data() + digits.size() || !std::isfinite(value)) {
    throw Error(detail::text("'", word, "' is not ", kind));
  }
  return value;
}

std::string lower_case(std::string word) {
  for (auto& c : word) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return word;
}

// A dash before a digit or a point starts a negative number.
bool is_name(const std::string& word) {
  return word.size() > 1 && word[0] == '-' &&
         std::isdigit(static_cast<unsigned char>(word[1])) == 0 && word[1] != '.';
}

std::vector<std::string> words_of(std::istream& in) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::vector<std::string> words;
  for (std::string lines; std::getline(in, lines);) {
    std::istringstream parts(lines);
    for (std::string line; std::getline(parts, line, '\r');) {
      std::istringstream rest(line.substr(line.starts_with(byte_order_mark) ? 3 : 0));
      for (std::string word; rest >> std::ws && rest.peek() != '#' && rest >> std::quoted(word);) {
        words.push_back(word);
      }
    }
  }
  return words;
}

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

void OptionTable::declare(std::string name, std::string placeholder, std::string fallback,
                          std::string help, std::function<void(const std::string&)> set) {
  Entry& entry = entries_.emplace_back(next_);
  entry.set = [placeholder, set = std::move(set)](const Setting& setting) {
    if (!setting.value && !placeholder.empty()) throw Error("needs a value: " + placeholder);
    set(setting.value.value_or("true"));
  };
  entry.name = std::move(name);
  entry.placeholder = std::move(placeholder);
  entry.fallback = std::move(fallback);
  entry.help = std::move(help);
}

void OptionTable::add_word(const char* name, std::string& variable,
                           const std::vector<std::string>& words, const char* help) {
  declare(name, joined(words), variable, help,
          [&variable, words](const std::string& word) { variable = words[index_of(word, words)]; });
}

void OptionTable::add_fixed(const char* name, const std::string& only, const char* help) {
  declare(name, only, only, help, [only](const std::string& word) {
    if (lower_case(word) != only)
      throw Error("'" + word + "' is not offered; only " + only + " is");
  });
}

void OptionTable::add_switch(const std::string& name, bool is_on, const std::string& help,
                             const std::function<void()>& turn_on) {
  declare(name, "", format(is_on), help, [turn_on](const std::string& word) {
    if (is_true(word)) turn_on();
  });
}

void OptionTable::nest(const std::string& prefix, std::string help,
                       std::function<void(const Setting&)> take) {
  declare("-" + prefix + "*", "", "", std::move(help), nullptr);
  entries_.back().set = [length = prefix.size(), take = std::move(take)](const Setting& setting) {
    take({"-" + setting.name.substr(length + 1), setting.value});
  };
}

void OptionTable::limit(Range range, const std::function<std::optional<double>()>& value) {
  require([range, value]() -> std::string {
    const double number = value().value_or(range.lowest);
    if (range.lowest <= number && number <= range.highest) return "";
    return range.highest < Range{}.highest
               ? detail::text("must be from ", range.lowest, " to ", range.highest, ", not ",
                              number)
               : detail::text("must be at least ", range.lowest, ", not ", number);
  });
}

void OptionTable::set(const Setting& setting) const {
  const Entry& first = find(setting.name);
  try {
    // A preconditioner that is registered for two scalar types declares its options twice.
    for (const Entry& entry : entries_) {
      if (entry.name == first.name) entry.set(setting);
    }
  } catch (const Error& error) {
    throw Error(setting.name + (setting.value ? ": " : " ") + error.what());
  }
  if (first.record != nullptr) first.record->push_back(setting);
}

void OptionTable::check(const std::string& prefix) const {
  for (const Entry& entry : entries_) {
    const std::string fault = entry.fault ? entry.fault() : "";
    if (!fault.empty()) throw Error(detail::text("-", prefix, entry.name.substr(1), " ", fault));
  }
}

bool OptionTable::affects(const std::string& name, const std::vector<std::string>& methods) const {
  const auto& own = find(name).methods;
  return own.empty() ||
         std::find_first_of(own.begin(), own.end(), methods.begin(), methods.end()) != own.end();
}

void OptionTable::parse(int argc, const char* const* argv) const {
  parse(std::vector<std::string>(argv + std::min(argc, 1), argv + argc));
}

void OptionTable::parse(const std::string& text) const {
  std::istringstream in(text);
  parse(words_of(in));
}

void OptionTable::parse(const std::vector<std::string>& words, int file_depth) const {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& name = words[i];
    if (!is_name(name)) throw Error("expected an option but found '" + name + "'");
    const bool has_value = i + 1 < words.size() && !is_name(words[i + 1]);
    const std::string value = has_value ? words[++i] : "true";
    if (name == "-options_file") {
      if (!has_value) throw Error("-options_file needs the name of a file");
      if (file_depth == deepest_options_file) throw Error(value + " includes itself");
      std::ifstream file(value);
      const auto contents = words_of(file);
      if (!file.eof()) throw Error("cannot read the options file " + value);
      files_read_.push_back(value);
      parse(contents, file_depth + 1);
      continue;
    }
    set({name, has_value ? std::optional(value) : std::nullopt});
  }
}

const OptionTable::Entry& OptionTable::find(const std::string& name) const {
  for (const auto& entry : entries_) {
    if (entry.name == name) return entry;
  }
  std::vector<std::pair<std::size_t, std::string>> nearest;
  for (const auto& entry : entries_) {
    const std::size_t stem = entry.name.size() - 1;
    if (entry.name[stem] == '*' && name.compare(0, stem, entry.name, 0, stem) == 0) return entry;
    nearest.emplace_back(edit_distance(name, entry.name), entry.name);
  }
  std::ranges::sort(nearest);
  nearest.resize(std::min<std::size_t>(nearest.size(), 3));
  std::string message = "unknown option " + name + ": it has no meaning in Cairn. The nearest are";
  for (const auto& near : nearest) message += " " + near.second;
  throw Error(message + "; -help lists them all");
}

std::vector<std::pair<std::string, std::string>> OptionTable::values() const {
  std::vector<std::pair<std::string, std::string>> list;
  list.reserve(entries_.size());
  for (const Entry& entry : entries_) list.emplace_back(entry.name, entry.fallback);
  return list;
}

std::string OptionTable::help() const {
  std::string text = "-options_file FILE\n    Reads more options from a file.\n";
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    if (entry.help.empty()) continue;
    if (i == 0 || entry.group != entries_[i - 1].group) text += "\n" + entry.group + "\n";
    text += "  " + entry.name + (entry.placeholder.empty() ? "" : " " + entry.placeholder);
    text += entry.fallback.empty() ? "" : "  [" + entry.fallback + "]";
    text += "\n      " + entry.help + "\n";
  }
  return text;
}

std::string OptionTable::markdown() const {
  std::string text;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    if (entry.help.empty()) continue;
    if (i == 0 || entry.group != entries_[i - 1].group) {
      text +=
          "\n## " + entry.group + "\n\n| Option | Value | Default | Meaning |\n|---|---|---|---|\n";
    }
    text += detail::text("| `", entry.name, "` | ", entry.placeholder, " | ", entry.fallback, " | ",
                         entry.help, " |\n");
  }
  return text;
}

bool OptionTable::is_true(const std::string& word) {
  return index_of(word, {"false", "true", "0", "1", "no", "yes", "off", "on"}) % 2 == 1;
}

void OptionTable::read(const std::string& word, int& value) {
  value = number_from<int>(word, "a whole number below 2^31");
}

void OptionTable::read(const std::string& word, double& value) {
  value = number_from<double>(word, "a number");
}

void OptionTable::read(const std::string& word, Bytes& value) {
  const char* kind = "a number of bytes, such as 500M or 1.5G";
  const auto unit =
      word.empty() ? std::string::npos : std::string("kmg").find(lower_case(word).back());
  const bool has_unit = unit != std::string::npos;
  const double bytes =
      std::ldexp(number_from<double>(word.substr(0, word.size() - (has_unit ? 1 : 0)), kind),
                 has_unit ? 10 * (static_cast<int>(unit) + 1) : 0);
  if (bytes < 0 || bytes >= 0x1p63) throw Error(detail::text("'", word, "' is not ", kind));
  value.count = static_cast<std::int64_t>(bytes);
}

void OptionTable::read(const std::string& word, std::vector<double>& value) {
  value.clear();
  std::istringstream in(word);
  for (std::string item; std::getline(in, item, ',');) read(item, value.emplace_back());
  if (value.empty()) throw Error("needs at least one number");
}

std::string OptionTable::format(double value) {
  return detail::text(std::setprecision(std::numeric_limits<double>::digits10), value);
}

std::string OptionTable::format(const std::vector<double>& values) {
  std::string text;
  for (const double value : values) text += (text.empty() ? "" : ",") + format(value);
  return text;
}

std::string OptionTable::joined(const std::vector<std::string>& words) {
  std::string text;
  for (const auto& word : words) text += (text.empty() ? "" : ", ") + word;
  return text;
}

std::size_t OptionTable::index_of(const std::string& word, const std::vector<std::string>& words) {
  const auto found = std::ranges::find_if(
      words, [&](const std::string& each) { return lower_case(each) == lower_case(word); });
  if (found == words.end()) throw Error("'" + word + "' is not one of " + joined(words));
  return static_cast<std::size_t>(found - words.begin());
}

}  // namespace cairn
