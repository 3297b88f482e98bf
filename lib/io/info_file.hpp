#pragma once

// PETSc keeps a matrix's block size in NAME.info, a file of options. That of NAME.gz has no .gz in
// its name, unless a plain NAME lies beside it and has the first claim.

#include <charconv>

#include "file_names.hpp"
#include "input_file.hpp"

namespace cairn::detail::io {

class InfoFile {
 public:
  /// Reads the file for the matrix at `path`, if there is one.
  explicit InfoFile(const std::string& path) : path_(path + ".info"), new_path_(path_) {
    std::error_code ignored;
    if (!std::filesystem::exists(path_, ignored)) {
      path_ = without_gz(path) + ".info";
      if (!std::filesystem::exists(without_gz(path), ignored)) new_path_ = path_;
    }
    exists_ = std::filesystem::exists(path_, ignored);
    if (!exists_) return;
    InputFile file(path_);
    if (file.size() > InputFile::view_bytes)
      throw Error(text(path_, ": the file is longer than ", InputFile::view_bytes, " bytes"));
    content_ = file.view(0, InputFile::view_bytes);
  }

  bool exists() const { return exists_; }
  const std::string& path() const { return path_; }
  /// Where a new one goes.
  const std::string& new_path() const { return new_path_; }

  /// The first that it gives for rows, or else one.
  int block_size() const {
    const Setting setting = first_setting();
    if (setting.begin == content_.size()) return 1;
    const std::string for_rows = setting.value.substr(0, setting.value.find(','));
    int size = 0;
    const char* last = for_rows.data() + for_rows.size();
    if (std::from_chars(for_rows.data(), last, size).ptr == last && size > 0) return size;
    const std::string before = content_.substr(0, setting.begin);
    throw Error(text(path_, ":", 1 + std::count(before.begin(), before.end(), '\n'),
                     ": expected a positive block size after ", option));
  }

  /// Its text with another block size, and all else as it was.
  std::string with_block_size(int size) const {
    const Setting old = first_setting();
    const std::string setting = text(option, " ", size);
    if (old.begin < content_.size())
      return content_.substr(0, old.begin) + setting + content_.substr(old.end);
    return content_ + (content_.empty() || content_.back() == '\n' ? "" : "\n") + setting + "\n";
  }

 private:
  static constexpr std::string_view option = "-matload_block_size";

  /// Where the option and its value lie in the text.
  struct Setting {
    std::size_t begin;
    std::size_t end;
    std::string value;
  };

  Setting first_setting() const {
    const auto find = [&](std::size_t found) { return std::min(found, content_.size()); };
    for (std::size_t at = 0; (at = content_.find(option, at)) != std::string::npos; ++at) {
      const std::size_t line = content_.find_last_of("\r\n", at) + 1;
      const std::size_t after = at + option.size();
      if (content_.find('#', line) < at || find(content_.find_first_of(" \t\r\n", after)) != after)
        continue;
      const std::size_t first = find(content_.find_first_not_of(" \t", after));
      const std::size_t end = find(content_.find_first_of(" \t\r\n", first));
      return {at, end, content_.substr(first, end - first)};
    }
    return {content_.size(), content_.size(), {}};
  }

  std::string path_;
  std::string new_path_;
  bool exists_ = false;
  std::string content_;
};

}  // namespace cairn::detail::io
