#pragma once

#include <filesystem>
#include <string>
#include <string_view>

struct gzFile_s;

namespace cairn::detail::io {

/// A file that appears whole or not at all: it is written beside its target, which commit() then
/// replaces. Symbolic links are followed. A device, a pipe or /dev/stdout is written directly. A
/// name that ends in .gz is gzipped.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  bool is_regular() const { return !target_.empty(); }
  void write(std::string_view bytes);
  void commit();

 private:
  void open_beside(const std::filesystem::path& target);
  /// Throws with the reason that errno gives.
  [[noreturn]] void fail() const;

  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
  gzFile_s* gzip_ = nullptr;
};

}  // namespace cairn::detail::io
