#pragma once

#include <zlib.h>

#include <algorithm>
#include <cairn/core/error.hpp>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cairn::detail::io {

/// A file's content by position, decompressed if it is gzipped. Going back in a gzipped file starts
/// it again, except within the last view.
class InputFile {
 public:
  /// The most that one view can hold. It stays in a core's cache while it is parsed.
  static constexpr std::int64_t view_bytes = std::int64_t{1} << 18;

  explicit InputFile(const std::string& path) : path_(path) {
    std::error_code error;
    const auto status = std::filesystem::status(path, error);
    if (error) fail(error.message());
    if (!std::filesystem::is_regular_file(status)) {
      fail("it is a folder, a pipe or a device, and a regular file is needed");
    }
    bytes_on_disk_ = static_cast<std::int64_t>(std::filesystem::file_size(path));
    file_.reset(gzopen(path.c_str(), "rb"));
    if (!file_) fail(std::generic_category().message(errno));
    gzbuffer(file_.get(), zlib_buffer_bytes);
    is_gzipped_ = gzdirect(file_.get()) == 0;
  }

  const std::string& path() const { return path_; }
  bool is_gzipped() const { return is_gzipped_; }
  std::int64_t bytes_on_disk() const { return bytes_on_disk_; }

  /// A bound on size() that costs nothing.
  std::int64_t most_bytes() const { return bytes_on_disk_ * (is_gzipped_ ? best_gzip_ratio : 1); }

  /// The length of the content. For a gzipped file this reads it all, and so checks its checksum.
  std::int64_t size() {
    if (!is_gzipped_) return bytes_on_disk_;
    std::int64_t total = 0;
    while (const auto bytes = view(total, view_bytes).size())
      total += static_cast<std::int64_t>(bytes);
    return total;
  }

  /// `length` bytes from `offset`, or fewer where the file ends. Valid until the next call.
  std::string_view view(std::int64_t offset, std::int64_t length) {
    if (offset < start_ || offset > start_ + held_) {
      if (gzseek(file_.get(), offset, SEEK_SET) < 0) fail_at(offset);
      start_ = offset;
      held_ = 0;
    }
    if (offset + length > start_ + held_) read_on(offset);
    return {buffer_.data() + (offset - start_),
            static_cast<std::size_t>(std::min(length, start_ + held_ - offset))};
  }

 private:
  // Below half a view, so that zlib reads straight into ours.
  static constexpr unsigned zlib_buffer_bytes = 1U << 16;
  // The limit of the deflate format.
  static constexpr std::int64_t best_gzip_ratio = 1032;

  /// Drops what lies before `offset`, and fills the buffer.
  void read_on(std::int64_t offset) {
    held_ -= offset - start_;
    std::memmove(buffer_.data(), buffer_.data() + (offset - start_),
                 static_cast<std::size_t>(held_));
    start_ = offset;
    const int got =
        gzread(file_.get(), buffer_.data() + held_, static_cast<unsigned>(view_bytes - held_));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (got < 0 || status != Z_OK) fail_at(gzoffset(file_.get()));
    held_ += got;
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw Error(text("cannot read ", path_, ": ", reason));
  }

  [[noreturn]] void fail_at(std::int64_t offset) const {
    // zlib's message begins with the path.
    const std::string message = gzerror(file_.get(), nullptr);
    throw Error(text(message.empty() ? path_ + ": cannot seek" : message, ", near byte ", offset,
                     is_gzipped_ ? "; the gzipped file is cut short or damaged" : ""));
  }

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  bool is_gzipped_ = false;
  std::int64_t bytes_on_disk_ = 0;
  std::vector<char> buffer_ = std::vector<char>(view_bytes);
  std::int64_t start_ = 0;
  std::int64_t held_ = 0;
};

}  // namespace cairn::detail::io
